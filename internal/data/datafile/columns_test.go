package datafile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

// Every format has a test that reads this table.
const (
	clinicText = `id,age,city,smoker,visit,site,label
p1,31,Oslo,True,2024-01-05,A,ill
p2,,New York,False,2024-01-06,B,well
p3,47.5,,True,2024-02-01,A,well
p4,52,Bern,False,2024-02-03,B,ill
p5,60,Oslo,,2024-03-09,A,
`
	clinicTable = `5×4 [31 2 1 0 NaN 1 0 1 47.5 NaN 1 0 52 0 0 1 60 2 NaN 0] ["ill" "well" "well" "ill" ""] [[] ["Bern" "New York" "Oslo"] [] ["A" "B"]]`
)

// rowsOf writes a header and n rows.
func rowsOf(header string, n int, row func(i int) string) files {
	text := header
	for i := range n {
		text += row(i) + "\n"
	}
	return files{"data": text}
}

func mustRead(t *testing.T, content files, req Request) (*Table, string) {
	t.Helper()
	table, notes, err := readFiles(t, content, req)
	if err != nil {
		t.Fatalf("%.200q: %v", content, err)
	}
	return table, notes
}

func wantNotes(t *testing.T, notes string, want ...string) {
	t.Helper()
	for _, note := range want {
		if !strings.Contains(notes, note) {
			t.Errorf("notes %q lack %q", notes, note)
		}
	}
}

func TestWordsAndGaps(t *testing.T) {
	for _, text := range []string{
		clinicText,
		strings.ReplaceAll(clinicText, ",,", ",NA,"),
		strings.ReplaceAll(clinicText, ",", "\t"),
		strings.NewReplacer(",", ";", ".", ",", "True", "TRUE").Replace(clinicText),
		"Clinic,2024,,,,,\n" + clinicText + "Source: the clinic's records,,,,,,\n",
		strings.Replace(clinicText, "\n", "\n,years,,,,,\n", 1),
	} {
		notes := wantTable(t, files{"data": text}, Request{}, clinicTable)
		wantNotes(t, notes, `categories were found in "city" (3), "site" (2)`, `3 cells are missing, in "age" (1)`, `"visit" holds dates`)
	}
	wantUserError(t, files{"data": clinicText + clinicText}, Request{}, "line 7 repeats the header")
	wantTable(t, files{"data": "a,b,label\n1,\"x,0\n2,\"y,1\n"}, Request{}, `2×2 [1 0 2 1] ["0" "1"] [[] ["\"x" "\"y"]]`)
}

func TestMissingValues(t *testing.T) {
	data := files{"data": "a,zone,label\n-999.0,NA,0\n2,EU,1\n,-,1\n"}
	wantNotes(t, wantTable(t, data, Request{}, `3×2 [-999 NaN 2 1 NaN 0] ["0" "1" "1"] [[] ["-" "EU"]]`), `if "NA" is a word`)
	wantTable(t, data, Request{MissingValues: []string{"-999", "-"}}, `3×2 [NaN 1 2 0 NaN NaN] ["0" "1" "1"] [[] ["EU" "NA"]]`)
	wantUserError(t, files{"data": "a,label\n1.5,0\nNaN,1\n"}, Request{MissingValues: []string{}}, `"NaN" is not a number`)
}

func TestWhereExcludeAndID(t *testing.T) {
	data := files{"data": clinicText, "y": "1\n2\n3\n4\n5\n"}
	req := Request{Where: map[string][]string{"site": {"B"}}, Exclude: "smoker", ID: "id"}
	got, _ := mustRead(t, data, req)
	const want = `2×2 [NaN 1 52 0] ["well" "ill"] [[] ["Bern" "New York"]] [age city] id [p2 p4] [1 3]`
	if got := fmt.Sprint(describe(got), " ", got.Names, " ", got.IDName, " ", got.IDs, got.FileRows); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	req.Labels = "y"
	wantTable(t, data, req, `2×2 [NaN 1 52 0] ["2" "4"] [[] ["Bern" "New York"]]`)
	wantTable(t, data, Request{Where: map[string][]string{"smoker": {"true"}, "age": {"31.0", "52"}}, Features: "city"}, `1×1 [0] ["ill"] [["Oslo"]]`)

	wantUserError(t, data, Request{Where: map[string][]string{"site": {"A", "C"}}}, `"C" in column "site", which no row has; its values are "A", "B"`)
	wantUserError(t, files{"data": clinicText + "p6,1,Oslo,True,,a,ill\n"}, Request{Where: map[string][]string{"site": {"A"}}}, "set case_sensitive")
	wantUserError(t, data, Request{Exclude: "town"}, `exclude names "town", which is not a column`)
	wantUserError(t, files{"data": idxImages}, Request{ID: "0"}, "columns of a table")
}

