package functions

import (
	"math"
	"slices"
	"sort"

	"github.com/sequentdb/sequent/storage/column"
)

// Percentile sorts some numbers, and interpolates between the two that are nearest to a percentage. Of none it is NULL.
func Percentile(numbers []float64, percent float64) column.Value {
	slices.Sort(numbers)
	return interpolate(len(numbers), percent, func(rank int) float64 { return numbers[rank] })
}

func interpolate(count int, percent float64, at func(rank int) float64) column.Value {
	if count == 0 {
		return column.Value{}
	}
	place := percent * float64(count-1)
	rank := math.Floor(place / 100)
	share := max(0, place-float64(100*rank)) / 100
	low := at(int(rank))
	if share == 0 {
		return column.FloatValue(low)
	}
	// The conversions keep a compiler from fusing the steps, which would round otherwise on some processors.
	halfway := float64(at(int(rank)+1)/2 - low/2) // which cannot overflow
	return column.FloatValue(2 * float64(low/2+float64(share*halfway)))
}

// ranking keeps numbers in order, in runs that are short enough to insert into.
type ranking struct{ runs [][]float64 }

const longestRun = 512

// locate returns the place of the first number that is no less than x, or else the end of the last run.
func (r *ranking) locate(x float64) (run, at int) {
	run = sort.Search(len(r.runs)-1, func(i int) bool { return r.runs[i][len(r.runs[i])-1] >= x })
	at, _ = slices.BinarySearch(r.runs[run], x)
	return run, at
}

func (r *ranking) add(x float64) {
	if len(r.runs) == 0 {
		r.runs = [][]float64{{x}}
		return
	}
	run, at := r.locate(x)
	numbers := slices.Insert(r.runs[run], at, x)
	r.runs[run] = numbers
	if half := len(numbers) / 2; len(numbers) > longestRun {
		r.runs = slices.Replace(r.runs, run, run+1, slices.Clone(numbers[:half]), slices.Clone(numbers[half:]))
	}
}

func (r *ranking) remove(x float64) {
	run, at := r.locate(x)
	numbers := slices.Delete(r.runs[run], at, at+1)
	switch {
	case len(numbers) == 0:
		r.runs = slices.Delete(r.runs, run, run+1)
	case len(numbers) < cap(numbers)/4:
		r.runs[run] = slices.Clone(numbers)
	default:
		r.runs[run] = numbers
	}
}

func (r *ranking) at(rank int) float64 {
	run := 0
	for ; rank >= len(r.runs[run]); run++ {
		rank -= len(r.runs[run])
	}
	return r.runs[run][rank]
}
