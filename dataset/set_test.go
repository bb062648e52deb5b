package dataset

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !usererr.Is(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// cycle returns n labels that run through classes numbers from first on.
func cycle(n, first, classes int) []string {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = strconv.Itoa(first + i%classes)
	}
	return labels
}

func randomSet(seed uint64, rows, cols int) *Set {
	random := rand.New(rand.NewPCG(seed, 0))
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(_, j int, _ float64) float64 { return random.Float64() * float64(1+j%5) }, x)
	return must(NewSet(x, cycle(rows, 0, 3), [2]int{}))
}

func smallSets() []*Set {
	return []*Set{
		must(NewSet(mat.NewDense(3, 2, []float64{0, 1, 2, 3, 4, 255}), []string{"10", "", "9"}, [2]int{2, 1})),
		must(NewSet(mat.NewDense(1, 2, []float64{math.Copysign(0, -1), 0.5}), []string{"é"}, [2]int{})),
		must(NewSet(mat.NewDense(1, 1, []float64{7}), nil, [2]int{})),
	}
}

// Databases keep these bytes, and their hashes.
func TestEncodingIsPinned(t *testing.T) {
	want := []string{
		"SSWPSET\x01" + "\x03\x02\x02\x01\x01\x02" + "\x019\x0210" + "\x02\x00\x01" + "\x00\x01\x02\x03\x04\xff",
		"SSWPSET\x01" + "\x01\x02\x00\x00\x04\x01" + "\x02é" + "\x01" + "\x00\x00\x00\x00\x00\x00\x00\x3f",
		"SSWPSET\x01" + "\x01\x01\x01\x01\x01\x00" + "\x00" + "\x07",
	}
	for i, set := range smallSets() {
		if got := string(set.Encode()); got != want[i] {
			t.Errorf("got %q, want %q", got, want[i])
		}
		if got := must(Decode([]byte(want[i]))); !reflect.DeepEqual(got, set) {
			t.Errorf("decoded %+v, want %+v", got, set)
		}
	}
}

func checkDecode(t *testing.T, data []byte) {
	set, err := Decode(data)
	if err != nil && !usererr.Is(err) || err == nil && !bytes.Equal(set.Encode(), data) {
		t.Fatalf("%q decodes to %+v, %v", data, set, err)
	}
}

func TestDecodeSurvivesAnyChangedByte(t *testing.T) {
	for _, set := range smallSets() {
		data := set.Encode()
		for i := range data {
			if _, err := Decode(data[:i]); err == nil {
				t.Errorf("%q is accepted, though cut off", data[:i])
			}
			for b := range 256 {
				checkDecode(t, slices.Concat(data[:i], []byte{byte(b)}, data[i+1:]))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, set := range smallSets() {
		f.Add(set.Encode())
	}
	f.Fuzz(checkDecode)
}

func TestNewSetRefusals(t *testing.T) {
	_, err := NewSet(mat.NewDense(1, 2, []float64{1, math.NaN()}), nil, [2]int{})
	wantRefusal(t, err, "sample 1, feature 2 is NaN")
	_, err = NewSet(mat.NewDense(1, 2, nil), []string{"a", "b"}, [2]int{})
	wantRefusal(t, err, "2 labels for 1 samples")
}

func ExampleSet_Encode() {
	set, _ := NewSet(mat.NewDense(2, 2, []float64{1, 2, 3, 4}), []string{"cat", "dog"}, [2]int{})
	again, _ := Decode(set.Encode())
	fmt.Println(again.Label(1), mat.Row(nil, 1, again))
	// Output: dog [3 4]
}
