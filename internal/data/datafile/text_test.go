package datafile

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

type files map[string]string

// readFiles writes files into a new folder and reads req there, by default the file "data".
func readFiles(t *testing.T, content files, req Request) (table *Table, notes string, err error) {
	t.Helper()
	req.Dir = t.TempDir()
	for name, text := range content {
		path := filepath.Join(req.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if req.Path == "" {
		req.Path = "data"
	}
	if req.MaxBytes == 0 {
		req.MaxBytes = 1 << 24
	}
	req.Note = func(message string) { notes += message + "\n" }
	table, err = Read(t.Context(), req)
	return table, notes, err
}

func describe(t *Table) string {
	if t.Bytes != nil {
		return fmt.Sprintf("%d×%d %v %q", t.Rows, t.Cols, t.Bytes, t.Labels)
	}
	if t.Categories != nil {
		return fmt.Sprintf("%d×%d %v %q %q", t.Rows, t.Cols, t.Floats, t.Labels, t.Categories)
	}
	return fmt.Sprintf("%d×%d %v %q", t.Rows, t.Cols, t.Floats, t.Labels)
}

func wantTable(t *testing.T, content files, req Request, want string) (notes string) {
	t.Helper()
	table, notes, err := readFiles(t, content, req)
	if err != nil {
		t.Errorf("%.200q: %v", content, err)
	} else if got := describe(table); got != want {
		t.Errorf("%.200q:\n got %s\nwant %s", content, got, want)
	}
	return notes
}

func wantUserError(t *testing.T, content files, req Request, want string) {
	t.Helper()
	if _, _, err := readFiles(t, content, req); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q:\n got %v\nwant a user error with %q", content, err, want)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(text))
	w.Close()
	return packed.String()
}

const (
	cleanText  = "a,b,label\n1.5,2,0\n-3,0.25,1\n5.5,6,0\n"
	cleanTable = `3×2 [1.5 2 -3 0.25 5.5 6] ["0" "1" "0"]`
)

var untidyTexts = []string{
	cleanText,
	"\ufeff" + cleanText,
	strings.ReplaceAll(cleanText, "\n", "\r\n"),
	strings.ReplaceAll(cleanText, "\n", "\r"),
	strings.ReplaceAll(cleanText, ",", "\t"),
	strings.ReplaceAll(cleanText, ",", "   "),
	strings.ReplaceAll(cleanText, ",", " , "),
	strings.ReplaceAll(cleanText, ",", "|"),
	strings.ReplaceAll(cleanText, "\n", ",\n"),
	strings.ReplaceAll(cleanText, "\n", "\n\n,,\n"),
	strings.ToUpper(cleanText),
	strings.TrimSpace(cleanText),
	"Measurements, 2024\n\n" + cleanText,
	"Exported 12 March,,\nRun,7,\n" + cleanText,
	"sep=;\na;b;label\n1,5;2;0\n-3;0,25;1\n5,5;6;0\n",
	"\"a\nin mm\",\"b, \"\"x\"\"\",\"label\"\n\"1,5\",\"2\",\"0\"\n\"-3\",\"0,25\",\"1\"\n\"5,5\", \"6\" ,\"0\"\n",
	",a,b,label\n7,1.5,2,0\n3,-3,0.25,1\n4,5.5,6,0\n",
	"Unnamed: 0,a,b,Class\n0,1.5,2,0.0\n1,-3,0.25,1.0\n2,5.5,6,0.0\n",
	"sample_id,label,a,b\ns1,0,1.5,2\ns2,1,−3,2.5e-1\ns3,0,+5.5,6\n",
	"\"a\" \"b\" \"label\"\n\"1\" 1.5 2 0\n\"2\" -3 0.25 1\n\"3\" 5.5 6 0\n",
	"# a b label\n1.5 2 0\n# a remark\n-3 0.25 1\n5.5 6 0\n",
	"0,1,2\n1.5,2,0\n-3,0.25,1\n5.5,6,0\n",
	"400,410,label\n1.5,2,0\n-3,0.25,1\n5.5,6,0\n",
	"1.5,2,0\n-3,0.25,1\n5.5,6,0\n",
	" 0 1.5 2 \n 1 -3 0.25 \n 0 5.5 6 \n",
	"0 1:1.5 2:2\n+1 qid:4 1:-3 2:0.25 # remark\n\n0 1:5.5\t2:6\n",
	"0 0:1.5 1:2\n1 0:-3 1:0.25\n0 0:5.5 1:6\n",
	gzipped(cleanText),
	gzipped(gzipped(cleanText)),
}

func TestUntidyTextReadsAsClean(t *testing.T) {
	texts := slices.Clone(untidyTexts)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(cleanText)
		texts = append(texts, text)
	}
	for _, text := range texts {
		wantTable(t, files{"data": text}, Request{}, cleanTable)
	}
}

func TestFormattedNumbersAreNotIDs(t *testing.T) {
	table := func(format string) files {
		text := "a;b;c;label\n"
		for i := range 12 {
			text += fmt.Sprintf("0.5;"+format+";2.5;%d\n", 101+7*i, i%2)
		}
		return files{"data": text}
	}
	for _, format := range []string{"1,%d.5", "1.%d,5", "1 %d", "1\u202f%d", "1'%d", "(%d.5)", "%d.5-", "%d%%", "$%d", "%d €", "%d.5 kg"} {
		wantUserError(t, table(format), Request{}, "is not a plain number")
	}
	for _, format := range []string{"s%d", "%d.png", "05.01.2%d", "12-%d"} {
		if got, _, err := readFiles(t, table(format), Request{}); err != nil || got.Cols != 2 {
			t.Errorf("%s is not left out as an id: %v", format, err)
		}
	}
}

func TestChoosingColumns(t *testing.T) {
	const both = "0,5,1\n1,6,0\n0,7,0\n"
	for _, c := range []struct {
		text string
		req  Request
		want string
	}{
		{both, Request{Labels: "last"}, `3×2 [0 5 1 6 0 7] ["1" "0" "0"]`},
		{both, Request{Labels: "0"}, `3×2 [5 1 6 0 7 0] ["0" "1" "0"]`},
		{both, Request{Labels: "-1", Features: "1:"}, `3×1 [5 6 7] ["1" "0" "0"]`},
		{both, Request{Labels: "none"}, `3×3 [0 5 1 1 6 0 0 7 0] []`},
		{both, Request{ExpectedFeatures: 3}, `3×3 [0 5 1 1 6 0 0 7 0] []`},
		{cleanText, Request{Labels: "none"}, `3×2 [1.5 2 -3 0.25 5.5 6] []`},
		{"1.5,2,0\n2.5,3,1\n", Request{Labels: "none", ExpectedFeatures: 2}, `2×2 [1.5 2 2.5 3] []`},
		{"p1,q,P2,Kind\n1,2,3,x\n4,5,6,z\n", Request{Features: "p*", Labels: "kind"}, `2×2 [1 3 4 6] ["x" "z"]`},
		{"1,2,Iris setosa\n3,4,caf\xe9\n5,6,\n7,8,?\n", Request{}, `4×2 [1 2 3 4 5 6 7 8] ["Iris setosa" "café" "" ""]`},
		{"x,y,class\n1,2,a\n3,4,b\n", Request{}, `2×2 [1 2 3 4] ["a" "b"]`},
		{"1,2,target\n3,4,other\n5,6,target\n", Request{}, `3×2 [1 2 3 4 5 6] ["target" "other" "target"]`},
		{"a,ok,label\n1,True,0\n2,False,1\n", Request{}, `2×2 [1 1 2 0] ["0" "1"]`},
		{"1.5,2.5\n", Request{}, `1×2 [1.5 2.5] []`},
		{"1 2:3\n2\n", Request{Features: "3"}, `2×3 [0 3 0 0 0 0] ["1" "2"]`},
	} {
		wantTable(t, files{"data": c.text}, c.req, c.want)
	}
}

func TestLabelsInASecondFile(t *testing.T) {
	for _, labels := range []string{"0\n1\n0\n", "label\r\n0\r\n1\r\n0", "0,1,0\n", ",0\n0,0\n1,1\n2,0\n", "id,kind\n4,0\n5,1\n6,0\n"} {
		for _, samples := range []string{"1.5,2\n-3,0.25\n5.5,6\n", "1.5,-3,5.5\n2,0.25,6\n"} {
			wantTable(t, files{"data": samples, "y": labels}, Request{Labels: "y"}, cleanTable)
		}
	}
	square := files{"data": "1,2\n3,4\n", "y": "cat\ndog\n"}
	wantUserError(t, square, Request{Labels: "y"}, "set samples_in")
	wantTable(t, square, Request{Labels: "y", SamplesIn: "columns"}, `2×2 [1 3 2 4] ["cat" "dog"]`)
	wantTable(t, files{"data": "1\n2\n3\n", "y": "class 1\nclass 2\nclass 1\n"}, Request{Labels: "y"}, `3×1 [1 2 3] ["class 1" "class 2" "class 1"]`)
	wantUserError(t, files{"data": cleanText, "y": "1\n2\n3\n4\n"}, Request{Labels: "y"}, "4 labels")
}

func TestIDsAreNeverSilentFeatures(t *testing.T) {
	table := func(row func(i int) string) files {
		var text strings.Builder
		for i := range 40 {
			fmt.Fprintf(&text, "%s,%d\n", row(i), i%2)
		}
		return files{"data": text.String()}
	}
	for _, id := range []func(int) string{strconv.Itoa, func(i int) string { return fmt.Sprint("s", i) }} {
		got, notes, err := readFiles(t, table(func(i int) string { return id(i*7%40) + ",0.5" }), Request{})
		if err != nil || got.Cols != 1 || !strings.Contains(notes, "column 1") {
			t.Errorf("ids such as %s: table %v, notes %q, error %v", id(0), got, notes, err)
		}
	}
	wantUserError(t, table(func(i int) string { return fmt.Sprint(1000+i*i, ",0.5") }), Request{}, "column 1 has another whole number in every row")
	wantUserError(t, table(func(i int) string { return fmt.Sprint("0.5,", i, ",0.5") }), Request{}, "column 2 counts up by one")
}

var badTexts = [][2]string{
	{"", "the file is empty"},
	{"a,b,label\n", "it has no samples"},
	{"1.5,2,0\n3.5,1e39,1\n", "line 2, column 2: the value is infinite"},
	{"1.5,2x,0\n3.5,4,1\n5.5,6,0\n", `line 1, column 2: "2x" is not a number`},
	{"1.5,2,0\n3.5,4,1\n5.5,x,0\n", `line 3, column 2: "x" is not a number`},
	{"1.5,2\n3.5,4,1\n5.5,6,0\n", "line 1: the row has 2 cells, but the others have 3"},
	{cleanText + "7,8,9,1\n", "line 5: the row has 4 cells"},
	{cleanText + "7,8", "line 5: the last row has 2 of 3 cells, so the file looks cut off"},
	{"a,b,c,label\n1.5,2,0\n3.5,4,1\n", "line 1: the header has 4 names"},
	{"a,b,label\n1,2,0.5\n3,4,1\n", `line 2, column "label": the label 0.5 is not a whole number`},
	{"a,b,label\n1,(2+3j),0\n3,(4+0j),1\n", "complex number"},
	{"a;b;label\n1,5;2;0\n1.234;4;1\n", "cannot both be decimal marks"},
	{"a,b,label\n\"1,234\",2,0\n3,4,1\n", "decimals or thousands"},
	{"0,5,1\n1,6,0\n0,7,0\n", "both column 1 and column 3 could hold the labels"},
	{"a,label,class\n1,2,3\n4,5,6\n", `both column "label" and column "class"`},
	{"a,label\n1,cat\n2,dog\n3,Cat.\n", `sample 1 is labelled "cat" and sample 3 "Cat."`},
	{"id,a,label\n1,1,0\n2,2,1\nTotal,3,1\n", `line 4: the row "Total" sums up`},
	{"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"},
	{"\n<!DOCTYPE html>\n<html>1,2</html>", "HTML"},
	{"\x80\x04\x95\x00", "pickled"},
	{"\x01\x02\x03\x04", "format is not known"},
	{gzipped(cleanText)[:30], "cut off"},
	{"1 2:1 1:3\n", "line 1: index 1 follows 2"},
	{"1 1:1\n0,1 1:3\n", "line 2: the sample has several labels"},
	{"1 1:1\n0 1:3 2:", `line 2: "2:" is not index:value`},
	{"1 1:1\n0 1:nan\n", "line 2: index 1: the value is NaN"},
	{"1 2000000000:1\n", "over the limit of 16 MiB"},
}

func TestBadText(t *testing.T) {
	for _, c := range badTexts {
		wantUserError(t, files{"data": c[0]}, Request{}, c[1])
	}
	wantUserError(t, files{"data": cleanText}, Request{Labels: "lable"}, `the columns are "a", "b", "label"`)
	wantUserError(t, files{}, Request{}, "data: file does not exist")
	wantUserError(t, files{"data": gzipped(strings.Repeat("0,1\n", 1000))}, Request{MaxBytes: 1000}, "unpacks to more than 1000 B")
}

func TestCancelledRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := readBytes(ctx, []byte(cleanText)); !errors.Is(err, context.Canceled) || usererr.Is(err) {
		t.Errorf("got %v, want the context's error", err)
	}
}
