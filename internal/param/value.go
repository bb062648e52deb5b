package param

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
)

// Kind is the type of a parameter's value.
type Kind uint8

// The kinds.
const (
	KindNumber Kind = iota + 1
	KindText
	KindBool
)

// Value is the value of a parameter: a number, a text or a boolean. Equal values are ==, however
// they were written. The zero Value stands for none.
type Value struct {
	kind   Kind
	number float64 // also 0 or 1 for a boolean
	text   string
}

// Number returns x as a Value.
func Number(x float64) Value {
	if x == 0 {
		x = 0 // −0 would print, and so hash, differently
	}
	return Value{kind: KindNumber, number: x}
}

// Text returns text as a Value.
func Text(text string) Value { return Value{kind: KindText, text: text} }

// Bool returns b as a Value.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, number: 1}
	}
	return Value{kind: KindBool}
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Float returns the value as a number, and false if it is not one.
func (v Value) Float() (float64, bool) { return v.number, v.kind == KindNumber }

// String returns the value as it stands in JSON, without quotes.
func (v Value) String() string {
	if v.kind == KindText {
		return v.text
	}
	return v.Encode()
}

// Encode returns the stored form: printable ASCII with no space, comma or equals sign.
func (v Value) Encode() string { return string(v.appendEncoded(nil)) }

// appendEncoded appends the stored form. Trial IDs hash it, so it must never change.
func (v Value) appendEncoded(dst []byte) []byte {
	switch v.kind {
	case KindText:
		return append(dst, url.QueryEscape(v.text)...)
	case KindBool:
		return strconv.AppendBool(dst, v.number != 0)
	}
	switch size := math.Abs(v.number); {
	case size < 1e15 && size == math.Trunc(size):
		return strconv.AppendInt(dst, int64(v.number), 10)
	case size < 1e-6 || size >= 1e15:
		return strconv.AppendFloat(dst, v.number, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v.number, 'f', -1, 64)
}

// MarshalJSON writes a JSON number, string or boolean.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v Value) appendJSON(dst []byte) []byte {
	if v.kind != KindText {
		return v.appendEncoded(dst)
	}
	if isPlain(v.text) {
		return append(dst, `"`+v.text+`"`...)
	}
	quoted, _ := json.Marshal(v.text) // a string always encodes
	return append(dst, quoted...)
}

// isPlain reports whether a text needs no escapes, and so can do without the slow JSON library.
func isPlain(text string) bool { return url.QueryEscape(text) == text }

// UnmarshalJSON reads a JSON number, string or boolean.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch text := string(data); {
	case text == "true" || text == "false":
		*v = Bool(text == "true")
	case len(data) > 0 && data[0] == '"':
		if word := strings.Trim(text, `"`); isPlain(word) {
			*v = Text(word)
			return nil
		}
		*v = Text("")
		return json.Unmarshal(data, &v.text)
	default:
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("a parameter's value must be a finite number, a string or a boolean, not %.40s", text)
		}
		*v = Number(x)
	}
	return nil
}
