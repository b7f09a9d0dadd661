// Package rowpattern matches the row patterns of MATCH_RECOGNIZE, for plain SELECTs and for queries alike.
// It is a pure matcher, as package machine asks, and uses the terms of docs/row-patterns.md.
//
// # Stages
//
// A pattern is compiled to steps (code.go). Each event becomes a row of its partition (matcher.go, partitions.go, rows.go),
// where the standard's search runs: from one start row at a time, depth first, in order of preference (search.go).
// A search that asks for a row which has not come is suspended, until that row or its deadline (deadlines.go).
// So a match is found at the very point that decides it, and DEFINE is asked nothing that the standard would not ask.
// DEFINE and MEASURES read through places and totals (navigate.go), and a match then gives its rows (results.go).
//
// # Cost
//
// Backtracking alone can take exponential time. So a partition that begins to repeat its work remembers the states
// from which the search has failed, across start rows too (memo.go). A state is a step, a row, and its past: all that
// DEFINE can still read of the rows taken so far (past.go).
//
// Let n be a partition's rows and k the steps. Where DEFINE has no past, all failures together take O(n·k) time,
// with WITHIN too, and a match takes time for its own rows. A past multiplies that by the number of forms it can have
// at one row. With a past and WITHIN, each start row's search begins with nothing remembered.
//
// Most searches are short, and alike. Where DEFINE has no past, their course is worked out once for all partitions (shortcuts.go).
//
// A partition holds the rows from its start row on, and as many before as PREV reaches. Those rows and two
// counters are all that is saved: loading them runs the search again, which stops where it stood.
package rowpattern
