package consumer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/segmentio/kafka-go"
	"go.uber.org/zap"

	"tweetner/consumer"
	"tweetner/internal/cluster"
	"tweetner/internal/embedded"
	"tweetner/producer"
)

func Example() {
	ctx := context.Background()
	broker, err := embedded.StartBroker(1)
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	connection, err := cluster.Connect(ctx, broker.Settings, zap.NewNop())
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()
	posts, err := producer.Open(ctx, connection, "posts")
	if err != nil {
		log.Fatal(err)
	}
	defer posts.Close()
	posts.Send([]producer.Message{{Value: []byte("Snow in Oslo")}, {Value: []byte("Sun in Lima")}})

	c := consumer.New(connection, consumer.Options{
		Group: "example", Topic: "posts", Start: kafka.FirstOffset,
		Limit: func() (records, bytes int) { return 100, 64 << 10 },
	})
	err = c.Run(ctx, func(_ context.Context, b *consumer.Batch) error {
		for _, r := range b.Records {
			fmt.Printf("%d %s\n", r.Offset, r.Value)
			c.Stop()
		}
		b.Done()
		return nil
	})
	fmt.Println("committed", broker.GroupInfo("example").Commits["posts"][0].Offset, err)
	// Output:
	// 0 Snow in Oslo
	// 1 Sun in Lima
	// committed 2 <nil>
}
