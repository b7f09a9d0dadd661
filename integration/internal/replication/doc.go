// Package replication keeps the data directories of several servers alike through one Kafka partition, and has one of them lead.
//
// The primary writes each of its store's batches to the partition before it writes it to Pebble. So every member's directory
// is a prefix of the log, and taking over is an ordinary start after a crash. Kafka replicates and orders; there is no vote.
//
// # Which records count
//
// Every record has the number after that of the last which counted, as its writer knew it. A record counts only if that is still so,
// and if it has the present term, or is a claim to the next. All members read by that one rule, in a ledger:
//
//   - A record that is sent twice counts once, and one that overtakes another does not count and is sent again.
//   - A claim counts only if nothing has since its writer last read. The primary writes every second, so it is deposed only while silent.
//   - After a claim, nothing of the old primary's counts. It acknowledges a batch only once its own ledger has counted it,
//     for which it reads whatever others have written in between.
//
// Time only decides when a standby tries a claim. No promise rests on it.
//
// Each record also has the checksum of the one before it, and the last number that its writer had seen count. With those,
// the ids of cluster and topic, and a second look at its last record after any trouble, a member finds a log that has changed behind it.
//
// # Format
//
// A record's key is a header in JSON. Its value is a piece of a Pebble batch, or nothing. Records with other keys are passed over.
// The header of a claim has its writer's data format, which holds for the term.
//
// # Locks
//
// Member.mu and Term.mu are held briefly, and neither under the other. A ledger belongs to one goroutine at a time.
package replication
