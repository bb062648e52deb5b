package datafile

import (
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A dialect is the separator, header and column types of delimited text, inferred from its first rows.
type dialect struct {
	separator byte
	head      []record // the first rows
	isText    []bool   // for each column, whether most of its cells are not numbers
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

// sniffSeparator chooses the separator that makes the largest share of cells numbers. Splitting
// "1,5;2,5" at commas gives numbers too, but not only numbers.
func sniffSeparator(text string) (separator byte, head []record) {
	separator, head = noSeparator, firstRecords(text, noSeparator)
	best := -1.0
	for _, candidate := range []byte{';', '\t', ',', '|', whitespace} {
		rows := firstRecords(text, candidate)
		var cells, filled, numbers int
		later := body(rows)
		for _, rec := range later {
			cells += len(rec.cells)
			for _, cell := range rec.cells {
				if !isMissing(cell) {
					filled++
					numbers += count(isNumber(cell))
				}
			}
		}
		splits := 2*cells > 3*len(later)
		share := float64(numbers) / float64(max(filled, 1))
		if splits && share > best && (candidate != whitespace || numbers > 0) {
			separator, head, best = candidate, rows, share
		}
	}
	return separator, head
}

// count is 1 for true and 0 for false.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// sniffDialect finds the separator, the kind of each column, the header and the first sample.
func (r *reader) sniffDialect(text string) (l dialect, err error) {
	l.separator, l.head = sniffSeparator(text)
	if len(body(l.head)) == 0 {
		return l, errNoSamples
	}
	width := usualWidth(l.head)
	if width > maxCells {
		return l, usererr.Errorf("its lines have more than %d cells; put each sample on a line of its own", maxCells)
	}
	l.isText = textColumns(l.head, width)
	first := 0
	for first < len(l.head) && !l.isSample(first) {
		first++
	}
	if first == len(l.head) {
		return l, errNoSamples
	}
	l.firstLine = l.head[first].line
	titles := l.head[:first]
	for i, rec := range slices.Backward(titles) {
		// The lowest row that can be a header is taken, unless only a higher one names the labels.
		if l.names != nil && (hasLabelName(l.names) || !hasLabelName(rec.cells)) {
			continue
		}
		names, err := l.header(rec)
		if err != nil {
			return l, err
		}
		if names != nil {
			l.names = names
			titles = slices.Concat(l.head[:i], l.head[i+1:first])
		}
	}
	for _, rec := range titles {
		if !rec.comment {
			r.note("line %d is neither the header nor a sample, and is skipped: %s", rec.line, quote(strings.TrimSpace(strings.Join(rec.cells, " "))))
		}
	}
	return l, nil
}

func hasLabelName(cells []string) bool { return slices.ContainsFunc(cells, labelName.MatchString) }

var errNoSamples = usererr.Errorf("it has no rows of numbers; check that this is the data, with a sample on each line")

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
func textColumns(head []record, width int) []bool {
	balance, bodyLine := make([]int, width), body(head)[0].line
	for _, rec := range head {
		if rec.comment {
			continue
		}
		weight := 1 + len(head)*count(rec.line >= bodyLine)
		for j, cell := range rec.cells[:min(width, len(rec.cells))] {
			if !isMissing(cell) {
				balance[j] += weight * (1 - 2*count(isNumber(cell)))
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
func (l dialect) isSample(i int) bool {
	rec := l.head[i]
	if rec.comment || l.isNumberedHeader(i) {
		return false
	}
	var numbers, words, misplaced int
	for j, cell := range rec.cells {
		switch {
		case isMissing(cell):
		case isNumber(cell):
			numbers++
		case labelName.MatchString(cell) && !l.recurs(i, j):
			return false
		default:
			words++
			misplaced += count(j >= len(l.isText) || !l.isText[j])
		}
	}
	fills := len(rec.cells) == len(l.isText) && 2*(numbers+words) > len(rec.cells)
	switch {
	case misplaced == 0:
		return numbers > 0 || words == 0 || fills
	case l.headerFollows(i):
		return false
	case fills:
		return numbers >= misplaced
	}
	return numbers > 3*misplaced
}

// headerFollows reports whether a row below row i names the labels and has no numbers.
func (l dialect) headerFollows(i int) bool {
	return slices.ContainsFunc(l.head[i+1:], func(rec record) bool {
		return !rec.comment && hasLabelName(rec.cells) && !slices.ContainsFunc(rec.cells, isNumber)
	})
}

// recurs reports whether a later row of the head has the same cell j as row i.
func (l dialect) recurs(i, j int) bool {
	return slices.ContainsFunc(l.head[i+1:], func(rec record) bool { return j < len(rec.cells) && rec.cells[j] == l.head[i].cells[j] })
}

// isNumberedHeader recognises the header 0, 1, 2, … that pandas writes for unnamed columns. A
// short one could be a sample, unless the next row shows that samples are not whole numbers.
func (l dialect) isNumberedHeader(i int) bool {
	cells := l.head[i].cells
	indexed := cells[0] == ""
	cells = cells[count(indexed):]
	headerAbove := i > 0 && !l.head[i-1].comment && len(l.head[i-1].cells) == len(l.isText) && !slices.Contains(l.head[i-1].cells[1:], "")
	if headerAbove || i+1 == len(l.head) || len(l.isText) == 1 {
		return false
	}
	for j, cell := range cells {
		if v, ok := parseShortDecimal(cell); !ok || v != float64(j) || strings.Contains(cell, ".") {
			return false
		}
	}
	fractionsBelow := slices.ContainsFunc(l.head[i+1].cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") })
	return indexed || len(cells) >= 6 || len(cells) >= 3 && fractionsBelow
}

// header returns the names that rec gives the columns, or nil if it is a title.
func (l dialect) header(rec record) ([]string, error) {
	names, width := rec.cells, len(l.isText)
	filled := 0
	for _, name := range names {
		filled += count(name != "")
	}
	namesLabels := hasLabelName(names)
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
	return nil, usererr.Errorf("line %d: the header has %d names, but the rows have %d cells; give each column a name, in quotes if it holds a separator", rec.line, len(names), width)
}

// startsWithRowNames reports whether the first column could be the row names that R writes
// without a name in the header.
func (l dialect) startsWithRowNames() bool {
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
