// Package words spells times and amounts for explanations and errors.
package words

import (
	"fmt"
	"time"
)

// Time spells microseconds since 1970 as a DATETIME, with no zeros at the end of its fraction.
func Time(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999")
}

// Duration spells microseconds in the largest unit that divides them.
func Duration(micros int64) string {
	unit := "microsecond"
	for _, larger := range []struct {
		name   string
		factor int64
	}{{"millisecond", 1000}, {"second", 1000}, {"minute", 60}, {"hour", 60}, {"day", 24}} {
		if micros%larger.factor != 0 {
			break
		}
		micros, unit = micros/larger.factor, larger.name
	}
	return Counted(micros, unit)
}

// Counted spells a number of things whose plural ends in s.
func Counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
