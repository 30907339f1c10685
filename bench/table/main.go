// Command table publishes a generated table of the size in Godin et al. (2015) to a redis-server of
// its own, and tags the same posts with the table on disk and with no copy of it. It fails unless the
// two give the same events, and the second stays under 500 MB at half the speed or better.
//
// Run it from the repository's root, on Linux, with redis-server on PATH, 5 GB of memory and 3 GB
// of temporary disk.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"tweetner/embeddings"
)

func main() {
	log.SetFlags(0)
	rows := flag.Int("rows", 3_039_345, "rows in the table")
	posts := flag.Int("posts", 400_000, "posts in a run")
	rounds := flag.Int("rounds", 3, "runs of each replica, in turn")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := measure(ctx, max(*rows, 1), max(*posts, 10), max(*rounds, 1))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, rows, posts, rounds int) error {
	dir, err := os.MkdirTemp("", "tweetner-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	run := func(name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
		return cmd.Run()
	}
	server, url, err := startRedis(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	client, err := embeddings.Dial(embeddings.DialOptions{URL: url})
	if err != nil {
		return err
	}
	defer client.Close()

	tweetner, whole, light := filepath.Join(dir, "tweetner"), filepath.Join(dir, "whole.model"), filepath.Join(dir, "light.model")
	if err := errors.Join(run("go", "build", "-o", dir, ".", "./training"), saveModel(whole, rows)); err != nil {
		return err
	}
	debug.FreeOSMemory()
	began := time.Now()
	if err := run(filepath.Join(dir, "training"), "publish", "--model", whole, "--redis", url, "--out", light); err != nil {
		return err
	}
	published := time.Since(began)

	text, before := zipfPosts(posts, rows), statistic(ctx, client, "Stats", "keyspace_hits")
	var onDisk, inRedis []result
	for range rounds {
		a, errA := tag(ctx, text, tweetner, "--model", whole)
		b, errB := tag(ctx, text, tweetner, "--model", light, "--redis", url)
		if err := errors.Join(errA, errB); err != nil {
			return err
		}
		onDisk, inRedis = append(onDisk, a), append(inRedis, b)
	}
	read := (statistic(ctx, client, "Stats", "keyspace_hits") - before) / float64(rounds)
	fmt.Printf("%d x %d rows, published in %.0f s; Redis uses %.0f MB.\n", rows, dim, published.Seconds(), statistic(ctx, client, "Memory", "used_memory")/1e6)
	fmt.Printf("%d posts of %d Zipf words; a run reads %.0f rows from Redis, its hot rows among them.\n\n", posts, wordsPerPost, read)
	return report(onDisk, inRedis)
}

func report(onDisk, inRedis []result) error {
	fmt.Println("| Table | Posts a second, warm: median (range) | Peak memory, MB | Entities |\n|---|--:|--:|--:|")
	row := func(name string, runs []result) (median, peakMB float64) {
		peakMB = slices.MaxFunc(runs, func(a, b result) int { return cmp.Compare(a.peakMB, b.peakMB) }).peakMB
		slices.SortFunc(runs, func(a, b result) int { return cmp.Compare(a.rate, b.rate) })
		median = runs[len(runs)/2].rate
		fmt.Printf("| %s | %.0f (%.0f to %.0f) | %.0f | %d |\n", name, median, runs[0].rate, runs[len(runs)-1].rate, peakMB, runs[0].entities)
		return median, peakMB
	}
	diskRate, _ := row("On disk", onDisk)
	redisRate, peakMB := row("In Redis only", inRedis)
	same := !slices.ContainsFunc(slices.Concat(onDisk, inRedis), func(r result) bool { return r.digest != onDisk[0].digest })
	fmt.Printf("\nSpeed ratio %.2f; identical events: %v.\n", redisRate/diskRate, same)
	switch {
	case !same || onDisk[0].entities == 0:
		return errors.New("the events differ, or hold no entity to compare")
	case peakMB >= 500:
		return errors.New("the replica with no table is over 500 MB")
	case redisRate < diskRate/2:
		return errors.New("the replica with no table is under half the speed")
	}
	return nil
}

// startRedis does not wait for the server, which is up long before the table is generated.
func startRedis(ctx context.Context, dir string) (server *exec.Cmd, url string, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	free.Close()
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	server = exec.CommandContext(ctx, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", dir)
	return server, "redis://" + free.Addr().String(), server.Start()
}

// statistic returns a number from INFO, or 0 if it cannot be had.
func statistic(ctx context.Context, client *redis.Client, section, name string) float64 {
	value, _ := strconv.ParseFloat(client.InfoMap(ctx, section).Item(section, name), 64)
	return value
}
