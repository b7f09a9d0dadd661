// Package sequence matches sequence queries: EVENT SEQ(...). It uses the terms of
// docs/language.md: an attempt binds events to the first components, and one that
// has filled them all is a candidate.
//
// # Stages
//
// A [Program] is first laid out (layout.go) as steps, one for each positive component,
// with every conjunct and negation placed at the first point where all it names is known.
// Each event then goes to its partition (partition.go, keys.go), where one of two methods
// finds the candidates:
//
//   - Under skip_till_any_match, the partition keeps a stack of events for each step,
//     and lists their combinations only when an event fits the last (stacks.go).
//   - Under the other strategies, it keeps the open attempts, and offers the event to
//     those that could use it (attempts.go).
//
// Attempts that differ only in where their first run began are kept as one (trail.go).
//
// Both check conjuncts (bind.go) and negations (negation.go) in the same way. Candidates
// that end in a negation wait for their deadline, and SKIP and SUPPRESS come last (decide.go).
//
// An attempt can pass over optional steps. It then meets all their gates with that of the step it begins, and the conjuncts that name them hold.
//
// Plain sequences within a window, the most common kind, have a machine of their
// own that keeps the same stacks in a few flat arrays (chains.go).
//
// # Cost
//
// Let k be the number of steps, and w that of a partition's events in the window.
//
// Stacks take O(k·w) memory, though they can stand for O(w^k) attempts, or O(2^w) with
// a run. An event that does not fit the last step takes O(k) time. One that does takes
// O(k·w) more to narrow the stacks, and then time for each match, and for each
// combination that is rejected by a conjunct across variables or by a negation.
//
// Open attempts take a node for each event that they have bound, and share the nodes of
// a common prefix. An event takes O(k) time, and O(k) for each attempt that it is offered to.
// A shared first run takes O(1) for each event, and O(w) more for an event that gives matches.
//
// A candidate that waits takes O(log n) in a heap of n. State expires in order of time,
// in amortized O(k) for each event, and a partition with nothing left in it takes no memory.
package sequence
