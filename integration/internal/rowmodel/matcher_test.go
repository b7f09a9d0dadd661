package rowmodel

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

var seeds = flag.Uint64("seeds", 1500, "how many random queries the matcher is tried on")

const second = 1_000_000

// TestMatcherAgreesWithModel drives a query's machine with no server around it, so it can try long
// partitions, move the clock at any time, and save and load the state between any two events.
func TestMatcherAgreesWithModel(t *testing.T) {
	definitions := catalogWithStream(t)
	matches := 0
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 14))
		q, rows := RandomQuery(random, true), RandomRows(random, pick(random, 10, 40, 120), 1+random.IntN(3))
		clock := rows[len(rows)-1].Time + random.Int64N(6)
		want, modelErr := q.Live(rows, clock)
		if errors.Is(modelErr, ErrTooSlow) {
			continue
		}
		about := fmt.Sprintf("seed %d: %s\n%v", seed, q.SQL("s"), rows)
		parsed, err := syntax.ParseQuery(q.SQL("s"))
		require.NoError(t, err, about)
		compiled, err := plan.Compile(definitions, "d", parsed)
		require.NoError(t, err, about)
		d := &driver{Plan: compiled, t: t, random: random}
		err = d.run(rows, clock)
		if modelErr != nil {
			require.ErrorContains(t, err, "nowhere to go", about)
			continue
		}
		require.NoError(t, err, about)
		require.Equal(t, linesOf(want), d.lines, about)
		d.checkFunnel(rows, clock, want, about)
		matches += len(want)
	}
	require.Greater(t, matches, int(*seeds), "the random queries hardly match")
}

func catalogWithStream(t *testing.T) *catalog.Catalog {
	empty, err := catalog.Decode(nil)
	require.NoError(t, err)
	edit := empty.Edit(0)
	require.NoError(t, edit.Create(&catalog.Database{Object: catalog.Object{Name: "d"}}))
	statement, _, err := syntax.Parse("CREATE STREAM s " + Columns + " TIME ts SECONDS")
	require.NoError(t, err)
	stream, err := plan.DefineStream(edit.Catalog, "d", statement.(*syntax.CreateStream))
	require.NoError(t, err)
	require.NoError(t, edit.Create(stream))
	return edit.Catalog
}

func linesOf(results []Result) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprint(r.Start, " ", r.Time, " ", r.Values))
	}
	return lines
}

type driver struct {
	*plan.Plan
	t      *testing.T
	random *rand.Rand
	lines  []string
}

func (d *driver) emit(m *machine.Match) error {
	values := make([]string, len(m.Values))
	for i, v := range m.Values {
		values[i] = "NULL"
		if !v.IsNull() {
			values[i] = string(sqltype.CodecOf(d.Columns[i].Type).AppendText(nil, v))
		}
	}
	d.lines = append(d.lines, fmt.Sprint(m.Start/second, " ", m.Time/second, " ", strings.Join(values, " | ")))
	return nil
}

func (d *driver) event(row Row) *column.Event {
	e := &column.Event{Position: column.Position{Time: row.Time * second, Seq: uint64(row.ID)}}
	for _, at := range d.Inputs[0].Columns {
		var value column.Value
		if v := []Value{number(row.ID), number(row.Time), row.K, row.V}[at]; v.Known {
			value = column.IntValue(v.N)
		}
		e.Values = append(e.Values, value)
	}
	return e
}

func (d *driver) run(rows []Row, clock int64) error {
	env := machine.Env{Emit: d.emit, Budget: column.Never}
	m, savesOneIn := d.Program.New(env), pick(d.random, 1, 10, 1000)
	for _, row := range rows {
		if err := m.Advance(row.Time*second - d.random.Int64N(2*second)); err != nil {
			return err
		}
		if d.random.IntN(savesOneIn) == 0 {
			var state column.Encoder
			m.Save(&state)
			m = d.Program.New(env)
			require.NoError(d.t, m.Load(column.NewDecoder(state.Bytes())))
		}
		if err := m.Push(d.event(row)); err != nil {
			return err
		}
	}
	return m.Advance(clock * second)
}

func (d *driver) ask(question machine.Question, rows []Row, clock int64) machine.Answer {
	explainer, err := d.Program.Explain(machine.Env{Emit: func(*machine.Match) error { return nil }, Budget: column.Never}, question)
	require.NoError(d.t, err)
	for _, row := range rows {
		require.NoError(d.t, explainer.Push(d.event(row)))
	}
	require.NoError(d.t, explainer.Advance(clock*second))
	answer, err := explainer.Answer()
	require.NoError(d.t, err)
	return answer
}

// checkFunnel requires that each row is counted once, and that one row's explanation has the model's verdict.
func (d *driver) checkFunnel(rows []Row, clock int64, want []Result, about string) {
	var outcomes, given int64
	for _, count := range d.ask(machine.Question{Topic: machine.Funnel}, rows, clock).Funnel {
		if strings.HasPrefix(count.Measure, "lost to") || count.Measure == "still open" || count.Measure == "matched" {
			outcomes += count.Count
		} else if count.Measure == "matches" {
			given = count.Count
		}
	}
	require.EqualValues(d.t, len(rows), outcomes, about)
	require.EqualValues(d.t, len(want), given, about)

	id := pick(d.random, rows...).ID
	verdict := d.ask(machine.Question{Topic: machine.Miss, Event: column.Position{Seq: uint64(id)}}, rows, clock).Miss[0]
	began := slices.ContainsFunc(want, func(r Result) bool { return r.FirstID == id })
	require.Equal(d.t, began, verdict.Outcome == "matched", "row %d: %s\n%s", id, verdict.Explanation, about)
}
