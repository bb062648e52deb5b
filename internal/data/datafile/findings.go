package datafile

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// noteCategories says which features are categories. cols has the column of each.
func (r *reader) noteCategories(t *Table, cols []*column) {
	var found []string
	for j, words := range t.Categories {
		if words != nil {
			found = append(found, fmt.Sprintf("%s (%d)", cols[j].shortName(), len(words)))
		}
	}
	if found != nil && len(r.Columns) == 0 {
		r.note("categories were found in %s, and are one-hot encoded", abridge(found))
	}
}

// noteGaps says which features have missing cells.
func (r *reader) noteGaps(t *Table, cols []*column) {
	gaps, total := make([]int, t.Cols), 0
	for k, v := range t.Floats {
		if math.IsNaN(float64(v)) {
			gaps[k%t.Cols]++
			total++
		}
	}
	var found []string
	var last *column
	advice := ""
	for j, c := range cols {
		if gaps[j] == 0 {
			continue
		}
		found, last = append(found, fmt.Sprintf("%s (%d)", c.shortName(), gaps[j])), c
		if c.kind == wordKind && r.MissingValues == nil && slices.Contains(c.cells.values, "NA") {
			advice = fmt.Sprintf(`; set missing_values if "NA" is a word in %s`, c)
		}
	}
	if total == 1 {
		r.note("1 cell is missing, in %s, and is filled in%s", last.shortName(), advice)
	} else if total > 1 {
		r.note("%d cells are missing, in %s, and are filled in%s", total, abridge(found), advice)
	}
}

// noteSerialDates points out numbers that are likely dates which have lost their format. A
// spreadsheet counts days from 1900.
func (r *reader) noteSerialDates(t *Table, cols []*column) {
	const year1930, year2000, year2036 = 10959, 36526, 49675
	for j, c := range cols {
		earliest := float32(year2000)
		if strings.Contains(strings.ToLower(c.name), "date") {
			earliest = year1930
		}
		inside, outside := 0, false
		for at := j; at < len(t.Floats) && !outside; at += t.Cols {
			v := t.Floats[at] // a gap is neither
			inside += count(v >= earliest)
			outside = v < earliest || v > year2036
		}
		if !outside && inside >= minRowsForCounter && c.name != "" && len(r.Columns) == 0 {
			r.note("%s is read as numbers, though they could be a spreadsheet's dates; name it in exclude if they are", c)
		}
	}
}
