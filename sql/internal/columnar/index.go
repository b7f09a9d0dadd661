package columnar

import (
	"math/bits"
	"math/rand/v2"
	"strings"
	"unsafe"
)

// Words numbers 64-bit words from 1, in the order in which they first come. The zero value is ready for use.
type Words struct {
	slots []slot
	shift uint
	count int32
}

type slot struct {
	word   int64
	number int32
}

// salt differs from process to process, so that no input can be made to collide.
var salt = rand.Uint64()

func hash(word int64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (uint64(word) ^ salt) * goldenRatio
}

// Len returns the number of words.
func (w *Words) Len() int { return int(w.count) }

// Size returns the bytes that the words take, with room to grow.
func (w *Words) Size() int { return 3 * len(w.slots) * int(unsafe.Sizeof(slot{})) / 2 }

// Number returns a word's.
func (w *Words) Number(word int64) int32 {
	if w.isCrowded() {
		w.grow()
	}
	s := w.find(word)
	if s.number == 0 {
		w.count++
		*s = slot{word, w.count}
	}
	return s.number
}

func (w *Words) find(word int64) *slot {
	for at := hash(word) >> (w.shift & 63); ; at = (at + 1) & uint64(len(w.slots)-1) {
		if s := &w.slots[at]; s.number == 0 || s.word == word {
			return s
		}
	}
}

// isCrowded keeps a table sparse while it fits the processor's cache, since a second try costs more than all else.
func (w *Words) isCrowded() bool {
	const cachedSlots = 1 << 13
	if len(w.slots) < cachedSlots {
		return 8*int(w.count) >= len(w.slots)
	}
	return 2*int(w.count) >= len(w.slots)
}

func (w *Words) grow() {
	const leastSlots = 32
	old := w.slots
	w.slots = make([]slot, max(2*len(old), leastSlots))
	w.shift = uint(bits.LeadingZeros64(uint64(len(w.slots) - 1)))
	for _, s := range old {
		if s.number != 0 {
			*w.find(s.word) = s
		}
	}
}

// NumberAll is Number for each word.
func (w *Words) NumberAll(words []int64, numbers []int32) {
	if w.slots == nil {
		w.grow()
	}
	slots, shift := w.slots, w.shift
	numbers = numbers[:len(words)]
	for i, word := range words {
		s := slots[hash(word)>>(shift&63)]
		if s.word != word || s.number == 0 {
			s.number = w.Number(word)
			slots, shift = w.slots, w.shift
		}
		numbers[i] = s.number
	}
}

// texts is Words for strings. Equal texts of one block share their bytes, so most are known by their address.
type texts struct {
	numbers map[string]int32
	bytes   int
	recent  *[1 << recentBits]recentText
	uses    int
}

const recentBits = 10

type recentText struct {
	text   string
	number int32
}

func (t *texts) numberAll(all []string, numbers []int32) {
	const usesPerBlock = 8
	if t.numbers == nil {
		t.numbers, t.recent = map[string]int32{}, new([1 << recentBits]recentText)
	}
	if t.uses++; t.uses%usesPerBlock == 0 {
		clear(t.recent[:]) // they keep their blocks in memory
	}
	recent := t.recent
	numbers = numbers[:len(all)]
	for i, text := range all {
		start := unsafe.StringData(text)
		known := &recent[hash(int64(uintptr(unsafe.Pointer(start))))>>(64-recentBits)]
		if unsafe.StringData(known.text) != start || len(known.text) != len(text) || known.number == 0 {
			*known = recentText{text, t.number(text)}
		}
		numbers[i] = known.number
	}
}

func (t *texts) number(text string) int32 {
	const entryBytes = 64
	number, found := t.numbers[text]
	if !found {
		number = int32(len(t.numbers) + 1)
		t.numbers[strings.Clone(text)] = number
		t.bytes += entryBytes + len(text)
	}
	return number
}

// Index remembers an answer for each list of values that it has met. Two lists are the same to it only if nothing
// can tell them apart, so whoever answers decides what is equal. The zero value is ready for use.
type Index struct {
	columns []indexColumn
	// answers has those of the lists, by their numbers.
	answers []int32

	numbers, more []int32
	words         []int64
}

// indexColumn numbers a column's values, and then the lists that end with it.
type indexColumn struct {
	words, scaled, lists Words
	texts                texts
}

// unanswered is an answer that is not remembered.
const unanswered = -1

// Find returns the answer for each of some rows, which is lent. It asks for those that it lacks, in the order of the rows.
func (x *Index) Find(keys []*Vector, rows int, ask func(row int) int32) []int32 {
	numbers, count := x.number(keys, rows)
	for len(x.answers) <= count {
		x.answers = append(x.answers, unanswered)
	}
	answers := x.answers
	for row, number := range numbers {
		if answers[number] == unanswered {
			answers[number] = ask(row)
		}
		numbers[row] = answers[number]
	}
	return numbers
}

// number also returns the greatest number so far.
func (x *Index) number(keys []*Vector, rows int) (numbers []int32, count int) {
	numbers, more := resize(&x.numbers, rows), resize(&x.more, rows)
	if len(keys) == 0 {
		clear(numbers)
		return numbers, 0
	}
	if x.columns == nil {
		x.columns = make([]indexColumn, len(keys))
	}
	count = x.numberValues(&x.columns[0], keys[0], numbers)
	for i := 1; i < len(keys); i++ {
		c := &x.columns[i]
		x.numberValues(c, keys[i], more)
		words := resize(&x.words, rows)
		for row := range words {
			words[row] = int64(numbers[row])<<32 | int64(more[row])
		}
		c.lists.NumberAll(words, numbers)
		count = c.lists.Len()
	}
	return numbers, count
}

// numberValues gives NULL the number 0.
func (x *Index) numberValues(c *indexColumn, v *Vector, numbers []int32) (count int) {
	if v.Kind.HasText() {
		c.texts.numberAll(v.Texts, numbers)
		count = len(c.texts.numbers)
	} else {
		c.words.NumberAll(v.Bits, numbers)
		count = c.words.Len()
	}
	if v.ragged {
		words := resize(&x.words, len(numbers))
		for row := range words {
			words[row] = int64(numbers[row])<<8 | int64(v.Scales[row])
		}
		c.scaled.NumberAll(words, numbers)
		count = c.scaled.Len()
	}
	for row, mark := range v.Marks {
		numbers[row] &= int32(bit(mark != 0)) - 1
	}
	return count
}

// Size returns about how many bytes the index takes.
func (x *Index) Size() int {
	size := 4 * cap(x.answers)
	for i := range x.columns {
		c := &x.columns[i]
		size += c.words.Size() + c.scaled.Size() + c.lists.Size() + c.texts.bytes
	}
	return size
}

// Reset forgets all answers.
func (x *Index) Reset() { x.columns, x.answers = nil, nil }
