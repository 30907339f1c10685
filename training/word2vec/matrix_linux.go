package word2vec

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// newMatrix returns n zeros, on huge pages if the kernel has them: nearly every row that a step
// touches would otherwise miss the TLB.
func newMatrix(n int) []float32 {
	m := make([]float32, n)
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(m))), 4*n), unix.MADV_HUGEPAGE) // only advice
	return m
}
