package write

import (
	"errors"
	"strconv"
	"strings"
	"unsafe"

	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// ErrNotPlain is the error of an INSERT that has more than literals and parameters in its rows, or anything after them.
var ErrNotPlain = errors.New("not a plain INSERT")

// Insert is an INSERT ... VALUES that has been read up to its rows.
type Insert struct {
	Ignore          bool
	Database, Table string
	// Columns is nil if the statement lists none.
	Columns []string

	rows scanner
}

// ScanInsert reads the start of a statement, and returns false if it is no INSERT ... VALUES.
func ScanInsert(text string) (insert Insert, ok bool) {
	s := scanner{text: text}
	if !s.keywords("INSERT") {
		return insert, false
	}
	insert.Ignore = s.keywords("IGNORE")
	s.keywords("INTO")
	if insert.Database, insert.Table, ok = s.tableName(); !ok {
		return insert, false
	}
	if s.take('(') {
		for more := true; more; more = s.take(',') {
			name, ok := s.name()
			if !ok {
				return insert, false
			}
			insert.Columns = append(insert.Columns, name)
		}
		if !s.take(')') {
			return insert, false
		}
	}
	ok = s.keywords("VALUES") || s.keywords("VALUE")
	insert.rows = s
	return insert, ok
}

// WriteTo appends the rows. After ErrNotPlain some may have been appended, which the caller undoes.
func (i *Insert) WriteTo(t *Target, parameters []sqltypes.Value) error {
	r := rowReader{scanner: i.rows, target: t, parameters: parameters}
	for first := true; first || r.take(','); first = false {
		start := r.at
		if !r.row() {
			return ErrNotPlain
		}
		if first && r.err == nil {
			r.err = t.txn.Events.Expect(t.Stream, (len(r.text)-r.at)/(r.at-start))
		}
	}
	if !r.atEnd() || len(r.parameters) > 0 {
		return ErrNotPlain
	}
	return r.err
}

// rowReader goes on reading after an error, which counts only if the whole statement is plain.
type rowReader struct {
	scanner
	target     *Target
	parameters []sqltypes.Value
	err        error
}

func (r *rowReader) row() bool {
	if !r.take('(') {
		return false
	}
	t, place := r.target, 0
	var misfit error
	for more := true; more; more = r.take(',') {
		// A value too many is read as if for the last column, and the row is then refused.
		index := t.Columns[min(place, len(t.Columns)-1)]
		v, err := r.value(t.inputs[index])
		if err != nil {
			if errors.Is(err, ErrNotPlain) {
				return false
			} else if misfit == nil {
				misfit = t.locate(err)
			}
		}
		t.row[index] = v
		place++
	}
	if !r.take(')') {
		return false
	}
	switch {
	case r.err != nil:
	case place != len(t.Columns):
		r.err = t.CheckWidth(place)
	case misfit != nil:
		r.err = misfit
	default:
		r.err = t.Append()
	}
	return true
}

func (r *rowReader) value(input *sqltype.Input) (column.Value, error) {
	switch c := r.peek(); {
	case c == '\'':
		if text, ok := r.quoted(true); ok {
			return input.Text(text)
		}
	case isDigit(c) || c == '-' || c == '.':
		if literal, ok := r.number(); ok {
			return input.Number(literal)
		}
	case c == '?' && len(r.parameters) > 0:
		r.at++
		value := r.parameters[0]
		r.parameters = r.parameters[1:]
		return parameterValue(input, value)
	default:
		switch word := r.word(); {
		case strings.EqualFold(word, "NULL"):
			return input.Null()
		case strings.EqualFold(word, "DEFAULT"):
			return input.Default()
		case strings.EqualFold(word, "TRUE"), strings.EqualFold(word, "FALSE"):
			return input.Boxed(len(word) == len("TRUE"))
		}
	}
	return column.Value{}, ErrNotPlain
}

func parameterValue(input *sqltype.Input, value sqltypes.Value) (column.Value, error) {
	raw := value.Raw() // which each execution has anew, and nothing changes
	switch text := unsafe.String(unsafe.SliceData(raw), len(raw)); {
	case value.IsNull():
		return input.Null()
	case value.IsIntegral(), value.Type() == sqltypes.Decimal:
		return input.Number(text)
	case value.IsFloat():
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return input.Boxed(number)
		}
		return column.Value{}, ErrNotPlain
	default:
		return input.Text(text)
	}
}
