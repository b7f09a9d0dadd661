package rowpattern

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// These tests are about cost. What matches is tested against the model in integration/internal/rowmodel.

// hopeless is a program in which z never holds and all other variables do. It counts the predicates asked.
type hopeless struct {
	*Program
	asked int
}

func newHopeless(t *testing.T, clause string) *hopeless {
	parsed, err := syntax.ParseMatchRecognize("MATCH_RECOGNIZE (" + clause + ")")
	require.NoError(t, err)
	code, err := Compile(parsed.Pattern)
	require.NoError(t, err)
	h := &hopeless{Program: &Program{Clause: parsed, Code: code, Frame: &functions.Frame{}}}
	for _, name := range code.Variables {
		h.Defines = append(h.Defines, Define{Holds: func(*functions.Frame) bool {
			h.asked++
			return name != "z"
		}})
	}
	return h
}

// push gives a matcher one row a second, and returns the most bytes that it held.
func push(m *Matcher, rows int) (mostBytes int64, err error) {
	for row := 0; row < rows && err == nil; row++ {
		err = m.Push(&column.Event{Position: column.Position{Time: int64(row) * 1e6}})
		mostBytes = max(mostBytes, m.Stats().Bytes)
	}
	return mostBytes, err
}

func (h *hopeless) run(t *testing.T, rows int) (asked int, mostBytes int64) {
	h.asked = 0
	m := h.NewMatcher(machine.Env{Budget: column.Never})
	mostBytes, err := push(m, rows)
	require.NoError(t, errors.Join(err, m.End()))
	return h.asked, mostBytes
}

func TestFailuresAreNotTriedTwice(t *testing.T) {
	for _, clause := range []string{
		"PATTERN (a+ z+)", "PATTERN ((a | b)* z)", "PATTERN ((a*)* z)", "PATTERN ((a+? b*)+ z)", "PATTERN (PERMUTE(a+, b*, c?) z)",
		"PATTERN ((a | b)* z) WITHIN 1000 SECONDS",
	} {
		const rows, perStep = 5000, creditPerRow + 1
		h := newHopeless(t, clause)
		asked, _ := h.run(t, rows)
		require.Less(t, asked, rows*perStep*len(h.Code.steps), clause)
	}
}

func TestWithinBoundsMemory(t *testing.T) {
	h := newHopeless(t, "PATTERN ((a | b)* z) WITHIN 100 SECONDS")
	_, few := h.run(t, 2000)
	_, many := h.run(t, 20_000)
	require.InEpsilon(t, few, many, 0.1)
}

func TestASearchHeedsItsBudgetAndAnInterruption(t *testing.T) {
	h := newHopeless(t, "PATTERN (a+ z)")
	_, err := push(h.NewMatcher(machine.Env{Budget: 10_000}), 1000)
	require.ErrorIs(t, err, machine.ErrBudget)

	stop := errors.New("stop")
	_, err = push(h.NewMatcher(machine.Env{Budget: column.Never, Interrupted: func() error { return stop }}), 10_000)
	require.ErrorIs(t, err, stop)
}

func TestDamagedStateIsRefused(t *testing.T) {
	h := newHopeless(t, "PATTERN (a+ z) WITHIN 1 HOUR")
	env := machine.Env{Budget: column.Never}
	m := h.NewMatcher(env)
	_, err := push(m, 5)
	require.NoError(t, err)
	var state column.Encoder
	m.Save(&state)
	for length := range state.Bytes() {
		require.Error(t, h.NewMatcher(env).Load(column.NewDecoder(state.Bytes()[:length])), length)
	}
}
