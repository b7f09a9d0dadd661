package brokers

import (
	"errors"
	"net"
	"regexp"
	"strconv"

	"github.com/sequentdb/sequent/integration/internal/option"
)

// Settings say how to reach one topic.
type Settings struct {
	security
	Addresses []string
	Topic     string
}

// Parsers returns those of the options that fill the settings.
func (s *Settings) Parsers() option.Parsers {
	return option.Parsers{
		"brokers":        s.parseAddresses,
		"topic":          TopicName(&s.Topic),
		"tls":            option.OneOf(&s.tls, map[string]bool{"true": true, "false": false}),
		"tls_ca":         option.Text(&s.CAFile),
		"tls_cert":       option.Text(&s.CertFile),
		"tls_key":        option.Text(&s.KeyFile),
		"sasl_mechanism": option.OneOf(&s.mechanism, mechanisms),
		"sasl_username":  option.Text(&s.username),
		"sasl_password":  option.Text(&s.password),
	}
}

var (
	legalTopic = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	legalHost  = regexp.MustCompile(`^[a-zA-Z0-9._:%-]+$`)
)

// TopicName parses an option that names a topic.
func TopicName(target *string) func(string) error {
	return func(value string) error {
		if *target = value; !legalTopic.MatchString(value) {
			return errors.New("the name of one topic: up to 249 letters, digits, dots, dashes and underscores")
		}
		return nil
	}
}

func (s *Settings) parseAddresses(value string) error {
	s.Addresses = option.List(value)
	for _, broker := range s.Addresses {
		host, port, _ := net.SplitHostPort(broker) // both are empty after an error
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || !legalHost.MatchString(host) {
			return errors.New("host:port, or several with commas between them, such as 'one:9092,two:9092'")
		}
	}
	return nil
}
