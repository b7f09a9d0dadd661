package chunk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// Summary is what is known of a chunk without reading it.
type Summary struct {
	Kind  column.Kind
	Scale uint8
	// AllNull says that there is no value at all.
	AllNull bool
	// Least and Greatest bound the values. They are NULL if unknown.
	Least, Greatest column.Value
}

// Encoder writes the chunks of one block after another, reusing its memory.
// What it returns is lent until its next call.
type Encoder struct {
	out           []byte
	timeCodes     []byte
	timeWidth     uint
	filled        column.Vector
	digits, codes []int64
	numbers       []int64
	texts         []string
	numberCodes   map[int64]int64
	textCodes     map[string]int64
}

// Times starts a block with the chunk of its times. There is at least one.
func (e *Encoder) Times(times []int64) []byte {
	p := fit(times)
	e.timeCodes, e.timeWidth = p.appendCodes(e.timeCodes[:0], times), p.width
	e.out = append(p.appendHeader(append(e.out[:0], byte(plain))), e.timeCodes...)
	return e.out
}

// Seqs returns the chunk of the block's sequence numbers.
func (e *Encoder) Seqs(seqs []uint64) []byte {
	values := vec.Resize(&e.digits, len(seqs))
	for i, seq := range seqs {
		values[i] = int64(seq)
	}
	e.out = appendInts(append(e.out[:0], byte(plain)), values)
	return e.out
}

// Column returns the chunk of one of the block's columns.
func (e *Encoder) Column(v *column.Vector) ([]byte, Summary) {
	summary := Summary{Kind: v.Kind, Scale: v.Scale}
	e.out = append(e.out[:0], 0)
	if slices.Contains(v.Nulls, true) {
		v, summary.AllNull = e.setNullsAside(v)
	}
	if v.Kind.HasText() {
		e.appendTexts(v.Texts)
		summary.boundTexts(e.texts)
		clear(e.texts)
		clear(e.filled.Texts)
	} else {
		e.appendNumbers(v)
		summary.boundNumbers(v.Bits)
	}
	return e.out, summary
}

// setNullsAside writes the NULL bitmap, and returns v with a neighbour in the
// place of each NULL, where a zero would widen the codes and the bounds.
func (e *Encoder) setNullsAside(v *column.Vector) (filled *column.Vector, allNull bool) {
	e.out[0] |= hasNulls
	bitmap := vec.Extend(&e.out, packedSize(v.Len(), 1))
	clear(bitmap)
	neighbour := 0
	for v.IsNull(neighbour) {
		neighbour++
	}
	if allNull = neighbour == v.Len(); allNull {
		neighbour = 0
	}
	vec.Reset(&e.filled, v.Kind, v.Scale)
	for row := range v.Len() {
		if v.IsNull(row) {
			bitmap[row/8] |= 1 << (row % 8)
		} else {
			neighbour = row
		}
		if v.Kind.HasText() {
			e.filled.Texts = append(e.filled.Texts, v.Texts[neighbour])
		} else {
			e.filled.Bits = append(e.filled.Bits, v.Bits[neighbour])
		}
	}
	return &e.filled, allNull
}

func (e *Encoder) appendTexts(texts []string) {
	e.out[0] |= byte(textDictionary)
	e.enumerateTexts(texts)
	e.out = binary.AppendUvarint(e.out, uint64(len(e.texts)))
	ends, end := vec.Resize(&e.digits, len(e.texts)), int64(0)
	for i, text := range e.texts {
		end += int64(len(text))
		ends[i] = end
	}
	e.out = appendInts(appendInts(e.out, e.codes), ends)
	for _, text := range e.texts {
		e.out = append(e.out, text...)
	}
}

func (e *Encoder) appendNumbers(v *column.Vector) {
	const worthDictionary = 17 // bits
	if v.Kind == column.Float {
		digits := vec.Resize(&e.digits, len(v.Bits))
		if places, ok := asDecimals(v.Bits, digits); ok {
			e.out[0] |= byte(decimal)
			e.out = appendInts(append(e.out, byte(places)), digits)
			return
		}
	}
	p := fit(v.Bits)
	start := len(e.out)
	e.out = p.appendHeader(e.out)
	header := len(e.out)
	e.out = p.appendCodes(e.out, v.Bits)
	if p.width > 0 && p.width == e.timeWidth && bytes.Equal(e.out[header:], e.timeCodes) {
		e.out = e.out[:header]
		e.out[header-1] |= sharedCodes
		return
	}
	if p.width >= worthDictionary && e.enumerateNumbers(v.Bits) {
		e.out[0] |= byte(numberDictionary)
		e.out = binary.AppendUvarint(e.out[:start], uint64(len(e.numbers)))
		e.out = appendInts(appendInts(e.out, e.codes), e.numbers)
	}
}

