package consumer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
)

// Where the fields of a record batch lie: https://kafka.apache.org/documentation/#recordbatch.
const (
	atLength          = 8
	atLeaderEpoch     = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21
	atLastOffsetDelta = 23
	atBaseTime        = 27
	atMaxTime         = 35
	atProducer        = 43
	atCount           = 57
	atRecords         = 61

	logAppendTime protocol.Attributes = 1 << 3

	// maxRecord is how much of one record is kept. Compression can hide a gigabyte in a small batch.
	maxRecord = 8 << 20
)

var errMalformed = errors.New("a record is malformed")

// recordBatch is one whole batch as it is on the wire.
type recordBatch []byte

func (b recordBatch) int64(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b recordBatch) int32(at int) int64 { return int64(int32(binary.BigEndian.Uint32(b[at:]))) }

func (b recordBatch) epoch() int32 { return int32(b.int32(atLeaderEpoch)) }

// end is the offset after the batch, which holds even when compaction has removed its last records.
func (b recordBatch) end() int64 { return b.int64(0) + b.int32(atLastOffsetDelta) + 1 }

func (b recordBatch) attributes() protocol.Attributes {
	return protocol.Attributes(binary.BigEndian.Uint16(b[atAttributes:]))
}

func (b recordBatch) check() error {
	switch {
	case len(b) > atMagic && b[atMagic] < 2:
		return errors.New("they are in the format of before Kafka 0.11; start the group at a later offset")
	case len(b) < atRecords || b[atMagic] != 2:
		return errMalformed
	case crc32.Checksum(b[atAttributes:], crc32.MakeTable(crc32.Castagnoli)) != uint32(b.int32(atCRC)):
		return errors.New("their checksum is wrong")
	}
	return nil
}

// wholeBatches leaves out the piece of a batch with which a broker may end its answer.
func wholeBatches(data []byte) iter.Seq[recordBatch] {
	return func(yield func(recordBatch) bool) {
		for len(data) >= atLeaderEpoch {
			size := atLeaderEpoch + max(recordBatch(data).int32(atLength), 0)
			if size > int64(len(data)) || !yield(data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}

// after is the position after the last whole batch, or at offset 0.
func after(data []byte) (end position) {
	for b := range wholeBatches(data) {
		if len(b) >= atRecords {
			end = position{b.end(), b.epoch()}
		}
	}
	return end
}

// rawRecord is a record whose body, from the key on, is still encoded.
type rawRecord struct {
	offset, millis int64
	body           []byte
	epoch          int32
	clipped        bool
	inflated       bool // the body is valid only until the next record
}

// parse returns the record, pointing into body, which is r.body or a copy.
func (r *rawRecord) parse(body []byte) (Record, error) {
	record := Record{Offset: r.offset, Clipped: r.clipped}
	if r.millis >= 0 {
		record.Time = time.UnixMilli(r.millis)
	}
	in := cursor{rest: body}
	record.Key = in.varBytes()
	if r.clipped {
		if in.varint(); len(in.rest) < maxRecord/2 { // the key is what is huge
			record.Key, in.rest = nil, body
		}
		record.Value = in.rest
		return record, nil
	}
	record.Value = in.varBytes()
	record.headers = in.rest
	if in.short {
		return Record{}, errMalformed
	}
	return record, nil
}

// decoder holds the scratch for reading compressed batches a record at a time.
type decoder struct {
	inflated bufio.Reader
	record   []byte // or a whole snappy batch
}

// records yields a log's committed records from offset on. An error is the last thing it yields.
func (d *decoder) records(log *fetchedLog, offset int64) iter.Seq2[rawRecord, error] {
	return func(yield func(rawRecord, error) bool) {
		pending := log.aborted
		slices.SortFunc(pending, func(a, b transaction) int { return cmp.Compare(a.firstOffset, b.firstOffset) })
		aborting := map[int64]bool{} // producers inside an aborted transaction
		for b := range wholeBatches(log.batches) {
			if err := b.check(); err != nil {
				yield(rawRecord{}, err)
				return
			}
			for len(pending) > 0 && pending[0].firstOffset < b.end() {
				aborting[pending[0].producer], pending = true, pending[1:]
			}
			switch attributes := b.attributes(); {
			case attributes.Control():
				delete(aborting, b.int64(atProducer)) // a marker ends its producer's transaction
			case attributes.Transactional() && aborting[b.int64(atProducer)]:
			case !d.readBatch(b, offset, yield):
				return
			}
		}
	}
}

func (d *decoder) readBatch(b recordBatch, offset int64, yield func(rawRecord, error) bool) bool {
	count, plain := b.int32(atCount), cursor{rest: b[atRecords:]}
	compression := b.attributes().Compression()
	if compression == compress.Snappy && count > 0 {
		var err error
		if plain.rest, err = d.unsnap(plain.rest); err != nil {
			yield(rawRecord{}, err)
			return false
		}
		compression = compress.None
	} else if compression != compress.None && count > 0 {
		codec := compression.Codec()
		if codec == nil {
			yield(rawRecord{}, fmt.Errorf("their compression, number %d, is unknown", compression))
			return false
		}
		stream := codec.NewReader(bytes.NewReader(plain.rest))
		defer stream.Close()
		d.inflated.Reset(stream)
	}
	for ; count > 0; count-- {
		record := rawRecord{epoch: b.epoch(), inflated: b.attributes().Compression() != compress.None}
		var in cursor
		var err error
		if compression == compress.None {
			in.rest = plain.take(plain.varint())
			if len(in.rest) > maxRecord {
				in.rest, record.clipped = in.rest[:maxRecord], true
			}
		} else {
			in.rest, record.clipped, err = d.inflate()
		}
		in.take(1) // attributes, unused
		record.millis = b.int64(atBaseTime) + in.varint()
		record.offset = b.int64(0) + in.varint()
		record.body = in.rest
		if b.attributes()&logAppendTime != 0 {
			record.millis = b.int64(atMaxTime)
		}
		if err != nil || in.short {
			yield(rawRecord{}, cmp.Or(err, errMalformed))
			return false
		}
		if record.offset >= offset && !yield(record, nil) {
			return false
		}
	}
	return true
}

func (d *decoder) inflate() (record []byte, clipped bool, err error) {
	size, err := binary.ReadVarint(&d.inflated)
	if err != nil || size < 0 {
		return nil, false, cmp.Or(err, errMalformed)
	}
	kept := int(min(size, maxRecord))
	d.record = slices.Grow(d.record[:0], kept)[:kept]
	if _, err = io.ReadFull(&d.inflated, d.record); err == nil && size > maxRecord {
		_, err = io.CopyN(io.Discard, &d.inflated, size-maxRecord)
	}
	return d.record, size > maxRecord, err
}

// unsnap inflates a whole batch, which snappy cannot make over 22 times its size. kafka-go's reader
// allocates whatever size a damaged frame claims.
func (d *decoder) unsnap(packed []byte) ([]byte, error) {
	for size := 3*len(packed) + 1; ; size *= 2 {
		d.record = slices.Grow(d.record[:0], size)
		plain, err := xerial.DecodeCapped(d.record, packed)
		if !errors.Is(err, xerial.ErrDstTooSmall) || size > 22*len(packed) {
			return plain, err
		}
	}
}
