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
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/kafka/internal/decode"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/syntax"
)

const (
	secretOption = "sasl_password"
	redacted     = "<secret>"

	earliest, latest = "earliest", "latest"

	defaultProgressTopic = "sequent-progress"
)

// settings are the options of a source or sink, parsed.
type settings struct {
	security
	brokers []string
	topic   string
	// start is earliest, latest, or a position that startOffsets or startAfter holds.
	start string

	shard        shard
	startOffsets map[int32]int64
	decoding     decode.Options

	startAfter    uint64
	keyColumns    []string
	progressTopic string
}

// shard is one of several equal shares of a topic's partitions. Its index counts from 0.
type shard struct{ index, count int32 }

func (s shard) owns(partition int32) bool { return partition%s.count == s.index }

// parsers has a function for each option. Its error says what the value should be.
type parsers map[string]func(value string) error

func (s *settings) commonParsers() parsers {
	return parsers{
		"brokers":        s.parseBrokers,
		"topic":          topicName(&s.topic),
		"tls":            oneOf(&s.tls, map[string]bool{"true": true, "false": false}),
		"tls_ca":         text(&s.caFile),
		"tls_cert":       text(&s.certFile),
		"tls_key":        text(&s.keyFile),
		"sasl_mechanism": oneOf(&s.mechanism, mechanisms),
		"sasl_username":  text(&s.username),
		secretOption:     text(&s.password),
	}
}

func sourceSettings(source *catalog.Source) (*settings, error) {
	s := &settings{start: earliest, shard: shard{count: 1}, decoding: decode.Options{By: source.By}}
	return s, s.parse("source", source.Options, parsers{
		"start":     s.parseStart(s.parseOffsets),
		"shard":     s.parseShard,
		"format":    oneOf(&s.decoding.Envelope, map[string]bool{"json": false, "envelope": true}),
		"key":       text(&s.decoding.Key),
		"timestamp": text(&s.decoding.Timestamp),
		"epoch_unit": oneOf(&s.decoding.EpochUnit, map[string]time.Duration{
			"seconds": time.Second, "milliseconds": time.Millisecond, "microseconds": time.Microsecond, "nanoseconds": time.Nanosecond,
		}),
	})
}

func sinkSettings(sink *catalog.Sink) (*settings, error) {
	s := &settings{start: latest, progressTopic: defaultProgressTopic}
	err := s.parse("sink", sink.Options, parsers{
		"start":          s.parseStart(s.parseMatchID),
		"progress_topic": topicName(&s.progressTopic),
		"key": func(value string) error {
			s.keyColumns = splitList(value)
			return nil
		},
	})
	if err == nil && s.topic == s.progressTopic {
		err = badOption("topic", "the topic %s holds the progress of sinks; choose another one for the matches", s.topic)
	}
	return s, err
}

func badOption(name, format string, arguments ...any) error {
	return &connector.OptionError{Name: name, Cause: fmt.Errorf(format, arguments...)}
}

// parse never quotes a value in an error, as a password may have been put in the wrong place.
func (s *settings) parse(kind string, options map[string]string, known parsers) error {
	maps.Copy(known, s.commonParsers())
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if known[name] == nil {
			names := slices.Sorted(maps.Keys(known))
			return badOption(name, "a %s has no option %s; %s", kind, name, suggest(name, "options", names))
		}
		if err := known[name](options[name]); err != nil {
			return badOption(name, "the option %s must be %w", name, err)
		}
	}
	switch {
	case s.brokers == nil:
		return badOption("brokers", "a %s needs the option brokers, such as brokers = 'host:9092'", kind)
	case s.topic == "":
		return badOption("topic", "a %s needs the option topic", kind)
	}
	return s.check(options)
}

// suggest names the nearest of some names, or else all of them.
func suggest(name, plural string, names []string) string {
	if nearest := syntax.Nearest(name, names); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "the " + plural + " are " + strings.Join(names, ", ")
}

func text(target *string) func(string) error {
	return func(value string) error {
		if *target = value; value == "" {
			return errors.New("left out rather than empty")
		}
		return nil
	}
}

func oneOf[T any](target *T, choices map[string]T) func(string) error {
	return func(value string) error {
		choice, known := choices[strings.ToLower(value)]
		if *target = choice; !known {
			return fmt.Errorf("one of '%s'", strings.Join(slices.Sorted(maps.Keys(choices)), "', '"))
		}
		return nil
	}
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

func (s *settings) parseStart(position func(string) error) func(string) error {
	return func(value string) error {
		if s.start = strings.ToLower(value); s.start == earliest || s.start == latest {
			return nil
		}
		return position(value)
	}
}

func (s *settings) parseOffsets(value string) error {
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

// formatOffsets is the reverse of parseOffsets.
func formatOffsets(offsets map[int32]int64) string {
	var items []string
	for _, partition := range slices.Sorted(maps.Keys(offsets)) {
		items = append(items, fmt.Sprintf("%d:%d", partition, offsets[partition]))
	}
	return strings.Join(items, ",")
}

func (s *settings) parseMatchID(value string) (err error) {
	if s.startAfter, err = strconv.ParseUint(value, 10, 63); err != nil {
		return errors.New("'earliest', 'latest', or the match_id to start after")
	}
	return nil
}

// Redact implements connector.Manager.
func (*Manager) Redact(options map[string]string) map[string]string {
	shown := maps.Clone(options)
	if _, has := shown[secretOption]; has {
		shown[secretOption] = redacted
	}
	return shown
}

// scrub returns an error's text without the password, which a broker's message could repeat.
func scrub(err error, options map[string]string) string {
	message := strings.ToValidUTF8(err.Error(), "?")
	if secret := options[secretOption]; secret != "" {
		return strings.ReplaceAll(message, secret, redacted)
	}
	return message
}
