package datafile

import (
	"archive/zip"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A workbook is an open .xlsx file.
type workbook struct {
	*excelize.File
	r *reader
}

func isWorkbook(in input) bool {
	if !isZip(in) {
		return false
	}
	archive, err := zip.NewReader(in, in.Size())
	return err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.EqualFold(partName(f), "xl/workbook.xml") })
}

func partName(f *zip.File) string { return strings.ReplaceAll(f.Name, `\`, "/") }

func (r *reader) readWorkbook(in input) (*Table, error) {
	table, err := r.parseWorkbook(in)
	if err != nil {
		return nil, err
	}
	return r.readDelimited(table)
}

func (r *reader) readWorkbookLabels(in input) ([]string, error) {
	table, err := r.parseWorkbook(in)
	if err != nil {
		return nil, err
	}
	return r.tableLabels(table)
}

func (r *reader) parseWorkbook(in input) (table *delimitedTable, err error) {
	defer func() {
		if p := recover(); p != nil { // excelize meets some damaged files with a panic
			err = r.readError(fmt.Errorf("%v", p))
		}
	}()
	w, err := r.openWorkbook(in)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	sheet, err := w.chooseSheet()
	if err != nil {
		return nil, err
	}
	return w.readSheet(sheet)
}

// openWorkbook unpacks a workbook into memory, if its list of contents shows that it fits.
func (r *reader) openWorkbook(in input) (workbook, error) {
	archive, err := zip.NewReader(in, in.Size())
	if err != nil {
		return workbook{}, r.readError(err)
	}
	unpacked := 0.0
	for _, f := range archive.File {
		unpacked += float64(f.UncompressedSize64) // reading fails beyond this
	}
	if unpacked > float64(r.MaxBytes) {
		return workbook{}, tooLarge("it unpacks to "+formatBytes(unpacked), r.MaxBytes)
	}
	const maxDeflateRatio = 1100
	if unpacked > maxDeflateRatio*float64(in.Size()) {
		return workbook{}, r.readError(fmt.Errorf("%d bytes claim to unpack to %s", in.Size(), formatBytes(unpacked)))
	}
	content := contextReader{r.ctx, io.NewSectionReader(in, 0, in.Size())}
	file, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: r.MaxBytes, UnzipXMLSizeLimit: r.MaxBytes, ShortDatePattern: "yyyy-mm-dd"})
	if err != nil {
		return workbook{}, r.readError(err)
	}
	for _, f := range archive.File { // excelize passes over a wrong checksum
		part, _ := file.Pkg.Load(partName(f))
		if content, ok := part.([]byte); ok && crc32.ChecksumIEEE(content) != f.CRC32 {
			return workbook{}, r.readError(zip.ErrChecksum)
		}
	}
	w := workbook{file, r}
	w.dropNumberFormats()
	return w, nil
}

var (
	formatLiterals = regexp.MustCompile(`(?i)"[^"]*"|[\\_*].|\[[^\]]{3,}\]|general`)
	dateCodes      = regexp.MustCompile(`(?i)[ymdhs]`)
)

// dropNumberFormats makes a number read as it is stored, however it is shown. A date is stored as
// a number too, and only its format tells them apart, so dates get one format that they all share.
func (w workbook) dropNumberFormats() {
	const noFormat, dateFormat = -1, 22
	styles := w.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	isDate := map[int]bool{}
	for _, builtIn := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}} {
		for id := builtIn[0]; id <= builtIn[1]; id++ {
			isDate[id] = true
		}
	}
	if styles.NumFmts != nil {
		for _, custom := range styles.NumFmts.NumFmt {
			isDate[custom.NumFmtID] = dateCodes.MatchString(formatLiterals.ReplaceAllString(custom.FormatCode, ""))
		}
		styles.NumFmts = nil
	}
	for i, style := range styles.CellXfs.Xf {
		id := noFormat
		if style.NumFmtID != nil && isDate[*style.NumFmtID] {
			id = dateFormat
		}
		styles.CellXfs.Xf[i].NumFmtID = &id
	}
}

// chooseSheet returns the worksheet that the request names, or else the only one with a table.
func (w workbook) chooseSheet() (string, error) {
	sheets := w.GetSheetList()
	if name := w.r.Worksheet; name != "" {
		if k := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, name) }); k >= 0 {
			return sheets[k], nil
		}
		if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(sheets) {
			return sheets[number-1], nil
		}
		return "", usererr.Errorf("worksheet is %q, but its worksheets are %s", name, abridge(quoteAll(sheets)))
	}
	filled := prefer(sheets, func(sheet string) bool { return w.hasRows(sheet, 1, 1) })
	tables := prefer(filled, func(sheet string) bool { return w.hasRows(sheet, 2, 2) })
	tables = prefer(tables, func(sheet string) bool {
		visible, _ := w.GetSheetVisible(sheet) // it fails only for a name that is not a worksheet's
		return visible
	})
	switch {
	case len(tables) == 0:
		return "", errNoSamples
	case len(tables) > 1:
		return "", usererr.Errorf("it has %d worksheets that could hold the data; set worksheet to one of %s", len(tables), abridge(quoteAll(tables)))
	case len(filled) > 1:
		w.r.note("worksheet %s is read; set worksheet to choose another", quote(tables[0]))
	}
	return tables[0], nil
}

// hasRows reports whether a worksheet has that many rows with that many filled cells.
func (w workbook) hasRows(sheet string, rows, cells int) bool {
	err := w.eachRow(sheet, func(row []string) bool {
		rows -= count(len(filter(row, func(cell string) bool { return cell != "" })) >= cells)
		return rows > 0
	})
	return err == nil && rows == 0
}

// eachRow streams the rows of a worksheet from row 1, until use returns false.
func (w workbook) eachRow(sheet string, use func(cells []string) bool) error {
	rows, err := w.Rows(sheet)
	if err != nil {
		return w.r.readError(err)
	}
	for rows.Next() && w.r.ctx.Err() == nil {
		cells, err := rows.Columns()
		if err != nil {
			return w.r.readError(err)
		}
		if !use(cells) {
			break
		}
	}
	return w.r.readError(cmp.Or(rows.Close(), w.r.ctx.Err()))
}