func TestKindsDoNotDependOnWhere(t *testing.T) {
	data := rowsOf("name,doors,site,label\n", 60, func(i int) string {
		if i < 10 {
			return fmt.Sprintf("Ann,%d,A,%d", 2+i%3, i%2)
		}
		return fmt.Sprintf("n%d,more,B,%d", i, i%2)
	})
	for _, site := range []string{"A", "B"} {
		got, _ := mustRead(t, data, Request{Where: map[string][]string{"site": {site}}})
		if !slices.Equal(got.Names, []string{"doors"}) || got.Categories[0] == nil {
			t.Errorf("site %s has the columns %q with the categories %q", site, got.Names, got.Categories)
		}
	}
}

func TestKindsOfColumns(t *testing.T) {
	table := func(cell func(i int) string) files {
		return rowsOf("a,b,label\n", 400, func(i int) string { return fmt.Sprintf("0.5,%s,%d", cell(i), i%2) })
	}
	for _, stray := range []string{"12 kg", "<5", "1O", "-"} {
		for _, at := range []int{0, 300} {
			data := table(func(i int) string { return []string{fmt.Sprint(i % 4), stray}[count(i == at)] })
			wantUserError(t, data, Request{}, fmt.Sprintf(`line %d, column "b": %q is not a`, at+2, stray))
			mustRead(t, data, Request{Exclude: "b"})
			mustRead(t, data, Request{MissingValues: []string{stray}})
			if got, _ := mustRead(t, data, Request{Categorical: "b"}); len(got.Categories[1]) != 5 {
				t.Errorf("%s as a category gives %q", stray, got.Categories)
			}
		}
	}
	mostlyBelowLimit := table(func(i int) string { return []string{"<5", fmt.Sprint(5.5 + float64(i))}[count(i%5 == 0)] })
	wantUserError(t, mostlyBelowLimit, Request{}, "categorical or exclude")
	wantUserError(t, table(func(i int) string { return []string{"Male", "male", "female"}[i%3] }), Request{}, "set case_sensitive")

	for note, cell := range map[string]func(int) string{
		"over the limit of 100 categories": func(i int) string { return fmt.Sprint("town", i%101) },
		"has 300 different words":          func(i int) string { return []string{"", "PC "}[count(i%4 == 0)] + fmt.Sprint(i%300) },
		"holds dates":                      func(i int) string { return fmt.Sprintf("%d Mar 2024", 1+i%9) },
		"empty columns are left out":       func(int) string { return "" },
	} {
		got, notes := mustRead(t, table(cell), Request{})
		if wantNotes(t, notes, note); got.Cols != 1 {
			t.Errorf("%s: %d columns", note, got.Cols)
		}
	}
	_, notes := mustRead(t, table(func(i int) string { return fmt.Sprint(45000 + i%30) }), Request{})
	wantNotes(t, notes, "could be a spreadsheet's dates")
	wantTable(t, files{"data": "body_mass_index,b,label\n21.5,1,0\n30,2,1\n"}, Request{}, `2×2 [21.5 1 30 2] ["0" "1"]`)
}

