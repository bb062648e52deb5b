package datafile

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// delimited is a table in text, with rows of equal length. It splits the text anew for each use,
// so that the only large allocation is the result, made once its size is known.
type delimited struct {
	r    *reader
	text string
	layout
	lines []int            // of each sample
	edges map[int][]string // the cells of the first and last column, which are often wanted
}

func (r *reader) parseDelimited(text string) (*delimited, error) {
	l, err := r.sniffLayout(text)
	if err != nil {
		return nil, err
	}
	d := &delimited{r: r, text: text, layout: l}
	width := len(l.isText)
	var first, last []string
	for rec := range d.samples() {
		if len(rec.cells) != width {
			return nil, raggedError(rec, width)
		}
		// Each row also costs its line number, and two strings.
		if n := len(d.lines) + 1; int64(n)*int64(max(4*(width-2), 40)) > r.MaxBytes {
			return nil, tooLarge(fmt.Sprintf("its first %d rows of %d values fill the memory allowed", n, width), r.MaxBytes)
		}
		d.lines = append(d.lines, rec.line)
		first, last = append(first, rec.cells[0]), append(last, rec.cells[width-1])
	}
	if n := len(first) - 1; n > 0 && summaryName.MatchString(first[n]) && slices.Index(first, first[n]) == n {
		return nil, usererr.Errorf("line %d: the row %s sums up the others, and is not a sample; remove it", d.lines[n], quote(first[n]))
	}
	d.edges = map[int][]string{0: first, width - 1: last}
	return d, r.ctx.Err()
}

var summaryName = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|mean|average):?$`)

func raggedError(rec record, width int) error {
	if rec.last && len(rec.cells) < width {
		return usererr.Errorf("line %d: the last row has %d of %d cells, so the file looks cut off; copy or download it again", rec.line, len(rec.cells), width)
	}
	return usererr.Errorf("line %d: the row has %d cells, but the others have %d; give every row the same columns, or remove the line", rec.line, len(rec.cells), width)
}

// samples yields the rows below the header. It stops early if the context ends.
func (d *delimited) samples() iter.Seq[record] {
	return func(yield func(record) bool) {
		for rec := range records(d.text, d.separator) {
			if rec.line < d.firstLine || rec.comment || len(rec.cells) != len(d.isText) && strings.HasPrefix(rec.cells[0], "#") {
				continue
			}
			if d.r.ctx.Err() != nil || !yield(rec) {
				return
			}
		}
	}
}

func (d *delimited) rows() int { return len(d.lines) }

func (d *delimited) place(i int) string { return fmt.Sprintf("line %d", d.lines[i]) }

func (d *delimited) columns() []column {
	cols := make([]column, len(d.isText))
	for j := range cols {
		cols[j] = column{position: j, text: d.isText[j], width: 1}
		if d.names != nil {
			cols[j].name = d.names[j]
		}
	}
	// pandas leaves its index without a name.
	cols[0].index = d.names != nil && cols[0].name == "" && !slices.ContainsFunc(d.edges[0], func(cell string) bool {
		v, ok := parseLooseNumber(cell)
		return cell == "" || ok && !isWhole(v)
	})
	return cols
}

func (d *delimited) firstRow() []string {
	for rec := range d.samples() {
		return rec.cells
	}
	return nil
}

func (d *delimited) cells(j int) ([]string, error) {
	if cells, ok := d.edges[j]; ok {
		return slices.Clone(cells), nil
	}
	cells := make([]string, 0, d.rows())
	for rec := range d.samples() {
		cells = append(cells, rec.cells[j])
	}
	return cells, d.r.ctx.Err()
}

func (d *delimited) numbers(cols []column) ([]float32, error) {
	values := make([]float32, 0, d.rows()*len(cols))
	var marks decimalMarks
	for rec := range d.samples() {
		for k := range cols {
			v, problem := marks.parse(rec.cells[cols[k].position], rec.line)
			if problem != "" {
				return nil, usererr.Errorf("line %d, %s: %s", rec.line, cols[k], problem)
			}
			values = append(values, v)
		}
	}
	if err := d.r.ctx.Err(); err != nil {
		return nil, err
	}
	return values, marks.check(d.separator)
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
			return truthValue(cell)
		}
		if strings.Contains(cell, ",") {
			if m.comma == "" {
				m.comma, m.commaLine = cell, line
			}
			m.commaIsDecimal = m.commaIsDecimal || !groupedThousands.MatchString(cell)
		}
		if !(math.Abs(v) <= math.MaxFloat32) {
			return 0, notFinite(v)
		}
	}
	if m.point == "" && strings.IndexByte(cell, '.') >= 0 {
		m.point, m.pointLine = cell, line
	}
	return float32(v), ""
}

// truthValue reads the one kind of word that can be a feature.
func truthValue(cell string) (value float32, problem string) {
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
