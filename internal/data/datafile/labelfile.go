package datafile

import (
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func (r *reader) readTextLabels(in input) ([]string, error) {
	text, err := r.readText(in)
	if err != nil {
		return nil, err
	}
	table, err := r.parseDelimited(text)
	if err != nil {
		return nil, err
	}
	return r.tableLabels(table)
}

// tableLabels reads a label on each line, all labels on one line, or a table with a column of them.
func (r *reader) tableLabels(table *delimitedTable) ([]string, error) {
	if table.rows() == 1 && len(table.cols) > 2 && r.Labels == "" {
		for rec := range table.samples {
			return r.textLabels(rec.cells, numberedSample)
		}
	}
	p, err := r.newColumnRoles(table)
	if err != nil {
		return nil, err
	}
	if p.label == nil {
		if err := p.dropIdentifiers(); err != nil {
			return nil, err
		}
		left := p.remaining()
		if len(left) > 1 && table.separator == whitespace && left[0].hasWords && table.layout.names == nil { // names such as "class 1"
			var cells []string
			for rec := range table.samples {
				cells = append(cells, strings.Join(rec.cells[left[0].position:], " "))
			}
			return r.textLabels(cells, table.location)
		}
		if len(left) != 1 {
			return nil, usererr.Errorf("it has %d columns, and none is evidently the labels; keep one column, or name it label", len(table.cols))
		}
		p.label = left[0]
	}
	return p.labels(allRows(table.rows()))
}
