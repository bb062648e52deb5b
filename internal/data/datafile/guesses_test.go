package datafile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
)

func TestHeaderOrSample(t *testing.T) {
	spectrum := func(i int) string { return fmt.Sprintf("%d.5,-%d.25,%d.75,0.%d1", i%3, i%5, i%4, i%7) }
	trees := func(i int) string { return spectrum(i) + "," + []string{"elm", "oak"}[i%2] }
	numbered := func(i int) string { return fmt.Sprint(spectrum(i), ",", i%2) }
	words := func(i int) string { return []string{"low,red,yes", "high,red,no", "low,blue,no"}[i%3] }
	for _, c := range []struct {
		firstLine string
		row       func(int) string
		rows      int // 0 if it is refused
	}{
		{"700,710,725,730,wood", trees, 20},
		{"400.5,401.2,402.9,403.1,wood", trees, 20},
		{"700,710,720,730,grade", numbered, 20},
		{"0,1,2,3,0", numbered, 20},
		{"2001,2002,2003,2004", func(i int) string { return fmt.Sprint(1990+i, ",2010,", 2020-i, ",2000") }, 20},
		{",700,710,b,c", func(i int) string { return fmt.Sprint(i, ",", spectrum(i)) }, 20},
		{"size,colour,ok", words, 20},
		{"a,b,kind", func(i int) string { return []string{"True,False,elm", "False,False,oak"}[i%2] }, 20},
		{"1.5,-2.25,0.75,0.11,ash", trees, 21},
		{"0,0,0,0", spectrum, 21},
		{"high,blue,yes", words, 21},
		{"905,112,640,387", spectrum, 0},
		{"1.5,-2.25,0.75,0.11,grade", numbered, 0},
		{"size,colour,no", words, 0},
	} {
		data, req := rowsOf(c.firstLine+"\n", 20, c.row), Request{Labels: "last", Features: ":"}
		if strings.HasPrefix(c.firstLine, "0,0") || !strings.ContainsAny(c.row(0), "eo") {
			req.Labels = NoLabels
		}
		if c.rows == 0 {
			wantUserError(t, data, req, "set header")
		} else if got, _ := mustRead(t, data, req); got.Rows != c.rows {
			t.Errorf("%s gives %d samples, want %d", c.firstLine, got.Rows, c.rows)
		}
		req.Header = new(true)
		if got, _ := mustRead(t, data, req); got.Rows != 20 {
			t.Errorf("%s as the header gives %d samples", c.firstLine, got.Rows)
		}
	}
	wantTable(t, files{"data": "0,1,2\n1.5,2,0\n"}, Request{Header: new(false), Labels: NoLabels}, `2×3 [0 1 2 1.5 2 0] []`)
	wantTable(t, files{"data": "0,1,2\n1.5,2,3\n2.5,4,5\n", "y": "0\n1\n0\n"}, Request{Labels: "y"}, `2×3 [1.5 2 3 2.5 4 5] ["1" "0"]`)
}

func TestSeparators(t *testing.T) {
	for text, want := range map[string]string{
		"label,span\nelm,over 5 years\noak,from 1 to 3 years\n": `2×1 [1 0] ["elm" "oak"] [["from 1 to 3 years" "over 5 years"]]`,
		"1.5\tclass 1\n2.5\tclass 2\n":                          `2×1 [1.5 2.5] ["class 1" "class 2"]`,
		"a;b;label\n1,5;x;p\n2,5;x;q\n":                         `2×2 [1.5 0 2.5 0] ["p" "q"] [[] ["x"]]`,
		"1,5 2,5 p\n3,5 4,5 q\n":                                `2×2 [1.5 2.5 3.5 4.5] ["p" "q"]`,
	} {
		wantTable(t, files{"data": text}, Request{}, want)
	}
	wantTable(t, files{"data": strings.ReplaceAll(cleanText, ",", ":")}, Request{Separator: ":"}, cleanTable)
	wantUserError(t, files{"data": "a;b,c\nd;e,f\n"}, Request{}, "set separator")
	wantUserError(t, files{"data": cleanText}, Request{Separator: "::"}, "one ASCII character")
}

