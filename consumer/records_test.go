package consumer

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

// encode writes a batch with franz-go's encoder. Records give their offset and time as deltas.
func encode(batch kmsg.RecordBatch, records ...kmsg.Record) []byte {
	var plain []byte
	for _, r := range records {
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		plain = r.AppendTo(plain)
		batch.LastOffsetDelta = max(batch.LastOffsetDelta, r.OffsetDelta)
	}
	if codec := protocol.Attributes(batch.Attributes).Compression().Codec(); codec != nil {
		var packed bytes.Buffer
		w := codec.NewWriter(&packed)
		_, _ = w.Write(plain)
		w.Close()
		plain = packed.Bytes()
	}
	batch.Magic, batch.NumRecords, batch.Records = 2, int32(len(records)), plain
	batch.Length = int32(atRecords - atLeaderEpoch + len(plain))
	return seal(batch.AppendTo(nil))
}

func seal(batch []byte) []byte {
	binary.BigEndian.PutUint32(batch[atCRC:], crc32.Checksum(batch[atAttributes:], crc32.MakeTable(crc32.Castagnoli)))
	return batch
}

func decode(log *fetchedLog, from int64) (records []Record, err error) {
	for raw, err := range new(decoder).records(log, from) {
		if err != nil {
			return records, err
		}
		record, err := raw.parse(bytes.Clone(raw.body))
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

func values(t *testing.T, log *fetchedLog) string {
	t.Helper()
	records, err := decode(log, 0)
	if err != nil {
		t.Fatal(err)
	}
	var all []byte
	for _, r := range records {
		all = append(all, r.Value...)
	}
	return string(all)
}

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func all([]byte) bool { return true }

func TestRecordsComeBackFromAnyCodecWithGapsAndACutTail(t *testing.T) {
	field := rapid.OneOf(rapid.Just[[]byte](nil), rapid.Just([]byte{}), rapid.SliceOfN(rapid.Byte(), 1, 150))
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		var want []kmsg.Record
		end, from := int64(0), rapid.Int64Range(0, 20).Draw(t, "from")
		for range rapid.IntRange(0, 4).Draw(t, "batches") {
			var records []kmsg.Record
			delta := int32(0)
			for range rapid.IntRange(0, 5).Draw(t, "records") {
				r := kmsg.Record{OffsetDelta: delta, TimestampDelta64: rapid.Int64Range(-1e12, 1e12).Draw(t, "time"), Key: field.Draw(t, "key"), Value: field.Draw(t, "value")}
				r.Headers = []kmsg.Header{{Key: "h", Value: field.Draw(t, "header")}}
				records, delta = append(records, r), delta+rapid.Int32Range(1, 3).Draw(t, "gap")
				if r.OffsetDelta += int32(end); int64(r.OffsetDelta) >= from {
					want = append(want, r)
				}
			}
			codec := rapid.Int16Range(0, 4).Draw(t, "codec")
			data = append(data, encode(kmsg.RecordBatch{FirstOffset: end, LastOffsetDelta: delta, FirstTimestamp: 1e12, Attributes: codec}, records...)...)
			end += int64(delta) + 1
		}
		tail := encode(kmsg.RecordBatch{FirstOffset: end}, kmsg.Record{Value: []byte("cut short")})
		data = append(data, tail[:rapid.IntRange(0, len(tail)-1).Draw(t, "tail")]...)

		got, err := decode(&fetchedLog{batches: data}, from)
		matches := slices.EqualFunc(got, want, func(g Record, w kmsg.Record) bool {
			headers := g.AppendHeaders(nil, all)
			return g.Offset == int64(w.OffsetDelta) && g.Time.UnixMilli() == 1e12+w.TimestampDelta64 &&
				same(g.Key, w.Key) && same(g.Value, w.Value) && len(headers) == 1 && same(headers[0].Value, w.Headers[0].Value)
		})
		if err != nil || !matches || after(data).offset != end {
			t.Fatalf("got %+v, %v, end %d\nwant %+v, end %d", got, err, after(data).offset, want, end)
		}
	})
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	const data, marker = protocol.Transactional, protocol.Transactional | protocol.Control
	log := &fetchedLog{aborted: []transaction{{producer: 1, firstOffset: 7}, {producer: 1, firstOffset: 0}}}
	for offset, b := range []struct {
		producer   int64
		attributes protocol.Attributes
		value      string
	}{
		{1, data, "x"}, {2, data, "a"}, {1, data, "x"}, {2, marker, "x"}, {1, marker, "x"},
		{1, data, "b"}, {1, marker, "x"}, {1, data, "x"}, {-1, 0, "c"}, {1, marker, "x"},
	} {
		header := kmsg.RecordBatch{FirstOffset: int64(offset), ProducerID: b.producer, Attributes: int16(b.attributes)}
		log.batches = append(log.batches, encode(header, kmsg.Record{Value: []byte(b.value)})...)
	}
	if got := values(t, log); got != "abc" {
		t.Errorf("read %q, want abc", got)
	}
}

