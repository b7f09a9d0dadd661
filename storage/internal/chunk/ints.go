package chunk

import (
	"encoding/binary"
	"math/bits"
)

const (
	// padding follows packed codes in memory, so that any code is one 8-byte load.
	padding = 8
	// A wider code could straddle nine bytes, so it takes a whole word.
	widestPacked = 56
	// sharedCodes is set in a width byte when the codes are those of the block's times.
	sharedCodes = 0x80
)

// ints is a list of integers: item i is base + step*i + unit*code(i), wrapping around.
type ints struct {
	base, step, unit int64
	width            uint
	packed           []byte
}

func packedSize(count int, width uint) int { return (count*int(width) + 7) / 8 }

func (p *ints) mask() uint64 { return 1<<p.width - 1 }

func code(packed []byte, i, width uint, mask uint64) uint64 {
	bit := i * width
	return binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8) & mask
}

func (p *ints) at(i int) int64 {
	return p.base + p.step*int64(i) + p.unit*int64(code(p.packed, uint(i), p.width, p.mask()))
}

// gather sets out[i] to item rows[i] plus offset. The rows ascend.
func gather[T int64 | uint64](p *ints, out []T, rows []int32, offset T) {
	base, step, unit := T(p.base)+offset, T(p.step), T(p.unit)
	out = out[:len(rows)]
	if last := len(rows) - 1; last > 0 && int(rows[last]-rows[0]) == last && p.width > 0 && p.width <= widestPacked/2 {
		pairs := len(rows) &^ 1
		unpackRun(p, out[:pairs], uint(rows[0]), base+step*T(rows[0]))
		out, rows = out[pairs:], rows[pairs:]
	}
	if p.width == 0 {
		for i, row := range rows {
			out[i] = base + step*T(row)
		}
		return
	}
	packed, width, mask := p.packed, p.width, p.mask()
	for i, row := range rows {
		out[i] = base + step*T(row) + unit*T(code(packed, uint(row), width, mask))
	}
}

// unpackRun is gather for pairs of consecutive rows, whose codes fit one load.
func unpackRun[T int64 | uint64](p *ints, out []T, first uint, line T) {
	packed, width, mask := p.packed, p.width&63, p.mask()
	step, unit, bit := T(p.step), T(p.unit), first*width
	for i := 0; i+1 < len(out); i += 2 {
		word := binary.LittleEndian.Uint64(packed[bit/8:bit/8+8]) >> (bit % 8)
		out[i] = line + unit*T(word&mask)
		out[i+1] = line + step + unit*T(word>>width&mask)
		line += 2 * step
		bit += 2 * width
	}
}

// fit chooses the base, step, unit and width that hold values in the fewest bits.
func fit(values []int64) ints {
	if len(values) == 0 {
		return ints{}
	}
	if step, ok := constantStep(values); ok {
		return ints{base: values[0], step: step}
	}
	least, spread := residuals(values, 0)
	unit := commonDivisor(values, least)
	flat := ints{base: least, unit: int64(unit), width: widthOf(spread / unit)}
	rise := values[len(values)-1] - values[0]
	if spread >= 1<<60 || uint64(max(rise, -rise)) < spread/2 {
		return flat
	}
	step := rise / int64(len(values)-1) / flat.unit * flat.unit
	least, spread = residuals(values, step)
	// Without a step a filter can work on the codes, which is worth a bit.
	if width := widthOf(spread / unit); width+1 < flat.width {
		return ints{base: least, step: step, unit: flat.unit, width: width}
	}
	return flat
}

func widthOf(greatest uint64) uint {
	if width := uint(bits.Len64(greatest)); width <= widestPacked {
		return width
	}
	return 64
}

func constantStep(values []int64) (step int64, ok bool) {
	if len(values) > 1 {
		step = values[1] - values[0]
	}
	for i := 2; i < len(values); i++ {
		if values[i]-values[i-1] != step {
			return 0, false
		}
	}
	return step, true
}

// residuals returns the least of values[i] - step*i, and how far above it the greatest is.
func residuals(values []int64, step int64) (least int64, spread uint64) {
	least, greatest := values[0], values[0]
	var line int64
	for _, v := range values {
		least, greatest = min(least, v-line), max(greatest, v-line)
		line += step
	}
	return least, uint64(greatest - least)
}

// commonDivisor finds, for example, that times in microseconds are whole seconds apart.
func commonDivisor(values []int64, least int64) uint64 {
	var divisor uint64
	for _, v := range values {
		for rest := uint64(v - least); divisor != 0 || rest != 0; {
			if divisor != 0 {
				if rest %= divisor; rest == 0 {
					break
				}
			}
			divisor, rest = rest, divisor
		}
		if divisor == 1 {
			break
		}
	}
	return divisor
}

func (p *ints) appendHeader(dst []byte) []byte {
	dst = binary.AppendVarint(dst, p.base)
	dst = binary.AppendVarint(dst, p.step)
	dst = binary.AppendVarint(dst, p.unit)
	return append(dst, byte(p.width))
}

func (p *ints) appendCodes(dst []byte, values []int64) []byte {
	if p.width == 0 {
		return dst
	}
	end := len(dst) + packedSize(len(values), p.width)
	line, step, unit, width := p.base, p.step, uint64(p.unit), p.width
	var word uint64
	var used uint
	for _, v := range values {
		c := uint64(v - line)
		line += step
		if unit != 1 {
			c /= unit
		}
		word |= c << (used & 63)
		if used += width; used >= 64 {
			dst = binary.LittleEndian.AppendUint64(dst, word)
			used -= 64
			word = c >> (width - used)
		}
	}
	return binary.LittleEndian.AppendUint64(dst, word)[:end]
}

func appendInts(dst []byte, values []int64) []byte {
	p := fit(values)
	return p.appendCodes(p.appendHeader(dst), values)
}
