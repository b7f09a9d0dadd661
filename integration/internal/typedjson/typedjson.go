// Package typedjson writes the values of Avro, Protobuf and Parquet as JSON that loses nothing,
// so that one reader of JSON records serves every format.
package typedjson

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// bytesPrefix is how MySQL's JSON shows a binary string. Its first letter is escaped, as it is in no text that AppendText writes.
const bytesPrefix = `"\u0062ase64:type15:`

// AppendBytes writes a binary string.
func AppendBytes(dst, content []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, bytesPrefix...), content), '"')
}

// Bytes returns the content of a value that AppendBytes has written.
func Bytes(value jsontext.Value) ([]byte, bool) {
	encoded, isBytes := bytes.CutPrefix(value, []byte(bytesPrefix))
	if !isBytes {
		return nil, false
	}
	content, err := base64.StdEncoding.AppendDecode(nil, encoded[:len(encoded)-1])
	return content, err == nil
}

// AppendText writes text. What is not UTF-8 is written as bytes, which a text column then refuses.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	quoted, err := jsontext.AppendQuote(dst, text)
	if err != nil {
		return AppendBytes(dst, []byte(text))
	}
	return quoted
}

// AppendFloat writes a number of 32 or 64 bits. NaN and the infinities are strings.
func AppendFloat(dst []byte, number float64, bits int) []byte {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return AppendText(dst, fmt.Sprint(number))
	}
	return strconv.AppendFloat(dst, number, 'g', -1, bits)
}

// AppendDecimal writes a number that is given in two's complement, high byte first, and is divided by 10^scale.
func AppendDecimal(dst, unscaled []byte, scale int) []byte {
	digits := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	const mostPlaces = 100
	if scale < 0 || scale > mostPlaces {
		return fmt.Appendf(dst, "%se%d", digits, -scale)
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(dst, new(big.Rat).SetFrac(digits, divisor).FloatString(scale)...)
}

// AppendTime writes an instant in UTC.
func AppendTime(dst []byte, at time.Time) []byte {
	return append(at.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

// Date spells a number of days since 1970.
func Date(days int32) string {
	return time.Unix(0, 0).UTC().AddDate(0, 0, int(days)).Format(time.DateOnly)
}

// AppendClock writes a time of day.
func AppendClock(dst []byte, sinceMidnight time.Duration) []byte {
	return append(time.Time{}.Add(sinceMidnight).AppendFormat(append(dst, '"'), "15:04:05.999999"), '"')
}

// AppendName writes the name of an object's member, after a comma if it is not the first.
func AppendName(dst []byte, name string) []byte {
	return append(AppendText(AppendComma(dst), name), ':')
}

// AppendComma writes one unless an object or an array has just begun.
func AppendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}
