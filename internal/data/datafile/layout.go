package datafile

import (
	"iter"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A layout says where the header and the samples of delimited text lie. It is inferred from the first rows.
type layout struct {
	r         *reader
	text      string
	separator byte
	unit      string   // what messages call a line
	head      []record // the first rows
	isText    []bool   // for each column, whether most of its cells in the head are words
	names     []string // nil without a header
	firstLine int      // of the samples
}

// firstRecords returns the first rows: enough that samples outnumber titles and header.
func firstRecords(text string, separator byte) []record {
	const maxHeadRows, maxHeadCells = 60, 1 << 18
	var head []record
	cells := 0
	for rec := range records(text, separator) {
		if rec.comment && len(head) > 0 && head[len(head)-1].comment {
			head = head[:len(head)-1] // only the last of a run can be a header
		}
		rec.cells = slices.Clone(rec.cells)
		head = append(head, rec)
		cells += len(rec.cells)
		if len(head) == maxHeadRows || cells > maxHeadCells && len(head) > 4 || cells > maxCells {
			break
		}
	}
	return head
}

// body returns the later half of the head, without comments. It is likely to be all samples.
func body(head []record) []record {
	rows := slices.DeleteFunc(slices.Clone(head), func(rec record) bool { return rec.comment })
	return rows[len(rows)/2:]
}

// count is 1 for true and 0 for false.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// findLayout finds the header and the first sample.
func (r *reader) findLayout(text string, separator byte, unit string) (layout, error) {
	l := layout{r: r, text: text, separator: separator, unit: unit, head: firstRecords(text, separator)}
	if len(body(l.head)) == 0 {
		return l, errNoSamples
	}
	width := usualWidth(l.head)
	if width > maxCells {
		return l, usererr.Errorf("its lines have more than %d cells; put each sample on a line of its own", maxCells)
	}
	l.isText = l.textColumns(width)
	first := 0
	for first < len(l.head) && !l.isSample(first) {
		first++
	}
	if first == len(l.head) {
		return l, errNoSamples
	}
	header, err := l.findHeader(first)
	switch {
	case r.Header != nil && !*r.Header:
		if header >= 0 && !l.head[header].comment {
			first = header
		}
		header, l.names = -1, nil
	case err != nil:
		return l, err
	case header < 0 || l.head[header].comment:
		isHeader, err := l.sampleIsHeader(first)
		if err != nil {
			return l, err
		}
		if isHeader {
			header, l.names = first, l.head[first].cells
			first++
		}
	}
	if first == len(l.head) {
		return l, errNoSamples
	}
	l.firstLine = l.head[first].line
	for i, rec := range l.head[:first] {
		if !rec.comment && i != header {
			r.note("%s %d is neither the header nor a sample, and is skipped: %s", unit, rec.line, quote(strings.TrimSpace(strings.Join(rec.cells, " "))))
		}
	}
	return l, nil
}

// findHeader sets the names from a row above the first sample, and returns its index or -1. It takes
// the lowest row that can be a header, unless only a higher one names the labels or lacks gaps.
func (l *layout) findHeader(first int) (header int, err error) {
	header, l.firstLine = -1, l.head[first].line
	for i, rec := range slices.Backward(l.head[:first]) {
		if l.names != nil && (l.hasKnownName(l.names) || !l.hasKnownName(rec.cells) && !l.isUnitsBelow(rec)) {
			continue
		}
		names, err := l.header(rec)
		if err != nil {
			return -1, err
		}
		if names != nil {
			header, l.names = i, names
		}
	}
	return header, nil
}

// isUnitsBelow reports whether the names found so far are rather the units of those in rec.
func (l layout) isUnitsBelow(rec record) bool {
	return !rec.comment && len(rec.cells) == len(l.names) && areDistinctNames(rec.cells) && !areDistinctNames(l.names)
}

// areDistinctNames allows a blank first name, which is that of an index.
func areDistinctNames(cells []string) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(cells)))
	return len(distinct) == len(cells) && !slices.Contains(cells[1:], "")
}

// samples yields the rows from the first sample on, without comments.
func (l layout) samples() iter.Seq[record] {
	return func(yield func(record) bool) {
		for rec := range records(l.text, l.separator) {
			isComment := rec.comment || len(rec.cells) != len(l.isText) && strings.HasPrefix(rec.cells[0], "#")
			if rec.line >= l.firstLine && !isComment && !yield(rec) {
				return
			}
		}
	}
}

// isGap is generous, since what it decides is only where the samples start.
func (l layout) isGap(cell string) bool { return isUsualMissing(cell) || l.r.isMissing(cell) }

// isKnownName reports whether a cell is a usual name for labels, or a name that the request uses.
func (l layout) isKnownName(cell string) bool {
	_, inWhere := l.r.Where[cell]
	return labelName.MatchString(cell) || cell != "" && !isNumber(cell) && (inWhere || cell == l.r.Labels && cell != NoLabels || cell == l.r.ID)
}

func (l layout) hasKnownName(cells []string) bool { return slices.ContainsFunc(cells, l.isKnownName) }

var errNoSamples = usererr.Errorf("it has no samples; check that this is the data, with a sample on each line")

