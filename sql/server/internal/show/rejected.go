package show

import (
	"cmp"
	"encoding/hex"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/syntax"
)

// RejectedRecords plans SHOW REJECTED RECORDS.
func (p *Planner) RejectedRecords(ctx *sql.Context, st *syntax.ShowRejectedRecords) (action.Action, error) {
	if err := p.scope.RequireKafkaAdministrator(ctx); err != nil {
		return action.Action{}, err
	}
	source, err := plan.Find[*catalog.Source](p.scope.Catalog(), ctx.GetCurrentDatabase(), st.Source, "source")
	if sink, errSink := plan.Find[*catalog.Sink](p.scope.Catalog(), ctx.GetCurrentDatabase(), st.Source, "sink"); err != nil && errSink == nil {
		return p.rejectedMatches(sink, st.Limit)
	}
	columns := sql.Schema{
		action.NumberColumn("partition"), action.NumberColumn("offset"), action.TextColumn("reason"), action.TextColumn("key"), action.TextColumn("value"), action.TimeColumn("time"),
	}
	return action.Listing(columns, func(_ *sql.Context, add func(...any) error) (err error) {
		listed := int64(0)
		errReading := p.scope.Kafka.Rejected(source, func(r *connector.Rejected) bool {
			if listed++; st.Limit != nil && listed > *st.Limit {
				return false
			}
			err = add(r.Partition, r.Offset, r.Reason, bytesCell(r.Key), bytesCell(r.Value), action.TimeCell(r.Time.UnixMicro()))
			return err == nil
		})
		return cmp.Or(err, errReading)
	}), err
}

func (p *Planner) rejectedMatches(sink *catalog.Sink, limit *int64) (action.Action, error) {
	manager, err := p.scope.FullKafka()
	columns := sql.Schema{
		action.TextColumn("pattern"), action.NumberColumn("match_id"), action.TextColumn("reason"), action.TextColumn("value"), action.TimeColumn("time"),
	}
	return action.Listing(columns, func(_ *sql.Context, add func(...any) error) (err error) {
		listed, definitions := int64(0), p.scope.Catalog()
		for _, lane := range definitions.Family(sink) {
			pattern := catalog.Get[*catalog.Pattern](definitions, lane.Pattern)
			if pattern == nil || err != nil {
				continue
			}
			errReading := manager.RejectedMatches(lane, func(r *connector.Rejected) bool {
				if listed++; limit != nil && listed > *limit {
					return false
				}
				err = add(pattern.Name, r.Offset, r.Reason, bytesCell(r.Value), action.TimeCell(r.Time.UnixMicro()))
				return err == nil
			})
			err = cmp.Or(err, errReading)
		}
		return err
	}), err
}

// bytesCell shows what is no UTF-8 text in hexadecimal, as the mysql client does.
func bytesCell(content []byte) any {
	switch {
	case content == nil:
		return nil
	case utf8.Valid(content):
		return string(content)
	}
	return "0x" + hex.EncodeToString(content)
}
