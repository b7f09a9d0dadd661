package columnar

import (
	"errors"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// Join is the right side of one, whose rows depend on nothing but some cells of the left.
type Join struct {
	Reads []*column.Value
	Gives []Field
	// Each calls emit for each row that the cells find.
	Each func(emit func() error) error
}

// joiner runs the right side once for each distinct list of what it reads.
type joiner struct {
	*Pipeline
	Join
	reads, gives []*Column
	keys         []*Vector

	index Index
	// found has the rows of each answer, which are in right.
	found []span
	right []Vector
	count int32
	bytes int
	err   error

	leftRows, rightRows []int32
}

// span is some rows. If count is negative they are too many, or do not fit vectors.
type span struct{ first, count int32 }

var errGeneral = errors.New("the row goes the general way")

// Join adds a stage that pairs each row with those that it finds.
func (p *Pipeline) Join(right Join) {
	j := &joiner{Pipeline: p, Join: right}
	for _, cell := range right.Reads {
		if c := p.columnOf(cell); c != nil {
			j.reads = append(j.reads, c)
		}
	}
	for _, field := range right.Gives {
		j.gives = append(j.gives, p.addColumn(field, shapeOf(field.Node)))
	}
	j.forget()
	p.stages, p.forgets, p.sizes = append(p.stages, j.run), append(p.forgets, j.forget), append(p.sizes, j.size)
}

func (j *joiner) size() int { return j.index.Size() + j.bytes }

func (j *joiner) forget() {
	j.index.Reset()
	j.found, j.right, j.count, j.bytes, j.err = nil, nil, 0, 0, nil
	for _, c := range j.gives {
		j.right = append(j.right, Vector{shape: c.shape})
	}
}

func (j *joiner) run() error {
	const mostBytes = 16 << 20
	if j.size() > mostBytes {
		j.forget()
	}
	j.keys = j.keys[:0]
	for _, c := range j.reads {
		j.keys = append(j.keys, c.values)
	}
	answers := j.index.Find(j.keys, j.rows, j.ask)
	if j.err != nil {
		return j.err
	}
	right, isOneEach := resize(&j.rightRows, j.rows), true
	for row, answer := range answers {
		found := j.found[answer]
		right[row] = found.first
		isOneEach = isOneEach && found.count == 1
	}
	if !isOneEach {
		right = j.multiply(answers)
	}
	for i, c := range j.gives {
		c.values = c.spare().gather(&j.right[i], right)
	}
	j.filled += len(j.gives)
	return nil
}

// multiply repeats or drops the batch's rows, and returns their partners.
func (j *joiner) multiply(answers []int32) []int32 {
	left, right := j.leftRows[:0], j.rightRows[:0]
	for row, answer := range answers {
		found := j.found[answer]
		if found.count < 0 || len(left)+int(found.count) > mostRows {
			j.doubted = append(j.doubted, j.origins[row])
			continue
		}
		for i := range found.count {
			left, right = append(left, int32(row)), append(right, found.first+i)
		}
	}
	j.leftRows, j.rightRows = left, right
	j.rearrange(left)
	return right
}

func (j *joiner) ask(row int) int32 {
	const mostPartners, bytesPerValue = 64, 32
	if j.err != nil {
		return unanswered
	}
	load(j.reads, row)
	found := span{first: j.count}
	err := j.Each(func() error {
		for i, c := range j.gives {
			j.right[i].set(j.right[i].extend(), *c.Cell)
			j.bytes += bytesPerValue + min(len(c.Cell.Text), longestText)
		}
		j.count++
		found.count++
		if found.count > mostPartners || slices.ContainsFunc(j.right, func(v Vector) bool { return v.isDoubted(int(j.count - 1)) }) {
			return errGeneral
		}
		return nil
	})
	if errors.Is(err, errGeneral) {
		found.count = -1
	} else {
		j.err = err
	}
	j.found = append(j.found, found)
	j.bytes += bytesPerValue
	return int32(len(j.found) - 1)
}
