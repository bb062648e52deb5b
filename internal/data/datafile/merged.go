package datafile

import (
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A merge is the first column of a merged cell that spans several rows.
type merge struct {
	column, lastRow int // from 0
	value           string
}

// mergeFiller gives each row of a merged cell the value that only its first row stores.
type mergeFiller struct {
	byFirstRow map[int][]merge
	open       map[int]merge // by column
}

var mergeRange = regexp.MustCompile(`mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"`)

// newMergeFiller looks in the worksheet's XML, since streamed rows do not show merged cells.
func (w workbook) newMergeFiller(sheet string) mergeFiller {
	f := mergeFiller{byFirstRow: map[int][]merge{}, open: map[int]merge{}}
	for _, match := range mergeRange.FindAllSubmatch(w.sheetXML(sheet), -1) {
		column, first, err := excelize.CellNameToCoordinates(string(match[1]))
		_, last, _ := excelize.CellNameToCoordinates(string(match[2])) // negative if it is no cell
		if err == nil && last > first {
			f.byFirstRow[first-1] = append(f.byFirstRow[first-1], merge{column: column - 1, lastRow: last - 1})
		}
	}
	return f
}

// fill takes the rows in order, from 0. A blank row stays blank, since it is no sample.
func (f mergeFiller) fill(row int, cells []string) []string {
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return cells
	}
	for j, m := range f.open {
		if row > m.lastRow {
			delete(f.open, j)
			continue
		}
		cells = append(cells, make([]string, max(j+1-len(cells), 0))...)
		cells[j] = m.value
	}
	for _, m := range f.byFirstRow[row] {
		if m.column < len(cells) && cells[m.column] != "" {
			m.value = cells[m.column]
			f.open[m.column] = m
		}
	}
	return cells
}

// sheetXML returns the part of the workbook that holds a worksheet, or nil.
func (w workbook) sheetXML(sheet string) []byte {
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	if xml.Unmarshal(w.part("xl/_rels/workbook.xml.rels"), &links) != nil {
		return nil
	}
	id := w.WorkBook.Sheets.Sheet[slices.Index(w.GetSheetList(), sheet)].ID
	for _, link := range links.Relationship {
		if link.ID != id {
			continue
		}
		if name, isAbsolute := strings.CutPrefix(link.Target, "/"); isAbsolute {
			return w.part(name)
		}
		return w.part(path.Join("xl", link.Target))
	}
	return nil
}

func (w workbook) part(name string) []byte {
	part, _ := w.Pkg.Load(name)
	content, _ := part.([]byte)
	return content
}
