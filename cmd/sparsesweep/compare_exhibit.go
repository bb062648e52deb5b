package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

// terminalWidth is what notes are wrapped to, and tables try to fit.
const terminalWidth = 100

// exhibit is a table for a reader, with the notes that explain it.
type exhibit struct {
	heads []string
	cells [][]cell
	notes []string
}

// cell is an entry of an exhibit. The zero cell is a missing value.
type cell struct {
	text    string
	numeric bool // aligned to the right, and mathematics in LaTeX
}

func words(text string) cell   { return cell{text: text} }
func figures(text string) cell { return cell{text, text != ""} }

// valueCell is missing for the zero Value.
func valueCell(v study.Value) cell {
	if v == (study.Value{}) {
		return cell{}
	}
	return cell{analysis.Short(v), v.Kind() == study.KindNumber}
}

func (e exhibit) print(w io.Writer, format compareFormat) error {
	out := bufio.NewWriter(w)
	switch format {
	case markdownFormat:
		e.markdown(out)
	case latexFormat:
		e.latex(out)
	default:
		e.terminal(out)
	}
	return out.Flush()
}

// align spells the heads and then each row, and pads them into columns at least so wide.
func (e exhibit) align(spell func(cell) string, least int) (lines [][]string, right []bool) {
	heads := make([]cell, len(e.heads))
	for i, head := range e.heads {
		heads[i] = words(cmp.Or(head, " "))
	}
	widths, right := make([]int, len(heads)), make([]bool, len(heads))
	for _, row := range append([][]cell{heads}, e.cells...) {
		line := make([]string, len(row))
		for i, c := range row {
			line[i] = spell(cell{table.Harmless(c.text), c.numeric})
			widths[i], right[i] = max(widths[i], text.StringWidth(line[i]), least), right[i] || c.numeric
		}
		lines = append(lines, line)
	}
	for _, line := range lines {
		for i, entry := range line {
			padding := strings.Repeat(" ", widths[i]-text.StringWidth(entry))
			if line[i] = entry + padding; right[i] {
				line[i] = padding + entry
			}
		}
	}
	return lines, right
}

func plainly(c cell) string { return cmp.Or(c.text, "-") }

// width returns the columns that the table takes in a terminal.
func (e exhibit) width() int {
	lines, _ := e.align(plainly, 0)
	return text.StringWidth(strings.Join(lines[0], "  "))
}

func (e exhibit) terminal(out *bufio.Writer) {
	lines, _ := e.align(plainly, 0)
	for _, line := range lines {
		fmt.Fprintln(out, strings.TrimRight(strings.Join(line, "  "), " "))
	}
	for i, note := range e.notes {
		if i == 0 {
			fmt.Fprintln(out)
		}
		column := 0
		for word := range strings.SplitSeq(table.Harmless(note), " ") {
			space, width := " ", text.StringWidth(word)
			if column == 0 {
				space = ""
			} else if column+1+width > terminalWidth {
				space, column = "\n  ", -1
			}
			column += len(space) + width
			fmt.Fprint(out, space, word)
		}
		fmt.Fprintln(out)
	}
}

// markdownSpecial matches what Markdown would obey. An underscore within a word it leaves alone.
var markdownSpecial = regexp.MustCompile("[\\\\`*\\[\\]|~$]|\\b_+|_+\\b")

var htmlEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func escapeMarkdown(s string) string {
	return htmlEntities.Replace(markdownSpecial.ReplaceAllStringFunc(s, func(marks string) string {
		return `\` + strings.Join(strings.Split(marks, ""), `\`)
	}))
}

func (e exhibit) markdown(out *bufio.Writer) {
	lines, right := e.align(func(c cell) string {
		if c.numeric {
			return c.text
		}
		return escapeMarkdown(plainly(c))
	}, 4)
	rule := make([]string, len(right))
	for i, head := range lines[0] {
		if rule[i] = strings.Repeat("-", text.StringWidth(head)); right[i] {
			rule[i] = rule[i][1:] + ":"
		}
	}
	for _, line := range append([][]string{lines[0], rule}, lines[1:]...) {
		fmt.Fprintf(out, "| %s |\n", strings.Join(line, " | "))
	}
	fmt.Fprintf(out, "\n%s\n", escapeMarkdown(table.Harmless(strings.Join(e.notes, " "))))
}
