// Package producer writes messages to a Kafka topic, acknowledged by all in-sync replicas.
//
// Send queues and returns. Each broker has one request in flight, and what arrives meanwhile
// forms the next, so an idle producer sends at once and a busy one sends large batches. A
// partition never has two batches in flight: without that, a retry could overtake a later batch.
// A failed write is retried until it succeeds; only a message that the broker refuses for its own
// size or content is given up, and its Receipt says so.
package producer

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"tweetner/internal/cluster"
)

// Message is one record to write.
type Message struct {
	Key     []byte // chooses the partition as Java's client does; nil takes the partitions in turn, a Send at a time
	Value   []byte
	Headers []kafka.Header
	Time    time.Time // zero is the time of writing
}

// Refusal is a message that the broker will never take as it is.
type Refusal struct {
	Index int   // in the slice given to Send
	Err   error // kafka.MessageSizeTooLarge, kafka.InvalidTimestamp or kafka.InvalidRecord
}

// Receipt follows the messages of one Send.
type Receipt struct {
	producer *Producer
	messages []Message
	waiting  int // guarded by the producer's lock
	refused  []Refusal
	done     chan struct{}
}

// Wait returns once every message is acknowledged or refused, and lists the refused ones.
// Its error, when ctx ends first, says why the writes were failing.
func (r *Receipt) Wait(ctx context.Context) ([]Refusal, error) {
	select {
	case <-r.done:
		return r.refused, nil
	case <-ctx.Done():
	}
	if err := r.producer.Ready(); err != nil {
		return nil, fmt.Errorf("%w (%w)", err, ctx.Err())
	}
	return nil, fmt.Errorf("topic %q has not acknowledged a write: %w", r.producer.topic, ctx.Err())
}

// Producer writes to one topic. It is safe for concurrent use.
type Producer struct {
	cluster  *cluster.Cluster
	topic    string
	ctx      context.Context // ends on Close
	cancel   context.CancelFunc
	stale    chan struct{} // asks for fresh leaders
	failures atomic.Int64

	mu         sync.Mutex
	partitions []*partition
	ids        []int // 0, 1, 2... as the balancer takes them
	sending    map[int32]bool
	turn       uint
}

// entry is one queued message.
type entry struct {
	receipt *Receipt
	index   int
}

func (e entry) message() *Message { return &e.receipt.messages[e.index] }

// Open waits until topic exists, creating it if the cluster makes topics on demand, and checks that
// it may be written to. ctx bounds only that.
func Open(ctx context.Context, c *cluster.Cluster, topic string) (*Producer, error) {
	leaders, err := c.AwaitTopic(ctx, topic, true)
	if err != nil {
		return nil, err
	}
	p := &Producer{cluster: c, topic: topic, stale: make(chan struct{}, 1), sending: map[int32]bool{}}
	if err := p.checkPermission(ctx); err != nil {
		return nil, err
	}
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	p.setLeaders(leaders)
	go p.followLeaders()
	return p, nil
}

// Close stops writing. What is not yet acknowledged may or may not have been written.
func (p *Producer) Close() { p.cancel() }

// Send queues messages, in order within each partition. They must not change until the Receipt's
// Wait has succeeded. Nothing is copied, so the caller bounds memory by how many Receipts it holds.
func (p *Producer) Send(messages []Message) *Receipt {
	r := &Receipt{producer: p, messages: messages, waiting: len(messages), done: make(chan struct{})}
	if len(messages) == 0 {
		close(r.done)
		return r
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn++
	for i := range messages {
		p.enqueue(entry{r, i})
	}
	p.dispatch()
	return r
}

// enqueue puts e at the back of its partition's queue. The lock is held.
func (p *Producer) enqueue(e entry) {
	id := int(p.turn % uint(len(p.ids)))
	if key := e.message().Key; key != nil {
		id = kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: key}, p.ids...)
	}
	part := p.partitions[id]
	part.queue = append(part.queue, e)
}

// Ready returns why writes are failing, or nil if none is.
func (p *Producer) Ready() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, part := range p.partitions {
		if part.err != nil {
			return fmt.Errorf("topic %q is not taking writes: %w", p.topic, part.err)
		}
	}
	return nil
}

// Failures counts the batches that had to be sent again.
func (p *Producer) Failures() int64 { return p.failures.Load() }

// followLeaders refreshes the leaders after a failure, and now and then to find new partitions.
func (p *Producer) followLeaders() {
	ticker := time.NewTicker(10 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-ticker.C:
		case <-p.stale:
		}
		// On an error the old leaders stand, and the writes that fail report it.
		if leaders, err := p.cluster.Leaders(p.ctx, p.topic, true); err == nil {
			p.setLeaders(leaders)
		}
	}
}

func (p *Producer) setLeaders(leaders []int32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := len(p.partitions); id < len(leaders); id++ {
		p.partitions = append(p.partitions, &partition{id: int32(id)})
	}
	p.ids = p.ids[:0]
	for id, leader := range leaders {
		p.partitions[id].leader = leader
		p.ids = append(p.ids, id)
	}
	p.dispatch()
}

// retire drops the partitions that a topic lost by being made again, and queues their messages
// anew. One that still takes writes is left to drain, since a broker's metadata may only be stale.
// The lock is held.
func (p *Producer) retire() {
	for len(p.partitions) > len(p.ids) {
		gone := p.partitions[len(p.partitions)-1]
		if gone.held || len(gone.queue) > 0 && gone.err == nil {
			return
		}
		p.partitions = p.partitions[:len(p.partitions)-1]
		for _, e := range gone.queue {
			p.enqueue(e)
		}
	}
}
