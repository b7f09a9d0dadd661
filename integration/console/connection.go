package console

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// MySQL's numbers for errors.
const (
	codeDatabaseDenied  = 1044
	codeAccessDenied    = 1045
	codeTableDenied     = 1142
	codePrivilegeDenied = 1227
	codeStandby         = 1290
	codeInterrupted     = 1317
	codeAccountLocked   = 3118
)

// connection is one request's connection to the MySQL server.
type connection struct {
	*sql.Conn
	pool *sql.DB
}

// connect logs in from the browser's address, so that accounts are matched against that.
func (c *console) connect(r *http.Request, who credentials, database string) (*connection, error) {
	browser, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = who.User, who.Password, database
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	config.Logger = &mysql.NopLogger{}
	// This client runs on the server, so its "local" files are the server's.
	config.AllowAllFiles = false
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		return c.Dial(net.TCPAddrFromAddrPort(browser))
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conn, err := pool.Conn(r.Context())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &connection{conn, pool}, nil
}

// open connects for a script, or refuses the request. A login that no longer works ends the session.
func (c *console) open(w http.ResponseWriter, r *http.Request, s script) (_ *connection, ok bool) {
	conn, err := c.connect(r, s.session.credentials, s.Database)
	if err == nil {
		return conn, true
	}
	status := statusOf(err)
	if status == http.StatusUnauthorized {
		c.sessions.refuse(s.session)
		err = errLoginRefused
	}
	refuse(w, status, err)
	return nil, false
}

// close rolls back a transaction that is still open.
func (c *connection) close() {
	_ = c.Close()
	_ = c.pool.Close()
}

// codeOf is 0 for an error that is not the server's answer.
func codeOf(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusal.Number
	}
	return 0
}

// statusOf gives the HTTP status for a failure to connect.
func statusOf(err error) int {
	switch codeOf(err) {
	case 0:
		return http.StatusServiceUnavailable
	case codeAccessDenied, codeAccountLocked:
		return http.StatusUnauthorized
	}
	return http.StatusBadRequest
}

// failure is an error, and the statement that a line and column in its message refer to.
type failure struct {
	Code    uint16 `json:"code"`
	Message string `json:"message"`
	statement
}

func failureOf(err error, at statement) *failure {
	f := &failure{Message: err.Error(), statement: at}
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		f.Code, f.Message = refusal.Number, refusal.Message
	} else if strings.HasSuffix(f.Message, "is not registered") { // the driver has no name for this error
		f.Message = "LOAD DATA LOCAL cannot read files through the console; use sequent import or a MySQL client"
	}
	return f
}