func TestExpectedColumns(t *testing.T) {
	named := []Column{{Name: "age"}, {Name: "zip", Categorical: true}, {Name: "class", Categorical: true}}
	unnamed := []Column{{}, {Categorical: true}, {Categorical: true}}
	const want = `1×3 [NaN 0 0] [] [[] ["12"] ["first"]]`
	for _, c := range []struct {
		text string
		req  Request
	}{
		{"class,other,ZIP,age\nfirst,1 kg,12.0,\n", Request{Columns: named}},
		{"age,zip,class\n,12,first\n", Request{Columns: named}},
		{",12,first\n", Request{Columns: named}},
		{",12,first\n", Request{Columns: unnamed}},
		{"c,b,a\nfirst,12,\n", Request{Columns: named, Features: "a,b,c"}},
	} {
		c.req.Labels, c.req.Path, c.req.Stream = NoLabels, "standard input", strings.NewReader(c.text)
		wantTable(t, nil, c.req, want)
	}
	wantTable(t, files{"data": "age,zip,class\n3,,\n"}, Request{Columns: named}, `1×3 [3 NaN NaN] [] [[] [] []]`)
	wantTable(t, files{"data": "710,700\n1,2\n"}, Request{Columns: []Column{{Name: "700"}, {Name: "710"}}}, `1×2 [2 1] []`)
	wantUserError(t, files{"data": "age,b\n1,2\n"}, Request{Columns: named}, `lacks 2 of the 3 columns that are needed: "zip", "class"`)
	wantUserError(t, files{"data": "age,zip,class\nold,1,a\n"}, Request{Columns: named}, `line 2, column "age": "old" is not a number`)
}

func TestParquetWithWordsAndGaps(t *testing.T) {
	type row struct {
		ID     string    `parquet:"id"`
		Age    *float64  `parquet:"age,optional"`
		City   *string   `parquet:"city,optional"`
		Smoker *bool     `parquet:"smoker,optional"`
		Visit  time.Time `parquet:"visit"`
		Site   string    `parquet:"site"`
		Scan   []byte    `parquet:"scan"`
		Tags   []int32   `parquet:"tags,list"`
		Label  *string   `parquet:"label,optional"`
	}
	write := func(rows ...row) files {
		var file bytes.Buffer
		if err := parquet.Write(&file, rows); err != nil {
			t.Fatal(err)
		}
		return files{"data": file.String()}
	}
	day := time.Unix(0, 0)
	data := write(
		row{"p1", new(31.0), new("Oslo"), new(true), day, "A", nil, []int32{1, 2}, new("ill")},
		row{"p2", nil, new("New York"), new(false), day, "B", nil, nil, new("well")},
		row{"p3", new(47.5), nil, new(true), day, "A", nil, nil, new("well")},
		row{"p4", new(52.0), new("Bern"), new(false), day, "B", nil, nil, new("ill")},
		row{"p5", new(60.0), new("Oslo"), nil, day, "A", nil, nil, nil},
	)
	wantTable(t, data, Request{Exclude: "scan,tags"}, clinicTable)
	wantTable(t, data, Request{Features: "age,city,smoker,site"}, clinicTable)
	wantUserError(t, data, Request{}, `column "scan" holds raw bytes`)
	wantTable(t, write(row{City: new("NA"), Label: new("NA")}), Request{Features: "city"}, `1×1 [0] ["NA"] [["NA"]]`)
}

func TestWhereKeepsCodesApart(t *testing.T) {
	data := files{"data": "version,size,label\n1.1,1.5,a\n1.10,2.5,b\n02,3.5,a\n3,4.5,b\n3.0,5.5,a\n"}
	where := func(values ...string) map[string][]string { return map[string][]string{"version": values} }
	wantUserError(t, data, Request{Where: where("1.10")}, `"1.1" is another spelling of the "1.10"`)
	wantTable(t, data, Request{Where: where("1.10"), CaseSensitive: true}, `1×1 [2.5] ["b"]`)
	wantTable(t, data, Request{Where: where("1.1", "1.10")}, `2×1 [1.5 2.5] ["a" "b"]`)
	wantTable(t, data, Request{Where: where("2", "3")}, `3×1 [3.5 4.5 5.5] ["a" "b" "a"]`)
}
