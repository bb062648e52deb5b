package dataset

import (
	"slices"
	"strconv"
)

// A Schema describes the columns of a table. A name is "" if it is unknown, as all are after [Decode].
type Schema struct {
	Features   []Column
	ID, Labels string // the columns that hold those; without a header, "id" and a position from 0
	LikelyID   string // a column that was left out because it looks like an id
}

// A Column is a feature as a table has it, before one-hot encoding.
type Column struct {
	Name       string
	Categories []string // its words, sorted; nil for a column of numbers
}

// describe names column j for a message.
func (c Column) describe(j int) string {
	if c.Name == "" {
		return "feature " + strconv.Itoa(j+1)
	}
	return "column " + strconv.Quote(c.Name)
}

// origin is what a set knows of its file. It is no part of the set's encoding.
type origin struct {
	names             []string // nil, or one for each column
	idName, labelName string
	likelyID          string
	ids               []string // nil, or one for each sample
	fileRows          []int    // nil if the samples are the file's, in order
}

func (o origin) subset(indices []int) origin {
	if o.ids != nil {
		o.ids = gatherRows(o.ids, 1, indices)
	}
	if o.fileRows != nil {
		o.fileRows = gatherRows(o.fileRows, 1, indices)
	} else {
		o.fileRows = slices.Clone(indices)
	}
	return o
}

// Schema returns the set's columns.
func (s *Set) Schema() Schema {
	return Schema{Features: columnsOf(s.cols, s.names, s.categories), ID: s.idName, Labels: s.labelName, LikelyID: s.likelyID}
}

// columnsOf takes names and categories that are nil, or have an item for each column.
func columnsOf(count int, names []string, categories categories) []Column {
	columns := make([]Column, count)
	for j := range columns {
		columns[j].Categories = slices.Clone(categories.of(j))
		if len(names) == count {
			columns[j].Name = names[j]
		}
	}
	return columns
}

// Features returns the number of features after one-hot encoding.
func (s *Set) Features() int { return s.categories.width(s.cols) }

// ID returns the cell of sample i in the id column, or "" if there is no such column.
func (s *Set) ID(i int) string {
	if s.ids == nil {
		return ""
	}
	return s.ids[i]
}

// FileRow returns the place of sample i among the samples of its file, from 0.
func (s *Set) FileRow(i int) int {
	if s.fileRows == nil {
		return i
	}
	return s.fileRows[i]
}

// oneHotNames names the features that the columns become, as pandas does: "site_A" for the word A
// in the column site. A column without a name goes by its number from 1.
func oneHotNames(columns []Column) (names []string) {
	for j, c := range columns {
		if c.Name == "" {
			c.Name = strconv.Itoa(j + 1)
		}
		if c.Categories == nil {
			names = append(names, c.Name)
		}
		for _, word := range c.Categories {
			names = append(names, c.Name+"_"+word)
		}
	}
	return names
}
