//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// kafka is the service draining a topic, beside a confluent-kafka loop around spaCy.
func (b *bench) kafka() error {
	payload, err := b.xPayloads()
	if err != nil {
		return err
	}
	for _, input := range []struct {
		name, format string
		posts        int
		record       func(int) string
	}{
		{"plain text", "text", 2 * streamPosts, b.post},
		{"X payloads", "x", streamPosts / 2, payload},
	} {
		n, ours, peer := b.size(input.posts), "`run`, "+input.name, "spaCy consumer, "+input.name
		file, err := b.lines("topic.txt", n, input.record)
		if err != nil {
			return err
		}
		topic, _, err := b.feed(file)
		if err != nil {
			return err
		}
		if err := b.repeat(func() error { return b.drain(ours, topic, n) }); err != nil {
			return err
		}
		output, err := b.topic()
		if err != nil {
			return err
		}
		err = b.peerRow(peer, postsPerCPU, b.spacyPython, "spacy_consumer.py", b.servers.brokers, topic, output, input.format, strconv.Itoa(b.size(spacyPosts)))
		if err != nil {
			return err
		}
		b.table.compare(postsPerCPU, "Times the spaCy consumer", peer, ours)
	}
	return nil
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
	const bulk = "`POST /v1/tag`, 1,000 posts, two clients"
	topic, err := b.topic()
	if err != nil {
		return err
	}
	_, err = b.serve(topic, func(p *process, _ string) error {
		return b.repeat(
			func() error { return b.call(p, bulk, "/v1/tag", 1000, 200, 2) },
			func() error { return b.call(p, "`POST /v1/tag`, one post", "/v1/tag", 1, 5000, 1) },
			func() error { return b.call(p, "`GET /metrics`", "/metrics", 0, 200, 1) },
			func() error { return b.call(p, "`GET /healthz`", "/healthz", 0, 200, 1) },
			func() error { return b.call(p, "`GET /readyz`", "/readyz", 0, 200, 1) },
		)
	})
	if err != nil {
		return err
	}
	return b.besideSpacy(bulk)
}

// call makes some requests, each client one at a time.
func (b *bench) call(p *process, row, path string, posts, requests, clients int) error {
	bodies := make([]string, b.size(requests))
	for r := range bodies {
		var body strings.Builder
		for i := range posts {
			body.WriteString(b.post(r*posts+i) + "\n")
		}
		bodies[r] = body.String()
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