func TestLogAppendTimeOverridesTheProducers(t *testing.T) {
	batch := encode(kmsg.RecordBatch{Attributes: int16(logAppendTime), FirstTimestamp: 5, MaxTimestamp: 9000}, kmsg.Record{TimestampDelta64: 1})
	if got, err := decode(&fetchedLog{batches: batch}, 0); err != nil || got[0].Time.UnixMilli() != 9000 {
		t.Errorf("got %v, %v, want the time 9000", got, err)
	}
}

func TestAHugeRecordIsClippedAndItsNeighbourRead(t *testing.T) {
	huge := bytes.Repeat([]byte("a"), maxRecord+100)
	for name, r := range map[string]kmsg.Record{
		"value": {Key: []byte("k"), Value: huge}, "key": {Key: huge}, "header": {Headers: []kmsg.Header{{Key: "h", Value: huge}}},
	} {
		for _, codec := range []kafka.Compression{0, kafka.Zstd} {
			batch := encode(kmsg.RecordBatch{Attributes: int16(codec)}, r, kmsg.Record{OffsetDelta: 1, Value: []byte("next")})
			got, err := decode(&fetchedLog{batches: batch}, 0)
			if err != nil || len(got) != 2 || string(got[1].Value) != "next" {
				t.Fatalf("huge %s, %v: %d records, %v", name, codec, len(got), err)
			}
			if size := len(got[0].Value); !got[0].Clipped || size < maxRecord/2 || size > maxRecord {
				t.Errorf("huge %s, %v: clipped is %v with %d bytes", name, codec, got[0].Clipped, size)
			}
		}
	}
}

func TestDamageIsAnErrorAndNeverASkip(t *testing.T) {
	for want, damage := range map[string]func([]byte){
		"checksum":    func(b []byte) { b[len(b)-2] ^= 1 },
		"Kafka 0.11":  func(b []byte) { b[atMagic] = 1 },
		"malformed":   func(b []byte) { b[atCount+3]++; seal(b) },
		"compression": func(b []byte) { b[atAttributes+1] = 7; seal(b) },
	} {
		batch := encode(kmsg.RecordBatch{}, kmsg.Record{Value: []byte("post")})
		damage(batch)
		if _, err := decode(&fetchedLog{batches: batch}, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func FuzzRecordBatch(f *testing.F) {
	for codec := range int16(5) {
		f.Add(encode(kmsg.RecordBatch{Attributes: codec}, kmsg.Record{Key: []byte("k"), Value: []byte("post"), Headers: []kmsg.Header{{Key: "h"}}}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.Clone(data)
		for b := range wholeBatches(data) {
			if len(b) >= atRecords {
				seal(b) // or the checksum would stop nearly every input
			}
		}
		after(data)
		records, _ := decode(&fetchedLog{batches: data}, 3)
		for _, r := range records {
			if r.AppendHeaders(nil, all); r.Offset < 3 || len(r.Value) > maxRecord {
				t.Fatalf("a record at offset %d has %d bytes", r.Offset, len(r.Value))
			}
		}
	})
}

func FuzzFetchResponse(f *testing.F) {
	response := kmsg.FetchResponse{Version: fetchVersion, Topics: []kmsg.FetchResponseTopic{{Topic: "posts", Partitions: []kmsg.FetchResponseTopicPartition{{
		Partition: 2, AbortedTransactions: []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 7}}, RecordBatches: []byte("batches"),
	}}}}}
	f.Add(response.AppendTo(make([]byte, 4)))
	f.Fuzz(func(t *testing.T, data []byte) {
		logs, err := parseFetch(data)
		theirs := kmsg.FetchResponse{Version: fetchVersion}
		if err != nil || theirs.ReadFrom(data[4:]) != nil {
			return
		}
		want := map[int32][]byte{}
		for _, topic := range theirs.Topics {
			for _, p := range topic.Partitions {
				want[p.Partition] = p.RecordBatches
			}
		}
		for id, batches := range want {
			if logs[id] == nil || !bytes.Equal(logs[id].batches, batches) {
				t.Fatalf("partition %d is %+v, and franz-go reads %q", id, logs[id], batches)
			}
		}
	})
}
