package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// passwordVariable has no flag, since other users of a machine can read a command line.
const passwordVariable = "SEQUENT_PASSWORD"

// clientFlags say how a subcommand reaches a running server.
type clientFlags struct {
	Server       string `default:"127.0.0.1:3306" placeholder:"HOST:PORT" help:"The server's address (default: ${default})."`
	User         string `default:"root" placeholder:"NAME" help:"SQL user (default: ${default})."`
	PasswordFile string `placeholder:"FILE" help:"File that holds the user's password, which SEQUENT_PASSWORD can give instead."`
	TLS          bool   `name:"tls" help:"Require TLS, with a certificate that the system trusts."`
	TLSCA        string `name:"tls-ca" placeholder:"FILE" help:"Require TLS, with a certificate from an authority in this PEM file."`
}

// connect logs in, to no database if that is empty.
func (c *clientFlags) connect(ctx context.Context, database string) (*sql.DB, error) {
	password, err := readPassword("--password-file", c.PasswordFile, passwordVariable)
	if err != nil {
		return nil, err
	}
	return c.connectWith(ctx, database, password)
}

// withConn does some work on one connection.
func (c *clientFlags) withConn(ctx context.Context, database string, work func(*sql.Conn) error) error {
	db, err := c.connect(ctx, database)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(conn)
}

func (c *clientFlags) connectWith(ctx context.Context, database, password string) (_ *sql.DB, err error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.DBName = "tcp", c.Server, c.User, database
	config.Passwd, config.Logger = password, &mysql.NopLogger{}
	if config.TLS, err = c.tlsConfig(); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("connecting to the server at %s (see --server): %w", c.Server, err)
	}
	return db, nil
}

func (c *clientFlags) tlsConfig() (*tls.Config, error) {
	if !c.TLS && c.TLSCA == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.TLSCA != "" {
		pem, err := os.ReadFile(c.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no certificate in PEM", c.TLSCA)
		}
	}
	return config, nil
}

// readPassword takes the file that a flag names, or without one, an environment variable.
func readPassword(flag, file, variable string) (string, error) {
	if file == "" {
		return os.Getenv(variable), nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	password := strings.TrimRight(string(content), "\r\n")
	if password == "" {
		return "", fmt.Errorf("%s: the file is empty", flag)
	}
	return password, nil
}
