package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// security is how a client encrypts and logs in.
type security struct {
	tls                       bool
	caFile, certFile, keyFile string
	mechanism                 mechanism
	username, password        string
}

type mechanism func(username, password string) sasl.Mechanism

var mechanisms = map[string]mechanism{
	"plain": func(username, password string) sasl.Mechanism {
		return plain.Auth{User: username, Pass: password}.AsMechanism()
	},
	"scram-sha-256": func(username, password string) sasl.Mechanism {
		return scram.Auth{User: username, Pass: password}.AsSha256Mechanism()
	},
	"scram-sha-512": func(username, password string) sasl.Mechanism {
		return scram.Auth{User: username, Pass: password}.AsSha512Mechanism()
	},
}

// check refuses options that make no sense together. A TLS file turns TLS on.
func (s *security) check(options map[string]string) error {
	hasFiles := s.caFile != "" || s.certFile != ""
	switch logsIn := s.mechanism != nil; {
	case logsIn != (s.username != "") || logsIn != (s.password != ""):
		return badOption("sasl_mechanism", "the options sasl_mechanism, sasl_username and sasl_password go together")
	case (s.certFile == "") != (s.keyFile == ""):
		return badOption("tls_cert", "the options tls_cert and tls_key go together")
	case hasFiles && !s.tls && options["tls"] != "":
		return badOption("tls", "tls is off, but there are certificates for it")
	}
	s.tls = s.tls || hasFiles
	return nil
}

// clientOptions reads the files anew, so that a renewed certificate is taken up on reconnecting.
func (s *security) clientOptions() ([]kgo.Opt, error) {
	var options []kgo.Opt
	if s.mechanism != nil {
		options = append(options, kgo.SASL(s.mechanism(s.username, s.password)))
	}
	if !s.tls {
		return options, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.caFile != "" {
		authorities, err := readPEM("tls_ca", s.caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, badOption("tls_ca", "the file of tls_ca holds no certificate in PEM form")
		}
	}
	if s.certFile != "" {
		certificate, err := s.certificate()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return append(options, kgo.DialTLSConfig(config)), nil
}

func (s *security) certificate() (tls.Certificate, error) {
	chain, err := readPEM("tls_cert", s.certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM("tls_key", s.keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return certificate, badOption("tls_cert", "tls_cert and tls_key are no pair: %w", err)
	}
	return certificate, nil
}

// readPEM leaves the path out of its error, in case a key itself was given for it.
func readPEM(option, path string) ([]byte, error) {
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
		return nil, badOption(option, "%s must be the path of a PEM file on the server: %w", option, err)
	}
	return content, nil
}
