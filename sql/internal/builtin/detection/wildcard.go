package detection

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/storage/column"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

func wildcard(c *scalar.Call) *scalar.Node {
	constants, varying := split(c.Args[1:])
	var fixed patterns
	for _, text := range constants {
		fixed.Add(text)
	}
	return anyText(c.Args[0], func(f *functions.Frame, text string) bool {
		s := subject{text: fold(text)}
		found := fixed.fit(&s, func(int) bool { return true }) || slices.ContainsFunc(varying, func(pattern functions.Expr) bool {
			v := pattern(f)
			return !v.IsNull() && s.fits(fold(v.Text))
		})
		s.check(f)
		return found
	})
}

// LiteralsOfWildcard returns all that WILDCARD reads of a subject as one text, and for each pattern the pieces that it must hold to fit.
func LiteralsOfWildcard(subject *scalar.Node, constants []*scalar.Node) (form *scalar.Node, literals [][]string) {
	patterns, _ := split(constants)
	for _, pattern := range patterns {
		literals = append(literals, strings.FieldsFunc(fold(pattern), func(r rune) bool { return r == '*' || r == '?' }))
	}
	var folded []string
	some, add := texts(subject), func(text string) bool {
		folded = append(folded, fold(text))
		return false
	}
	return scalar.New(scalar.TextType(sql.Collation_Default, scalar.Unbounded), func(f *functions.Frame) column.Value {
		folded = folded[:0]
		some(f, add)
		return column.TextValue(strings.Join(folded, " "))
	}), literals
}

// fold also brings together the letters that have several small forms, such as the Greek sigma.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// subject is a folded text, with the work that has been spent on it.
type subject struct {
	text  string
	steps int
}

func (s *subject) check(f *functions.Frame) {
	if s.steps > scalar.MaxSteps {
		f.Fail((&scalar.Call{Name: "wildcard"}).TooSlow())
	}
}

// fits takes the pieces between stars in turn, each at the first place where it stands. A later one could do no better.
func (s *subject) fits(pattern string) bool {
	piece, pattern, hasStar := strings.Cut(pattern, "*")
	text, ok := s.cutPiece(s.text, piece)
	if !hasStar {
		return ok && text == ""
	}
	for ok && hasStar {
		piece, pattern, hasStar = strings.Cut(pattern, "*")
		if !hasStar {
			return s.endsWith(text, piece)
		}
		text, ok = s.afterFirst(text, piece)
	}
	return false
}

// cutPiece returns what follows a piece at the start of a text.
func (s *subject) cutPiece(text, piece string) (rest string, ok bool) {
	for s.steps += len(piece); ; {
		literal, after, hasMark := strings.Cut(piece, "?")
		if text, ok = strings.CutPrefix(text, literal); !ok || !hasMark {
			return text, ok
		}
		if text == "" {
			return "", false
		}
		text, piece = text[afterCharacter(text, 0):], after
	}
}

func (s *subject) afterFirst(text, piece string) (rest string, ok bool) {
	literal, _, hasMark := strings.Cut(piece, "?")
	for s.steps <= scalar.MaxSteps {
		at := strings.Index(text, literal)
		if s.steps += max(at, 0); at < 0 {
			s.steps += len(text)
			return "", false
		}
		if !hasMark {
			return text[at+len(literal):], true
		}
		if rest, ok = s.cutPiece(text[at:], piece); ok || at == len(text) {
			return rest, ok
		}
		text = text[afterCharacter(text, at):]
	}
	return "", false
}

func (s *subject) endsWith(text, piece string) bool {
	at := len(text)
	for range utf8.RuneCountInString(piece) {
		_, size := utf8.DecodeLastRuneInString(text[:at])
		at -= size
	}
	rest, ok := s.cutPiece(text[at:], piece)
	return ok && rest == ""
}

func afterCharacter(text string, at int) int {
	_, size := utf8.DecodeRuneInString(text[at:])
	return at + size
}

// patterns finds the few that a text could fit. Each is filed under a clue: three bytes that it has
// in a row, and that few of the others have. One pass over the text then meets the clues that it holds.
type patterns struct {
	all []string
	// byClue has the numbers of the patterns under each hash of a clue, and clueless the rest.
	byClue   [][]int
	clueless []int
	// uses counts the patterns that have each clue, and filed those that had been added when all were last filed anew.
	uses  map[string]int
	filed int
	// tried has for each pattern the last round that it was tried in.
	tried []uint64
	round uint64
}

const clueLength = 3

// Add implements List.
func (p *patterns) Add(item string) {
	p.all, p.tried = append(p.all, fold(item)), append(p.tried, 0)
	if p.uses == nil {
		p.uses = map[string]int{}
	}
	for _, clue := range cluesOf(fold(item)) {
		p.uses[clue]++
	}
	if !p.isOutgrown() {
		p.file(len(p.all) - 1)
	}
}

func (p *patterns) isOutgrown() bool { return len(p.all) > 2*p.filed }

func (p *patterns) fileAll() {
	const slotsEach = 16
	p.byClue, p.clueless, p.filed = make([][]int, slotsEach<<bits.Len(uint(len(p.all)))), nil, len(p.all)
	for number := range p.all {
		p.file(number)
	}
}

func (p *patterns) file(number int) {
	clues := cluesOf(p.all[number])
	if len(clues) == 0 {
		p.clueless = append(p.clueless, number)
		return
	}
	slot := p.slot(slices.MinFunc(clues, func(a, b string) int { return p.uses[a] - p.uses[b] }))
	p.byClue[slot] = append(p.byClue[slot], number)
}

func cluesOf(pattern string) (clues []string) {
	for at := 0; at+clueLength <= len(pattern); at++ {
		if clue := pattern[at : at+clueLength]; !strings.ContainsAny(clue, "*?") {
			clues = append(clues, clue)
		}
	}
	return clues
}

func (p *patterns) slot(clue string) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := (uint64(clue[0]) | uint64(clue[1])<<8 | uint64(clue[2])<<16) * goldenRatio
	return int(hash>>32) & (len(p.byClue) - 1)
}

// Any implements List.
func (p *patterns) Any(f *functions.Frame, text string, accept func(number int) bool) bool {
	s := subject{text: fold(text)}
	found := p.fit(&s, accept)
	s.check(f)
	return found
}

func (p *patterns) fit(s *subject, accept func(number int) bool) bool {
	if p.isOutgrown() {
		p.fileAll()
	}
	p.round++
	for at := 0; at+clueLength <= len(s.text) && len(p.all) > len(p.clueless); at++ {
		if numbers := p.byClue[p.slot(s.text[at:])]; numbers != nil && p.try(numbers, s, accept) {
			return true
		}
	}
	return p.try(p.clueless, s, accept)
}

func (p *patterns) try(numbers []int, s *subject, accept func(number int) bool) bool {
	for _, number := range numbers {
		if p.tried[number] != p.round && s.fits(p.all[number]) && accept(number) {
			return true
		}
		p.tried[number] = p.round
	}
	return false
}
