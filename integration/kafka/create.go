package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/decode"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// checkSource looks at no broker.
func checkSource(definitions *catalog.Catalog, source *catalog.Source) (*settings, error) {
	s, err := sourceSettings(source)
	if err != nil {
		return nil, err
	}
	streams, err := streamsOf(definitions, source)
	if err != nil {
		return nil, err
	}
	return s, checkDecoding(streams, s.decoding)
}

// firstState fixes a source's offsets, so that 'latest' means the records that follow the statement.
// It asks for none of the partitions that are kept, whose start may be long gone.
func (s *settings) firstState(ctx context.Context, kept map[int32]position) (*sourceState, error) {
	maps.DeleteFunc(s.startOffsets, func(partition int32, _ int64) bool {
		_, isKept := kept[partition]
		return isKept
	})
	c, t, err := s.reach(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	offsets, err := s.firstOffsets(ctx, c, t)
	if err != nil {
		return nil, err
	}
	state := &sourceState{TopicID: t.ID, Partitions: map[int32]position{}}
	for partition, offset := range offsets {
		state.Partitions[partition] = startAt(offset)
	}
	return state, nil
}

// carryOn has a replaced source's state go on from the old one's.
func (state *sourceState) carryOn(old sourceState, sameTopic bool) error {
	state.Stored, state.Rejected = old.Stored, old.Rejected
	if !sameTopic {
		return nil
	}
	if brokers.Differ(state.TopicID, old.TopicID) {
		return option.Errorf("topic", "this is not the topic that the source has read, though it has its name, so the stored offsets mean nothing in it; "+
			"create a new source, then drop this one")
	}
	for partition := range state.Partitions {
		if at, isKept := old.Partitions[partition]; isKept {
			state.Partitions[partition] = at
		}
	}
	return nil
}

func startAt(offset int64) position {
	return position{Next: offset, Epoch: -1, Newest: column.Beginning}
}

func streamsOf(definitions *catalog.Catalog, source *catalog.Source) ([]*catalog.Stream, error) {
	streams := make([]*catalog.Stream, len(source.Streams))
	for i, id := range source.Streams {
		if streams[i] = catalog.Get[*catalog.Stream](definitions, id); streams[i] == nil {
			return nil, fmt.Errorf("a stream of %s %w any more", catalog.Describe(source), catalog.ErrNotFound)
		}
	}
	return streams, nil
}

func checkDecoding(streams []*catalog.Stream, options decode.Options) error {
	if len(streams) > 1 && options.By == "" && !options.Envelope {
		return errors.New("a source into several streams needs BY and the field that names each record's stream")
	}
	for _, stream := range streams {
		for _, c := range stream.Columns {
			if c.Computed != "" && (strings.EqualFold(c.Name, options.Key) || strings.EqualFold(c.Name, options.Timestamp)) {
				return fmt.Errorf("column `%s` of %s is computed, so it cannot take a record's key or timestamp", c.Name, catalog.Describe(stream))
			}
		}
		if _, err := findColumn("key", options.Key, stream, stream.Columns); err != nil {
			return err
		}
		index, err := findColumn("timestamp", options.Timestamp, stream, stream.Columns)
		if err != nil {
			return err
		}
		if index >= 0 && !decode.HoldsTime(stream, index) {
			return option.Errorf("timestamp", "column `%s` of %s cannot take a timestamp; name a DATETIME, a TIMESTAMP or the stream's TIME column",
				stream.Columns[index].Name, catalog.Describe(stream))
		}
	}
	return nil
}

// findColumn returns the index of the column that an option names, or -1 for no name.
func findColumn(optionName, name string, owner catalog.Definition, columns []catalog.Column) (int, error) {
	var names []string
	for i := range columns {
		if strings.EqualFold(columns[i].Name, name) {
			return i, nil
		}
		names = append(names, columns[i].Name)
	}
	if name == "" {
		return -1, nil
	}
	return -1, option.Errorf(optionName, "%s has no column %.64s; %s", catalog.Describe(owner), name, option.Suggest(name, "columns", names))
}

// reach connects and finds the topic.
func (s *settings) reach(ctx context.Context) (*brokers.Cluster, *brokers.Topic, error) {
	if err := s.registry.reach(ctx); err != nil {
		return nil, nil, err
	}
	c, err := s.Connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	t, err := c.Describe(ctx, s.Topic)
	if errors.Is(err, brokers.ErrNoTopic) {
		err = option.Errorf("topic", "%w; %s", err, topicHint(ctx, c, s.Topic))
	}
	if err != nil {
		c.Close()
		return nil, nil, err
	}
	return c, t, nil
}

func topicHint(ctx context.Context, c *brokers.Cluster, missing string) string {
	ctx, cancel := context.WithTimeout(ctx, brokers.RequestTimeout)
	defer cancel()
	if topics, err := kadm.NewClient(c.Client).ListTopics(ctx); err == nil {
		if nearest := syntax.Nearest(missing, topics.Names()); nearest != "" {
			return "did you mean " + nearest + "?"
		}
	}
	return "create it in Kafka first"
}

func (s *settings) firstOffsets(ctx context.Context, c *brokers.Cluster, t *brokers.Topic) (map[int32]int64, error) {
	partitions := s.shard.partitionsOf(t)
	ends, err := c.Offsets(ctx, t.Name, partitions, brokers.StableEnd)
	if err != nil || s.start == latest {
		return ends, err
	}
	starts, err := c.Offsets(ctx, t.Name, partitions, brokers.LogStart)
	if err != nil {
		return nil, err
	}
	for _, partition := range slices.Sorted(maps.Keys(s.startOffsets)) {
		switch offset := s.startOffsets[partition]; {
		case !slices.Contains(partitions, partition):
			return nil, option.Errorf("start", "the source reads no partition %d of the topic %s", partition, t.Name)
		case offset < starts[partition] || offset > ends[partition]:
			return nil, option.Errorf("start", "partition %d can start at the offsets from %d to %d, not at %d",
				partition, starts[partition], ends[partition], offset)
		}
	}
	maps.Copy(starts, s.startOffsets)
	return starts, nil
}

// prepareSink checks a sink's topics, and notes where the progress topic ends.
func prepareSink(ctx context.Context, sink *catalog.Sink, s *settings) error {
	c, output, err := s.reach(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	progress, err := ensureProgressTopic(ctx, c, s.progressTopic, output.Replicas)
	if err != nil {
		return err
	}
	ends, err := c.Offsets(ctx, progress.Name, []int32{progressPartition}, brokers.StableEnd)
	sink.Bookmark = encode(sinkState{TopicID: progress.ID, Offset: ends[progressPartition]})
	return err
}
