// Package httpingest serves POST /ingest/DATABASE/STREAM. A request is one transaction, and is answered once that is durable.
package httpingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/internal/site"
	"github.com/sequentdb/sequent/sql/server"
	"github.com/sequentdb/sequent/storage/memory"
)

// Route is the handler's pattern.
const Route = "/ingest/{database}/{stream}"

// mostRequests are under way at a time.
const mostRequests = 256

// Handler is safe for concurrent use.
type Handler struct {
	// Records counts them by their outcome.
	Records *prometheus.CounterVec

	engine   *engine.Engine
	accounts *server.Server
	site     site.Own
	logger   *slog.Logger
	underWay chan struct{}
}

// New returns the handler of Route.
func New(e *engine.Engine, accounts *server.Server, own site.Own, logger *slog.Logger) *Handler {
	return &Handler{
		engine: e, accounts: accounts, site: own, logger: logger, underWay: make(chan struct{}, mostRequests),
		Records: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sequent_http_records_total", Help: "Records sent to /ingest that were stored, duplicate or rejected.",
		}, []string{"outcome"}),
	}
}

// refusal is the body of a reply other than 200.
type refusal struct {
	status int
	Cause  string `json:"error"`
	place
}

func (r *refusal) Error() string { return r.Cause }

func refuse(status int, format string, arguments ...any) error {
	return &refusal{status: status, Cause: fmt.Sprintf(format, arguments...)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	done, err := h.serve(w, r)
	if err == nil {
		_ = json.NewEncoder(w).Encode(done)
		return
	}
	refused := refusalOf(err)
	switch refused.status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Basic realm="Sequent", charset="UTF-8"`)
	case http.StatusMethodNotAllowed:
		header.Set("Allow", http.MethodPost)
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(refused)
}

// refusalOf takes an error that blames no record for one that may pass.
func refusalOf(err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	status := http.StatusServiceUnavailable
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, ingest.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	}
	return &refusal{status: status, Cause: err.Error()}
}

func (h *Handler) serve(w http.ResponseWriter, r *http.Request) (*outcome, error) {
	stream, err := h.admit(r)
	if err != nil {
		return nil, err
	}
	b, err := newBatch(stream, r.URL.Query())
	if err != nil {
		return nil, err
	}
	select {
	case h.underWay <- struct{}{}:
		defer func() { <-h.underWay }()
	default:
		return nil, fmt.Errorf("the server has its limit of %d requests under way", mostRequests)
	}
	ctx, stop := context.WithCancelCause(r.Context())
	defer stop(nil)
	held := h.engine.Memory.Open(memory.Statement, 0, stop)
	defer held.Close()
	body, err := readBody(ctx, w, r, held.Claim(), h.largestBody())
	if err != nil {
		return nil, err
	}
	if err := b.store(ctx, h.engine.Log, body); err != nil {
		if refusalOf(err).Line > 0 {
			h.Records.WithLabelValues("rejected").Inc()
		}
		return nil, err
	}
	h.count(stream, &b.outcome)
	return &b.outcome, nil
}

// admit checks the privilege before it says whether the stream exists.
func (h *Handler) admit(r *http.Request) (*catalog.Stream, error) {
	if status, err := h.site.Check(r); err != nil {
		return nil, refuse(status, "%v", err)
	}
	if r.Method != http.MethodPost {
		return nil, refuse(http.StatusMethodNotAllowed, "events are sent with POST")
	}
	user, password, hasLogin := r.BasicAuth()
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if !hasLogin || err != nil {
		return nil, refuse(http.StatusUnauthorized, "log in as a SQL user, by Basic authentication")
	}
	database, name := r.PathValue("database"), r.PathValue("stream")
	err = h.accounts.AuthorizeInsert(server.Login{User: user, Password: password, Remote: net.TCPAddrFromAddrPort(remote), TLS: r.TLS}, database, name)
	if errors.Is(err, server.ErrLogin) {
		return nil, refuse(http.StatusUnauthorized, "%v", err)
	} else if err != nil {
		return nil, refuse(http.StatusForbidden, "%v", err)
	}
	switch found := h.engine.Catalog().Relation(database, name).(type) {
	case *catalog.Stream:
		return found, nil
	case nil:
		return nil, refuse(http.StatusNotFound, "the database `%.64s` has no stream `%.64s`", database, name)
	default:
		return nil, refuse(http.StatusNotFound, "`%s` is a %s, and events go into a stream", name, found.Kind())
	}
}

// largestBody is less on a small server, where a retry could never succeed.
func (h *Handler) largestBody() int64 {
	if h.engine.Memory == nil {
		return mostBodyBytes
	}
	return min(mostBodyBytes, h.engine.Memory.Room()/2/copiesOfBody)
}

// count also logs, since a shipper does not read a reply of 200.
func (h *Handler) count(stream *catalog.Stream, done *outcome) {
	h.Records.WithLabelValues("stored").Add(float64(done.Stored))
	h.Records.WithLabelValues("duplicate").Add(float64(done.Duplicates))
	h.Records.WithLabelValues("rejected").Add(float64(done.Rejected))
	if done.Rejected > 0 {
		h.logger.Warn("records sent over HTTP were rejected", "database", stream.Database, "stream", stream.Name,
			"records", done.Rejected, "first", done.Rejects[0].Reason)
	}
}
