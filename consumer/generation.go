package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"tweetner/internal/cluster"
)

const (
	// MaxBatches is the most batches that are out at once.
	MaxBatches = 64
	// maxBytes is the most input that they hold between them.
	maxBytes = 16 << 20
	// watchEvery is how often the leaders, the partition count and the log ends are read.
	watchEvery = 2 * time.Second
)

var errUncommitted = errors.New("the last commit failed, so the group will read some records again")

// generation is one spell of holding a fixed set of partitions.
type generation struct {
	*Consumer
	joined     *kafka.Generation
	dealt      map[string]int // by topic, the partitions that this member dealt out; nil if another did
	partitions []*partition
	out        *semaphore.Weighted // the bytes of the batches that are out
	stale      chan struct{}       // asks watch for fresh leaders
	refreshed  chan struct{}       // tells the reader of them

	mu       sync.Mutex
	watchErr error
}

// partition is the progress through one partition.
type partition struct {
	id        int32
	leader    atomic.Int32
	end       atomic.Int64
	committed position
	err       error // why the last fetch failed; guarded by the generation's lock

	doneMu sync.Mutex
	done   position // all before it may be committed

	// The reader's own.
	next     position
	lost     bool // next is not in the log
	fetching bool
	retryAt  time.Time
	backoff  cluster.Backoff
}

func (p *partition) finish(done position) {
	p.doneMu.Lock()
	defer p.doneMu.Unlock()
	p.done = done
}

func (p *partition) progress() position {
	p.doneMu.Lock()
	defer p.doneMu.Unlock()
	return p.done
}

func (c *Consumer) newGeneration(joined *kafka.Generation, dealt map[string]int) *generation {
	g := &generation{
		Consumer: c, joined: joined, dealt: dealt, out: semaphore.NewWeighted(maxBytes),
		stale: make(chan struct{}, 1), refreshed: make(chan struct{}, 1),
	}
	ids := []int{}
	for _, a := range joined.Assignments[c.Topic] {
		start := position{a.Offset, noEpoch}
		p := &partition{id: int32(a.ID), committed: start, done: start, next: start, lost: a.Offset < 0}
		p.leader.Store(-1)
		p.end.Store(-1)
		g.partitions, ids = append(g.partitions, p), append(ids, a.ID)
	}
	c.generations.Add(1)
	c.log.Info("joined the group", zap.String("group", c.Group), zap.String("topic", c.Topic), zap.Int32("generation", joined.ID), zap.Ints("partitions", ids))
	return g
}

// run reads until member ends or the consumer stops, then drains and commits. The drain has no
// deadline but ctx: a member that takes too long is dropped by the group, and only repeats records.
func (g *generation) run(ctx, member, connected context.Context, handle Handler) error {
	if err := g.recallEpochs(g.stopping); err != nil {
		return err
	}
	g.current.Store(g)
	g.report(nil)
	defer g.current.Store(nil)

	reading, endReading := context.WithCancelCause(member)
	defer context.AfterFunc(g.stopping, func() { endReading(nil) })()
	committing, endCommitting := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { endReading(g.watch(reading)) })
	background.Go(func() { g.commitOften(committing, connected) })

	endReading(g.read(reading, handle))
	_ = g.out.Acquire(ctx, maxBytes) // if ctx ends first, what is done so far is committed
	endCommitting()
	background.Wait()
	err := g.commit(connected)
	if err != nil { // a pooled connection may have died with a broker that is back
		err = g.commit(connected)
	}

	switch cause := context.Cause(reading); {
	case errors.Is(cause, cluster.ErrDenied), errors.Is(cause, kafka.UnknownTopicOrPartition):
		return cause
	case err != nil && g.stopping.Err() != nil:
		return fmt.Errorf("%w: %w", errUncommitted, err)
	}
	return nil
}

func (g *generation) commitOften(ctx, connected context.Context) {
	ticker := time.NewTicker(commitEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = g.commit(connected) // logged; the next tick tries again
		}
	}
}

