package temporal

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// watcher follows a matcher at work. It adds what it keeps to the matcher's bytes.
type watcher interface {
	// asked follows each asking of a key. Unless atEnd is set, the matcher's frame
	// holds the event that came. What the watcher looks up through the matcher's
	// chain also wakes the key when it changes.
	asked(k *key, now int64, atEnd bool, result outcome)
	// forgot tells that a key has expired.
	forgot(k *key, now int64)
}

// Explain returns a machine that also answers a question on any topic.
func (p *Program) Explain(env machine.Env, q machine.Question) (machine.Explainer, error) {
	m := p.newMatcher(env)
	switch q.Topic {
	case machine.Funnel:
		return newFunnel(m), nil
	case machine.Miss:
		return newMiss(m, q.Event), nil
	case machine.Starts:
		return &evaluation{matcher: m, at: q.To}, nil
	case machine.Bands:
		return newBands(m, q), nil
	case machine.Pending:
		return newPending(m), nil
	case machine.Members:
		return counter{m}, nil
	default:
		return nil, fmt.Errorf("unknown topic %d of a question about a condition", q.Topic)
	}
}

type counter struct{ *matcher }

func (c counter) Arrivals() uint64 { return c.seen }

func (counter) Answer() (machine.Answer, error) { return machine.Answer{}, nil }

// nextTurn runs a silent key ahead from when it was last asked, and returns when that first has an outcome. The key is then spent.
func (m *matcher) nextTurn(k *key, askedAt int64, wanted outcome) int64 {
	for now := askedAt; now < column.Never && !m.expired(k, now); now += m.chain.stable {
		m.chain.begin(k)
		if m.turn(k, m.chain.holds(m.root, present(now)), now) == wanted {
			return now
		}
		if m.chain.stable == column.Never {
			break
		}
	}
	return column.Never
}

// evaluation answers EVALUATE.
type evaluation struct {
	*matcher
	at int64
}

// Advance stops at the time asked about, since going on would forget history.
func (v *evaluation) Advance(clock int64) error { return v.matcher.Advance(min(clock, v.at+1)) }

func (v *evaluation) Answer() (machine.Answer, error) {
	type keyStarts struct {
		canonical []column.Value
		starts    []machine.Start
	}
	var found []keyStarts
	for _, k := range v.keys.All() {
		starts, err := v.startsOf(k)
		if err != nil {
			return machine.Answer{}, err
		}
		if len(starts) > 0 {
			found = append(found, keyStarts{evaluateOwn(v.program.Key, &v.frame), starts})
		}
	}
	slices.SortFunc(found, func(a, b keyStarts) int { return slices.CompareFunc(a.canonical, b.canonical, compareKeyValues) })
	var answer machine.Answer
	for _, f := range found {
		answer.Starts = append(answer.Starts, f.starts...)
	}
	return answer, v.frame.Err
}

// startsOf returns a row for each of a key's start times. If there are any, it leaves the key's latest event in the frame.
func (v *evaluation) startsOf(k *key) ([]machine.Start, error) {
	if v.expired(k, v.at) {
		return nil, nil
	}
	v.chain.begin(k)
	moments := v.chain.starts(v.root, present(v.at))
	if len(moments) == 0 {
		return nil, nil
	}
	if err := k.recall(&v.event); err != nil {
		return nil, err
	}
	shown := evaluateOwn(v.program.KeyValues, &v.frame)
	starts := make([]machine.Start, len(moments))
	for i, start := range moments {
		starts[i] = machine.Start{Key: shown, Time: start.Time}
	}
	return slices.CompactFunc(starts, func(a, b machine.Start) bool { return a.Time == b.Time }), nil
}

// compareKeyValues orders canonical values as ORDER BY does, NULL first.
func compareKeyValues(a, b column.Value) int {
	switch {
	case a.IsNull() || b.IsNull():
		return int(a.Kind) - int(b.Kind)
	case a.Kind == column.WideDecimal:
		return compareWide(a, b)
	default:
		return column.Compare(a, b)
	}
}

func compareWide(a, b column.Value) int {
	var x, y big.Rat
	x.SetString(a.Text)
	y.SetString(b.Text)
	return x.Cmp(&y)
}

// evaluateOwn returns values that outlive the expressions' scratch memory.
func evaluateOwn(exprs []functions.Expr, frame *functions.Frame) []column.Value {
	values := evaluate(nil, exprs, frame)
	for i := range values {
		values[i] = values[i].Clone()
	}
	return values
}
