package datafile

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// delimitedTable is a table in text, with rows of equal length. It splits the text anew for each use,
// so that the only large allocation is the result, made once its size is known.
type delimitedTable struct {
	r    *reader
	text string
	dialect
	lines       []int            // of each sample
	edgeColumns map[int][]string // the cells of the first and last column, which are often wanted
}

func (r *reader) parseDelimited(text string) (*delimitedTable, error) {
	l, err := r.sniffDialect(text)
	if err != nil {
		return nil, err
	}
	d := &delimitedTable{r: r, text: text, dialect: l}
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
		first = append(first, rec.cells[0])
		last = append(last, rec.cells[width-1])
	}
	if n := len(first) - 1; n > 0 && summaryName.MatchString(first[n]) && slices.Index(first, first[n]) == n {
		return nil, usererr.Errorf("line %d: the row %s sums up the others, and is not a sample; remove it", d.lines[n], quote(first[n]))
	}
	d.edgeColumns = map[int][]string{0: first, width - 1: last}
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
func (d *delimitedTable) samples() iter.Seq[record] {
	return func(yield func(record) bool) {
		for rec := range records(d.text, d.separator) {
			isComment := rec.comment || len(rec.cells) != len(d.isText) && strings.HasPrefix(rec.cells[0], "#")
			if rec.line < d.firstLine || isComment {
				continue
			}
			if d.r.ctx.Err() != nil || !yield(rec) {
				return
			}
		}
	}
}

func (d *delimitedTable) rows() int { return len(d.lines) }

func (d *delimitedTable) location(i int) string { return fmt.Sprintf("line %d", d.lines[i]) }

func (d *delimitedTable) columns() []column {
	cols := make([]column, len(d.isText))
	for j := range cols {
		cols[j] = column{position: j, text: d.isText[j], width: 1}
		if d.names != nil {
			cols[j].name = d.names[j]
		}
	}
	// pandas leaves its index without a name.
	cols[0].index = d.names != nil && cols[0].name == "" && !slices.ContainsFunc(d.edgeColumns[0], func(cell string) bool {
		v, ok := parseLooseNumber(cell)
		return cell == "" || ok && !isWhole(v)
	})
	return cols
}

func (d *delimitedTable) firstRow() []string {
	for rec := range d.samples() {
		return rec.cells
	}
	return nil
}

func (d *delimitedTable) cells(j int) ([]string, error) {
	if cells, ok := d.edgeColumns[j]; ok {
		return slices.Clone(cells), nil
	}
	cells := make([]string, 0, d.rows())
	for rec := range d.samples() {
		cells = append(cells, rec.cells[j])
	}
	return cells, d.r.ctx.Err()
}

func (d *delimitedTable) numbers(cols []column) ([]float32, error) {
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
