package producer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"
	"github.com/segmentio/kafka-go/protocol/rawproduce"
	"go.uber.org/zap"

	"tweetner/internal/cluster"
)

const (
	// batchBytes keeps a batch under the 1 MiB that a topic takes by default.
	batchBytes = 1_000_000
	// keptBytes is the largest encoding buffer that a partition keeps between requests.
	keptBytes = 256 << 10
	// ackTimeout is how long a leader waits for its replicas. It is below the request timeout so that
	// the broker's own explanation arrives first.
	ackTimeout = cluster.RequestTimeout * 2 / 3
)

// partition is the queue for one partition. The producer's lock guards it, except that flight and
// buffer belong to the request that holds it.
type partition struct {
	id, leader int32
	queue      []entry
	held       bool    // in a request, or pausing before a retry
	flight     []entry // the front of the queue, which the request carries
	buffer     []byte
	err        error // why the last write failed
	backoff    cluster.Backoff
	limit      int // bytes in a batch, for a while after the broker refused a larger one
	limitUntil time.Time
}

// dispatch starts a request to each idle broker that has messages waiting. The lock is held.
func (p *Producer) dispatch() {
	if p.ctx.Err() != nil {
		return
	}
	p.retire() // here, because a failing partition is free only between its pause and its next request
	for i, first := range p.partitions {
		if first.held || len(first.queue) == 0 || p.sending[first.leader] {
			continue
		}
		var parts []*partition
		for _, part := range p.partitions[i:] {
			if part.leader == first.leader && !part.held && len(part.queue) > 0 {
				part.held, part.flight = true, part.queue
				parts = append(parts, part)
			}
		}
		p.sending[first.leader] = true
		go p.write(first.leader, parts)
	}
}

// write sends one batch for each of parts to their leader and settles the outcome.
func (p *Producer) write(leader int32, parts []*partition) {
	now := time.Now()
	batches := make([]rawproduce.RequestPartition, len(parts))
	for i, part := range parts {
		limit := batchBytes
		if now.Before(part.limitUntil) {
			limit = part.limit
		}
		var n int
		part.buffer, n = appendBatch(part.buffer[:0], part.flight, limit, now)
		part.flight = part.flight[:n]
		batches[i] = rawBatch(part.id, part.buffer)
	}
	var response *produce.Response
	err := error(kafka.LeaderNotAvailable)
	if leader >= 0 {
		response, err = p.request(p.ctx, leader, batches)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	for _, part := range parts {
		if err != nil {
			part.buffer = nil // a request that timed out may still be reading it
			p.retry(part, err)
		} else {
			p.settle(part, outcome(response, part.id))
		}
	}
	delete(p.sending, leader)
	p.dispatch()
}

func (p *Producer) settle(part *partition, err error) {
	size := len(part.buffer)
	if cap(part.buffer) > keptBytes {
		part.buffer = nil
	}
	switch {
	case err != nil && !blamesMessage(err):
		p.retry(part, err)
		return
	case err != nil && len(part.flight) > 1:
		// Halving finds the topic's size limit, or the one message at fault.
		part.limit, part.limitUntil = size/2, time.Now().Add(10*time.Second)
	default:
		for _, e := range part.flight {
			if err != nil {
				e.receipt.refused = append(e.receipt.refused, Refusal{e.index, err})
			}
			if e.receipt.waiting--; e.receipt.waiting == 0 {
				close(e.receipt.done)
			}
		}
		part.queue = slices.Delete(part.queue, 0, len(part.flight))
		if err != nil {
			part.limitUntil = time.Time{}
		}
	}
	part.held, part.flight, part.err, part.backoff = false, nil, nil, cluster.Backoff{}
}

func blamesMessage(err error) bool {
	return errors.Is(err, kafka.MessageSizeTooLarge) || errors.Is(err, kafka.RecordListTooLarge) ||
		errors.Is(err, kafka.InvalidTimestamp) || errors.Is(err, kafka.InvalidRecord)
}

// retry keeps part held for a pause, during which the leaders are refreshed.
func (p *Producer) retry(part *partition, err error) {
	if errors.Is(err, kafka.TopicAuthorizationFailed) {
		err = cluster.Denied("Write", "topic", p.topic)
	}
	part.err, part.flight = err, nil
	p.failures.Add(1)
	p.cluster.Log.Warn("write failed; retrying", zap.String("topic", p.topic), zap.Int32("partition", part.id), zap.Error(err))
	select {
	case p.stale <- struct{}{}:
	default:
	}
	time.AfterFunc(part.backoff.Next(), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		part.held = false
		p.dispatch()
	})
}

// checkPermission writes a batch of no bytes, which a broker rejects only after checking the ACLs.
// So a missing permission stops the start, and need not stop a running service.
func (p *Producer) checkPermission(ctx context.Context) error {
	response, err := p.request(ctx, cluster.AnyBroker, []rawproduce.RequestPartition{rawBatch(0, nil)})
	if err == nil && errors.Is(outcome(response, 0), kafka.TopicAuthorizationFailed) {
		return cluster.Denied("Write", "topic", p.topic)
	}
	return ctx.Err()
}

func rawBatch(id int32, sized []byte) rawproduce.RequestPartition {
	if sized == nil {
		sized = make([]byte, 4)
	}
	return rawproduce.RequestPartition{Partition: id, RecordSet: protocol.RawRecordSet{Reader: bytes.NewReader(sized)}}
}

func (p *Producer) request(ctx context.Context, broker int32, batches []rawproduce.RequestPartition) (*produce.Response, error) {
	return cluster.Call[*produce.Response](ctx, p.cluster, broker, &rawproduce.Request{
		Acks: int16(kafka.RequireAll), Timeout: int32(ackTimeout.Milliseconds()),
		Topics: []rawproduce.RequestTopic{{Topic: p.topic, Partitions: batches}},
	})
}

// outcome returns nil only if the response acknowledges the partition.
func outcome(response *produce.Response, id int32) error {
	for _, topic := range response.Topics {
		for _, part := range topic.Partitions {
			if part.Partition == id && part.ErrorCode != 0 {
				return kafka.Error(part.ErrorCode)
			} else if part.Partition == id {
				return nil
			}
		}
	}
	return fmt.Errorf("the broker's answer leaves out partition %d", id)
}
