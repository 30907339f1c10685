//go:build linux

package main

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/redis/go-redis/v9"

	"tweetner/preprocess"
)

// inputs is `tag` on many sizes and kinds of input.
func (b *bench) inputs() error {
	payload, err := b.xPayloads()
	if err != nil {
		return err
	}
	joined := func(n int) func(int) string {
		return func(i int) string {
			parts := make([]string, n)
			for j := range parts {
				parts[j] = b.post(i*n + j)
			}
			return strings.Join(parts, " ")
		}
	}
	rng := rand.New(rand.NewPCG(2, 2))
	letters := func(rewrite func(rune) rune) func(int) string {
		return func(i int) string {
			return strings.Map(func(r rune) rune {
				if r > unicode.MaxASCII || !unicode.IsLetter(r) {
					return r
				}
				return rewrite(r)
			}, b.post(i))
		}
	}
	const base = streamPosts / 4
	kinds := []struct {
		name   string
		posts  int
		text   func(int) string
		record func(int) string // nil is the text itself
		flags  []string
	}{
		{name: "Ordinary posts", posts: base, text: b.post},
		{name: "Ten times as many", posts: 10 * base, text: b.post},
		{name: "Ten times as long", posts: base, text: joined(10)},
		{name: "800 times as long", posts: base / 400, text: joined(800)},
		{name: "One word each", posts: 4 * base, text: func(i int) string { word, _, _ := strings.Cut(b.post(i), " "); return word }},
		{name: "Unseen words", posts: base, text: letters(func(rune) rune { return 'a' + rng.Int32N(26) })},
		{name: "Cyrillic", posts: base, text: letters(func(r rune) rune { return 'А' + r - 'A' })},
		{name: "Chinese characters", posts: base / 4, text: letters(func(rune) rune { return '一' + rng.Int32N(3000) })},
		{name: "Emoji", posts: base / 4, text: letters(func(rune) rune { return '😀' + rng.Int32N(64) })},
		{name: "X payloads", posts: base, text: b.post, record: payload},
		{name: "With `--tokens`", posts: base, text: b.post, flags: []string{"--tokens"}},
	}
	for _, kind := range kinds {
		n, tokens := b.size(kind.posts), 0
		var scratch preprocess.Tokens
		file, err := b.lines("inputs.txt", n, func(i int) string {
			text := kind.text(i)
			scratch.Reset()
			scratch.AddText(text)
			if tokens += len(scratch.Tokens); kind.record != nil {
				return kind.record(i)
			}
			return text
		})
		if err != nil {
			return err
		}
		b.table.add(kind.name, "Posts", float64(n))
		err = b.repeat(func() error {
			u, err := b.measure(append([]string{b.path("tweetner"), "tag", "--device", "cpu", file}, kind.flags...)...)
			b.table.add(kind.name, "CPU ns a token", u.CPU*1e9/float64(tokens))
			b.addCost(kind.name, u)
			return err
		})
		if err != nil {
			return err
		}
	}
	b.table.compare("CPU seconds", "Times the ordinary CPU time", kinds[0].name, kinds[1].name, kinds[2].name)
	return nil
}

func (b *bench) addCost(row string, u usage) {
	b.table.add(row, "Seconds", u.Wall)
	b.table.add(row, "CPU seconds", u.CPU)
	if u.Wall > 0.1 { // a shorter run may peak between two readings
		b.table.add(row, peakMemory, u.megabytes)
	}
}

// commands is the time that each command takes from start to exit.
func (b *bench) commands() error {
	s, err := b.startServers()
	if err != nil {
		return err
	}
	address, err := redis.ParseURL(s.redis)
	if err != nil {
		return err
	}
	client := redis.NewClient(address)
	defer client.Close()
	one, err := b.lines("one.txt", 1, b.post)
	if err != nil {
		return err
	}
	some, err := b.lines("some.txt", b.size(streamPosts/2), b.post)
	if err != nil {
		return err
	}
	million, err := b.lines("million.txt", b.size(1_000_000), b.post)
	if err != nil {
		return err
	}
	topic, err := b.topic()
	if err != nil {
		return err
	}
	tweetner, training, light := b.path("tweetner"), b.path("training"), b.path("light.model")
	dev := filepath.Join(b.data, "wnut17", "emerging.dev.conll")
	timed := func(name string, argv ...string) func() error {
		return func() error {
			u, err := b.measure(argv...)
			b.addCost(name, u)
			return err
		}
	}
	return b.repeat(
		timed("`tag`, one post", tweetner, "tag", one),
		timed("`tag`, a million posts", tweetner, "tag", million),
		timed("`tag`, 100,000 posts", tweetner, "tag", some),
		func() error { return client.FlushAll(b.ctx).Err() },
		timed("The same with 2,000 hot rows, filling an empty Redis", tweetner, "tag", "--redis", s.redis, "--hot-rows", "2000", some),
		timed("`training publish`", training, "publish", "--model", "default", "--redis", s.redis, "--out", light),
		timed("`tag`, 100,000 posts, 2,000 hot rows, the rest only in Redis", tweetner, "tag", "--model", light, "--redis", s.redis, "--hot-rows", "2000", some),
		timed("`feed`, one post", tweetner, "feed", "--brokers", s.brokers, "--input-topic", topic, one),
		timed("`feed`, a million posts", tweetner, "feed", "--brokers", s.brokers, "--input-topic", topic, million),
		timed("`demo --once`, one post", tweetner, "demo", "--once", "--http", s.http, "--input", one),
		timed("`demo --once`, 100,000 posts", tweetner, "demo", "--once", "--http", s.http, "--input", some),
		timed("`training predict`, W-NUT 2017 dev", training, "predict", "--model", "default", dev),
		timed("`training eval`, W-NUT 2017 dev", training, "eval", "--model", "default", "--gold", dev),
		timed("`training retokenize`, W-NUT 2017 dev", training, "retokenize", dev),
	)
}
