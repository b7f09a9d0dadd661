package kafka

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sequentdb/sequent/catalog"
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
	security
	brokers []string
	topic   string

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

func (s *settings) commonParsers() option.Parsers {
	return option.Parsers{
		"brokers":        s.parseBrokers,
		"topic":          topicName(&s.topic),
		"tls":            option.OneOf(&s.tls, map[string]bool{"true": true, "false": false}),
		"tls_ca":         option.Text(&s.caFile),
		"tls_cert":       option.Text(&s.certFile),
		"tls_key":        option.Text(&s.keyFile),
		"sasl_mechanism": option.OneOf(&s.mechanism, mechanisms),
		"sasl_username":  option.Text(&s.username),
		"sasl_password":  option.Text(&s.password),
	}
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
		"progress_topic": topicName(&s.progressTopic),
		"key": func(value string) error {
			s.keyColumns = splitList(value)
			return nil
		},
	})
	if err == nil && s.topic == s.progressTopic {
		err = option.Errorf("topic", "the topic %s holds the progress of sinks; choose another one for the matches", s.topic)
	}
	return s, err
}

func (s *settings) parse(kind string, options map[string]string, known option.Parsers) error {
	maps.Copy(known, s.commonParsers())
	if err := known.Parse(kind, options); err != nil {
		return err
	}
	switch {
	case s.brokers == nil:
		return option.Errorf("brokers", "a %s needs the option brokers, such as brokers = 'host:9092'", kind)
	case s.topic == "":
		return option.Errorf("topic", "a %s needs the option topic", kind)
	}
	return s.check(options)
}

var (
	legalTopic = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	legalHost  = regexp.MustCompile(`^[a-zA-Z0-9._:%-]+$`)
)

func topicName(target *string) func(string) error {
	return func(value string) error {
		if *target = value; !legalTopic.MatchString(value) {
			return errors.New("the name of one topic: up to 249 letters, digits, dots, dashes and underscores")
		}
		return nil
	}
}

func splitList(value string) []string {
	items := strings.Split(value, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

func (s *settings) parseBrokers(value string) error {
	s.brokers = splitList(value)
	for _, broker := range s.brokers {
		host, port, _ := net.SplitHostPort(broker) // both are empty after an error
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || !legalHost.MatchString(host) {
			return errors.New("host:port, or several with commas between them, such as 'one:9092,two:9092'")
		}
	}
	return nil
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
	for _, item := range splitList(value) {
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
