//go:build linux

package main

import (
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// kafka is the service draining a topic, beside a confluent-kafka loop around spaCy.
func (b *bench) kafka() error {
	payload, err := b.xPayloads()
	if err != nil {
		return err
	}
	if err := b.besideConsumer("plain text", "text", 2*streamPosts, b.post); err != nil {
		return err
	}
	return b.besideConsumer("X payloads", "x", longRun/2, payload)
}

func (b *bench) besideConsumer(name, format string, posts int, record func(int) string) error {
	ours, theirs := "`run`, "+name, "spaCy consumer, "+name
	b.table.list(ours, theirs)
	const spacyTrials = 4 * (trialTurns + 1) // the peer reads on through the topic, in trials of four settings too
	n := max(b.size(posts), b.size(spacyPosts)*(spacyTrials+b.table.Turns))
	file, err := b.lines("topic.txt", n, record)
	if err != nil {
		return err
	}
	topic, _, err := b.feed(file)
	if err != nil {
		return err
	}
	output, err := b.topic()
	if err != nil {
		return err
	}
	consumer, err := b.spacyRow(theirs, "spacy_consumer.py", b.servers.brokers, topic, output, format)
	if err != nil {
		return err
	}
	if err := inTurns(b.table.Turns, func(int) error { return b.drain(ours, topic, n) }, consumer); err != nil {
		return err
	}
	b.table.compare(postsPerCPU, "Times the spaCy consumer", theirs, ours)
	return b.dismissResidents()
}

func (b *bench) drain(row, topic string, n int) error {
	var wall time.Duration
	u, err := b.serve(topic, func(p *process, output string) error {
		defer func() { wall = time.Since(p.began) }()
		return b.until(p, func() error {
			events, err := b.records(output)
			if err == nil && events != n {
				err = fmt.Errorf("%d events for %d posts", events, n)
			}
			return err
		})
	})
	u.Wall = wall.Seconds()
	b.addRates(row, n, u)
	return err
}

// http is each endpoint of an otherwise idle service, beside spaCy with no server around it.
func (b *bench) http() error {
	const bulk, single = "`POST /v1/tag`, 1,000 posts, two clients", "`POST /v1/tag`, one post"
	topic, err := b.topic()
	if err != nil {
		return err
	}
	b.table.list(bulk, single, "`GET /metrics`", "`GET /healthz`", "`GET /readyz`")
	spacy, err := b.spacyRows()
	if err != nil {
		return err
	}
	_, err = b.serve(topic, func(p *process, _ string) error {
		get := func(path string) measurement { return b.calls(p, "`GET "+path+"`", path, 0, 200, 1) }
		return inTurns(b.table.Turns, spacy[0], b.calls(p, bulk, "/v1/tag", 1000, 200, 2), spacy[1],
			b.calls(p, single, "/v1/tag", 1, 3000, 1), get("/metrics"), get("/healthz"), get("/readyz"))
	})
	if err != nil {
		return err
	}
	b.table.compare(postsPerCPU, timesSpacy, spacySmall, bulk)
	return nil
}

// calls measures some requests, each client making one at a time. No turn repeats another's posts.
func (b *bench) calls(p *process, row, path string, posts, requests, clients int) measurement {
	return func(turn int) error {
		bodies := make([]string, b.size(requests))
		for r := range bodies {
			bodies[r] = b.text(((turn-1)*len(bodies)+r)*posts, posts)
		}
		var group errgroup.Group
		milliseconds := make([]float64, len(bodies))
		began, cpu := time.Now(), p.cpuSoFar()
		for client := range clients {
			group.Go(func() error {
				for r := client; r < len(bodies); r += clients {
					sent := time.Now()
					if err := b.request(path, bodies[r]); err != nil {
						return err
					}
					milliseconds[r] = time.Since(sent).Seconds() * 1000
				}
				return nil
			})
		}
		err := group.Wait()
		if posts > 0 {
			b.addRates(row, posts*len(bodies), usage{CPU: p.cpuSoFar() - cpu, Wall: time.Since(began).Seconds()})
		}
		b.table.add(row, "p50, ms", quantile(milliseconds, 0.5))
		b.table.add(row, "p99, ms", quantile(milliseconds, 0.99))
		return err
	}
}
