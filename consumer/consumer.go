// Package consumer reads a Kafka topic as a member of a consumer group and hands it out in
// micro-batches. A batch's offsets are committed only after its Done is called.
//
// When partitions are about to move, because the group is rebalancing or the consumer is stopping,
// it stops fetching, waits for the batches that are out, and commits before it lets go. So a
// graceful change repeats no record.
//
// Only committed transactions are read. An offset that the log does not hold restarts its
// partition at the earliest record, which may repeat records and never skips one that still exists.
// A log that was cut short and has grown again is read from the cut, or whole if the broker cannot place it.
package consumer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"

	"tweetner/internal/cluster"
)

const (
	// heartbeatEvery is short because a heartbeat's answer is how a member learns of a rebalance.
	heartbeatEvery = 250 * time.Millisecond
	// commitEvery bounds what a crash repeats.
	commitEvery = 200 * time.Millisecond
	// leaveWithin is how long leaving the group may take.
	leaveWithin = 2 * time.Second
	// StopWithin is how long after Stop, or the end of Run's context, a broker is still waited for.
	StopWithin = 4500 * time.Millisecond
)

// Options say what to read.
type Options struct {
	Group, Topic string
	// Start is where a group with no committed offset begins: kafka.FirstOffset, kafka.LastOffset
	// or a time in Unix milliseconds. Partitions that are added later are always read whole, and
	// so, under kafka.LastOffset, is a topic that is made later.
	Start int64
	// SessionTimeout is how long a silent member keeps its partitions; zero is 30 s.
	SessionTimeout time.Duration
	// Limit gives the records and bytes at which the next batch closes. A batch never waits to fill.
	Limit func() (records, bytes int)
}

// Handler takes a batch, to call its Done later. If ctx ends first it returns an error instead.
type Handler func(ctx context.Context, b *Batch) error

// Consumer is one member of a group.
type Consumer struct {
	Options
	cluster *cluster.Cluster
	log     *zap.Logger

	stopping context.Context
	stop     context.CancelFunc
	batches  sync.Pool
	buffers  buffers
	current  atomic.Pointer[generation]
	problem  atomic.Pointer[error] // why it is not in the group
	fetched  atomic.Bool           // a fetch has passed the ACLs

	generations, commitFailures, resets, expired atomic.Int64
}

// New returns a consumer that has not yet joined its group.
func New(c *cluster.Cluster, o Options) *Consumer {
	consumer := &Consumer{Options: o, cluster: c, log: c.Log}
	consumer.stopping, consumer.stop = context.WithCancel(context.Background())
	consumer.batches.New = func() any { return new(Batch) }
	consumer.report(fmt.Errorf("not yet in group %q", o.Group))
	return consumer
}

// Stop makes Run stop fetching, wait for the batches that are out, commit, leave the group and return.
func (c *Consumer) Stop() { c.stop() }

// Run consumes until Stop is called or ctx ends; the latter does not wait for batches that are out.
// It outlasts broker failures. It returns an error if a permission is missing from the start, or if
// its last commit fails.
func (c *Consumer) Run(ctx context.Context, handle Handler) error {
	defer context.AfterFunc(ctx, c.stop)()
	for backoff := new(cluster.Backoff); ; {
		before := c.generations.Load()
		err := c.prepare(c.stopping)
		if err == nil {
			err = c.takePart(ctx, handle)
		}
		if errors.Is(err, kafka.GroupAuthorizationFailed) {
			err = cluster.Denied("Read", "group", c.Group)
		}
		switch {
		case errors.Is(err, errUncommitted), errors.Is(err, cluster.ErrDenied) && !c.fetched.Load():
			return err
		case c.stopping.Err() != nil:
			return nil
		case errors.Is(err, kafka.InvalidSessionTimeout):
			return fmt.Errorf("the brokers do not allow a session timeout of %v; change --session-timeout", c.SessionTimeout)
		case errors.Is(err, kafka.InconsistentGroupProtocol):
			return fmt.Errorf("group %q belongs to another kind of client; choose another --group", c.Group)
		case c.generations.Load() > before:
			*backoff = cluster.Backoff{}
		}
		c.report(fmt.Errorf("not in group %q: %w", c.Group, err))
		// A new cluster makes its coordinator on the first request, and says so with this error.
		if !errors.Is(err, kafka.GroupCoordinatorNotAvailable) || backoff.Long() {
			c.log.Warn("cannot join the group; retrying", zap.String("group", c.Group), zap.Error(err))
		}
		if backoff.Wait(c.stopping) != nil {
			return nil
		}
	}
}

