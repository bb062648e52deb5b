package arrayfile

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func detect(b []byte) Format { return Detect(bytes.NewReader(b), int64(len(b))) }

func zipOf(t testing.TB, name string, content []byte) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	w, err := archive.Create(name)
	if err == nil {
		_, err = w.Write(content)
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestDetect(t *testing.T) {
	for name, want := range map[string]Format{
		"fortran.npy": NPY, "other.npz": NPZ, "v4.mat": MAT4, "v7.mat": MAT5, "v73.mat": MAT73,
		"layouts-latest.h5": HDF5, "pandas.parquet": Parquet,
	} {
		if got := detect(fixture(t, name)); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	for _, other := range []string{
		"", "1,2,3\n", "PAR1,PAR2,label\n1,2,3\n", "PAR1\tPAR2\n1\t2\n", "PARENT,x\n1,2\n", "MATLAB export\n1 2\n",
		"\x00\x00\x08\x01\x00\x00\x00\x10" + strings.Repeat("\x00\x00\x00\x02", 4), // IDX
		string(make([]byte, 2000)), string(zipOf(t, "cat/1.png", nil)),
	} {
		if got := detect([]byte(other)); got != Unknown {
			t.Errorf("%.20q is %q", other, got)
		}
	}
}

func TestCutOffFilesSaySo(t *testing.T) {
	for _, name := range fixtureNames(t, "*") {
		b := fixture(t, name)
		whole, err := openBytes(b, testLimit)
		if err != nil {
			t.Fatal(err)
		}
		for n := len(b) - 1; n > 0 && (n > 1100 || detect(b[:n]) != Unknown); n -= 1 + n/100 {
			f, err := openBytes(b[:n], testLimit)
			// Nothing marks the end of an old MAT file, so one cut between variables is a whole file.
			if err == nil && (f.Format == MAT4 || f.Format == MAT5) && len(f.Entries) < len(whole.Entries) {
				continue
			}
			if !errors.Is(err, ErrCutOff) {
				t.Fatalf("%s cut to %d bytes: %v", name, n, err)
			}
		}
	}
}

func TestLimit(t *testing.T) {
	for file, name := range map[string]string{
		"fortran.npy": "", "numbers.npz": "big_u1", "sparse-csr.npz": "data", "v4.mat": "sparse", "v7.mat": "u1", "v73.mat": "x",
		"layouts-latest.h5": "a/packed", "types-latest.h5": "words", "zstd.parquet": "x",
	} {
		b := fixture(t, file)
		limit := 4*mustEntry(t, b, testLimit, name).Len() - 1
		if _, err := readAny(mustEntry(t, b, int64(limit), name)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: %v", file, err)
		}
	}
}

// packedMAT is a MAT file whose one matrix of bytes claims a size, and holds that many zeros.
func packedMAT(rows, cols uint32, zeros int) []byte {
	words := func(w ...uint32) []byte { b, _ := binary.Append(nil, binary.LittleEndian, w); return b }
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	w.Write(words(miMatrix, 48+rows*cols, 6, 8, mxDouble, 0, 5, 8, rows, cols, 1<<16|1, 'x', 2, rows*cols))
	w.Write(make([]byte, zeros))
	w.Close()
	return slices.Concat(make([]byte, 124), []byte("\x00\x01IM"), words(miCompressed, uint32(packed.Len())), packed.Bytes())
}

func TestClaimsAreNotAllocated(t *testing.T) {
	for _, c := range []struct {
		file  []byte
		limit int64
		want  error
	}{
		{packedMAT(20_000, 20_000, 1000), 1 << 31, ErrCutOff},
		{packedMAT(2000, 2000, 4_000_000), 1 << 20, ErrTooLarge},
		{zipOf(t, "x.npy", Array{descr: "<f4", shape: []int{20_000, 20_000}}.header()), 1 << 31, ErrCutOff},
		{Array{descr: "<f8", shape: []int{1 << 62, 4}}.header(), math.MaxInt64, ErrCutOff},
	} {
		var err error
		used := allocated(func() {
			var f *File
			if f, err = openBytes(c.file, c.limit); err == nil {
				_, err = f.Entries[0].Float32s()
			}
		})
		if !errors.Is(err, c.want) || used > 1<<20 {
			t.Errorf("%d bytes allocated, then %v; want %v", used, err, c.want)
		}
	}
}

func TestUnreadableVariableSparesTheOthers(t *testing.T) {
	b := append(fixture(t, "v7.mat"), packedMAT(1<<16, 1<<16, 0)[matHeaderSize:]...) // whose count of values overflows
	if _, err := mustEntry(t, b, testLimit, "f8").Float64s(); err != nil {
		t.Error(err)
	}
	if err := mustEntry(t, b, testLimit, "x").Err(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Error(err)
	}
}

func TestAppendedVariableReplacesItsNamesake(t *testing.T) {
	b := append(packedMAT(1, 8, 8), packedMAT(2, 4, 8)[matHeaderSize:]...)
	if got := mustEntry(t, b, testLimit, "x").Shape; !slices.Equal(got, []int{2, 4}) {
		t.Errorf("shape %v", got)
	}
}

func TestChecksumsAreVerified(t *testing.T) {
	flip := func(b []byte, at int) []byte { b[at] ^= 1; return b }
	mat, npz, h5 := packedMAT(2, 4, 8), fixture(t, "other.npz"), fixture(t, "layouts-latest.h5")
	odd, _ := mustEntry(t, h5, testLimit, "odd").Float32s()
	for name, b := range map[string][]byte{
		"x":   flip(mat, len(mat)-1),
		"big": flip(npz, bytes.Index(npz, []byte("\x00\x00\x00c"))+3),
		"odd": flip(h5, bytes.Index(h5, []byte{byte(odd[0]), byte(odd[1]), byte(odd[2])})),
	} {
		f, err := openBytes(b, testLimit)
		if err == nil {
			e, _ := f.Entry(name)
			_, err = readAny(e)
		}
		if err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTreeThatContainsItself(t *testing.T) {
	const userBlock, levelAt, firstChildAt = 1024, 5, 32
	b := fixture(t, "layouts-earliest.h5")
	node := bytes.Index(b, []byte("TREE"))
	b[node+levelAt] = 1
	binary.LittleEndian.PutUint64(b[node+firstChildAt:], uint64(node-userBlock))
	if _, err := openBytes(b, testLimit); err == nil || !strings.Contains(err.Error(), "loop") {
		t.Error(err)
	}
}

func TestColumns(t *testing.T) {
	b := fixture(t, "none.parquet")
	first, list, last := mustEntry(t, b, 800, "f8"), mustEntry(t, b, 800, "x"), mustEntry(t, b, 800, "b1")
	a, _ := first.Float32s()
	x, _ := list.Float32s()
	z, _ := last.Float32s()
	var want []float32
	for i := range a {
		want = append(append(append(want, a[i]), x[3*i:3*i+3]...), z[i])
	}
	if got, width, err := Columns([]Entry{first, list, last}); err != nil || width != 5 || !slices.Equal(got, want) {
		t.Errorf("width %d, %v: %v", width, err, got)
	}
	if _, _, err := Columns([]Entry{list, list}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("columns that fit only one by one: %v", err)
	}
	if _, _, err := Columns([]Entry{first, list.Transposed()}); err == nil {
		t.Error("joined columns of different lengths")
	}
}

func TestTransposedReversesTheAxes(t *testing.T) {
	shapes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 17, 70}), 3, 3)
	for seed := range 40 {
		shape := shapes.Example(seed)
		values := make([]float32, Product(shape...))
		for i := range values {
			values[i] = float32(i)
		}
		a := NewArray("", values, shape...)
		got, err := mustEntry(t, append(a.header(), a.data...), testLimit, "").Transposed().Float32s()
		if err != nil {
			t.Fatal(err)
		}
		for at, v := range values {
			i, j, k := at/shape[2]/shape[1], at/shape[2]%shape[1], at%shape[2]
			if got[(k*shape[1]+j)*shape[0]+i] != v {
				t.Fatalf("shape %v: value %d,%d,%d is misplaced", shape, i, j, k)
			}
		}
	}
}
