package consumer

import (
	"bytes"
	"time"

	"github.com/segmentio/kafka-go"
)

// Record is one Kafka record. Its slices are valid until its batch's Done; nil and empty differ.
type Record struct {
	Partition  int32
	Offset     int64
	Time       time.Time // zero if the record has none
	Key, Value []byte
	// Clipped says that the record was over 8 MiB. It then has no headers, and Value is only the
	// start of whatever followed the key.
	Clipped bool

	headers []byte // as on the wire, from their count
}

// AppendHeaders appends the record's headers whose keys keep accepts.
func (r *Record) AppendHeaders(dst []kafka.Header, keep func(key []byte) bool) []kafka.Header {
	in := cursor{rest: r.headers}
	for n := in.varint(); n > 0; n-- {
		key, value := in.varBytes(), in.varBytes()
		if in.short {
			break
		}
		if keep(key) {
			dst = append(dst, kafka.Header{Key: string(key), Value: value})
		}
	}
	return dst
}

// Batch is records from any of the member's partitions, in order within each. It may be empty, when
// it only moves past transaction markers or aborted records.
type Batch struct {
	Records []Record

	arena  []byte  // the records that were compressed; the others point into their fetch
	buffer *[]byte // a fetch of which this is the last batch
	size   int     // bytes of the records
	marks  []mark
	weight int64
	owner  *generation
}

// mark is how far a batch takes a partition.
type mark struct {
	partition *partition
	next      position
}

// Done lets the batch's offsets be committed, and gives its memory back. Call it once for each
// batch, in the order in which they were handed out.
func (b *Batch) Done() {
	g := b.owner
	for _, m := range b.marks {
		m.partition.finish(m.next)
	}
	if b.buffer != nil {
		g.buffers.put(b.buffer)
	}
	g.out.Release(b.weight)
	if cap(b.arena) <= 2*maxBytes/MaxBatches {
		clear(b.Records)
		*b = Batch{Records: b.Records[:0], arena: b.arena[:0], marks: b.marks[:0]}
		g.batches.Put(b)
	}
}

// keep returns a record's body as bytes that last as long as the batch.
func (b *Batch) keep(raw *rawRecord) []byte {
	record := raw.body
	b.size += len(record)
	if !raw.inflated {
		return record
	}
	if len(record) > maxBytes/MaxBatches {
		return bytes.Clone(record)
	}
	b.arena = append(b.arena, record...)
	return b.arena[len(b.arena)-len(record):]
}

func (b *Batch) advance(p *partition, next position) {
	if last := len(b.marks) - 1; last >= 0 && b.marks[last].partition == p {
		b.marks[last].next = next
	} else {
		b.marks = append(b.marks, mark{p, next})
	}
}
