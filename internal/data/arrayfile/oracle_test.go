package arrayfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const testLimit = 1 << 26

// expectation is what NumPy, SciPy, h5py or pyarrow say of an entry.
type expectation struct {
	Shape       []int
	Sum         float64
	WeightedSum float64 `json:"weighted_sum"` // with weights 1, 2, 3… in row-major order
	Gaps        []int   // the places of NaN, which the sums leave out
	Strings     []string
	Refused     string // a part of the message
	Index       bool
	notNumeric  bool
}

func (e *expectation) UnmarshalJSON(b []byte) error {
	type fields expectation
	if e.notNumeric = b[0] == '"'; e.notNumeric {
		return nil
	}
	return json.Unmarshal(b, (*fields)(e))
}

func readFile(t testing.TB, elem ...string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func openBytes(b []byte, limit int64) (*File, error) {
	return Open(bytes.NewReader(b), int64(len(b)), limit)
}

func mustEntry(t testing.TB, b []byte, limit int64, name string) Entry {
	t.Helper()
	f, err := openBytes(b, limit)
	if err != nil {
		t.Fatal(err)
	}
	e, ok := f.Entry(name)
	if !ok {
		t.Fatalf("no entry %q", name)
	}
	return e
}

// expectations reads a file of testdata that describes entries by file and name.
func expectations(t testing.TB, name string) (files map[string]map[string]expectation) {
	t.Helper()
	if err := json.Unmarshal(readFile(t, "testdata", name), &files); err != nil {
		t.Fatal(err)
	}
	return files
}

func TestRealFiles(t *testing.T) {
	for path, want := range expectations(t, "real.json") {
		t.Run(path, func(t *testing.T) { checkFile(t, readFile(t, testenv.Data(t, path)), want) })
	}
}

func checkFile(t *testing.T, b []byte, want map[string]expectation) {
	f, err := openBytes(b, testLimit)
	if err != nil {
		t.Fatal(err)
	}
	if len(f.Entries) != len(want) {
		t.Errorf("%d entries, want %d", len(f.Entries), len(want))
	}
	for name, want := range want {
		e, ok := f.Entry(name)
		switch {
		case !ok:
			t.Errorf("no entry %q", name)
		case want.notNumeric || want.Refused != "":
			checkRefused(t, e, want)
		case !slices.Equal(e.Shape, want.Shape) || e.Index != want.Index:
			t.Errorf("%q has shape %v, index %v, reason %q; want %v, %v", name, e.Shape, e.Index, e.Reason, want.Shape, want.Index)
		case want.Strings != nil:
			if got, err := e.Strings(); err != nil || !slices.Equal(got, want.Strings) {
				t.Errorf("%q = %q, %v; want %q", name, got, err, want.Strings)
			}
		default:
			checkNumbers(t, e, want)
		}
	}
}

func checkRefused(t *testing.T, e Entry, want expectation) {
	_, err := e.Float64s()
	if e.Kind == Text && !want.notNumeric {
		_, err = e.Strings()
	}
	if !usererr.Is(err) || !strings.Contains(err.Error(), want.Refused) || e.Name != "" && !strings.Contains(err.Error(), strconv.Quote(e.Name)) {
		t.Errorf("%q: got %v, want a user error that names it, with %q", e.Name, err, want.Refused)
	}
}

func checkNumbers(t *testing.T, e Entry, want expectation) {
	values, err := e.Float64s()
	if err != nil {
		t.Error(err)
		return
	}
	var sum, weighted, scale float64
	var gaps []int
	for i, v := range values {
		if math.IsNaN(v) {
			gaps = append(gaps, i)
			continue
		}
		sum, weighted, scale = sum+v, weighted+float64(i+1)*v, scale+float64(i+1)*math.Abs(v)
	}
	if tolerance := 1e-11 * scale; !(math.Abs(sum-want.Sum) <= tolerance && math.Abs(weighted-want.WeightedSum) <= tolerance) {
		t.Errorf("%q sums to %v and %v, want %v and %v", e.Name, sum, weighted, want.Sum, want.WeightedSum)
	}
	if !slices.Equal(gaps, want.Gaps) {
		t.Errorf("%q has gaps at %v, want %v", e.Name, gaps, want.Gaps)
	}
	singles, err := e.Float32s()
	if err != nil || !slices.EqualFunc(singles, values, func(a float32, b float64) bool { return cmp.Compare(a, float32(b)) == 0 }) {
		t.Errorf("%q differs as float32: %v", e.Name, err)
	}
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	b := readFile(t, "testdata", "fixtures", name)
	if !strings.HasSuffix(name, ".gz") {
		return b
	}
	r, err := gzip.NewReader(bytes.NewReader(b))
	if err == nil {
		b, err = io.ReadAll(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestFixtures(t *testing.T) {
	for name, want := range expectations(t, "fixtures.json") {
		t.Run(name, func(t *testing.T) { checkFile(t, fixture(t, name), want) })
	}
}
