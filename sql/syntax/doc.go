// Package syntax reads and prints the statements that Sequent adds to MySQL.
//
// A server asks [Recognize] whether a statement is Sequent's. If so, [Parse]
// gives its tree; if not, [Rewrite] turns the Sequent queries and durations
// inside it into grammar that a MySQL parser accepts. Parameters are put into
// the text beforehand by [Bind].
//
// MySQL's expressions and column definitions stay MySQL's. They are kept as
// runs of tokens, with nodes only for what Sequent adds and for the AND and OR
// that it must see through.
//
// Every node knows its position, and prints as text that parses to an equal
// node. Time and memory are linear in the length of the text.
package syntax
