// Package sequence matches sequence queries: EVENT SEQ(...).
//
// A Program is laid out as steps, one for each positive component, with every
// conjunct and negation placed at the first point where all it names is known.
// Events are split by partition, and one of two methods finds the candidates:
//
//   - Under skip_till_any_match a partition keeps a stack of events for each
//     step, and lists the combinations, in match order, only when an event fits
//     the last step. Memory follows the events in the window. So does time, plus
//     the matches, plus the combinations that a conjunct across variables rejects.
//   - Under the other strategies it keeps the open attempts, which share their
//     common prefixes. An event visits only the attempts at the steps it fits.
//
// Plain sequences within a window, the most common kind, have a machine of their
// own that keeps the same stacks in a few flat arrays: see suitsChains.
//
// Candidates that end in a negation wait for their deadline. SKIP and SUPPRESS
// come last. State expires in order of time, and a partition with nothing left
// in it takes no memory.
package sequence
