package consumer

// After an unclean election the new leader's log may lack records that were read, and give their
// offsets to others. Each batch bears the epoch of the leader that wrote it, so when the epoch
// changes the broker is asked where the former one ends now, as in KIP-320.

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"tweetner/internal/cluster"
)

const (
	noEpoch = -1
	// epochNote is an offset's metadata in a commit, so that a change is seen across a restart too.
	// It names the offset because other programs, MirrorMaker among them, change that and keep the metadata.
	epochNote = "leader-epoch=%d offset=%d"
)

// position is a place in a partition: the offset of the next record, and the epoch of the last.
type position struct {
	offset int64
	epoch  int32
}

// verify returns where reading should go on if the log no longer holds all that came before from,
// and otherwise nil. A log that lacks from's epoch may part from what was read at any earlier
// offset, so from is then out of range.
func (c *Consumer) verify(ctx context.Context, broker, partition int32, from position, batches []byte) (*position, error) {
	if from.epoch < 0 || len(batches) < atMagic || recordBatch(batches).epoch() == from.epoch {
		return nil, nil
	}
	response, err := cluster.Call[*epochResponse](ctx, c.cluster, broker, &epochRequest{
		ReplicaID: -1, Topics: []epochTopic{{c.Topic, []epochQuestion{{partition, noEpoch, from.epoch}}}},
	})
	if err != nil {
		return nil, err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, errLeftOut
	}
	switch end := response.Topics[0].Partitions[0]; {
	case kafka.Error(end.ErrorCode) == kafka.ClusterAuthorizationFailed:
		return nil, nil // before Kafka 2.3, ACLs let only brokers ask
	case end.ErrorCode != 0:
		return nil, kafka.Error(end.ErrorCode)
	case end.Epoch < from.epoch || end.Offset < 0:
		return nil, kafka.OffsetOutOfRange
	case end.Offset < from.offset:
		return &position{end.Offset, from.epoch}, nil
	}
	return nil, nil
}

// recallEpochs gives each partition the epoch that was committed with its offset.
func (g *generation) recallEpochs(ctx context.Context) error {
	held, ids := map[int]*partition{}, []int{}
	for _, p := range g.partitions {
		if p.next.offset > 0 {
			held[int(p.id)], ids = p, append(ids, int(p.id))
		}
	}
	if len(ids) == 0 {
		return nil
	}
	response, err := g.cluster.Client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: g.Group, Topics: map[string][]int{g.Topic: ids}})
	if err != nil {
		return err
	}
	for _, commit := range response.Topics[g.Topic] {
		var noted position
		_, foreign := fmt.Sscanf(commit.Metadata, epochNote, &noted.epoch, &noted.offset)
		if p := held[commit.Partition]; p != nil && foreign == nil && noted.offset == p.next.offset {
			p.next = noted
		}
		err = errors.Join(err, commit.Error)
	}
	return errors.Join(err, response.Error)
}

// kafka-go has no types for https://kafka.apache.org/protocol#The_Messages_OffsetForLeaderEpoch.
func init() { protocol.Register(new(epochRequest), new(epochResponse)) }

type (
	epochRequest struct {
		ReplicaID int32        `kafka:"min=v3,max=v3"`
		Topics    []epochTopic `kafka:"min=v2,max=v3"`
	}
	epochTopic struct {
		Name       string          `kafka:"min=v2,max=v3"`
		Partitions []epochQuestion `kafka:"min=v2,max=v3"`
	}
	epochQuestion struct {
		Partition    int32 `kafka:"min=v2,max=v3"`
		CurrentEpoch int32 `kafka:"min=v2,max=v3"`
		Epoch        int32 `kafka:"min=v2,max=v3"`
	}
	epochResponse struct {
		ThrottleMillis int32 `kafka:"min=v2,max=v3"`
		Topics         []struct {
			Name       string `kafka:"min=v2,max=v3"`
			Partitions []struct {
				ErrorCode int16 `kafka:"min=v2,max=v3"`
				Partition int32 `kafka:"min=v2,max=v3"`
				Epoch     int32 `kafka:"min=v2,max=v3"` // the latest in the log, up to the one asked about
				Offset    int64 `kafka:"min=v2,max=v3"` // where that ends
			} `kafka:"min=v2,max=v3"`
		} `kafka:"min=v2,max=v3"`
	}
)

func (*epochRequest) ApiKey() protocol.ApiKey  { return protocol.OffsetForLeaderEpoch }
func (*epochResponse) ApiKey() protocol.ApiKey { return protocol.OffsetForLeaderEpoch }
