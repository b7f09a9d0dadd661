package main

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

// cost is the time that some work took, and the CPU time that the server spent on it.
type cost struct{ wall, cpu time.Duration }

func (c cost) rate(events int) figure {
	return figure{float64(events) / c.wall.Seconds(), "events/s", c.cpu}
}

// cpuRate is for a peer whose threads cannot be limited.
func (c cost) cpuRate(events int) figure {
	return figure{float64(events) / c.cpu.Seconds() / 1e6, "M events/CPU s", c.cpu}
}

func (c cost) elapsed() figure { return figure{c.wall.Seconds() * 1000, "ms", c.cpu} }

// figure is a measurement. The zero figure was not measured.
type figure struct {
	value float64
	unit  string
	cpu   time.Duration
}

func (f figure) String() string {
	switch {
	case f.unit == "":
		return ""
	case f.unit == "events/s" && f.value >= 1e6:
		return threeDigits(f.value/1e6) + " M " + f.unit
	case f.unit == "events/s" && f.value >= 1e3:
		return threeDigits(f.value/1e3) + " k " + f.unit
	default:
		return threeDigits(f.value) + " " + f.unit
	}
}

func (f figure) cpuSeconds() string {
	if f.cpu == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", f.cpu.Seconds())
}

func threeDigits(x float64) string {
	if x <= 0 || math.IsInf(x, 0) {
		return fmt.Sprint(x)
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

// target bounds a result's ratio, or its own figure when it is compared with nothing.
type target struct{ least, most float64 }

// result is a row of the table.
type result struct {
	scenario, work string
	ours           figure
	against        string
	theirs         figure
	target         target
}

// judge gives the ratio, the target and the verdict.
func (r result) judge() (ratio, goal, verdict string) {
	value, unit := r.ours.value, " "+r.ours.unit
	if r.against != "" {
		value, unit = r.ours.value/r.theirs.value, ""
		ratio = threeDigits(value)
	}
	met := false
	switch {
	case r.target.least > 0:
		goal, met = fmt.Sprintf("≥ %g%s", r.target.least, unit), value >= r.target.least
	case r.target.most > 0:
		goal, met = fmt.Sprintf("≤ %g%s", r.target.most, unit), value <= r.target.most
	}
	switch {
	case r.against != "" && r.theirs == figure{}:
		return "", goal, "peer skipped"
	case goal == "":
		return ratio, "", ""
	case met:
		return ratio, goal, "met"
	default:
		return ratio, goal, "MISSED"
	}
}

type report struct {
	results []result
	notes   []string
}

func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *report) markdown(ctx context.Context, cfg config) string {
	table := [][]string{{"Scenario", "Work", "Sequent", "CPU s", "Against", "Figure", "CPU s", "Ratio", "Target", "Result"}}
	for _, res := range r.results {
		ratio, goal, verdict := res.judge()
		table = append(table, []string{
			res.scenario, res.work, res.ours.String(), res.ours.cpuSeconds(),
			res.against, res.theirs.String(), res.theirs.cpuSeconds(), ratio, goal, verdict,
		})
	}
	var out strings.Builder
	writeTable(&out, table)
	model := "unknown processor"
	if info, err := cpu.InfoWithContext(ctx); err == nil && len(info) > 0 {
		model = info[0].ModelName
	}
	fmt.Fprintf(&out, "\n- %d events, seed %d, on %d cores of %s, %s/%s.\n", cfg.Events, cfg.Seed, runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH)
	for _, note := range r.notes {
		fmt.Fprintf(&out, "- %s\n", note)
	}
	return out.String()
}

// writeTable pads the cells, so that the table also reads well in a terminal.
func writeTable(out *strings.Builder, table [][]string) {
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i, text := range row {
			widths[i] = max(widths[i], len([]rune(text)))
		}
	}
	for n, row := range table {
		for i, text := range row {
			fmt.Fprintf(out, "| %-*s ", widths[i], text)
		}
		out.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				out.WriteString("|" + strings.Repeat("-", width+2))
			}
			out.WriteString("|\n")
		}
	}
}
