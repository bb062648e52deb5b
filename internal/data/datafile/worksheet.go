package datafile

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// readSheet writes a worksheet as delimited text with a line for each row, so that its titles and
// header are found as in any such text.
func (w workbook) readSheet(sheet string) (*delimitedTable, error) {
	var lines []string
	left, right, size := math.MaxInt, 0, 0 // of the filled cells
	merged := w.newMergeFiller(sheet)
	err := w.eachRow(sheet, func(cells []string) bool {
		cells = merged.fill(len(lines), cells)
		for j, cell := range cells {
			cells[j] = sheetCell(cell)
		}
		if j := slices.IndexFunc(cells, func(cell string) bool { return cell != "" }); j >= 0 {
			left, right = min(left, j), max(right, len(cells))
		}
		lines = append(lines, strings.Join(cells, "\t"))
		size += len(lines[len(lines)-1])
		return int64(size) <= w.r.MaxBytes
	})
	switch {
	case err != nil:
		return nil, err
	case right == 0:
		return nil, errNoSamples
	case int64(size)+int64(len(lines))*int64(right-left) > w.r.MaxBytes:
		return nil, tooLarge("its cells take more than "+formatBytes(float64(w.r.MaxBytes)), w.r.MaxBytes)
	}
	var text strings.Builder
	text.Grow(size + len(lines))
	for _, line := range lines {
		if len(line) > left {
			text.WriteString(line[left:])
			text.WriteString(strings.Repeat("\t", max(right-1-strings.Count(line, "\t"), 0)))
		}
		text.WriteByte('\n')
	}
	formulas := w.uncalculatedFormulas(sheet)
	w.Pkg.Clear() // the largest part of the memory
	table, err := w.r.parseRows(text.String(), '\t', "row")
	if err != nil {
		return nil, err
	}
	for j, cell := range formulas {
		if j -= left; j >= 0 && j < len(table.cols) {
			c := table.cols[j]
			c.fault = usererr.Errorf("cell %s, in %s, has a formula without a saved result; open the workbook in a spreadsheet program and save it, or name the column in exclude", cell, c)
		}
	}
	return table, nil
}

var sheetEscapes = strings.NewReplacer("\t", " ", "\r\n", " ", "\n", " ", "\r", " ", `"`, `""`)

// sheetCell writes a cell on one line, and in quotes if it could be taken for anything else.
func sheetCell(cell string) string {
	cell = strings.TrimSpace(cell)
	if strings.ContainsAny(cell, "\t\r\n\"#") {
		return `"` + sheetEscapes.Replace(cell) + `"`
	}
	if day, isMidnight := strings.CutSuffix(cell, " 00:00"); isMidnight && len(day) == len(time.DateOnly) {
		return day
	}
	return cell
}

// emptyFormula matches a cell whose formula has no result, as programs write it that do not calculate.
var emptyFormula = regexp.MustCompile(`^<c r="(([A-Z]+)\d+)"[^>]*><f[^<]*(</f>)?(<v ?/>|<v></v>)?</c>`)

// uncalculatedFormulas returns a cell with such a formula for each column that has one, by its
// position. Streamed rows show them as empty, so they are looked for in the XML of all worksheets.
func (w workbook) uncalculatedFormulas(sheet string) map[int]string {
	var suspects []string
	w.Pkg.Range(func(_, part any) bool {
		content, _ := part.([]byte)
		seen := map[string]bool{}
		for at := 0; ; at += len("><f") {
			next := bytes.Index(content[at:], []byte("><f"))
			if next < 0 {
				return true
			}
			at += next
			start := max(bytes.LastIndexByte(content[:at], '<'), 0)
			match := emptyFormula.FindSubmatch(content[start:])
			if match == nil || seen[string(match[2])] {
				continue
			}
			if givesEmptyText := match[4] != nil && bytes.Contains(match[0], []byte(`t="str"`)); !givesEmptyText {
				seen[string(match[2])] = true
				suspects = append(suspects, string(match[1]))
			}
		}
	})
	found := map[int]string{}
	for _, cell := range suspects {
		formula, _ := w.GetCellFormula(sheet, cell) // a cell that cannot be read has none
		value, _ := w.GetCellValue(sheet, cell)
		if j, _, err := excelize.CellNameToCoordinates(cell); err == nil && formula != "" && value == "" {
			found[j-1] = cell
		}
	}
	return found
}
