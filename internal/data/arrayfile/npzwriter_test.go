package arrayfile

import (
	"bytes"
	"io"
	"slices"
	"testing"
)

func TestWrittenArraysReadBack(t *testing.T) {
	numbers, words := []float64{1, -2, 3.5, 4, 5, 6}, []string{"λ", "", "a longer one"}
	var file bytes.Buffer
	if err := WriteNPZ(&file, NewArray("x", numbers, 2, 3), NewArray("y", words)); err != nil {
		t.Fatal(err)
	}
	f, err := Open(bytes.NewReader(file.Bytes()), int64(file.Len()), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := f.Entries[0].Float64s(); err != nil || !slices.Equal(got, numbers) {
		t.Errorf("x = %v, %v", got, err)
	}
	if got, err := f.Entries[0].Transposed().Float32s(); err != nil || !slices.Equal(got, []float32{1, 4, -2, 5, 3.5, 6}) {
		t.Errorf("x transposed = %v, %v", got, err)
	}
	if got, err := f.Entries[1].Strings(); err != nil || !slices.Equal(got, words) {
		t.Errorf("y = %q, %v", got, err)
	}
}

// testdata/written.npz is known to open in NumPy with allow_pickle=False.
func TestWrittenBytesNeverChange(t *testing.T) {
	var file bytes.Buffer
	err := WriteNPZ(&file, NewArray("f4", []float32{1.5, -2, 3, 4}, 2, 2), NewArray("f8", []float64{0.1}),
		NewArray("i8", []int64{-1 << 62, 7}), NewArray("λ", []string{"μ", "", "text"}), NewArray("none", []string{}))
	if err != nil || !bytes.Equal(file.Bytes(), readFile(t, "testdata", "written.npz")) {
		t.Errorf("the bytes differ: %v", err)
	}
}

func TestWriteNPZRefusesBadArrays(t *testing.T) {
	one := []int64{1}
	for name, arrays := range map[string][]Array{
		"no name":        {NewArray("", one)},
		"a name twice":   {NewArray("a", one), NewArray("a", one)},
		"wrong shape":    {NewArray("a", one, 2)},
		"negative shape": {NewArray("a", one, -1, -1)},
	} {
		if WriteNPZ(io.Discard, arrays...) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
