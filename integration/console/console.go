// Package console serves the web console. The page, whose source is in web and whose
// build is in assets, writes SQL; this package logs in as the page's user and relays
// it over the MySQL protocol, so the console can do exactly what that user can.
//
//	GET, POST, DELETE /api/session   who is logged in; log in; log out
//	POST /api/run                    run statements, and stream their results
//	POST /api/cancel                 stop a run, whose reply then says what became of each statement
//	POST /api/allowed                tell which statements the user has the privileges for
//	POST /api/check                  find a mistake in statements without running them
//	POST /api/outline                take the last statement apart
//
// These serve the page alone, and change with it.
//
// A run has a goroutine beside the request's, which writes its beats and kills its statement. They share the
// lineWriter and the watcher, each of which has a lock of its own.
package console

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"mime"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/sequentdb/sequent/integration/internal/site"
)

const (
	maxRequestBytes = 4 << 20
	// transferTimeout bounds the reading of a request, and each write of a reply.
	transferTimeout = time.Minute
)

// policy allows the page's own files and nothing else. The editor writes a style sheet, which needs the nonce.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed assets
var assets embed.FS

//go:embed assets/index.html
var page string

// Config says how to serve the console.
type Config struct {
	// Dial connects to the MySQL server on behalf of a browser.
	Dial func(browser net.Addr) (net.Conn, error)
	// Hosts are the names that the console answers to, besides localhost, IP addresses and those in the certificates of TLS.
	Hosts []string
	TLS   *tls.Config
}

type console struct {
	Config
	sessions *sessions
}

// New returns the console's handler, which belongs at the root of its address.
func New(config Config) http.Handler {
	c := &console{Config: config, sessions: newSessions()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { servePage(w, http.StatusOK, "") })
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.HandleFunc("POST /api/session", c.logIn)
	mux.HandleFunc("DELETE /api/session", c.logOut)
	mux.HandleFunc("GET /api/session", c.whoIsLoggedIn)
	mux.HandleFunc("POST /api/run", c.withScript(c.run))
	mux.HandleFunc("POST /api/cancel", c.withScript(cancelRun))
	mux.HandleFunc("POST /api/allowed", c.withScript(c.allowed))
	mux.HandleFunc("POST /api/check", c.withScript(c.check))
	mux.HandleFunc("POST /api/outline", c.withScript(serveOutline))
	return c.guard(mux)
}

// NewStandby returns the handler of a server that takes no clients. All but the page's files answer 503 with the refusal, and the page shows it.
func NewStandby(config Config, refusal func() error) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		servePage(w, http.StatusServiceUnavailable, refusal().Error())
	})
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusServiceUnavailable, line{Error: &failure{Code: codeStandby, Message: refusal().Error()}})
	})
	return (&console{Config: config}).guard(mux)
}

// guard keeps other sites out.
func (c *console) guard(next http.Handler) http.Handler {
	own := site.Own{Hosts: c.Hosts, TLS: c.TLS}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch status, err := own.Check(r); {
		case err == nil:
			next.ServeHTTP(w, r)
		case status == http.StatusMisdirectedRequest: // a person reads this one
			http.Error(w, err.Error(), status)
		default:
			refuse(w, status, err)
		}
	})
}

// servePage has the notice for those who run no script.
func servePage(w http.ResponseWriter, status int, notice string) {
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = strings.NewReplacer("{{nonce}}", nonce, "{{notice}}", html.EscapeString(notice)).WriteString(w, page)
}

// receive decodes a request's body, or refuses the request.
func receive[T any](w http.ResponseWriter, r *http.Request) (body T, ok bool) {
	// No other site can send this type without asking first.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, errors.New("the request must be application/json"))
		return body, false
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout))
	var content bytes.Buffer
	_, err := content.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		refuse(w, http.StatusRequestEntityTooLarge,
			fmt.Errorf("the console takes at most %d MiB at a time; use sequent import or a MySQL client", maxRequestBytes>>20))
		return body, false
	} else if err == nil {
		_ = control.SetReadDeadline(time.Time{})
		err = json.Unmarshal(content.Bytes(), &body)
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
	}
	return body, err == nil
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, err error) {
	reply(w, status, line{Error: failureOf(err, statement{})})
}
