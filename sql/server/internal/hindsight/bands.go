package hindsight

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/storage/column"
)

// Bands answers timeline(). For a pattern, a version of 0 stands for the one that was in force at the event.
func (s *Subject) Bands(ctx *sql.Context, seq uint64, from, to, version int64) ([]machine.Band, error) {
	var t *tenure
	if s.history != nil {
		e, err := s.locate(ctx, seq)
		if err != nil {
			return nil, err
		}
		if t, err = s.tenureFor(ctx, e, version); err != nil {
			return nil, err
		}
		if late := t.late(e.Position); late.Explanation != "" {
			failure.Advise(ctx, "%s", late.Explanation)
		}
		s.advise(ctx, t, from, to)
	}
	answer, err := s.ask(ctx, t, machine.Question{Topic: machine.Bands, Event: column.Position{Seq: seq}, From: from, To: to}, nil)
	return answer.Bands, err
}

func (s *Subject) tenureFor(ctx *sql.Context, e event, version int64) (*tenure, error) {
	t := s.current()
	hadIt := func(t *tenure) bool {
		return !t.Through.Before(e.Position) && s.load(ctx, t) && t.plan.IsCondition && t.couldHave(e)
	}
	if version != 0 {
		t = s.tenureOf(version)
	} else if at := slices.IndexFunc(s.tenures, hadIt); at >= 0 {
		t = s.tenures[at]
	}
	if t == nil || version < 0 || !s.load(ctx, t) || !t.plan.IsCondition {
		return nil, failure.New(mysql.ERWrongArguments, "version %d of the pattern is not a query with WHEN that can be run again", version)
	}
	return t, nil
}
