package arrayfile

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func FuzzNPY(f *testing.F)     { fuzz(f, "*.npy") }
func FuzzNPZ(f *testing.F)     { fuzz(f, "*.npz") }
func FuzzMAT4(f *testing.F)    { fuzz(f, "v4.mat") }
func FuzzMAT5(f *testing.F)    { fuzz(f, "*v[67].mat") }
func FuzzMAT73(f *testing.F)   { fuzz(f, "*v73.mat") }
func FuzzHDF5(f *testing.F)    { fuzz(f, "*.h5") }
func FuzzParquet(f *testing.F) { fuzz(f, "*.parquet") }

func fuzz(f *testing.F, pattern string) {
	for _, name := range fixtureNames(f, pattern) {
		f.Add(fixture(f, name))
	}
	f.Fuzz(checkAnyFile)
}

func fixtureNames(t testing.TB, pattern string) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(expectations(t, "fixtures.json"))), func(name string) bool {
		matches, _ := filepath.Match(pattern, name)
		return !matches || strings.HasPrefix(name, "large")
	})
	if len(names) == 0 {
		t.Fatalf("no fixture matches %s", pattern)
	}
	return names
}

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	f()
	metrics.Read(sample)
	return sample[0].Value.Uint64() - before
}

// checkAnyFile reads all that b holds. Whatever fails must be a user error, and must have taken memory in
// proportion to the file, far below the limit.
func checkAnyFile(t *testing.T, b []byte) {
	const limit, decompressors = 128 << 20, 24 << 20
	try := func(read func() error) {
		var err error
		used := allocated(func() { err = read() })
		if err != nil && !usererr.Is(err) {
			t.Errorf("not a user error: %v", err)
		}
		if err != nil && used > uint64(decompressors+256*len(b)) {
			t.Errorf("%d bytes allocated for a file of %d, and then: %v", used, len(b), err)
		}
	}
	var f *File
	try(func() (err error) { f, err = openBytes(b, limit); return err })
	if f == nil {
		return
	}
	const mostEntries = 200 // in MAT 7.3, a cell can hold itself
	for i := 0; i < min(len(f.Entries), mostEntries); i++ {
		e := f.Entries[i]
		try(func() error {
			parts, err := e.Parts()
			f.Entries = append(f.Entries, parts...)
			return err
		})
		try(func() error {
			n, err := readAny(e)
			if err == nil && n != e.Len() {
				t.Errorf("%q has %d values and the shape %v", e.Name, n, e.Shape)
			}
			return err
		})
	}
}

func readAny(e Entry) (n int, err error) {
	if e.Kind == Text {
		values, err := e.Strings()
		return len(values), err
	}
	values, err := e.Float32s()
	return len(values), err
}

// TestMutations is a short fuzzing run that is the same every time.
func TestMutations(t *testing.T) {
	rounds := 300
	if testing.Short() {
		rounds = 20
	}
	for _, name := range fixtureNames(t, "*") {
		t.Run(name, func(t *testing.T) {
			original, rng := fixture(t, name), rand.New(rand.NewPCG(1, 2))
			for range rounds {
				checkAnyFile(t, mutate(rng, original))
			}
		})
	}
}

func mutate(rng *rand.Rand, original []byte) []byte {
	b := slices.Clone(original)
	for range 1 + rng.IntN(4) {
		at := rng.IntN(len(b) - 8)
		for tries := 0; b[at] == 0 && tries < 8; tries++ { // most zeros are padding
			at = rng.IntN(len(b) - 8)
		}
		switch rng.IntN(5) {
		case 0:
			b[at] ^= 1 << rng.IntN(8)
		case 1:
			b[at] = []byte{0, 1, 0x7f, 0xff}[rng.IntN(4)]
		case 2:
			binary.LittleEndian.PutUint32(b[at:], 1<<rng.IntN(32)) // a false size
		case 3:
			binary.LittleEndian.PutUint64(b[at:], 1<<rng.IntN(65)-1)
		case 4:
			copy(b[at:at+8], b[rng.IntN(len(b)-8):])
		}
	}
	return b
}