// commit names the generation, so the broker refuses it from a member that has been replaced. It does
// not use the generation's own connection, on which kafka-go spins while a heartbeat is also waiting.
func (g *generation) commit(ctx context.Context) error {
	offsets := map[int]position{}
	for _, p := range g.partitions {
		if done := p.progress(); done != p.committed {
			offsets[int(p.id)] = done
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	if err := g.commitAs(ctx, int(g.joined.ID), g.joined.MemberID, offsets); err != nil {
		g.commitFailures.Add(1)
		g.log.Warn("commit failed; some records may be read again", zap.String("group", g.Group), zap.Error(err))
		return err
	}
	for _, p := range g.partitions {
		if offset, ok := offsets[int(p.id)]; ok {
			p.committed = offset
		}
	}
	return nil
}

func (c *Consumer) commitAs(ctx context.Context, generation int, member string, offsets map[int]position) error {
	var commits []kafka.OffsetCommit
	for id, at := range offsets {
		commits = append(commits, kafka.OffsetCommit{Partition: id, Offset: at.offset, Metadata: fmt.Sprintf(epochNote, at.epoch, at.offset)})
	}
	response, err := c.cluster.Client.OffsetCommit(ctx, &kafka.OffsetCommitRequest{
		GroupID: c.Group, GenerationID: generation, MemberID: member, Topics: map[string][]kafka.OffsetCommit{c.Topic: commits},
	})
	if err != nil {
		return err
	}
	for _, p := range response.Topics[c.Topic] {
		if p.Error != nil {
			return p.Error
		}
	}
	return nil
}

// watch keeps the leaders and the log ends fresh. It returns, which ends the generation, when the
// topic has gone or there are partitions that nobody was dealt.
func (g *generation) watch(ctx context.Context) error {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		leaders, err := g.cluster.Leaders(ctx, g.Topic, false)
		switch {
		case errors.Is(err, kafka.UnknownTopicOrPartition):
			return err
		case err == nil:
			err = g.follow(ctx, leaders)
			if g.outgrown(ctx, len(leaders)) {
				return nil
			}
		}
		if ctx.Err() != nil {
			return nil // a request that a rebalance cut short is no reason to be unready
		}
		g.mu.Lock()
		g.watchErr = err
		g.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case <-g.stale:
		}
	}
}

// outgrown reports whether a topic that this member dealt has gained partitions. Its own has so many now.
func (g *generation) outgrown(ctx context.Context, own int) bool {
	for topic, dealt := range g.dealt {
		now := own
		if topic != g.Topic {
			leaders, _ := g.cluster.Leaders(ctx, topic, false) // its own readers report a failure
			now = len(leaders)
		}
		if now > dealt {
			g.log.Info("the topic has new partitions", zap.String("topic", topic), zap.Int("partitions", now))
			return true
		}
	}
	return false
}

func (g *generation) follow(ctx context.Context, leaders []int32) (failure error) {
	led := map[int32][]int32{}
	for _, p := range g.partitions {
		if int(p.id) < len(leaders) {
			p.leader.Store(leaders[p.id])
		}
		led[p.leader.Load()] = append(led[p.leader.Load()], p.id)
	}
	signal(g.refreshed)

	ctx, cancel := context.WithTimeout(ctx, 2*watchEvery)
	defer cancel()
	for leader, ids := range led {
		ends, err := g.listOffsets(ctx, leader, ids, kafka.LastOffset)
		if err != nil {
			failure = err
		}
		for _, p := range g.partitions {
			if end, ok := ends[p.id]; ok {
				p.end.Store(end)
			}
		}
	}
	return failure
}

func (g *generation) ready() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.watchErr != nil {
		return fmt.Errorf("topic %q: %w", g.Topic, g.watchErr)
	}
	for _, p := range g.partitions {
		if p.err != nil {
			return fmt.Errorf("topic %q, partition %d: %w", g.Topic, p.id, p.err)
		}
	}
	return nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
