package consumer

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"

	"tweetner/internal/cluster"
)

// prepare waits for the topic, since a group that joins without it is dealt nothing, and then gives
// a new group its starting offsets. They are committed at once and for every partition: a replica
// that crashed before its first commit would otherwise come back to a later "latest".
func (c *Consumer) prepare(ctx context.Context) error {
	if _, err := c.cluster.Leaders(ctx, c.Topic, false); err != nil {
		if errors.Is(err, kafka.UnknownTopicOrPartition) && c.Start == kafka.LastOffset {
			c.Start = kafka.FirstOffset // all that the topic will hold comes after this start
		}
		c.report(fmt.Errorf("topic %q: %w", c.Topic, err))
	}
	leaders, err := c.cluster.AwaitTopic(ctx, c.Topic, false)
	if err != nil || c.Start == kafka.FirstOffset || c.generations.Load() > 0 {
		return err
	}
	if isNew, err := c.groupIsNew(ctx, len(leaders)); err != nil || !isNew {
		return err
	}
	starts := map[int]position{}
	for id, leader := range leaders {
		// The end is read first, so that a record written between the two requests is not passed over.
		ids := []int32{int32(id)}
		offsets, err := c.listOffsets(ctx, leader, ids, kafka.LastOffset)
		if err != nil {
			return err
		}
		if c.Start != kafka.LastOffset {
			found, err := c.listOffsets(ctx, leader, ids, c.Start)
			if err != nil {
				return err
			}
			if found[ids[0]] >= 0 {
				offsets = found
			}
		}
		starts[id] = position{offsets[ids[0]], noEpoch}
	}
	switch err := c.commitAs(ctx, -1, "", starts); {
	case errors.Is(err, kafka.TopicAuthorizationFailed):
		return cluster.Denied("Read", "topic", c.Topic)
	case errors.Is(err, kafka.UnknownMemberId), errors.Is(err, kafka.IllegalGeneration):
		return nil // only an empty group takes this commit: another replica has joined, so it set the start
	default:
		return err
	}
}

func (c *Consumer) groupIsNew(ctx context.Context, partitions int) (bool, error) {
	ids := make([]int, partitions)
	for id := range ids {
		ids[id] = id
	}
	response, err := c.cluster.Client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: c.Group, Topics: map[string][]int{c.Topic: ids}})
	if err != nil {
		return false, err
	}
	if errors.Is(response.Error, kafka.GroupIdNotFound) {
		return true, nil
	}
	for _, p := range response.Topics[c.Topic] {
		if p.Error != nil || p.CommittedOffset >= 0 {
			return false, p.Error
		}
	}
	return true, response.Error
}

// listOffsets asks the leader of some partitions for their offsets at a time, or at
// kafka.FirstOffset or kafka.LastOffset. With an error it still returns those it could get.
func (c *Consumer) listOffsets(ctx context.Context, leader int32, ids []int32, at int64) (map[int32]int64, error) {
	if leader < 0 {
		return nil, kafka.LeaderNotAvailable
	}
	topic := listoffsets.RequestTopic{Topic: c.Topic}
	for _, id := range ids {
		topic.Partitions = append(topic.Partitions, listoffsets.RequestPartition{Partition: id, CurrentLeaderEpoch: noEpoch, Timestamp: at})
	}
	response, err := cluster.Call[*listoffsets.Response](ctx, c.cluster, leader, &listoffsets.Request{
		ReplicaID: -1, IsolationLevel: int8(kafka.ReadCommitted), Topics: []listoffsets.RequestTopic{topic},
	})
	if err != nil {
		return nil, err
	}
	offsets := map[int32]int64{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode != 0 {
				err = kafka.Error(p.ErrorCode)
			} else {
				offsets[p.Partition] = p.Offset
			}
		}
	}
	if err == nil && len(offsets) < len(ids) {
		err = errLeftOut
	}
	return offsets, err
}

var errLeftOut = errors.New("the broker's answer leaves out a partition")
