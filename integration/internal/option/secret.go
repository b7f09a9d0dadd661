package option

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/connector"
)

var secrets = []string{"sasl_password", "schema_registry_password", "schema_registry_token", "authorization", "secret"}

// Redact returns a copy of some options that can be shown. Of a webhook's address that is only the host,
// since many services put their key in the rest.
func Redact(options map[string]string) map[string]string {
	shown := maps.Clone(options)
	for name, value := range options {
		switch {
		case slices.Contains(secrets, name):
			shown[name] = connector.Secret
		case name == "url":
			shown[name] = redactURL(value)
		}
	}
	return shown
}

func redactURL(value string) string {
	parsed, err := url.Parse(value)
	if err != nil {
		return connector.Secret
	}
	origin := parsed.Scheme + "://" + parsed.Host
	if strings.TrimSuffix(value, "/") == origin {
		return value
	}
	return origin + "/" + connector.Secret
}

// KeepSecrets fills in the options that are given as they are shown, from the old ones, which may be nil.
func KeepSecrets(given, old map[string]string) error {
	shown := Redact(old)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value, had := old[name]; {
		case !strings.HasSuffix(given[name], connector.Secret):
		case had && (given[name] == connector.Secret || given[name] == shown[name]):
			given[name] = value
		default:
			return Errorf(name, "%s stands for the value that the option %s has had, and there is none to keep; give it", connector.Secret, name)
		}
	}
	return nil
}

// Scrub returns an error's text without the options' secrets, which a peer's message could repeat.
func Scrub(err error, options map[string]string) string {
	var hidden []string
	for _, name := range secrets {
		hidden = append(hidden, options[name])
	}
	if _, credentials, ok := strings.Cut(options["authorization"], " "); ok {
		hidden = append(hidden, credentials)
	}
	if address, err := url.Parse(options["url"]); err == nil {
		password, _ := address.User.Password()
		const tooShortForAKey = 8
		for _, part := range []string{address.RequestURI(), address.Path, address.RawQuery, password} {
			if len(part) > tooShortForAKey || part == password {
				hidden = append(hidden, part)
			}
		}
	}
	message := strings.ToValidUTF8(err.Error(), "?")
	for _, secret := range hidden {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, connector.Secret)
		}
	}
	return message
}

// Scrubbed returns an error that can be shown.
func Scrubbed(err error, options map[string]string) error {
	if _, local := errors.AsType[*connector.OptionError](err); err == nil || local || Scrub(err, options) == err.Error() {
		return err
	}
	return errors.New(Scrub(err, options))
}
