package kafka

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/registry"
	"github.com/sequentdb/sequent/integration/internal/typedjson"
)

const registryOption = "schema_registry"

// registrySettings have no URLs for a source that reads only JSON.
type registrySettings struct {
	registry.Settings
	files brokers.TLSFiles
}

func (s *registrySettings) parsers() option.Parsers {
	return option.Parsers{
		registryOption:               s.parseURLs,
		registryOption + "_username": option.Text(&s.Username),
		registryOption + "_password": option.Text(&s.Password),
		registryOption + "_token":    option.Text(&s.Token),
		registryOption + "_ca":       option.Text(&s.files.CAFile),
		registryOption + "_cert":     option.Text(&s.files.CertFile),
		registryOption + "_key":      option.Text(&s.files.KeyFile),
	}
}

func (s *registrySettings) parseURLs(value string) error {
	s.URLs = option.List(value)
	for i, address := range s.URLs {
		if err := option.URL(&s.URLs[i])(address); err != nil {
			return err
		}
		if parsed, _ := url.Parse(address); parsed.User != nil {
			return errors.New("an address without a login, which goes in schema_registry_username and schema_registry_password")
		}
	}
	return nil
}

func (s *registrySettings) check(options map[string]string) error {
	for name := range options {
		if strings.HasPrefix(name, registryOption) && s.URLs == nil {
			return option.Errorf(name, "the option %s needs the option %s", name, registryOption)
		}
	}
	switch {
	case (s.Username == "") != (s.Password == ""):
		return option.Errorf(registryOption, "the options %[1]s_username and %[1]s_password go together", registryOption)
	case s.Username != "" && s.Token != "":
		return option.Errorf(registryOption+"_token", "a registry takes a username and a password, or a token, but not both")
	case (s.files.CertFile == "") != (s.files.KeyFile == ""):
		return option.Errorf(registryOption, "the options %[1]s_cert and %[1]s_key go together", registryOption)
	}
	return nil
}

func (s *registrySettings) connect(r *registry.Registry) (err error) {
	if s.URLs == nil {
		return nil
	}
	if s.TLS, err = s.files.Config(registryOption); err != nil {
		return err
	}
	return r.Connect(s.Settings)
}

func (s *registrySettings) reach(ctx context.Context) error {
	var r registry.Registry
	defer r.Close()
	if err := s.connect(&r); err != nil || s.URLs == nil {
		return err
	}
	if err := r.Reach(ctx); err != nil {
		return errors.New("cannot use the schema registry: " + err.Error())
	}
	return nil
}

// unframed returns a record's value as JSON and its key as text. They are lent until the next call.
func (r *reader) unframed(ctx context.Context, record *kgo.Record) (key, value []byte, err error) {
	if r.settings.registry.URLs == nil {
		if len(record.Value) > 0 && record.Value[0] == 0 {
			err = errors.New("the value is not JSON, and begins as those of a schema registry do; give the source the option schema_registry")
		}
		return record.Key, record.Value, err
	}
	value, isFramed, err := r.registry.AppendJSON(ctx, r.buffer[:0], headerOf(record, "__value_schema_id"), record.Value)
	if isFramed {
		r.buffer = value
	}
	if err != nil || r.settings.decoding.Key == "" {
		return nil, value, err
	}
	key, isFramed, err = r.registry.AppendJSON(ctx, nil, headerOf(record, "__key_schema_id"), record.Key)
	if content, isBytes := typedjson.Bytes(key); isFramed && isBytes {
		key = content
	} else if isFramed && len(key) > 1 && key[0] == '"' {
		key = jsonrecord.Unquote(key)
	}
	return key, value, err
}

func headerOf(record *kgo.Record, name string) []byte {
	for _, header := range record.Headers {
		if header.Key == name {
			return header.Value
		}
	}
	return nil
}
