package wire

import (
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"
)

// A batch of rows is handed over when it reaches either size.
const (
	batchBytes = 32 << 10
	batchCells = 4 << 10
)

// Reply is the answer to one statement: a count of rows changed, or rows. Nothing is sent before
// the first batch is full, so that a statement that fails early sends a plain error.
type Reply struct {
	conn     *Conn
	send     func(*sqltypes.Result) error
	prepared bool
	started  bool

	result   sqltypes.Result
	cells    []sqltypes.Value
	rowStart int
	text     []byte
}

// IsBinary reports whether the library reads the cells' text again, to send numbers and times as such.
func (r *Reply) IsBinary() bool { return r.prepared }

// NewReply starts the answer to a statement. send is the library's callback.
func (c *Conn) NewReply(prepared bool, send func(*sqltypes.Result) error) *Reply {
	return &Reply{conn: c, send: send, prepared: prepared}
}

// Changed makes the answer a count of rows changed. A reply with no columns says 0.
func (r *Reply) Changed(rows, insertID uint64, info string) {
	r.result.RowsAffected, r.result.InsertID, r.result.Info = rows, insertID, info
}

// RowsChanged returns what Changed was told.
func (r *Reply) RowsChanged() uint64 { return r.result.RowsAffected }

// Columns makes the answer a result set.
func (r *Reply) Columns(fields []*querypb.Field) { r.result.Fields = r.conn.Describe(fields) }

// Null adds a NULL to the current row.
func (r *Reply) Null() { r.cells = append(r.cells, sqltypes.NULL) }

// Buffer returns a slice to which to append a cell's text, before passing it to Cell.
func (r *Reply) Buffer() []byte { return r.text }

// Cell adds what was appended to Buffer to the current row.
func (r *Reply) Cell(buffer []byte) {
	kind := r.result.Fields[len(r.cells)-r.rowStart].Type
	if kind == sqltypes.Null {
		kind = sqltypes.VarChar
	}
	r.cells = append(r.cells, sqltypes.MakeTrusted(kind, buffer[len(r.text):]))
	r.text = buffer
}

// EndRow ends the current row.
func (r *Reply) EndRow() error {
	r.result.Rows = append(r.result.Rows, r.cells[r.rowStart:])
	r.rowStart = len(r.cells)
	if len(r.text) < batchBytes && len(r.cells) < batchCells {
		return nil
	}
	return r.handOver()
}

func (r *Reply) handOver() error {
	r.started = true
	if r.conn.results != nil {
		r.conn.recode(&r.result)
	}
	err := r.send(&r.result)
	r.result.Rows, r.cells, r.rowStart, r.text = r.result.Rows[:0], r.cells[:0], 0, r.text[:0]
	return err
}

// Flush sends the columns and the rows so far to the client at once.
func (r *Reply) Flush() error {
	if err := r.handOver(); err != nil {
		return err
	}
	return r.conn.mysql.FlushBuffer()
}

// End sends the rest of the answer to a statement that succeeded.
func (r *Reply) End(warnings uint16) error {
	if r.prepared && len(r.result.Fields) == 0 && warnings > 0 {
		// The library would say that there are none.
		ok := okPayload(r.result.RowsAffected, r.result.InsertID, r.conn.mysql.StatusFlags, warnings)
		if err := r.conn.replaceLastPacket(ok); err != nil {
			return err
		}
	}
	return r.handOver()
}

// Fail ends the answer with an error, and returns what the library's handler should. Given an
// error after the first rows, the library would drop the connection.
func (r *Reply) Fail(cause *mysql.SQLError) error {
	cause = r.conn.Refusal(cause)
	if !r.started {
		return cause
	}
	if err := r.handOver(); err != nil {
		return err
	}
	return r.conn.replaceLastPacket(errorPayload(cause))
}
