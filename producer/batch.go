package producer

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"time"
)

// Where the fields of a record batch lie, after the four bytes of its size in the request.
// The format is at https://kafka.apache.org/documentation/#recordbatch.
const (
	atLength          = 4 + 8
	atLeaderEpoch     = 4 + 12
	atMagic           = 4 + 16
	atCRC             = 4 + 17
	atAttributes      = 4 + 21
	atLastOffsetDelta = 4 + 23
	atBaseTime        = 4 + 27
	atMaxTime         = 4 + 35
	atProducer        = 4 + 43 // id, epoch and sequence
	atCount           = 4 + 57
	atRecords         = 4 + 61
)

// appendBatch encodes as many entries as fit in limit bytes, and always the first, into the empty
// buffer b. It returns the batch, led by its size, and how many it holds.
// kafka-go's own encoder needs two readers allocated for each message.
func appendBatch(b []byte, entries []entry, limit int, now time.Time) ([]byte, int) {
	b = append(b, make([]byte, atRecords)...)
	var base, latest int64
	n := 0
	for ; n < len(entries); n++ {
		m := entries[n].message()
		at := now.UnixMilli()
		if !m.Time.IsZero() {
			at = m.Time.UnixMilli()
		}
		if n == 0 {
			base, latest = at, at
		}
		size := 1 + varintSize(at-base) + varintSize(int64(n)) + bytesSize(len(m.Key)) + bytesSize(len(m.Value)) + varintSize(int64(len(m.Headers)))
		for _, h := range m.Headers {
			size += bytesSize(len(h.Key)) + bytesSize(len(h.Value))
		}
		if n > 0 && len(b)+bytesSize(size) > limit {
			break
		}
		latest = max(latest, at)
		b = append(binary.AppendVarint(b, int64(size)), 0) // then attributes, unused
		b = binary.AppendVarint(b, at-base)
		b = binary.AppendVarint(b, int64(n))
		b = appendBytes(appendBytes(b, m.Key), m.Value)
		b = binary.AppendVarint(b, int64(len(m.Headers)))
		for _, h := range m.Headers {
			b = append(binary.AppendVarint(b, int64(len(h.Key))), h.Key...)
			b = appendBytes(b, h.Value)
		}
	}
	be := binary.BigEndian
	be.PutUint32(b, uint32(len(b)-4))
	be.PutUint32(b[atLength:], uint32(len(b)-atLeaderEpoch))
	be.PutUint32(b[atLeaderEpoch:], ^uint32(0))
	b[atMagic] = 2
	be.PutUint32(b[atLastOffsetDelta:], uint32(n-1))
	be.PutUint64(b[atBaseTime:], uint64(base))
	be.PutUint64(b[atMaxTime:], uint64(latest))
	for i := atProducer; i < atCount; i++ {
		b[i] = 0xff // all -1: not idempotent
	}
	be.PutUint32(b[atCount:], uint32(n))
	be.PutUint32(b[atCRC:], crc32.Checksum(b[atAttributes:], crc32.MakeTable(crc32.Castagnoli)))
	return b, n
}

// appendBytes keeps nil apart from empty: a nil value is a tombstone.
func appendBytes(b, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(b, -1)
	}
	return append(binary.AppendVarint(b, int64(len(field))), field...)
}

func bytesSize(n int) int { return varintSize(int64(n)) + n }

func varintSize(v int64) int { return (bits.Len64(uint64(v<<1^v>>63)|1) + 6) / 7 }
