package server

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
	"github.com/sequentdb/sequent/sql/server/internal/write"
)

// writeDirectly runs a plain INSERT or a LOAD DATA into a stream with no general parser.
// It returns false, having changed nothing, for any other statement.
func (s *session) writeDirectly(ctx *sql.Context, text string, parameters []sqltypes.Value, out *output) (bool, error) {
	insert, ok := write.ScanInsert(text)
	if !ok {
		return s.loadDirectly(ctx, text, parameters, out)
	}
	stream := s.streamNamed(ctx, tableName(insert.Database, insert.Table))
	if stream == nil {
		return false, nil
	}
	return s.insertDirectly(ctx, stream, &insert, parameters, out)
}

// briefInsert is the longest INSERT that is over before anyone could see or kill it.
const briefInsert = 2 << 10

// insertBriefly is writeDirectly for a short INSERT that cannot wait for a unique key. It
// does without a process, which for a single row takes longer than the insert.
func (s *session) insertBriefly(text string, parameters []sqltypes.Value, reply *wire.Reply) (done bool, err error) {
	if len(text) > briefInsert || s.nextMode != nil {
		return false, nil
	}
	insert, ok := write.ScanInsert(text)
	if !ok {
		return false, nil
	}
	ctx := s.newContext(s.server.alive, text)
	stream := s.streamNamed(ctx, tableName(insert.Database, insert.Table))
	if stream == nil || len(stream.Unique) > 0 {
		return false, nil
	}
	done = true // also if it panics
	err = s.recovering(func() error {
		return s.atomically(ctx, func() (err error) {
			done, err = s.insertDirectly(ctx, stream, &insert, parameters, &output{Reply: reply, ctx: ctx})
			return err
		})
	})
	if done {
		s.endStatement(ctx)
	}
	return done, err
}

func (s *session) insertDirectly(ctx *sql.Context, stream *catalog.Stream, insert *write.Insert, parameters []sqltypes.Value, out *output) (bool, error) {
	target, err := s.targetOf(ctx, stream, insert.Columns)
	if err != nil {
		return false, nil // A syntax error comes first, and the general path then says the same.
	}
	before := s.mark("")
	err = s.writeRows(ctx, target, insert.Ignore, out, func() error { return insert.WriteTo(target, parameters) })
	if errors.Is(err, write.ErrNotPlain) {
		err = s.rollbackTo(before)
		return err != nil, err
	}
	return true, err
}
