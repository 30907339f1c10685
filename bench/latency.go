//go:build linux

package main

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const offeredLoad = "Posts a second"

type fraction struct {
	name  string
	value float64
}

var (
	loads       = []fraction{{"A tenth of peak", 0.1}, {"Half of peak", 0.5}, {"Nine tenths of peak", 0.9}}
	percentiles = []fraction{{"p50", 0.5}, {"p99", 0.99}, {"p99.9", 0.999}}
)

// generator produces numbered posts and reads their events, with a client other than the service's.
type generator struct {
	*bench
	client *kgo.Client
	next   int // the number of the next post
}

// latency is the time from when a post is due to be produced until its event has been fetched.
func (b *bench) latency() error {
	input, err := b.topic()
	if err != nil {
		return err
	}
	_, err = b.serve(input, func(_ *process, output string) error {
		client, err := kgo.NewClient(kgo.SeedBrokers(b.servers.brokers), kgo.DefaultProduceTopic(input), kgo.ConsumeTopics(output),
			kgo.ProducerLinger(time.Millisecond), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedRecords(1<<20))
		if err != nil {
			return err
		}
		defer client.Close()
		g := &generator{bench: b, client: client}
		if _, err := g.offer(b.size(100_000), 20_000); err != nil { // until the broker's code for small requests is compiled
			return err
		}
		if err := b.repeat(g.peak); err != nil {
			return err
		}
		return b.repeat(g.belowPeak)
	})
	return err
}

// peak finds the most that the service, the broker and this generator sustain together.
func (g *generator) peak() error {
	const inFlight = 20_000
	n, began := g.size(streamPosts), time.Now()
	_, err := g.exchange(n, func(_ time.Duration, received int) int { return received + inFlight })
	g.table.add("Peak", offeredLoad, float64(n)/time.Since(began).Seconds())
	return err
}

func (g *generator) belowPeak() error {
	for _, load := range loads {
		rate := load.value * g.table.median("Peak", offeredLoad)
		milliseconds, err := g.offer(g.size(int(3*rate)), rate)
		if err != nil {
			return err
		}
		g.table.add(load.name, offeredLoad, rate)
		for _, p := range percentiles {
			g.table.add(load.name, p.name+", ms", quantile(milliseconds, p.value))
		}
	}
	return nil
}

// offer sends n posts at a fixed rate whatever the service does, and returns their latencies in milliseconds.
func (g *generator) offer(n int, rate float64) ([]float64, error) {
	arrivals, err := g.exchange(n, func(elapsed time.Duration, _ int) int { return int(elapsed.Seconds()*rate) + 1 })
	milliseconds := make([]float64, n)
	for i, arrival := range arrivals {
		milliseconds[i] = (arrival.Seconds() - float64(i)/rate) * 1000
	}
	return milliseconds, err
}

// exchange sends n posts, as many so far as due says, and returns when each one's event came.
func (g *generator) exchange(n int, due func(elapsed time.Duration, received int) int) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(g.ctx, 2*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	first, began, arrivals := g.next, time.Now(), make([]time.Duration, n)
	g.next += n
	var received atomic.Int64
	group.Go(func() error {
		for sent := 0; sent < n && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			for end := min(due(time.Since(began), int(received.Load())), n); sent < end; sent++ {
				value := `{"id":"` + strconv.Itoa(first+sent) + `","text":` + quote(g.post(first+sent)) + `}`
				g.client.Produce(g.ctx, kgo.StringRecord(value), nil)
			}
		}
		return nil
	})
	group.Go(func() error {
		for int(received.Load()) < n {
			fetches := g.client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("after %d events of %d: %w", received.Load(), n, err)
			}
			now := time.Since(began)
			for event := range fetches.RecordsAll() {
				i, err := strconv.Atoi(string(event.Key))
				if i -= first; err != nil || i < 0 || i >= n || arrivals[i] != 0 {
					return fmt.Errorf("an unexpected event has the key %q", event.Key)
				}
				arrivals[i] = now
				received.Add(1)
			}
		}
		return nil
	})
	return arrivals, group.Wait()
}
