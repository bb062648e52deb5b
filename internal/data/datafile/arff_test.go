package datafile

import (
	"strings"
	"testing"
)

const (
	clinicHeader = `% A clinic's records

@RELATION 'the clinic'
@attribute id string
@attribute 'age in years' real [0, 120]
@attribute city {Oslo, "New York", % a remark
   Bern}
@Attribute smoker{FALSE,TRUE}
@attribute	visit date "yyyy-MM-dd HH:mm"
@attribute site {A,B}
@attribute health {ill,well}
@data
`
	denseARFF = clinicHeader + `'p\'1',31,Oslo,TRUE,"2024-01-05 10:00",A,ill
% a remark
p2, ?, 'New York', FALSE, ?, B, well, {2.5}
p3 47.5 ? TRUE ? A well % a remark
p4,52,Bern,FALSE,?,B,ill
p5,60,Oslo,?,?,A,?
`
	sparseARFF = clinicHeader + `{1 31, 3 TRUE}
{1 ?, 2 'New York', 5 B, 6 well}, {2.5}
{1 47.5,2 ?,3 TRUE,6 well}
{1 52, 2 Bern, 5 B}
{1 60, 3 ?, 6 ?}
`
)

func TestARFF(t *testing.T) {
	for _, text := range []string{denseARFF, sparseARFF, strings.ReplaceAll(denseARFF, "\n", "\r\n"), strings.Repeat("% a long remark\n", 100) + denseARFF} {
		wantNotes(t, wantTable(t, files{"data": text}, Request{}, clinicTable), "weights of its samples are ignored", `taken from column "health"`)
	}
	const codes = "@relation r\n@attribute a {1,2,NA}\n@attribute class {NA,0.5}\n@data\n2,NA\nNA,0.5\n"
	wantTable(t, files{"data": codes}, Request{}, `2×1 [0 1] ["NA" "0.5"] [["2" "NA"]]`)

	for row, want := range map[string]string{
		"p,1,Rome,TRUE,?,A,ill":   `line 13, column "city": "Rome" is not among the values`,
		"p,old,Oslo,TRUE,?,A,ill": `line 13, column "age in years": "old" is not a number`,
		"p,1,Oslo":                "line 13: the row has 3 values, but there are 7 attributes",
		"p,1,'Oslo":               "not closed",
		"{1 2, 2 Oslo":            "not closed",
		"{7 1}":                   "indices from 0 to 6",
	} {
		wantUserError(t, files{"data": clinicHeader + row}, Request{}, want)
	}
	mustRead(t, files{"data": clinicHeader + "p,old,Rome,TRUE,?,A,ill"}, Request{Features: "smoker"})
	bags := files{"data": "@relation r\n@attribute bag relational\n@attribute x real\n@end bag\n@attribute a real\n@attribute class {hid,hId}\n@data\n'1\\n2',3,hid\n'4',5,hId\n"}
	wantUserError(t, bags, Request{}, `column "bag" holds a table`)
	wantTable(t, bags, Request{Exclude: "bag"}, `2×1 [3 5] ["hid" "hId"]`)
	wantUserError(t, files{"data": "@relation r\n@attribute a real\n"}, Request{}, "@data")
}
