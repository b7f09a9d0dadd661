package webhook

import (
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"unicode"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/outbox"
)

// settings are the options of a webhook, parsed.
type settings struct {
	url, caFile, authorization string
	// signer is nil if there is no secret.
	signer       *standardwebhooks.Webhook
	alertmanager bool
	start        outbox.Start
}

func settingsOf(sink *catalog.Sink) (*settings, error) {
	s := &settings{}
	err := option.Parsers{
		"url":           option.URL(&s.url),
		"tls_ca":        option.Text(&s.caFile),
		"start":         s.start.Parse,
		"authorization": s.parseAuthorization,
		"secret":        s.parseSecret,
		"format":        option.OneOf(&s.alertmanager, map[string]bool{"json": false, "alertmanager": true}),
	}.Parse("webhook", sink.Options)
	switch {
	case err != nil:
	case s.url == "":
		err = option.Errorf("url", "a webhook needs the option url")
	case s.alertmanager && sink.Return != "":
		err = option.Errorf("format", "RETURN gives the whole body, so it does not go with the format alertmanager; "+
			"a column of the pattern, such as one named summary, becomes an annotation")
	}
	return s, err
}

func (s *settings) parseAuthorization(value string) error {
	if s.authorization = value; value == "" || strings.ContainsFunc(value, unicode.IsControl) {
		return errors.New("one line of text, such as 'Bearer ...'")
	}
	return nil
}

func (s *settings) parseSecret(value string) (err error) {
	if s.signer, err = standardwebhooks.NewWebhook(value); err != nil {
		return errors.New("whsec_ and then a key in base64, such as the output of: openssl rand -base64 32")
	}
	return nil
}

// client reads the authorities anew, so that a renewed file is taken up after trouble.
func (s *settings) client() (*http.Client, error) {
	authorities, err := option.Authorities("tls_ca", s.caFile)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: authorities}
	return &http.Client{
		Transport: transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// Check finds the mistakes in a webhook's definition, and returns where it starts.
func Check(definitions *catalog.Catalog, sink *catalog.Sink) (outbox.Start, error) {
	s, err := settingsOf(sink)
	if err != nil || !s.alertmanager {
		return s.start, err
	}
	for _, pattern := range definitions.PatternsOf(sink) {
		if _, err := newAlerts(definitions, outbox.NewTable(pattern)); err != nil {
			return s.start, option.Errorf("format", "%w", err)
		}
	}
	return s.start, nil
}

// Prepare checks what a webhook needs of this machine. It sends nothing, since the receiver would take that for a match.
func Prepare(sink *catalog.Sink) error {
	s, err := settingsOf(sink)
	if err == nil {
		_, err = s.client()
	}
	return err
}
