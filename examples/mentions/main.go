// Command mentions is an example consumer of tweetner's events. It counts each entity's mentions
// per minute, correctly through duplicates, edits and deletions, and prints the counts that change.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

func main() {
	brokers := flag.String("brokers", "localhost:9092", "comma-separated bootstrap brokers")
	topic := flag.String("topic", "entities", "tweetner's output topic")
	window := flag.Duration("window", time.Hour, "count posts this recent")
	flag.Parse()
	log.Fatal(follow(context.Background(), *brokers, *topic, *window, os.Stdout))
}

// follow reads the topic from its start, under a new group, because the counts live in memory.
func follow(ctx context.Context, brokers, topic string, window time.Duration, out io.Writer) error {
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: strings.Split(brokers, ","), Topic: topic, GroupID: "mentions-" + rand.Text(), MaxWait: time.Second,
	})
	defer reader.Close()
	posts, printed := counter{}, map[mention]int{}
	for ctx.Err() == nil {
		if err := readForASecond(ctx, reader, posts); !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		oldest := time.Now().Add(-window).Truncate(time.Minute)
		posts.forget(oldest)
		counts := posts.counts()
		for m := range printed {
			if counts[m] == 0 && !m.Minute.Before(oldest) {
				report(out, m, 0)
			}
		}
		for m, n := range counts {
			if n != printed[m] {
				report(out, m, n)
			}
		}
		printed = counts
	}
	return ctx.Err()
}

func readForASecond(ctx context.Context, reader *kafka.Reader, posts counter) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for {
		message, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		var e event
		if err := json.Unmarshal(message.Value, &e); err != nil {
			return fmt.Errorf("partition %d, offset %d: %w", message.Partition, message.Offset, err)
		}
		posts.apply(e)
	}
}

func report(out io.Writer, m mention, count int) {
	fmt.Fprintf(out, "%s %s %q %d\n", m.Minute.Format("2006-01-02T15:04Z"), m.Type, m.Key, count)
}