func TestLabelGuess(t *testing.T) {
	cells := map[string]func(i int) string{
		"x":     func(i int) string { return fmt.Sprint(i%7, ".5") },
		"maker": func(i int) string { return fmt.Sprint("m", i%33) },
		"even":  func(i int) string { return fmt.Sprint(2 + i%3*2) },
		"rank":  func(i int) string { return fmt.Sprint(1 + i%4) },
		"ok":    func(i int) string { return fmt.Sprint(i%2 == 0) },
	}
	table := func(header string) files {
		return rowsOf(header+"\n", 36, func(i int) string {
			row := strings.Split(header, ",")
			for j, name := range row {
				row[j] = fmt.Sprint(name, i%3)
				if cell := cells[name]; cell != nil {
					row[j] = cell(i)
				}
			}
			return strings.Join(row, ",")
		})
	}
	for header, want := range map[string]string{
		"x,maker,rank": "rank", "x,colour,kind": "kind", "x,ok": "ok", "x,ok,kind": "kind",
		"x,diagnosis,site": "diagnosis", "x,colour,kind,notes": "kind", "kind,x,rank": "kind",
	} {
		_, notes := mustRead(t, table(header), Request{})
		wantNotes(t, notes, "labels are taken from column "+quote(want))
	}
	for _, header := range []string{"x,colour,rank", "x,kind,site", "kind,x,colour"} {
		wantUserError(t, table(header), Request{}, "set labels")
	}
	_, notes := mustRead(t, table("x,rank,even"), Request{Features: "x"})
	wantNotes(t, notes, `labels are taken from column "even"`)

	cells["label"] = cells["maker"]
	wantUserError(t, table("x,label"), Request{}, "33 different values in 36 rows")
	mustRead(t, table("x,label"), Request{Labels: "label"})
}

func TestLabelsStayApart(t *testing.T) {
	table := func(labels string) files {
		cells := strings.Fields(labels)
		return rowsOf("a,label\n", len(cells), func(i int) string { return "0.5," + cells[i] })
	}
	shiftJIS, _ := japanese.ShiftJIS.NewEncoder().String("秋 食")
	for _, c := range []struct {
		labels string
		req    Request
		want   []string
		note   string
	}{
		{`1 "1,000" 1.0 +1`, Request{}, []string{"1", "1,000", "1", "1"}, ""},
		{"7 007 bat bAt", Request{CaseSensitive: true}, []string{"7", "007", "bat", "bAt"}, ""},
		{"cat NA", Request{}, []string{"cat", ""}, "set missing_values"},
		{"EU NA", Request{MissingValues: []string{}}, []string{"EU", "NA"}, ""},
		{"EU NA", Request{MissingValues: []string{"NA"}}, []string{"EU", ""}, ""},
		{shiftJIS, Request{Encoding: "shift_jis"}, []string{"秋", "食"}, ""},
		{shiftJIS, Request{}, []string{"\u008fH", "\u0090H"}, "set encoding"},
	} {
		got, notes := mustRead(t, table(c.labels), c.req)
		if wantNotes(t, notes, c.note); !slices.Equal(got.Labels, c.want) {
			t.Errorf("%q gives %q, want %q", c.labels, got.Labels, c.want)
		}
	}
	for labels, key := range map[string]string{"7 007": "case_sensitive", "1 1.000": "case_sensitive", "EU NA": "missing_values", "café caf\xe9": "encoding"} {
		wantUserError(t, table(labels), Request{}, "set "+key)
	}
}

func TestEncodings(t *testing.T) {
	data := files{"data": "a,ville,Cat\xe9gorie\n1.5,Gen\xe8ve,\xe9t\xe9\n2.5,Sion,hiver\n"}
	wantTable(t, data, Request{Encoding: "latin-1", Labels: "Catégorie"}, `2×2 [1.5 0 2.5 1] ["été" "hiver"] [[] ["Genève" "Sion"]]`)
	wantTable(t, data, Request{Exclude: "ville"}, `2×1 [1.5 2.5] ["été" "hiver"]`)
	wantUserError(t, data, Request{}, `line 2, column "ville": "Gen\xe8ve" is not UTF-8 text; set encoding`)
	wantUserError(t, data, Request{Labels: "Catégorie"}, "set encoding")
	wantUserError(t, data, Request{Encoding: "utf-8", Exclude: "ville"}, "is not utf-8 text")
	wantUserError(t, data, Request{Encoding: "klingon"}, "not known")
}
