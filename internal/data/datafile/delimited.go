package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// delimitedTable is a table in delimited text.
type delimitedTable struct {
	textTable
	layout layout
}

// parseDelimited finds the separator, and reads the table.
func (r *reader) parseDelimited(text string) (*delimitedTable, error) {
	separator, err := r.separator(text)
	if err != nil {
		return nil, err
	}
	return r.parseRows(text, separator, "line")
}

// parseRows reads text whose separator is known. Messages call each of its lines a unit.
func (r *reader) parseRows(text string, separator byte, unit string) (*delimitedTable, error) {
	l, err := r.findLayout(text, separator, unit)
	if err != nil {
		return nil, err
	}
	d := &delimitedTable{layout: l, textTable: textTable{r: r, separator: separator, unit: unit}}
	for j := range l.isText {
		d.cols = append(d.cols, &column{position: j, width: 1})
		if l.names != nil {
			d.cols[j].name = columnName(l.names[j])
		}
	}
	var checks rowChecks
	d.samples = func(yield func(record) bool) {
		for rec := range l.samples() {
			if checks.accept(l, rec) && !yield(rec) {
				return
			}
		}
	}
	if err := d.scan(min(lineCount(text)*len(d.cols), len(text)+1)); err != nil {
		return nil, err
	}
	if d.rows() == 0 {
		return nil, errNoSamples
	}
	// pandas leaves its index without a name.
	first := d.cols[0]
	first.index = l.names != nil && first.name == "" && !first.hasFractions && !checks.firstHasGap
	r.decimalComma = d.hasDecimalComma()
	return d, checks.report(r, unit)
}

// rowChecks finds the rows among the samples that are something else.
type rowChecks struct {
	remarks        int
	remark         string // the first
	remarkLine     int
	headerLine     int    // where the header is repeated, or 0
	summary        string // the first cell of the first row that is named like a total
	summaryLine    int
	lastSampleLine int
	firstHasGap    bool
}

var summaryName = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|mean|average):?$`)

// accept reports whether rec is a sample, and not a remark such as a footnote.
func (c *rowChecks) accept(l layout, rec record) bool {
	first := rec.cells[0]
	if first == "" {
		c.firstHasGap = true
	}
	if len(rec.cells) == len(l.isText) && isRemark(rec.cells) {
		if c.remarks++; c.remarks == 1 {
			c.remark, c.remarkLine = strings.Join(rec.cells, ""), rec.line
		}
		return false
	}
	c.lastSampleLine = rec.line
	if c.headerLine == 0 && slices.Equal(rec.cells, l.names) && !slices.ContainsFunc(l.names, isNumber) {
		c.headerLine = rec.line
	}
	if c.summaryLine == 0 && first != "" && first[0] >= 'A' && summaryName.MatchString(first) {
		c.summary, c.summaryLine = first, rec.line
	}
	return true
}

// isRemark reports whether a row is a phrase in its first cell, and nothing else.
func isRemark(cells []string) bool {
	return len(cells) > 2 && cells[1] == "" && strings.Contains(cells[0], " ") &&
		!slices.ContainsFunc(cells[2:], func(cell string) bool { return cell != "" })
}

func (c *rowChecks) report(r *reader, unit string) error {
	switch {
	case c.headerLine > 0:
		return usererr.Errorf("%s %d repeats the header; remove it, or keep each table in a file of its own", unit, c.headerLine)
	case c.summaryLine == c.lastSampleLine:
		return usererr.Errorf("%s %d: the row %s sums up the others, and is not a sample; remove it", unit, c.summaryLine, quote(c.summary))
	case c.remarks == 1:
		r.note("%s %d is a remark, not a sample, and is skipped: %s", unit, c.remarkLine, quote(c.remark))
	case c.remarks > 1:
		r.note("%d rows are remarks, not samples, and are skipped; the first is %s %d: %s", c.remarks, unit, c.remarkLine, quote(c.remark))
	}
	return nil
}

func raggedError(rec record, width int) error {
	problem := fmt.Sprintf("the row has %d cells, but the others have %d; give every row the same columns, remove the line, or set separator", len(rec.cells), width)
	if rec.last && len(rec.cells) < width {
		problem = fmt.Sprintf("the last row has %d of %d cells, so the file looks cut off; copy or download it again", len(rec.cells), width)
	}
	return usererr.Errorf("line %d: %s", rec.line, problem)
}

// readDelimited reads the samples of delimited text or of a worksheet.
func (r *reader) readDelimited(d *delimitedTable) (*Table, error) {
	hasValues := slices.ContainsFunc(d.cols, func(c *column) bool { return !c.hasWords && !c.isEmpty })
	if d.rows() == 1 && d.layout.names == nil && !hasValues && r.Header == nil && len(r.Columns) == 0 {
		return nil, errNoSamples // the one row is a header
	}
	// A file of labels has one column, in which a header looks like a label. pandas names it 0.
	if d.layout.names != nil && len(r.labels) == d.rows()+1 && r.Header == nil {
		name := r.labels[0]
		if name == "0" && slices.Contains(d.layout.names, "0") || !isNumber(name) && !slices.Contains(r.labels[1:], name) {
			r.note("the first line of %s, %s, is read as its header; set header if that is wrong", r.labelsPath, quote(name))
			r.labels = r.labels[1:]
		}
	}
	return r.readColumns(d)
}
