// Package option reads the options of sources and sinks, and keeps their secrets out of sight.
// No error quotes a value, as a password may have been put in the wrong place.
package option

import (
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Parser reads one option. Its error says what the value should be.
type Parser = func(value string) error

// Parsers has one for each option.
type Parsers map[string]Parser

// Parse reads the options of a kind of thing, such as "source".
func (known Parsers) Parse(kind string, options map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if known[name] == nil {
			return Errorf(name, "a %s has no option %s; %s", kind, name, Suggest(name, "options", slices.Sorted(maps.Keys(known))))
		}
		if err := known[name](options[name]); err != nil {
			return Errorf(name, "the option %s must be %w", name, err)
		}
	}
	return nil
}

// Errorf returns the error for a mistake in an option.
func Errorf(name, format string, arguments ...any) error {
	return &connector.OptionError{Name: name, Cause: fmt.Errorf(format, arguments...)}
}

// Suggest names the nearest of some names, or else all of them.
func Suggest(name, plural string, names []string) string {
	if nearest := syntax.Nearest(name, names); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "the " + plural + " are " + strings.Join(names, ", ")
}

// Text takes any value but an empty one.
func Text(target *string) Parser {
	return func(value string) error {
		if *target = value; value == "" {
			return errors.New("left out rather than empty")
		}
		return nil
	}
}

// OneOf takes a name in any letter case.
func OneOf[T any](target *T, choices map[string]T) Parser {
	return func(value string) error {
		choice, known := choices[strings.ToLower(value)]
		if *target = choice; !known {
			return fmt.Errorf("one of '%s'", strings.Join(slices.Sorted(maps.Keys(choices)), "', '"))
		}
		return nil
	}
}

// URL takes an address for HTTP.
func URL(target *string) Parser {
	return func(value string) error {
		parsed, err := url.Parse(value)
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
			return errors.New("an address that begins with http:// or https://")
		}
		*target = value
		return nil
	}
}

// Authorities reads the certificates to trust from a PEM file. With no path they are nil, which stands for the system's.
func Authorities(name, path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	content, err := ReadPEM(name, path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(content) {
		return nil, Errorf(name, "the file of %s holds no certificate in PEM form", name)
	}
	return pool, nil
}

// ReadPEM leaves the path out of its error, in case a key itself was given for it.
func ReadPEM(name, path string) ([]byte, error) {
	const largest = 16 << 20
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
		err = fmt.Errorf("it is no ordinary file of at most %d MiB", largest>>20)
	}
	var content []byte
	if err == nil {
		content, err = os.ReadFile(path)
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, Errorf(name, "%s must be the path of a PEM file on the server: %w", name, err)
	}
	return content, nil
}

// List splits a value at its commas.
func List(value string) []string {
	items := strings.Split(value, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}
