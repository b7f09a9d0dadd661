package instance

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// serveHTTP returns no address if the Config has none.
func (c Config) serveHTTP(handler http.Handler) (bound net.Addr, shut func() error, err error) {
	if c.HTTP == "" {
		return nil, func() error { return nil }, nil
	}
	listener, err := net.Listen("tcp", c.HTTP)
	if err != nil {
		return nil, nil, fmt.Errorf("the HTTP address: %w", err)
	}
	if c.TLS != nil {
		listener = tls.NewListener(listener, c.TLS)
	}
	running, stop := context.WithCancel(context.Background())
	web := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return running },
		ErrorLog:          slog.NewLogLogger(c.Logger.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.Logger.Error("HTTP stopped", "error", err)
		}
	}()
	return listener.Addr(), func() error {
		stop()
		patience, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if web.Shutdown(patience) != nil {
			return web.Close()
		}
		return nil
	}, nil
}

func (c Config) url(bound net.Addr) string {
	switch {
	case bound == nil:
		return ""
	case c.TLS != nil:
		return "https://" + bound.String()
	}
	return "http://" + bound.String()
}

// answer says that all is well, or else why the service is unavailable.
func answer(w http.ResponseWriter, trouble error) {
	if trouble != nil {
		w.Header().Set("Retry-After", "1")
		http.Error(w, trouble.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
