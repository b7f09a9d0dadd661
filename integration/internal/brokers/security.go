package brokers

import (
	"crypto/tls"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/sequentdb/sequent/integration/internal/option"
)

// security is how a client encrypts and logs in.
type security struct {
	tls bool
	TLSFiles
	mechanism          mechanism
	username, password string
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

// Check refuses options that make no sense together. A TLS file turns TLS on.
func (s *security) Check(options map[string]string) error {
	hasFiles := s.CAFile != "" || s.CertFile != ""
	switch logsIn := s.mechanism != nil; {
	case logsIn != (s.username != "") || logsIn != (s.password != ""):
		return option.Errorf("sasl_mechanism", "the options sasl_mechanism, sasl_username and sasl_password go together")
	case (s.CertFile == "") != (s.KeyFile == ""):
		return option.Errorf("tls_cert", "the options tls_cert and tls_key go together")
	case hasFiles && !s.tls && options["tls"] != "":
		return option.Errorf("tls", "tls is off, but there are certificates for it")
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
	config, err := s.Config("tls")
	return append(options, kgo.DialTLSConfig(config)), err
}

// TLSFiles are named by the options that end in _ca, _cert and _key.
type TLSFiles struct{ CAFile, CertFile, KeyFile string }

// Config is given the start of those options' names.
func (f TLSFiles) Config(prefix string) (*tls.Config, error) {
	authorities, err := option.Authorities(prefix+"_ca", f.CAFile)
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: authorities}
	if err != nil || f.CertFile == "" {
		return config, err
	}
	chain, err := option.ReadPEM(prefix+"_cert", f.CertFile)
	if err != nil {
		return nil, err
	}
	key, err := option.ReadPEM(prefix+"_key", f.KeyFile)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, option.Errorf(prefix+"_cert", "%[1]s_cert and %[1]s_key are no pair: %[2]w", prefix, err)
	}
	config.Certificates = []tls.Certificate{certificate}
	return config, nil
}
