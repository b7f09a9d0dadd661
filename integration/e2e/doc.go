// Package e2e tests Sequent from the outside: through the MySQL protocol, on a
// real data directory, and as the built binary.
package e2e
