package datafile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clinicWorkbook has the table from B3 on, below a title. edit may change it before it is saved.
func clinicWorkbook(t testing.TB, edit func(f *excelize.File) error) files {
	f, day := excelize.NewFile(), time.Date(2024, 1, 5, 0, 0, 0, 0, time.UTC)
	for i, row := range [][]any{
		{"The clinic"},
		{},
		{"id", "age", "city", "smoker", "visit", "site", "label"},
		{"p1", 31, "Oslo", true, day, "A", "ill"},
		{"p2", nil, "New\nYork", false, day, "B", "well"},
		{"p3", 47.5, nil, true, nil, "A", "well"},
		{"p4", "52", "Bern", false, day, "B", "ill"},
		{"p5", 60, "Oslo", nil, day, "A"},
	} {
		must(t, f.SetSheetRow("Sheet1", fmt.Sprint("B", i+1), &row))
	}
	rounded, err := f.NewStyle(&excelize.Style{CustomNumFmt: new(`[Red]0 "years"`)})
	must(t, err)
	must(t, f.SetCellStyle("Sheet1", "C4", "C8", rounded))
	must(t, edit(f))
	content, err := f.WriteToBuffer()
	must(t, err)
	return files{"data": content.String()}
}

func TestWorkbook(t *testing.T) {
	plain := clinicWorkbook(t, func(*excelize.File) error { return nil })
	wantNotes(t, wantTable(t, plain, Request{}, clinicTable), "row 1 is neither", `"visit" holds dates`)
	got, _ := mustRead(t, plain, Request{Labels: "smoker", ID: "visit"})
	if got.Labels[0] != "TRUE" || got.IDs[0] != "2024-01-05" {
		t.Errorf("truth values read as %q, and dates as %q", got.Labels, got.IDs)
	}

	wantTable(t, clinicWorkbook(t, func(f *excelize.File) error { return f.SetCellValue("Sheet1", "K5", "ask again") }), Request{}, clinicTable)

	strayDate := clinicWorkbook(t, func(f *excelize.File) error {
		style, _ := f.NewStyle(&excelize.Style{CustomNumFmt: new("d-mmm")})
		return f.SetCellStyle("Sheet1", "C8", "C8", style)
	})
	wantUserError(t, strayDate, Request{}, `row 8, column "age": "1900-`)

	uncalculated := clinicWorkbook(t, func(f *excelize.File) error { return f.SetCellFormula("Sheet1", "C5", "C4+1") })
	wantUserError(t, uncalculated, Request{}, `cell C5, in column "age", has a formula without a saved result`)
	mustRead(t, uncalculated, Request{Exclude: "age"})
	wantTable(t, clinicWorkbook(t, func(f *excelize.File) error { return f.SetCellFormula("Sheet1", "C4", "30+1") }), Request{}, clinicTable)
}

func TestWorksheets(t *testing.T) {
	withSheet := func(rows ...[]any) files {
		return clinicWorkbook(t, func(f *excelize.File) error {
			_, err := f.NewSheet("More")
			for i, row := range rows {
				must(t, f.SetSheetRow("More", fmt.Sprint("A", i+1), &row))
			}
			return err
		})
	}
	wantNotes(t, wantTable(t, withSheet([]any{"Read me"}), Request{}, clinicTable), `worksheet "Sheet1" is read`)
	two := withSheet([]any{"a", "label"}, []any{1.5, 0})
	wantUserError(t, two, Request{}, `set worksheet to one of "Sheet1", "More"`)
	wantTable(t, two, Request{Worksheet: "more"}, `1×1 [1.5] ["0"]`)
	wantTable(t, two, Request{Worksheet: "1"}, clinicTable)
	wantUserError(t, two, Request{Worksheet: "3"}, "its worksheets are")
}

func TestBadWorkbooks(t *testing.T) {
	huge := zipped(files{"xl/workbook.xml": "", "xl/worksheets/sheet1.xml": strings.Repeat(" ", 2<<20)})
	wantUserError(t, files{"data": huge}, Request{MaxBytes: 1 << 20}, "it unpacks to 2.0 MiB, over the limit")
	farCell := clinicWorkbook(t, func(f *excelize.File) error { return f.SetCellValue("Sheet1", "XFD2000", 1) })
	wantUserError(t, farCell, Request{}, "over the limit")

	content := clinicWorkbook(t, func(*excelize.File) error { return nil })["data"]
	wantUserError(t, files{"data": content[:len(content)/2]}, Request{}, "cut off")
	checksum := strings.LastIndex(content, "xl/worksheets/sheet1.xml") - 30 // in the list of contents
	wantUserError(t, files{"data": content[:checksum] + "\x00\x00\x00\x01" + content[checksum+4:]}, Request{}, "damaged")
}

// BenchmarkWordsAndGaps shows whether time and memory grow in proportion to the rows.
func BenchmarkWordsAndGaps(b *testing.B) {
	header := []any{"id", "age", "weight", "city", "smoker", "label"}
	row := func(i int) []any {
		cells := []any{fmt.Sprint("p", i), 20 + i*7%60, float64(i*31%9973) / 100, fmt.Sprint("town", i%40), i%3 == 0, []string{"ill", "well"}[i%2]}
		if i%10 < 3 {
			cells[1+i%10] = ""
		}
		return cells
	}
	writers := map[string]func(path string, n int){
		"csv": func(path string, n int) {
			const line = "%v,%v,%v,%v,%v,%v\n"
			text := fmt.Appendf(nil, line, header...)
			for i := range n {
				text = fmt.Appendf(text, line, row(i)...)
			}
			must(b, os.WriteFile(path, text, 0o644))
		},
		"xlsx": func(path string, n int) {
			f := excelize.NewFile()
			defer f.Close()
			w, err := f.NewStreamWriter("Sheet1")
			must(b, err)
			must(b, w.SetRow("A1", header))
			for i := range n {
				must(b, w.SetRow(fmt.Sprint("A", i+2), row(i)))
			}
			must(b, w.Flush())
			must(b, f.SaveAs(path))
		},
	}
	for _, format := range []string{"csv", "xlsx"} {
		for _, n := range []int{50_000, 500_000} {
			b.Run(fmt.Sprintf("%s/%d", format, n), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "data."+format)
				writers[format](path, n)
				b.ReportAllocs()
				for b.Loop() {
					if table, err := Read(b.Context(), Request{Path: path, MaxBytes: 2 << 30}); err != nil || table.Rows != n {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestAMergedCellFillsItsRows(t *testing.T) {
	data := clinicWorkbook(t, func(f *excelize.File) error {
		must(t, f.MergeCell("Sheet1", "B1", "H2")) // the title
		must(t, f.MergeCell("Sheet1", "G4", "G6"))
		return f.MergeCell("Sheet1", "H7", "H8")
	})
	wantTable(t, data, Request{Where: map[string][]string{"site": {"A"}}, Features: "age"}, `4×1 [31 NaN 47.5 60] ["ill" "well" "well" "ill"]`)
}
