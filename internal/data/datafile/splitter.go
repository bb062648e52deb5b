package datafile

import (
	"iter"
	"slices"
	"strings"
)

// A record is a row of delimited text. Its cells are trimmed and unquoted.
type record struct {
	line    int
	cells   []string
	comment bool // it started with #, which the cells leave out
	last    bool // the text ends here, without a line ending
}

// These two separators do not stand for the byte itself.
const (
	whitespace  = ' '  // any run of spaces and tabs
	noSeparator = '\n' // a line is one cell
)

// maxCells bounds the cells of a record, and with them the memory that one long line can claim.
const maxCells = 1 << 22

// records yields the rows of text that are not blank. Their cells are valid until the next one.
func records(text string, separator byte) iter.Seq[record] {
	return func(yield func(record) bool) {
		s := splitter{rest: text, separator: separator}
		for s.rest != "" {
			rec := s.next()
			filled := slices.ContainsFunc(rec.cells, func(cell string) bool { return cell != "" })
			if filled && !yield(rec) {
				return
			}
		}
	}
}

// A splitter cuts delimited text into records. encoding/csv cannot do this job: it has no lines
// that end in a bare CR and no runs of blanks as a separator, and it either rejects a space after
// a closing quote or lets that cell swallow the ones that follow.
type splitter struct {
	rest      string
	separator byte
	lines     int
	cells     []string
	unclosed  bool // no closing quote is left in the text, so looking again would be wasted
}

func (s *splitter) next() record {
	s.lines++
	rec := record{line: s.lines}
	line, rest := cutLine(s.rest)
	if strings.HasPrefix(line, "# ") || line == "#" {
		rec.comment = true
		line, s.rest = line[1:], s.rest[1:]
	}
	s.cells = s.cells[:0]
	for pos := 0; pos <= len(line) && len(s.cells) <= maxCells; pos++ {
		for pos < len(line) && s.isPadding(line[pos]) {
			pos++
		}
		if pos == len(line) && s.separator == whitespace {
			break
		}
		var quoted string
		if pos < len(line) && line[pos] == '"' && !rec.comment {
			if end := s.closingQuote(pos + 1); end >= 0 && (end < len(line) || s.endsCell(end+1)) {
				quoted = strings.ReplaceAll(s.rest[pos+1:end], `""`, `"`)
				pos = end + 1
				if pos > len(line) { // the cell spans lines
					s.lines += strings.Count(quoted, "\n")
					line, rest = cutLine(s.rest[pos:])
					line = s.rest[:pos+len(line)]
				}
			}
		}
		start := pos
		for pos < len(line) && line[pos] != s.separator && (s.separator != whitespace || line[pos] != '\t') {
			pos++
		}
		cell := line[start:pos]
		if quoted != "" {
			cell = quoted + cell
		}
		s.cells = append(s.cells, strings.TrimSpace(cell))
	}
	rec.cells = s.cells
	rec.last = len(line) == len(s.rest)
	s.rest = rest
	return rec
}

// endsCell reports whether a cell ends at pos in rest. If none does after a quote on a later line,
// the opening quote is a stray one, which must not swallow the rows between.
func (s *splitter) endsCell(pos int) bool {
	return pos == len(s.rest) || s.rest[pos] == s.separator || strings.IndexByte(" \t\r\n", s.rest[pos]) >= 0
}

func (s *splitter) isPadding(c byte) bool { return c == ' ' || c == '\t' && s.separator != '\t' }

// closingQuote returns the index in rest of the first quote from pos on that is not doubled, or -1.
func (s *splitter) closingQuote(pos int) int {
	for !s.unclosed {
		i := strings.IndexByte(s.rest[pos:], '"')
		if i < 0 {
			s.unclosed = true
			break
		}
		pos += i + 1
		if !strings.HasPrefix(s.rest[pos:], `"`) {
			return pos - 1
		}
		pos++
	}
	return -1
}
