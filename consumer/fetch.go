package consumer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"tweetner/internal/cluster"
)

const (
	// fetchVersion is the first that carries zstd, from Kafka 2.1.
	fetchVersion = 10
	// fetchBytes is shared among the brokers. Each returns at least one whole batch regardless.
	// It leaves room in a buffer of 4 MiB for the rest of the response.
	fetchBytes = 4_000_000
	// fetchWaitMillis is how long a broker holds a fetch that has nothing to return.
	fetchWaitMillis = 500
	// maxResponse is far above any batch that a broker accepts by default, and below a garbled size.
	maxResponse = 256 << 20
)

// fetched is a fetch response whose record batches are still as they came.
//
// kafka-go's decoder is not used for them. It hides where a batch ends, so a batch that compaction
// emptied stalls it; it ignores log-append time; and it inflates a whole response at once.
type fetched struct {
	logs   map[int32]*fetchedLog
	buffer *[]byte
}

// fetchedLog is one partition's share of a response.
type fetchedLog struct {
	err     error
	end     int64 // the last stable offset
	aborted []transaction
	batches []byte    // the last may be cut short
	cutAt   *position // where the log parts from what was read of it, if it does
}

type transaction struct{ producer, firstOffset int64 }

func (c *Consumer) fetch(ctx context.Context, a *answer, budget int) (*fetched, error) {
	topic := fetch.RequestTopic{Topic: c.Topic}
	for i, p := range a.partitions {
		topic.Partitions = append(topic.Partitions, fetch.RequestPartition{
			Partition: p.id, FetchOffset: a.from[i].offset, CurrentLeaderEpoch: noEpoch, LogStartOffset: -1,
			PartitionMaxBytes: int32(max(budget/len(a.partitions), 1<<20)),
		})
	}
	request := &fetch.Request{
		ReplicaID: -1, MaxWaitTime: fetchWaitMillis, MinBytes: 1, MaxBytes: int32(budget),
		IsolationLevel: int8(kafka.ReadCommitted), SessionEpoch: -1, Topics: []fetch.RequestTopic{topic},
	}
	f, err := cluster.Exchange(ctx, c.cluster, a.broker, func(conn *protocol.Conn) (*fetched, error) {
		if err := protocol.WriteRequest(conn, fetchVersion, 0, cluster.ClientID, request); err != nil {
			return nil, err
		}
		var size uint32
		if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
			return nil, err
		}
		if size > maxResponse {
			return nil, fmt.Errorf("a fetch response of %d bytes is over the limit of %d", size, maxResponse)
		}
		buffer := c.buffers.get(int(size))
		if _, err := io.ReadFull(conn, *buffer); err != nil {
			return nil, err
		}
		logs, err := parseFetch(*buffer)
		return &fetched{logs, buffer}, err
	})
	if err != nil {
		return nil, err
	}
	for i, p := range a.partitions {
		if log := f.logs[p.id]; log != nil && log.err == nil {
			log.cutAt, log.err = c.verify(ctx, a.broker, p.id, a.from[i], log.batches)
		}
	}
	return f, nil
}

// parseFetch reads a response at fetchVersion: https://kafka.apache.org/protocol#The_Messages_Fetch.
func parseFetch(response []byte) (map[int32]*fetchedLog, error) {
	in := cursor{rest: response}
	in.take(4 + 4) // correlation id, throttle time
	if code := in.int(2); code != 0 {
		return nil, kafka.Error(code)
	}
	in.take(4) // session id
	logs := map[int32]*fetchedLog{}
	for topics := in.int(4); topics > 0 && !in.short; topics-- {
		in.take(in.int(2)) // the name
		for partitions := in.int(4); partitions > 0 && !in.short; partitions-- {
			log := new(fetchedLog)
			logs[int32(in.int(4))] = log
			if code := in.int(2); code != 0 {
				log.err = kafka.Error(code)
			}
			in.take(8) // high watermark
			log.end = in.int(8)
			in.take(8) // log start offset
			for aborted := in.int(4); aborted > 0 && !in.short; aborted-- {
				log.aborted = append(log.aborted, transaction{in.int(8), in.int(8)})
			}
			log.batches = in.take(max(in.int(4), 0))
		}
	}
	if in.short {
		return nil, errors.New("the fetch response is cut short")
	}
	return logs, nil
}

// cursor reads Kafka's wire types. Past the end it gives zeros and sets short.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	field := c.rest[:n:n]
	c.rest = c.rest[n:]
	return field
}

// int reads a signed big-endian integer of so many bytes.
func (c *cursor) int(size int64) (v int64) {
	for _, b := range c.take(size) {
		v = v<<8 | int64(b)
	}
	return v << (64 - 8*size) >> (64 - 8*size)
}

func (c *cursor) varint() int64 {
	v, n := binary.Varint(c.rest)
	if n <= 0 {
		c.rest, c.short = nil, true
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

func (c *cursor) varBytes() []byte {
	if n := c.varint(); n != -1 {
		return c.take(n)
	}
	return nil
}
