package server

import (
	"net"
	"sync"
	"sync/atomic"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/sql/server/internal/wire"
)

// Door is a socket that outlasts the servers behind it. While there is none, it refuses MySQL clients with error 1290.
type Door struct {
	socket  net.Listener
	refusal func() error
	passage atomic.Pointer[passage]
}

// NewDoor takes over a socket. refusal gives the error's text.
func NewDoor(socket net.Listener, refusal func() error) *Door {
	d := &Door{socket: socket, refusal: refusal}
	go wire.AcceptAll(socket, d.admit)
	return d
}

func (d *Door) admit(conn net.Conn) {
	if p := d.passage.Load(); p != nil {
		select {
		case p.arrivals <- conn:
			return
		case <-p.closed:
		}
	}
	wire.TurnAway(conn, mysql.EROptionPreventsStatement, d.refusal().Error())
}

// Open returns the listener for a server, which gets the clients until it is closed.
func (d *Door) Open() net.Listener {
	p := &passage{Listener: d.socket, arrivals: make(chan net.Conn), closed: make(chan struct{})}
	d.passage.Store(p)
	return p
}

// Close closes the socket.
func (d *Door) Close() error { return d.socket.Close() }

type passage struct {
	net.Listener
	arrivals  chan net.Conn
	closed    chan struct{}
	closeOnce sync.Once
}

func (p *passage) Accept() (net.Conn, error) {
	select {
	case conn := <-p.arrivals:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *passage) Close() error {
	p.closeOnce.Do(func() { close(p.closed) })
	return nil
}
