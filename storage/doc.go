// Package storage keeps events and records in one Pebble database.
//
// Records are small ordered key-values. Events belong to a stream: a commit
// appends them to the stream's log, which is also held in memory, and the log is
// sealed in the background into blocks, sorted in event order and stored by
// column. A scan merges the log with the blocks, which may overlap.
//
// A Store may be used from many goroutines; a Write, Staged or cursor from one
// at a time. Commits are atomic, and a crash keeps a prefix of them that
// includes the last one synced. A commit can be read before it is synced.
//
// With a [Journal], every batch is there before it is here, and a standby follows it as a [Replica].
//
// # Format 2
//
// A data directory holds Pebble's files and a file FORMAT, with the text
// "sequent 2". Format 1 lacks the spaces Freed, Edits and 0xF3, and otherwise differs only in what
// packages ingest and live store, which convert that themselves, so Open just rewrites the file.
//
// A key is a byte for its space, an owner, and a name. Numbers in
// keys are big-endian: owners, entries and blocks in 8 bytes, chunks in 2.
//
//	space    owner   name          value
//	1 to 13  any     any           a record, as its writer gave it
//	0xF0     stream  entry         a log entry: one Append
//	0xF1     stream  block         a block's description
//	0xF2     stream  block, chunk  times (chunk 0), sequence numbers (1) or a column (2, ...)
//	0xF3     0                     a member's position in its journal, as that gave it
//
// Package chunk describes chunks. The rest is written by a column.Encoder:
//
//	log entry    = Count rows, Int time and Int seq for each row (as differences
//	               from the row before), Count columns, vector...
//	vector       = Uint kind, Uint scale, Count marks, Bool null..., and for each row
//	               its Text, or an Int: its bits less those of the row before
//	description  = Bool live, Uint columns, and if live: Uint rows, Uint size in
//	               memory, Uint size stored, Position first, Position last, Uint least seq,
//	               Uint greatest seq, Bool seqs ascend, Int time offset, Uint seq offset,
//	               a summary for each column, and for each chunk a Text: the chunk itself
//	               if it is tiny, and empty if it has a key of its own
//	summary      = Uint kind, Uint scale, Bool all NULL, Value least, Value greatest
//
// A block is first written as not live, and changes of any size take effect by
// one small commit that rewrites descriptions. A block that is not live is
// deleted when its last reader has finished, or else by the next Open.
package storage
