// Package registry turns records that are framed for a schema registry into JSON. Each
// names the Avro, Protobuf or JSON Schema that it was written with, and is read with that.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

const (
	requestTimeout = 10 * time.Second
	// mostSchemas are remembered, and one may refer to mostReferences others.
	mostSchemas    = 1024
	mostReferences = 256
	// forgetUnknown is how long an id counts as unknown before the registry is asked again.
	forgetUnknown = time.Second
)

// Settings say how to reach a registry.
type Settings struct {
	URLs                      []string
	Username, Password, Token string
	TLS                       *tls.Config
}

// Why a record cannot be read, though it is not at fault.
var (
	// ErrUnavailable may pass.
	ErrUnavailable = errors.New("the schema registry gave no schema")
	// ErrUnreadable does not.
	ErrUnreadable = errors.New("the schema cannot be used")
)

// reader appends a record's content as JSON.
type reader func(dst, content []byte) ([]byte, error)

// name is a schema's id or GUID.
type name struct {
	id   int
	guid string
}

func (n name) String() string {
	if n.guid != "" {
		return n.guid
	}
	return fmt.Sprint(n.id)
}

// Registry serves one goroutine.
type Registry struct {
	client  *sr.Client
	http    *http.Client
	readers map[name]reader
	unknown map[name]time.Time
}

// Connect takes new settings, and keeps the schemas that are known. It sends nothing.
func (r *Registry) Connect(s Settings) (err error) {
	r.Close()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = s.TLS
	r.http = &http.Client{Transport: transport, Timeout: requestTimeout}
	options := []sr.ClientOpt{sr.URLs(s.URLs...), sr.HTTPClient(r.http), sr.UserAgent("Sequent")}
	if s.Username != "" {
		options = append(options, sr.BasicAuth(s.Username, s.Password))
	}
	if s.Token != "" {
		options = append(options, sr.BearerToken(s.Token))
	}
	r.client, err = sr.NewClient(options...)
	return err
}

// Close ends the idle connections.
func (r *Registry) Close() {
	if r.http != nil {
		r.http.CloseIdleConnections()
	}
}

// Reach checks the address and the login.
func (r *Registry) Reach(ctx context.Context) error {
	_, err := r.client.SchemaByID(ctx, 1)
	// The user may be allowed only the schemas of some subjects.
	if refusal, ok := errors.AsType[*sr.ResponseError](err); ok && refusal.StatusCode == http.StatusForbidden {
		_, err = r.client.Subjects(ctx)
	}
	if err == nil || isUnknown(err) {
		return nil
	}
	return describe(err)
}

// isUnknown takes no other 404 for the registry's word, since a proxy can send one.
func isUnknown(err error) bool {
	refusal, ok := errors.AsType[*sr.ResponseError](err)
	return ok && refusal.ErrorCode == sr.ErrSchemaNotFound.Code
}

func describe(err error) error {
	if refusal, ok := errors.AsType[*sr.ResponseError](err); ok {
		return fmt.Errorf("it answered %d %s: %.200s", refusal.StatusCode, http.StatusText(refusal.StatusCode), refusal.Error())
	}
	return err
}

// AppendJSON converts a key or a value. header is that which names its schema, or nil. Content
// that names none is taken as it is. An error that wraps neither of this package's blames the record.
func (r *Registry) AppendJSON(ctx context.Context, dst, header, content []byte) (_ []byte, isFramed bool, err error) {
	var framing sr.ConfluentHeader
	var n name
	switch {
	case len(content) == 0 && header == nil, content == nil:
		return content, false, nil
	case header != nil:
		n.id, n.guid, header, err = framing.DecodeIDOrGUID(header)
		content = append(header[:len(header):len(header)], content...) // Protobuf's index
	case content[0] != 0:
		return content, false, nil
	default:
		n.id, content, err = framing.DecodeID(content)
	}
	if err != nil {
		return nil, true, errors.New("the id of the record's schema is cut short")
	}
	read, err := r.reader(ctx, n)
	if err != nil {
		return nil, true, err
	}
	if dst, err = read(dst, content); err != nil {
		return nil, true, fmt.Errorf("the record does not fit schema %s: %w", n, err)
	}
	return dst, true, nil
}

func (r *Registry) reader(ctx context.Context, n name) (reader, error) {
	if read := r.readers[n]; read != nil {
		return read, nil
	}
	if r.readers == nil || len(r.readers)+len(r.unknown) >= mostSchemas {
		r.readers, r.unknown = map[name]reader{}, map[name]time.Time{}
	}
	if time.Since(r.unknown[n]) < forgetUnknown {
		return nil, fmt.Errorf("the schema registry has no schema %s", n)
	}
	schema, err := r.fetch(ctx, n)
	if isUnknown(err) {
		r.unknown[n] = time.Now()
		return r.reader(ctx, n)
	}
	var references []reference
	if err == nil && schema.Type != sr.TypeJSON {
		err = r.fetchReferences(ctx, schema, map[sr.SchemaReference]bool{}, &references)
	}
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrUnavailable, n, describe(err))
	}
	read, err := compile(ctx, schema, references)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("schema %s: %w: %w", n, ErrUnreadable, err))
	}
	r.readers[n] = read
	return read, nil
}

func (r *Registry) fetch(ctx context.Context, n name) (sr.Schema, error) {
	if n.guid == "" {
		return r.client.SchemaByID(ctx, n.id)
	}
	found, err := r.client.SchemaByGUID(ctx, n.guid)
	return found.Schema, err
}

// reference is a schema under the name by which another refers to it.
type reference struct{ name, text string }

// fetchReferences adds each after those that it refers to.
func (r *Registry) fetchReferences(ctx context.Context, schema sr.Schema, seen map[sr.SchemaReference]bool, all *[]reference) error {
	for _, wanted := range schema.References {
		if seen[wanted] {
			continue
		}
		if seen[wanted] = true; len(seen) > mostReferences {
			return fmt.Errorf("it refers to more than %d others", mostReferences)
		}
		// Records outlive the versions that they refer to.
		found, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), wanted.Subject, wanted.Version)
		if err != nil {
			return fmt.Errorf("it refers to version %d of %s, and %s", wanted.Version, wanted.Subject, describe(err).Error())
		}
		if err := r.fetchReferences(ctx, found.Schema, seen, all); err != nil {
			return err
		}
		*all = append(*all, reference{wanted.Name, found.Schema.Schema})
	}
	return nil
}

func compile(ctx context.Context, schema sr.Schema, references []reference) (reader, error) {
	switch schema.Type {
	case sr.TypeAvro:
		return compileAvro(schema.Schema, references)
	case sr.TypeProtobuf:
		return compileProtobuf(ctx, schema.Schema, references)
	}
	// The producer has checked the record against its JSON Schema, and the stream's columns check what is stored.
	return func(dst, content []byte) ([]byte, error) { return append(dst, content...), nil }, nil
}