// usualWidth returns the commonest number of cells, among the rows with numbers if there are any.
// Of equally common ones, it takes the first to get there.
func usualWidth(head []record) int {
	var width int
	votes := map[int]int{}
	for _, rec := range head {
		if rec.comment {
			continue
		}
		votes[len(rec.cells)] += 1 + len(head)*count(slices.ContainsFunc(rec.cells, isNumber))
		if votes[len(rec.cells)] > votes[width] {
			width = len(rec.cells)
		}
	}
	return width
}

// textColumns lets the cells of each column vote. Those in the body of the head outweigh all
// others, which count where the body is empty, as it can be in a column of labels.
func (l layout) textColumns(width int) []bool {
	balance, bodyLine := make([]int, width), body(l.head)[0].line
	for _, rec := range l.head {
		if rec.comment {
			continue
		}
		weight := 1 + len(l.head)*count(rec.line >= bodyLine)
		for j, cell := range rec.cells[:min(width, len(rec.cells))] {
			if !l.isGap(cell) {
				balance[j] += weight * (1 - 2*count(isValue(cell)))
			}
		}
	}
	isText := make([]bool, width)
	for j, b := range balance {
		isText[j] = b > 0
	}
	return isText
}

// isSample tells the first sample from the titles and header above it. A doubtful row counts as a
// sample, so that a fault in it is refused and not skipped.
func (l layout) isSample(i int) bool {
	rec := l.head[i]
	if rec.comment || l.isNumberedHeader(i) {
		return false
	}
	var numbers, words, misplaced int
	for j, cell := range rec.cells {
		switch {
		case l.isGap(cell):
		case isValue(cell):
			numbers++
		case l.isKnownName(cell) && !l.recurs(i, j):
			return false
		case len(rec.cells) == len(l.isText) && l.recurs(i, j) && !l.isRepeated(i):
			numbers++ // a category speaks for a sample as a number does
		default:
			words++
			misplaced += count(j >= len(l.isText) || !l.isText[j])
		}
	}
	fills := len(rec.cells) == len(l.isText) && 2*(numbers+words) > len(rec.cells)
	switch {
	case (misplaced > 0 || !fills) && l.headerFollows(i):
		return false
	case misplaced == 0:
		return numbers > 0 || words == 0 || fills
	case fills:
		return numbers >= misplaced
	}
	return numbers > 3*misplaced
}

// headerFollows reports whether a row below row i has no numbers, and names the labels or most
// of the columns of numbers.
func (l layout) headerFollows(i int) bool {
	for k := i + 1; k < len(l.head); k++ {
		rec := l.head[k]
		if rec.comment || slices.ContainsFunc(rec.cells, isValue) {
			continue
		}
		named := 0
		for j, cell := range rec.cells {
			if l.isKnownName(cell) && !l.recurs(k, j) && !slices.Contains(l.head[i].cells, cell) {
				return true
			}
			named += count(j < len(l.isText) && !l.isText[j] && !l.isGap(cell))
		}
		if named > 1 && len(rec.cells) == len(l.isText) && areDistinctNames(rec.cells) && slices.Contains(l.head[i].cells, "") {
			return true
		}
	}
	return false
}

// isRepeated reports whether row i has no numbers and comes again, as the header of joined files does.
func (l layout) isRepeated(i int) bool {
	cells := l.head[i].cells
	return slices.Contains(l.isText, false) && !slices.ContainsFunc(cells, isValue) &&
		slices.ContainsFunc(l.head[i+1:], func(rec record) bool { return slices.Equal(rec.cells, cells) })
}

// recurs reports whether another row of the head has the same cell j as row i.
func (l layout) recurs(i, j int) bool {
	return slices.ContainsFunc(l.head, func(rec record) bool {
		return rec.line != l.head[i].line && j < len(rec.cells) && rec.cells[j] == l.head[i].cells[j]
	})
}

// header returns the names that rec gives the columns, or nil if it is a title.
func (l layout) header(rec record) ([]string, error) {
	names, width := rec.cells, len(l.isText)
	filled := 0
	for _, name := range names {
		filled += count(name != "")
	}
	namesLabels := l.hasKnownName(names)
	if !namesLabels && (2*filled < width || len(names) != width && (l.separator == whitespace || len(names) == 1 || rec.comment)) {
		return nil, nil
	}
	last := l.head[len(l.head)-1].cells
	switch {
	case len(names) == width+1 && names[width] == "":
		return names[:width], nil
	case len(names) == width-1 && last[len(last)-1] == "": // the samples end in a separator
		return append(names, ""), nil
	case len(names) == width-1 && l.startsWithRowNames():
		return slices.Insert(names, 0, ""), nil
	case len(names) == width:
		return names, nil
	case rec.comment || 2*len(names) <= width || l.separator == whitespace && !labelName.MatchString(names[0]) && !labelName.MatchString(names[len(names)-1]):
		return nil, nil
	case !namesLabels && (len(names) < width-1 || len(names) > width+1):
		return nil, nil
	}
	return nil, usererr.Errorf("%s %d: the header has %d names, but the rows have %d cells; give each column a name, in quotes if it holds a separator", l.unit, rec.line, len(names), width)
}

// startsWithRowNames reports whether the first column could be the row names that R writes
// without a name in the header.
func (l layout) startsWithRowNames() bool {
	seen := map[string]bool{}
	for _, rec := range l.head {
		if rec.line >= l.firstLine && !rec.comment {
			if seen[rec.cells[0]] || !l.isText[0] && strings.ContainsAny(rec.cells[0], ".,") {
				return false
			}
			seen[rec.cells[0]] = true
		}
	}
	return true
}
