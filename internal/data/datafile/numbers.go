package datafile

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseNumber reads a decimal number with a point, NaN or an infinity.
func parseNumber(cell string) (float64, bool) {
	if v, ok := parseShortDecimal(cell); ok {
		return v, true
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

// decimalMarks reads numbers with a decimal point or comma, and keeps the evidence that tells a
// decimal comma from one that groups thousands.
type decimalMarks struct {
	point, comma         string // the first cell with each
	pointLine, commaLine int
	commaIsDecimal       bool // some cell could not be a grouped whole number
}

var (
	groupedThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	// formattedNumber allows grouped digits, brackets or a last minus for the sign, a currency and a unit.
	formattedNumber = regexp.MustCompile(`^\(?[-+−]?(\p{Sc}\pZ?)?-?(\d{1,3}([,.'’\pZ]\d{3})+|\d+)([.,]\d+)?(\pZ?[%\p{Sc}]|\pZ[\pL°/]{1,4}|[-)])?$`)
	complexNumber   = regexp.MustCompile(`^\(?[-+.\deE]*\d[ij]\)?$`)
)

// parse returns the value of a cell, or what is wrong with it.
func (m *decimalMarks) parse(cell string, line int) (value float32, problem string) {
	v, ok := parseShortDecimal(cell)
	if !ok {
		if v, ok = parseLooseNumber(cell); !ok {
			return parseBool(cell)
		}
		if strings.Contains(cell, ",") {
			if m.comma == "" {
				m.comma, m.commaLine = cell, line
			}
			m.commaIsDecimal = m.commaIsDecimal || !groupedThousands.MatchString(cell)
		}
		if !(math.Abs(v) <= math.MaxFloat32) {
			return 0, notFiniteReason(v)
		}
	}
	if m.point == "" && strings.IndexByte(cell, '.') >= 0 {
		m.point, m.pointLine = cell, line
	}
	return float32(v), ""
}

// parseBool reads the one kind of word that can be a feature.
func parseBool(cell string) (value float32, problem string) {
	switch {
	case strings.EqualFold(cell, "true"):
		return 1, ""
	case strings.EqualFold(cell, "false"):
		return 0, ""
	case cell == "":
		return 0, "the cell is empty; fill it in, or remove the row"
	case isMissing(cell):
		return 0, "the value is missing (" + cell + "); fill it in, or remove the row"
	case complexNumber.MatchString(cell):
		return 0, quote(cell) + " is a complex number; save its real part or its magnitude"
	case formattedNumber.MatchString(cell):
		return 0, quote(cell) + " is not a plain number; save the column without thousands separators, units or brackets, and with any minus sign first"
	}
	return 0, quote(cell) + " is not a number; correct it, or set features to leave the column out"
}

func (m *decimalMarks) check(separator byte) error {
	const advice = "save the numbers with one decimal mark, and no thousands separator"
	switch {
	case m.comma != "" && m.point != "":
		return usererr.Errorf("line %d has %s and line %d has %s, so comma and point cannot both be decimal marks; %s", m.commaLine, quote(m.comma), m.pointLine, quote(m.point), advice)
	case m.comma != "" && !m.commaIsDecimal && separator != ';':
		return usererr.Errorf("line %d: the comma in %s could mark decimals or thousands; %s", m.commaLine, quote(m.comma), advice)
	}
	return nil
}