// enumerateTexts lists the distinct texts in e.texts, and each one's place there in e.codes.
func (e *Encoder) enumerateTexts(texts []string) {
	if e.textCodes == nil {
		e.textCodes = map[string]int64{}
	}
	defer clear(e.textCodes)
	codes, entries := vec.Resize(&e.codes, len(texts)), append(e.texts[:0], texts[0])
	e.textCodes[texts[0]] = 0
	// A guess from a text's length and end saves hashing it whole, if there are few.
	var guesses [1024]uint16
	for i, text := range texts {
		slot := uint(len(text))
		for at := max(0, len(text)-3); at < len(text); at++ {
			slot = slot*37 + uint(text[at])
		}
		guess := &guesses[slot%uint(len(guesses))]
		if entries[*guess] != text {
			c, found := e.textCodes[text]
			if !found {
				c = int64(len(entries))
				e.textCodes[text], entries = c, append(entries, text)
			}
			*guess = uint16(c)
		}
		codes[i] = int64(*guess)
	}
	e.texts = entries
}

// enumerateNumbers is enumerateTexts for numbers. It gives up unless they repeat often.
func (e *Encoder) enumerateNumbers(numbers []int64) bool {
	const leastRepeats = 8
	if e.numberCodes == nil {
		e.numberCodes = map[int64]int64{}
	}
	defer clear(e.numberCodes)
	codes := vec.Resize(&e.codes, len(numbers))
	e.numbers = e.numbers[:0]
	for i, n := range numbers {
		c, found := e.numberCodes[n]
		if !found {
			if len(e.numbers) == len(numbers)/leastRepeats {
				return false
			}
			c = int64(len(e.numbers))
			e.numberCodes[n], e.numbers = c, append(e.numbers, n)
		}
		codes[i] = c
	}
	return true
}

// asDecimals finds the fewest decimal places that give back every float bit for bit.
func asDecimals(floats, digits []int64) (places int, ok bool) {
	for i := 0; i < len(floats); i++ {
		power := powersOfTen[places]
		scaled := math.Float64frombits(uint64(floats[i])) * power
		if !(math.Abs(scaled) < 1<<53) {
			return 0, false
		}
		digits[i] = int64(math.RoundToEven(scaled))
		if fromDecimal(digits[i], power) != floats[i] {
			if places++; places == len(powersOfTen) {
				return 0, false
			}
			i = -1
		}
	}
	return places, true
}

func (s *Summary) boundTexts(texts []string) {
	const longestBound = 64 // summaries stay in memory
	least, greatest := slices.Min(texts), slices.Max(texts)
	if len(least) <= longestBound && len(greatest) <= longestBound {
		s.Least = column.Value{Kind: s.Kind, Text: strings.Clone(least)}
		s.Greatest = column.Value{Kind: s.Kind, Text: strings.Clone(greatest)}
	}
}

func (s *Summary) boundNumbers(values []int64) {
	least, greatest := values[0], values[0]
	for _, v := range values {
		switch s.Kind {
		case column.Uint:
			least, greatest = int64(min(uint64(least), uint64(v))), int64(max(uint64(greatest), uint64(v)))
		case column.Float:
			if floatLess(v, least) {
				least = v
			} else if floatLess(greatest, v) {
				greatest = v
			}
		default:
			least, greatest = min(least, v), max(greatest, v)
		}
	}
	s.Least = column.Value{Kind: s.Kind, Scale: s.Scale, Bits: least}
	s.Greatest = column.Value{Kind: s.Kind, Scale: s.Scale, Bits: greatest}
}

func floatLess(a, b int64) bool {
	return cmp.Less(math.Float64frombits(uint64(a)), math.Float64frombits(uint64(b)))
}
