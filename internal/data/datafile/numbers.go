package datafile

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// gap is the value of a missing cell.
var gap = float32(math.NaN())

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseNumber reads a decimal number with a point, NaN or an infinity.
func parseNumber(cell string) (float64, bool) {
	if v, ok := parseShortDecimal(cell); ok {
		return v, true
	}
	if cell != "" && cell[0] >= 'A' && cell[0] <= 'z' && !strings.ContainsAny(cell[:1], "iInN") {
		return 0, false // most words, for which ParseFloat would allocate an error
	}
	cell = strings.ReplaceAll(cell, "−", "-")
	if strings.ContainsAny(cell, "_xX") { // ParseFloat would take Go's spellings
		return 0, false
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil || v != 0 // out of range, it is infinite
}

// parseShortDecimal is the fast path, for up to 15 digits and no exponent. The digits and the power
// of ten are then both exact, so their quotient is rounded correctly.
func parseShortDecimal(cell string) (float64, bool) {
	digits, negative := strings.CutPrefix(cell, "-")
	if len(digits) == 0 || len(digits) >= len(powersOfTen) || digits == "." {
		return 0, false
	}
	mantissa, point := 0, -1
	for i := range len(digits) {
		switch c := digits[i]; {
		case c >= '0' && c <= '9':
			mantissa = 10*mantissa + int(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	v := float64(mantissa)
	if point >= 0 {
		v /= powersOfTen[len(digits)-1-point]
	}
	if negative {
		v = -v
	}
	return v, true
}

// parseLooseNumber also takes a decimal comma.
func parseLooseNumber(cell string) (float64, bool) {
	if strings.HasSuffix(cell, ",") {
		return 0, false
	}
	return parseNumber(strings.Replace(cell, ",", ".", 1))
}

func isNumber(cell string) bool {
	_, ok := parseLooseNumber(cell)
	return ok
}

// parseTruth reads true and false, in any case, as 1 and 0.
func parseTruth(cell string) (float64, bool) {
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}

// isValue reports whether a cell is a number or a truth value.
func isValue(cell string) bool {
	_, isTruth := parseTruth(cell)
	return isTruth || isNumber(cell)
}

func isInfinite(v float32) bool { return v > math.MaxFloat32 || v < -math.MaxFloat32 }

func isWhole(v float64) bool { return v == math.Trunc(v) && math.Abs(v) < 1<<53 }

// decimalMarks is the evidence that tells a decimal comma from one that groups thousands.
type decimalMarks struct {
	point, comma         string // a cell with each
	pointLine, commaLine int
	commaIsDecimal       bool // some cell could not be a grouped whole number
}

var groupedThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

func (m *decimalMarks) seeComma(number string, line int) {
	if m.commaIsDecimal || !strings.Contains(number, ",") {
		return
	}
	if m.comma == "" {
		m.comma, m.commaLine = number, line
	}
	m.commaIsDecimal = !groupedThousands.MatchString(number)
}

func (m *decimalMarks) merge(other decimalMarks) {
	if m.point == "" {
		m.point, m.pointLine = other.point, other.pointLine
	}
	if m.comma == "" {
		m.comma, m.commaLine = other.comma, other.commaLine
	}
	m.commaIsDecimal = m.commaIsDecimal || other.commaIsDecimal
}

func (m *decimalMarks) check(separator byte, unit string) error {
	const advice = "save the numbers with one decimal mark, and no thousands separator"
	switch {
	case m.comma != "" && m.point != "":
		return usererr.Errorf("%s %d has %s and %[1]s %[4]d has %s, so comma and point cannot both be decimal marks; %s", unit, m.commaLine, quote(m.comma), m.pointLine, quote(m.point), advice)
	case m.comma != "" && !m.commaIsDecimal && separator != ';':
		return usererr.Errorf("%s %d: the comma in %s could mark decimals or thousands; %s", unit, m.commaLine, quote(m.comma), advice)
	}
	return nil
}
