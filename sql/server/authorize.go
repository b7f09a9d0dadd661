package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/sql/server/internal/failure"
)

// Login is that of a client which comes by another protocol.
type Login struct {
	User, Password string
	Remote         net.Addr
	// TLS is nil for a connection without it.
	TLS *tls.ConnectionState
}

// ErrLogin is wrapped by the error for a client that the SQL port would not let in.
var ErrLogin = errors.New("the login failed")

// AuthorizeInsert checks a login as the SQL port does, and then its INSERT privilege on a name.
func (s *Server) AuthorizeInsert(login Login, database, name string) error {
	if s.config.RequireTLS && login.TLS == nil {
		return fmt.Errorf("%w: this server accepts only connections with TLS", ErrLogin)
	}
	client, err := s.guard.CheckPassword(login.User, login.Password, login.Remote, login.TLS)
	if err != nil {
		return fmt.Errorf("%w: %s", ErrLogin, failure.Of(err).Message)
	}
	var session sql.BaseSession // its constructor copies every variable, which costs as much as a hundred records
	session.SetClient(client)
	ctx := sql.NewContext(s.alive, sql.WithSession(&session))
	if err := s.guard.Require(ctx, sql.PrivilegeType_Insert, database, name); err != nil {
		return errors.New(failure.Of(err).Message)
	}
	return nil
}
