package kafka

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/decode"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/outbox"
)

const (
	earliest, latest = "earliest", "latest"

	defaultProgressTopic = "sequent-progress"
)

// settings are the options of a source or sink, parsed.
type settings struct {
	brokers.Settings

	// start is earliest, latest, or the position that startOffsets holds.
	start        string
	shard        shard
	startOffsets map[int32]int64
	decoding     decode.Options
	registry     registrySettings

	sinkStart     outbox.Start
	keyColumns    []string
	progressTopic string
}

// shard is one of several equal shares of a topic's partitions. Its index counts from 0.
type shard struct{ index, count int32 }

func (s shard) owns(partition int32) bool { return partition%s.count == s.index }

// partitionsOf lists the shard's partitions of a topic.
func (s shard) partitionsOf(t *brokers.Topic) (owned []int32) {
	for partition := range t.Leaders {
		if s.owns(partition) {
			owned = append(owned, partition)
		}
	}
	return owned
}

func sourceSettings(source *catalog.Source) (*settings, error) {
	s := &settings{start: earliest, shard: shard{count: 1}, decoding: decode.Options{By: source.By}}
	parsers := option.Parsers{
		"start":      s.parseStart,
		"shard":      s.parseShard,
		"format":     option.OneOf(&s.decoding.Envelope, map[string]bool{"json": false, "envelope": true}),
		"key":        option.Text(&s.decoding.Key),
		"timestamp":  option.Text(&s.decoding.Timestamp),
		"epoch_unit": option.OneOf(&s.decoding.EpochUnit, decode.EpochUnits),
	}
	maps.Copy(parsers, s.registry.parsers())
	if err := s.parse("source", source.Options, parsers); err != nil {
		return s, err
	}
	return s, s.registry.check(source.Options)
}

func sinkSettings(sink *catalog.Sink) (*settings, error) {
	s := &settings{progressTopic: defaultProgressTopic}
	err := s.parse("sink", sink.Options, option.Parsers{
		"start":          s.sinkStart.Parse,
		"progress_topic": brokers.TopicName(&s.progressTopic),
		"key": func(value string) error {
			s.keyColumns = option.List(value)
			return nil
		},
	})
	if err == nil && s.Topic == s.progressTopic {
		err = option.Errorf("topic", "the topic %s holds the progress of sinks; choose another one for the matches", s.Topic)
	}
	return s, err
}

func (s *settings) parse(kind string, options map[string]string, known option.Parsers) error {
	maps.Copy(known, s.Parsers())
	if err := known.Parse(kind, options); err != nil {
		return err
	}
	switch {
	case s.Addresses == nil:
		return option.Errorf("brokers", "a %s needs the option brokers, such as brokers = 'host:9092'", kind)
	case s.Topic == "":
		return option.Errorf("topic", "a %s needs the option topic", kind)
	}
	return s.Check(options)
}

// parsePair reads two numbers that are not negative.
func parsePair(value, separator string) (first int32, second int64, ok bool) {
	before, after, _ := strings.Cut(value, separator)
	a, errFirst := strconv.ParseUint(strings.TrimSpace(before), 10, 31)
	b, errSecond := strconv.ParseUint(strings.TrimSpace(after), 10, 63)
	return int32(a), int64(b), errFirst == nil && errSecond == nil
}

func (s *settings) parseShard(value string) error {
	const most = 1 << 20
	number, count, ok := parsePair(value, "/")
	if !ok || number < 1 || int64(number) > count || count > most {
		return errors.New("one share of several, counted from 1, such as '1/3', '2/3' or '3/3'")
	}
	s.shard = shard{index: number - 1, count: int32(count)}
	return nil
}

func (s *settings) parseStart(value string) error {
	if s.start = strings.ToLower(value); s.start == earliest || s.start == latest {
		return nil
	}
	s.startOffsets = map[int32]int64{}
	for _, item := range option.List(value) {
		partition, offset, ok := parsePair(item, ":")
		if !ok {
			return errors.New("'earliest', 'latest', or partitions with their offsets, such as '0:120,1:75'")
		}
		s.startOffsets[partition] = offset
	}
	return nil
}

// formatOffsets is the reverse of parseStart.
func formatOffsets(offsets map[int32]int64) string {
	var items []string
	for _, partition := range slices.Sorted(maps.Keys(offsets)) {
		items = append(items, fmt.Sprintf("%d:%d", partition, offsets[partition]))
	}
	return strings.Join(items, ",")
}
