package servertest

import (
	"context"
	"database/sql"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// Option changes how a client connects.
type Option func(*mysql.Config)

// As logs in as a user.
func As(user, password string) Option {
	return func(c *mysql.Config) { c.User, c.Passwd = user, password }
}

// In chooses the database, or none.
func In(database string) Option { return func(c *mysql.Config) { c.DBName = database } }

// Client is one connection, closed when the test ends. Its own methods fail the test on an
// unexpected error. Statements with arguments are prepared on the server.
type Client struct {
	*sql.Conn
	pool *sql.DB
	t    testing.TB
}

// Dial connects to an address as root with no password, to the database sequent, unless options say otherwise.
func Dial(t testing.TB, address string, options ...Option) (*Client, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.DBName = "tcp", address, "root", "sequent"
	config.Logger = &mysql.NopLogger{}
	for _, option := range options {
		option(config)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	c := &Client{pool: sql.OpenDB(connector), t: t}
	if c.Conn, err = c.pool.Conn(t.Context()); err != nil {
		_ = c.pool.Close()
		return nil, err
	}
	t.Cleanup(c.Disconnect)
	return c, nil
}

// Connect is Dial that must succeed.
func Connect(t testing.TB, address string, options ...Option) *Client {
	t.Helper()
	c, err := Dial(t, address, options...)
	require.NoError(t, err)
	return c
}

// Disconnect ends the connection.
func (c *Client) Disconnect() {
	_ = c.Close()
	_ = c.pool.Close()
}

// Exec runs one statement, and returns the number of rows it changed.
func (c *Client) Exec(statement string, arguments ...any) int64 {
	c.t.Helper()
	result, err := c.ExecContext(c.t.Context(), statement, arguments...)
	require.NoError(c.t, err, "%.500s", statement)
	changed, err := result.RowsAffected()
	require.NoError(c.t, err)
	return changed
}

var statementEnd = regexp.MustCompile(`(?m);[ \t]*$`)

// Script runs statements that each end with a semicolon at the end of a line.
func (c *Client) Script(script string) {
	c.t.Helper()
	for _, statement := range statementEnd.Split(script, -1) {
		if statement = strings.TrimSpace(statement); statement != "" {
			c.Exec(statement)
		}
	}
}

// Query runs a statement and returns its result.
func (c *Client) Query(statement string, arguments ...any) Result {
	c.t.Helper()
	result, err := c.Try(c.t.Context(), statement, arguments...)
	require.NoError(c.t, err, "%.500s", statement)
	return result
}

// Lines is Query that returns a line for each row.
func (c *Client) Lines(statement string, arguments ...any) []string {
	c.t.Helper()
	return c.Query(statement, arguments...).Lines()
}

// Value runs a statement that returns one cell.
func (c *Client) Value(statement string, arguments ...any) string {
	c.t.Helper()
	result := c.Query(statement, arguments...)
	require.Len(c.t, result.Rows, 1, statement)
	require.Len(c.t, result.Columns, 1, statement)
	return result.Rows[0][0]
}

// Error runs a statement that the server must refuse.
func (c *Client) Error(statement string, arguments ...any) *mysql.MySQLError {
	c.t.Helper()
	_, err := c.Try(c.t.Context(), statement, arguments...)
	var refusal *mysql.MySQLError
	require.ErrorAs(c.t, err, &refusal, "%.500s", statement)
	return refusal
}

// Try runs a statement that may fail. It may be called from any goroutine.
func (c *Client) Try(ctx context.Context, statement string, arguments ...any) (Result, error) {
	return Read(c.QueryContext(ctx, statement, arguments...))
}