// takePart joins the group and works through its generations until an error or a stop.
func (c *Consumer) takePart(ctx context.Context, handle Handler) error {
	connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(c.stopping, func() { time.AfterFunc(StopWithin, hangUp) })()

	// kafka-go asks the first broker that accepts a connection, even one that never answers.
	brokers := c.cluster.Brokers()
	rand.Shuffle(len(brokers), func(i, j int) { brokers[i], brokers[j] = brokers[j], brokers[i] })
	balancer := new(countingBalancer)
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: c.Group, Topics: []string{c.Topic}, Brokers: brokers, Dialer: c.cluster.Dialer(connected),
		GroupBalancers: []kafka.GroupBalancer{balancer}, StartOffset: kafka.FirstOffset,
		HeartbeatInterval: heartbeatEvery, SessionTimeout: c.SessionTimeout, Timeout: cluster.RequestTimeout,
	})
	if err != nil {
		return err
	}
	var memberID string
	leave := sync.OnceFunc(func() {
		time.AfterFunc(leaveWithin, hangUp)
		var closing sync.WaitGroup
		closing.Go(func() { group.Close() })
		if memberID != "" {
			// kafka-go says nothing while it waits on a join, and the group would keep our
			// partitions for a whole session. If this fails too, that is all that happens.
			_, _ = c.cluster.Client.LeaveGroup(connected, &kafka.LeaveGroupRequest{GroupID: c.Group, Members: []kafka.LeaveGroupRequestMember{{ID: memberID}}})
		}
		closing.Wait()
	})
	defer leave()

	for {
		joined, err := group.Next(c.stopping)
		if errors.Is(err, kafka.RebalanceInProgress) {
			continue
		} else if err != nil {
			return err
		}
		memberID = joined.MemberID
		g := c.newGeneration(joined, balancer.take())
		finished := make(chan error, 1)
		joined.Start(func(member context.Context) {
			err := g.run(ctx, member, connected, handle)
			if err != nil || c.stopping.Err() != nil {
				// Returning first would make kafka-go join once more, and the group wait for us.
				go leave()
				<-member.Done()
			}
			finished <- err
		})
		if err := <-finished; err != nil || c.stopping.Err() != nil {
			return err
		}
	}
}

// countingBalancer deals the partitions out in turn and remembers how many each topic had, so
// the group's leader can tell when more appear. Only the leader can start a rebalance, so it also
// counts the topics that other members read. kafka-go's watcher counts again a moment after the
// deal, and misses for good any that came between.
type countingBalancer struct {
	kafka.RoundRobinGroupBalancer
	dealt atomic.Pointer[map[string]int]
}

func (b *countingBalancer) AssignGroups(members []kafka.GroupMember, partitions []kafka.Partition) kafka.GroupMemberAssignments {
	dealt := map[string]int{}
	for _, member := range members {
		for _, topic := range member.Topics {
			dealt[topic] = 0
		}
	}
	for _, p := range partitions {
		dealt[p.Topic]++
	}
	b.dealt.Store(&dealt)
	return b.RoundRobinGroupBalancer.AssignGroups(members, partitions)
}

// take returns the counts of the last deal, or nil if another member made it.
func (b *countingBalancer) take() map[string]int {
	if dealt := b.dealt.Swap(nil); dealt != nil {
		return *dealt
	}
	return nil
}

func (c *Consumer) report(err error) { c.problem.Store(&err) }

// Ready returns why the consumer is not reading all its partitions, or nil. A rebalance is no reason.
func (c *Consumer) Ready() error {
	if err := *c.problem.Load(); err != nil {
		return err
	}
	if g := c.current.Load(); g != nil {
		return g.ready()
	}
	return nil
}

// Stats is the consumer's state and its counts since New.
type Stats struct {
	// Lag is, for each partition held, how many offsets are not yet done. It keeps growing while
	// the handler is blocked.
	Lag map[int32]int64
	// Generations counts the times it has joined the group.
	Generations, CommitFailures int64
	// Resets counts offsets found out of range or cut from the log, and Expired the offsets that Kafka deleted unread.
	Resets, Expired int64
}

// Stats may be called at any time.
func (c *Consumer) Stats() Stats {
	s := Stats{
		Lag: map[int32]int64{}, Generations: c.generations.Load(), CommitFailures: c.commitFailures.Load(),
		Resets: c.resets.Load(), Expired: c.expired.Load(),
	}
	if g := c.current.Load(); g != nil {
		for _, p := range g.partitions {
			if done, end := p.progress().offset, p.end.Load(); done >= 0 && end >= 0 {
				s.Lag[p.id] = max(end-done, 0)
			}
		}
	}
	return s
}
