// Package wire fits the MySQL protocol of the vitess library to Sequent. It
// holds the login, answers the commands that the library lacks, limits what a
// client may send, lets statements of any grammar be prepared, streams rows in
// bounded memory and in the client's character set, and reports an error in the
// middle of a result without dropping the connection.
package wire

import (
	"encoding/binary"

	"github.com/dolthub/vitess/go/mysql"

	"container/list"
	"errors"
	"net"
	"sync"
	"time"
)

// Limits on clients.
const (
	// MaxConnections counts those that have logged in and have no reserved seat.
	MaxConnections = 4096
	// maxLoggingIn is how many may be logging in. One more ends the oldest, so that idle sockets keep nobody out.
	maxLoggingIn = 4096
	// MaxStatementSize is in bytes. It is MySQL's default max_allowed_packet.
	MaxStatementSize = 64 << 20

	maxLoginBytes = 1 << 20
	loginTimeout  = 30 * time.Second
)

var errLoginTooLong = errors.New("the client sent too much before logging in")

// Listener accepts connections from a socket and from [Listener.Dial].
type Listener struct {
	socket   net.Listener
	arrivals chan net.Conn
	closed   chan struct{}

	mu   sync.Mutex
	open map[*socket]bool // nil once closed
	// loggingIn has the sockets of that kind, oldest first.
	loggingIn list.List
	busy      sync.WaitGroup
}

// Listen takes over a socket.
func Listen(s net.Listener) *Listener {
	l := &Listener{socket: s, arrivals: make(chan net.Conn), closed: make(chan struct{}), open: map[*socket]bool{}}
	go AcceptAll(s, func(conn net.Conn) { _ = l.admit(&socket{Conn: conn, remote: conn.RemoteAddr()}) })
	return l
}

// AcceptAll passes on a socket's connections until it is closed.
func AcceptAll(socket net.Listener, admit func(net.Conn)) {
	for {
		conn, err := socket.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // out of file descriptors, for now
		default:
			admit(conn)
		}
	}
}

// TurnAway sends an error in place of the greeting. That has no SQLSTATE, since the client has yet to say that it takes one.
func TurnAway(conn net.Conn, code uint16, message string) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = conn.Write(packet(0, append(binary.LittleEndian.AppendUint16([]byte{mysql.ErrPacket}, code), message...))) // the client may have gone
}

// Dial returns the client's end of an in-process connection that counts as coming from remote.
func (l *Listener) Dial(remote net.Addr) (net.Conn, error) {
	client, server := net.Pipe()
	if err := l.admit(&socket{Conn: server, remote: remote, inProcess: true}); err != nil {
		return nil, err
	}
	return client, nil
}

func (l *Listener) admit(s *socket) error {
	_ = s.SetDeadline(time.Now().Add(loginTimeout))
	if err := l.register(s); err != nil {
		_ = s.Close()
		return err
	}
	select {
	case l.arrivals <- s:
		return nil
	case <-l.closed:
		s.release()
		return net.ErrClosed
	}
}

func (l *Listener) register(s *socket) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		return net.ErrClosed
	}
	if l.loggingIn.Len() >= maxLoggingIn {
		_ = l.loggingIn.Remove(l.loggingIn.Front()).(*socket).Close()
	}
	s.place = l.loggingIn.PushBack(s)
	s.listener, l.open[s] = l, true
	l.busy.Add(1)
	return nil
}

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Addr implements net.Listener.
func (l *Listener) Addr() net.Addr { return l.socket.Addr() }

// Close stops accepting. Open connections get a moment to finish their replies, and
// Close returns when each has been released.
func (l *Listener) Close() error {
	const grace = time.Second
	l.mu.Lock()
	open := l.open
	l.open = nil
	l.mu.Unlock()
	if open == nil {
		return nil
	}
	close(l.closed)
	err := l.socket.Close()
	for s := range open {
		_ = s.SetReadDeadline(time.Now())
	}
	cutOff := time.AfterFunc(grace, func() {
		for s := range open {
			_ = s.Close()
		}
	})
	defer cutOff.Stop()
	l.busy.Wait()
	return err
}

// socket is a client's connection, below TLS.
type socket struct {
	net.Conn
	listener   *Listener
	remote     net.Addr
	inProcess  bool
	loggedIn   bool
	loginBytes int
	// place is in the listener's loggingIn, or was.
	place *list.Element
}

func (s *socket) RemoteAddr() net.Addr { return s.remote }

func (s *socket) Read(p []byte) (int, error) {
	select {
	case <-s.listener.closed:
		return 0, net.ErrClosed
	default:
	}
	n, err := s.Conn.Read(p)
	if !s.loggedIn {
		if s.loginBytes += n; s.loginBytes > maxLoginBytes {
			return 0, errLoginTooLong
		}
	}
	return n, err
}

func (s *socket) noteLogin() {
	s.loggedIn = true
	s.listener.mu.Lock()
	defer s.listener.mu.Unlock()
	s.listener.loggingIn.Remove(s.place)
}

func (s *socket) release() {
	_ = s.Close()
	s.listener.mu.Lock()
	delete(s.listener.open, s)
	s.listener.loggingIn.Remove(s.place)
	s.listener.mu.Unlock()
	s.listener.busy.Done()
}
