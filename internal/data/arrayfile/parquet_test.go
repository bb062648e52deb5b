package arrayfile

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestParquetColumnsOfManyPages(t *testing.T) {
	type row struct {
		Constant int32     `parquet:"constant,dict"`
		Index    int64     `parquet:"index,dict"`
		Delta    int32     `parquet:"delta,delta"`
		Split    float32   `parquet:"split,split"`
		Odd      bool      `parquet:"odd"`
		Gaps     *float64  `parquet:"gaps,optional"`
		List     []float32 `parquet:"list,list"`
		Text     string    `parquet:"text"`
	}
	var rows []row
	var texts []string
	want := map[string][]float64{}
	for i := range 5000 {
		r := row{Constant: 7, Index: int64(i % 300), Delta: int32(-i), Split: float32(i), Odd: i%2 == 1, List: []float32{1, float32(i)}, Text: strconv.Itoa(i)}
		gap := math.NaN()
		if i%7 != 0 {
			gap = float64(i)
			r.Gaps = &gap
		}
		rows = append(rows, r)
		texts = append(texts, r.Text)
		for name, values := range map[string][]float64{
			"constant": {7}, "index": {float64(i % 300)}, "delta": {float64(-i)}, "split": {float64(i)},
			"odd": {float64(i % 2)}, "gaps": {gap}, "list": {1, float64(i)},
		} {
			want[name] = append(want[name], values...)
		}
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	for _, version := range []int{1, 2} {
		var file bytes.Buffer
		err := parquet.Write(&file, rows, parquet.DataPageVersion(version), parquet.PageBufferSize(8000), parquet.MaxRowsPerRowGroup(3000))
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range want {
			got, err := mustEntry(t, file.Bytes(), testLimit, name).Float64s()
			if err != nil || !slices.EqualFunc(got, want, same) {
				t.Errorf("version %d: %s differs: %v", version, name, err)
			}
		}
		if got, err := mustEntry(t, file.Bytes(), testLimit, "text").Strings(); err != nil || !slices.Equal(got, texts) {
			t.Errorf("version %d: text differs: %v", version, err)
		}
	}
}

func TestParquetRunsAreCheckedBeforeDecoding(t *testing.T) {
	const hugeRun = "\xfe\xff\xff\xff\x0f\x01"
	for runs, want := range map[string][]byte{
		"\x06\x01":           {1, 1, 1},
		"\x06\x01" + hugeRun: {1, 1, 1},
		"\x05\x05":           {1, 0, 1}, // two groups of eight, of which only the first is stored
		"\x04\x01":           nil,
		hugeRun:              nil,
		"\x00" + hugeRun:     nil,
	} {
		got, err := decodeLevels(nil, []byte(runs), 1, 3)
		if (err != nil) != (want == nil) || !bytes.HasPrefix(got, want) || len(got) > 16 {
			t.Errorf("%q gives %d levels and %v, want %v", runs, len(got), err, want)
		}
	}
}
