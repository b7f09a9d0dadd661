// Package shape applies a sink's WHERE and RETURN. Both are one SELECT over each batch
// of matches, as a subscription's filter is, so they see tables as they are at delivery.
package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

var (
	textType = sqltype.TextType(sql.Collation_Default)
	// added follow a table's own columns.
	added = []catalog.Column{{Name: "_pattern", Type: textType, NotNull: true}, {Name: "_match", Type: sqltype.MustParse("json"), NotNull: true}}
)

// Query is a sink's SELECT over the matches of one pattern.
type Query struct {
	plain.Selection
	// Lacking names the columns that it reads and the pattern does not have, which are NULL.
	Lacking []string
	// Names are those that it could read.
	Names []string
}

// Bind plans a filter and a result, either of which may be empty, over some messages. The query's rows are
// the match_id of each that passes, and its result. Names without a database belong to the context's.
func Bind(ctx *sql.Context, filter, result string, pattern *catalog.Pattern, messages []*connector.Message) (q Query, err error) {
	columns := live.Columns(pattern.Columns)
	own := len(columns)
	columns = append(columns, added...)
	for _, c := range columns {
		q.Names = append(q.Names, c.Name)
	}
	flat := sqltype.NewInput(&added[1], time.UTC)
	cell := func(row, at int) (v column.Value) {
		switch at - own {
		case 0:
			return column.TextValue(pattern.Name)
		case 1:
			v, _ = flat.Text(string(messages[row].Body)) // one that is nested too deeply is NULL
		}
		if at < own {
			return messages[row].At(at)
		}
		return v
	}
	text := fmt.Sprintf("SELECT %s, (%s\n) FROM %s() AS %s WHERE (%s\n)",
		relation.MatchIDColumn, cmp.Or(result, "NULL"), relation.DeliveryFunction, syntax.Backquote(pattern.Name), cmp.Or(filter, "TRUE"))
	for reader := relation.ReaderOf(ctx); ; {
		reader.EndReads()
		reader.Deliver(columns, len(messages), cell)
		q.Selection, err = plain.PlannerOf(ctx).SelectText(ctx, text)
		name, isUnknown := plain.UnknownColumn(err)
		isKnown := func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) }
		if !isUnknown || slices.ContainsFunc(columns, isKnown) {
			return q, err
		}
		columns, q.Lacking = append(columns, catalog.Column{Name: name, Type: textType}), append(q.Lacking, name)
	}
}

// GivesJSON reports whether the result has that type.
func (q Query) GivesJSON() bool { return q.Columns[1].Type.Kind == column.JSON }

// Apply is a connector.Shaper, in a context that may read everything.
func Apply(ctx *sql.Context, sink *catalog.Sink, messages []connector.Message) error {
	var wanted []*connector.Message
	for i := range messages {
		if messages[i].Body != nil {
			wanted = append(wanted, &messages[i])
		}
	}
	if wanted == nil {
		return nil
	}
	return apply(ctx, sink, wanted)
}

// apply finds the messages for which the query fails by asking about each alone.
func apply(ctx *sql.Context, sink *catalog.Sink, messages []*connector.Message) error {
	defer relation.ReaderOf(ctx).EndReads()
	q, err := Bind(ctx, sink.Filter, sink.Return, messages[0].Pattern, messages)
	if err != nil {
		return fmt.Errorf("the sink's WHERE or RETURN: %s", failure.Of(err).Message)
	}
	results := map[uint64]column.Value{}
	err = q.Run(ctx, func(row []column.Value) error {
		results[uint64(row[0].Bits)] = row[1].Clone()
		return nil
	})
	switch {
	case err == nil:
		for _, message := range messages {
			result, passes := results[message.ID]
			finish(message, sink, result, passes)
		}
	case ctx.Err() != nil || errors.Is(err, memory.ErrFull):
		return err
	case len(messages) == 1:
		messages[0].Unfit = fmt.Errorf("the sink's WHERE or RETURN failed: %s", failure.Of(err).Message)
	default:
		for i := range messages {
			if err := apply(ctx, sink, messages[i:i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func finish(message *connector.Message, sink *catalog.Sink, result column.Value, passes bool) {
	switch {
	case !passes:
		message.Body = nil
	case sink.Return == "":
	case result.IsNull():
		message.Unfit = errors.New("the sink's RETURN gave NULL")
	case result.Kind != column.JSON:
		message.Unfit = errors.New("the sink's RETURN gave no JSON")
	default:
		message.Body = sqltype.CodecOf(added[1].Type).AppendJSON(nil, result)
	}
}
