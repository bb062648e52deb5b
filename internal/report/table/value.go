package table

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Kind is the type of a value or a column.
type Kind uint8

// The kinds.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindText
	KindTime
	KindJSON
)

func (k Kind) numeric() bool { return k == KindInt || k == KindFloat }

// Value is one cell. The zero Value is null.
type Value struct {
	kind    Kind
	integer int64 // also 0 or 1 for a Bool, and Unix microseconds for a Time
	float   float64
	text    string
}

// Null is a missing value.
var Null Value

// Bool returns a truth value.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, integer: 1}
	}
	return Value{kind: KindBool}
}

// Int returns a whole number.
func Int[T ~int | ~int32 | ~int64](n T) Value { return Value{kind: KindInt, integer: int64(n)} }

// Float returns a number, or null when x is not finite.
func Float(x float64) Value {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Null
	}
	return Value{kind: KindFloat, float: x}
}

// Text returns text. Bytes that are not UTF-8 become U+FFFD.
func Text(s string) Value { return Value{kind: KindText, text: strings.ToValidUTF8(s, "\uFFFD")} }

// Time returns an instant, which prints in UTC, or null for the zero time.
func Time(t time.Time) Value {
	if t.IsZero() {
		return Null
	}
	return Value{kind: KindTime, integer: t.UnixMicro()}
}

// Embedded returns a JSON document, which the JSON format nests and the others print as text.
// What is not valid JSON is Text.
func Embedded(document []byte) Value {
	var compact bytes.Buffer
	if !utf8.Valid(document) || json.Compact(&compact, document) != nil {
		return Text(string(document))
	}
	return Value{kind: KindJSON, text: compact.String()}
}

// FromSQL converts what database/sql scans into an interface value.
func FromSQL(value any) Value {
	switch v := value.(type) {
	case nil:
		return Null
	case bool:
		return Bool(v)
	case int64:
		return Int(v)
	case float64:
		return Float(v)
	case time.Time:
		return Time(v)
	case []byte:
		if !utf8.Valid(v) {
			return Text(`\x` + hex.EncodeToString(v))
		}
		return Text(string(v))
	}
	return Text(fmt.Sprint(value))
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// String returns the value in full, and "" for null.
func (v Value) String() string {
	switch v.kind {
	case KindBool:
		return strconv.FormatBool(v.integer != 0)
	case KindInt:
		return strconv.FormatInt(v.integer, 10)
	case KindFloat:
		if size := math.Abs(v.float); size != 0 && (size < 1e-6 || size >= 1e21) {
			return strconv.FormatFloat(v.float, 'e', -1, 64)
		}
		return strconv.FormatFloat(v.float, 'f', -1, 64)
	case KindTime:
		return v.time().Format(time.RFC3339Nano)
	}
	return v.text
}

// MarshalJSON returns the value as the JSON format prints it.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.kind {
	case KindNull:
		return []byte("null"), nil
	case KindText, KindTime:
		return json.Marshal(v.String())
	}
	return []byte(v.String()), nil
}

func (v Value) time() time.Time { return time.UnixMicro(v.integer).UTC() }
