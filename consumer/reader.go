package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"

	"tweetner/internal/cluster"
)

// reader keeps one fetch in flight to each broker and cuts the answers into batches.
// One goroutine runs it, and owns each partition's position.
type reader struct {
	*generation
	handle  Handler
	answers chan *answer
	asked   map[int32]bool // brokers with a request in flight
	turn    int
	decoder decoder

	batch                    *Batch
	limitRecords, limitBytes int
	unweighed                int // bytes of the fetch's buffer that no batch has yet counted
}

// answer is one broker's reply about some partitions.
type answer struct {
	broker     int32
	partitions []*partition
	from       []position // what was asked of each
	err        error

	earliest map[int32]int64 // if the request was for where the logs start
	fetched  *fetched        // otherwise
}

// read returns when ctx ends, the handler refuses a batch, or a permission is missing from the start.
func (g *generation) read(ctx context.Context, handle Handler) error {
	r := &reader{generation: g, handle: handle, answers: make(chan *answer), asked: map[int32]bool{}}
	for ctx.Err() == nil {
		r.ask(ctx)
		select {
		case <-ctx.Done():
		case <-g.refreshed:
		case a := <-r.answers:
			if err := r.take(ctx, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// ask sends each idle broker a request for its partitions.
func (r *reader) ask(ctx context.Context) {
	now := time.Now()
	brokers := map[int32][]*partition{}
	// A broker fills its answer from the first partition named, so each must take a turn there.
	for i := range r.partitions {
		p := r.partitions[(i+r.turn)%len(r.partitions)]
		if leader := p.leader.Load(); leader >= 0 && !r.asked[leader] && !p.fetching && !now.Before(p.retryAt) {
			brokers[leader] = append(brokers[leader], p)
		}
	}
	for broker, partitions := range brokers {
		r.turn++
		r.asked[broker] = true
		a := &answer{broker: broker, partitions: partitions}
		var lost []int32
		for _, p := range partitions {
			p.fetching, a.from = true, append(a.from, p.next)
			if p.lost {
				lost = append(lost, p.id)
			}
		}
		budget := max(fetchBytes/len(r.asked), fetchBytes/8)
		go func() {
			if lost != nil {
				a.earliest, a.err = r.listOffsets(ctx, broker, lost, kafka.FirstOffset)
			} else {
				a.fetched, a.err = r.fetch(ctx, a, budget)
			}
			select {
			case r.answers <- a:
			case <-ctx.Done():
			}
		}()
	}
}

// take moves the partitions past what a holds, asks for more, and only then decodes, so that the
// next answer travels while this one is tagged.
func (r *reader) take(ctx context.Context, a *answer) error {
	delete(r.asked, a.broker)
	logs := make([]*fetchedLog, len(a.partitions))
	for i, p := range a.partitions {
		p.fetching = false
		if p.next != a.from[i] {
			continue // the partition was rewound after this was asked
		}
		var err error
		if offset, found := a.earliest[p.id]; found {
			r.restart(p, offset)
		} else if a.err != nil {
			err = a.err
		} else if a.fetched != nil {
			logs[i], err = r.accept(p, a.fetched)
		}
		if errors.Is(err, kafka.TopicAuthorizationFailed) {
			if err = cluster.Denied("Read", "topic", r.Topic); !r.fetched.Load() {
				return err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if logs[i] == nil {
			r.note(p, err)
		}
	}
	r.ask(ctx)

	if a.fetched != nil {
		r.unweighed = cap(*a.fetched.buffer)
	}
	for i, p := range a.partitions {
		if logs[i] != nil {
			if err := r.cut(ctx, p, logs[i], a.from[i]); err != nil {
				return err
			}
		}
	}
	switch {
	case a.fetched == nil:
	case r.batch == nil: // nothing points into the buffer
		r.buffers.put(a.fetched.buffer)
	default: // batches are done in order, so the last one outlives the others
		r.batch.buffer, r.batch.size = a.fetched.buffer, max(r.batch.size, r.unweighed)
	}
	return r.flush(ctx)
}

// accept returns the partition's share of a fetch, if it has records, and moves its position past them.
func (r *reader) accept(p *partition, f *fetched) (*fetchedLog, error) {
	log, found := f.logs[p.id]
	switch {
	case !found:
		return nil, errLeftOut
	case errors.Is(log.err, kafka.OffsetOutOfRange):
		p.lost = true
		return nil, nil
	case log.err != nil:
		return nil, log.err
	}
	r.fetched.Store(true)
	p.end.Store(log.end)
	if log.cutAt != nil {
		r.resets.Add(1)
		r.log.Error("the broker has lost records that were read; reading on from where its log was cut", zap.String("topic", r.Topic),
			zap.Int32("partition", p.id), zap.Int64("offset", p.next.offset), zap.Int64("cut", log.cutAt.offset))
		p.next = *log.cutAt
		r.open().advance(p, p.next)
		return nil, nil
	}
	if len(log.batches) == 0 {
		return nil, nil
	}
	if end := after(log.batches); end.offset > p.next.offset {
		p.next = end
	}
	return log, nil
}

// restart puts a partition that has no valid position at the start of its log.
func (r *reader) restart(p *partition, earliest int64) {
	from := p.next.offset
	p.next, p.lost = position{earliest, noEpoch}, false
	if from < 0 { // the group has never read it
		p.finish(p.next)
		return
	}
	expired := max(earliest-from, 0)
	r.resets.Add(1)
	r.expired.Add(expired)
	r.log.Error("offset out of range; restarting the partition from its earliest record", zap.String("topic", r.Topic),
		zap.Int32("partition", p.id), zap.Int64("offset", from), zap.Int64("earliest", earliest), zap.Int64("expired", expired))
	r.open().advance(p, p.next) // behind the batches that are out
}

// note records how a partition's fetch went. After a failure the partition rests while the others go on.
func (r *reader) note(p *partition, err error) {
	if err == nil && p.err == nil {
		return
	}
	r.mu.Lock()
	p.err = err
	r.mu.Unlock()
	if err == nil {
		p.backoff = cluster.Backoff{}
		return
	}
	r.log.Warn("fetch failed; retrying", zap.String("topic", r.Topic), zap.Int32("partition", p.id), zap.Error(err))
	pause := p.backoff.Next()
	p.retryAt = time.Now().Add(pause)
	signal(r.stale)
	time.AfterFunc(pause, func() { signal(r.refreshed) })
}

// cut adds a log's records from a position on to batches, and hands out all but the last of those.
func (r *reader) cut(ctx context.Context, p *partition, log *fetchedLog, at position) error {
	for raw, err := range r.decoder.records(log, at.offset) {
		if b := r.batch; b != nil && (len(b.Records) >= r.limitRecords || b.size >= r.limitBytes) {
			if err := r.flush(ctx); err != nil {
				return err
			}
		}
		b := r.open()
		var record Record
		if err == nil {
			record, err = raw.parse(b.keep(&raw))
		}
		if err != nil {
			// Passing over it would lose records. Another fetch, or another leader, may bring it whole.
			p.next = at
			r.note(p, fmt.Errorf("unreadable records at offset %d: %w", at.offset, err))
			return nil
		}
		record.Partition, at = p.id, position{record.Offset + 1, raw.epoch}
		b.Records = append(b.Records, record)
		b.advance(p, at)
	}
	if p.next.offset > at.offset { // markers, aborted records and what compaction removed
		r.open().advance(p, p.next)
	}
	r.note(p, nil)
	return nil
}

func (r *reader) open() *Batch {
	if r.batch == nil {
		r.batch = r.batches.Get().(*Batch)
		r.limitRecords, r.limitBytes = r.Limit()
		r.limitBytes = min(r.limitBytes, maxBytes/MaxBatches)
	}
	return r.batch
}

// flush hands out the open batch. It waits while too many are out, which is what slows fetching.
func (r *reader) flush(ctx context.Context) error {
	b := r.batch
	if b == nil {
		return nil
	}
	r.batch = nil
	weight := int64(min(max(b.size, maxBytes/MaxBatches), maxBytes))
	b.owner, b.weight = r.generation, weight
	r.unweighed -= int(weight)
	if err := r.out.Acquire(ctx, weight); err != nil {
		return err
	}
	err := r.handle(ctx, b)
	if err != nil {
		r.out.Release(weight)
	}
	return err
}
