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

const codeAccessDenied = 1045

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

// close rolls back a transaction that is still open.
func (c *connection) close() {
	_ = c.Close()
	_ = c.pool.Close()
}

// statusOf gives the HTTP status for a failure to connect.
func statusOf(err error) int {
	switch refusal, refused := errors.AsType[*mysql.MySQLError](err); {
	case !refused:
		return http.StatusServiceUnavailable
	case refusal.Number == codeAccessDenied:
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
