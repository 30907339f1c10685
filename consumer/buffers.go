package consumer

import (
	"math/bits"
	"sync"
)

// buffers keeps the memory of fetch responses for reuse. Batches point into a response until they
// are done, so a small response is never given a large buffer.
type buffers struct {
	bySize [32]sync.Pool // by the logarithm of their capacity
}

func (b *buffers) get(size int) *[]byte {
	class := bits.Len(uint(size))
	buffer, _ := b.bySize[class].Get().(*[]byte)
	if buffer == nil {
		buffer = new(make([]byte, 1<<class))
	}
	*buffer = (*buffer)[:size]
	return buffer
}

func (b *buffers) put(buffer *[]byte) { b.bySize[bits.Len(uint(cap(*buffer)))-1].Put(buffer) }
