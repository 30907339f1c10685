// Package embedded runs a Kafka-protocol broker (kfake) and Redis (miniredis) inside the process,
// on free loopback ports, for the demo and for tests.
package embedded

import (
	"fmt"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/twmb/franz-go/pkg/kfake"

	"tweetner/config"
)

// Broker is a running broker that keeps its topics in memory.
type Broker struct {
	*kfake.Cluster
	// Settings reach this broker, with the default topics.
	Settings config.Kafka
}

// StartBroker starts a broker on which the three default topics exist, each with so many partitions.
func StartBroker(partitions int, options ...kfake.Opt) (*Broker, error) {
	settings := config.Default().Kafka
	cluster, err := kfake.NewCluster(append([]kfake.Opt{
		kfake.NumBrokers(1),
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.SeedTopics(int32(partitions), settings.InputTopic, settings.OutputTopic, settings.DLQTopic),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w", err)
	}
	settings.Brokers = cluster.ListenAddrs()
	return &Broker{cluster, settings}, nil
}

// Redis is a running Redis.
type Redis struct{ *miniredis.Miniredis }

// StartRedis starts an empty Redis.
func StartRedis() (Redis, error) {
	server, err := miniredis.Run()
	if err != nil {
		return Redis{}, fmt.Errorf("embedded Redis: %w", err)
	}
	return Redis{server}, nil
}

// URL is the server's address as --redis takes it.
func (r Redis) URL() string { return "redis://" + r.Addr() }
