package console_test

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// network is a proxy between the browser and the server, which can be made to fail.
type network struct {
	url   string
	fault atomic.Pointer[fault]
}

// fault befalls each request whose body has a text.
type fault struct {
	kind faultKind
	text string
}

type faultKind int

const (
	// stall holds a request until the fault is over.
	stall faultKind = iota
	dropRequest
	// dropReply lets the server do all that was asked.
	dropReply
	// cutReply passes on only the reply's first line.
	cutReply
)

func (n *network) fail(kind faultKind, text string) (mend func()) {
	n.fault.Store(&fault{kind, text})
	return func() { n.fault.Store(nil) }
}

func startNetwork(t *testing.T, server string) *network {
	target, err := url.Parse(server)
	require.NoError(t, err)
	n, proxy := &network{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the server refuses one that is cut short
		r.Body = io.NopCloser(bytes.NewReader(body))
		f := n.fault.Load()
		if f == nil || !strings.Contains(string(body), f.text) {
			proxy.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		switch f.kind {
		case stall:
			for n.fault.Load() == f && r.Context().Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			proxy.ServeHTTP(w, r)
			return
		case dropReply:
			proxy.ServeHTTP(reply, r)
		case cutReply:
			proxy.ServeHTTP(reply, r)
			first, _ := reply.Body.ReadBytes('\n')
			_, _ = w.Write(first)
			return
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	n.url = front.URL
	return n
}
