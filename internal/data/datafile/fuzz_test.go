package datafile

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"testing/fstest"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const fuzzLimit = 1 << 20

func readBytes(ctx context.Context, content []byte) (*Table, error) {
	return Read(ctx, Request{FS: fstest.MapFS{"data": {Data: content}}, Path: "data", MaxBytes: fuzzLimit})
}

// checkAnyContent reads content as samples and as labels. Either it is refused, or the table is sound.
func checkAnyContent(t *testing.T, content []byte) {
	both := Request{FS: fstest.MapFS{"data": {Data: []byte(cleanText)}, "y": {Data: content}}, Path: "data", Labels: "y", MaxBytes: fuzzLimit}
	if _, err := Read(t.Context(), both); err != nil && !usererr.Is(err) {
		t.Fatalf("%q as labels: %v is not a user error", content, err)
	}
	table, err := readBytes(t.Context(), content)
	if err != nil {
		if !usererr.Is(err) {
			t.Fatalf("%q: %v is not a user error", content, err)
		}
		return
	}
	n := len(table.Bytes) + len(table.Floats)
	if n != table.Rows*table.Cols || 4*n > fuzzLimit || table.Labels != nil && len(table.Labels) != table.Rows || slices.ContainsFunc(table.Floats, isInfinite) {
		t.Fatalf("%q gives the unsound table %s", content, describe(table))
	}
}

func textSeeds() []string {
	seeds := append(slices.Clone(untidyTexts), clinicText, denseARFF, sparseARFF)
	for _, c := range badTexts {
		seeds = append(seeds, c[0])
	}
	return seeds
}

func binarySeeds() []string {
	return []string{idxImages, idxLabels, gzipped(idxImages), pngOf(1, 3), zipped(files{"a/1.png": pngOf(1, 2)})}
}

func fuzzFrom(f *testing.F, seeds []string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkAnyContent)
}

func FuzzText(f *testing.F)   { fuzzFrom(f, textSeeds()) }
func FuzzBinary(f *testing.F) { fuzzFrom(f, binarySeeds()) }

// TestMutations is the fuzzing that runs with every test, the same each time.
func TestMutations(t *testing.T) {
	const significantBytes = "\x00\xff\n\r\t ,;:\"#.-019ex"
	random := rand.New(rand.NewPCG(1, 2))
	rounds := 100
	if testing.Short() {
		rounds = 10
	}
	for _, seed := range slices.Concat(textSeeds(), binarySeeds()) {
		for range rounds {
			content := []byte(seed)
			for range 1 + random.IntN(4) {
				at := random.IntN(len(content) + 1)
				inserted := []byte{significantBytes[random.IntN(len(significantBytes))]}[:random.IntN(2)]
				content = slices.Replace(content, at, min(at+random.IntN(3), len(content)), inserted...)
			}
			checkAnyContent(t, content)
		}
	}
}

func TestShortDecimalsRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		cell := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(6)), 'f', random.IntN(9), 64)
		want, _ := strconv.ParseFloat(cell, 64)
		if got, ok := parseNumber(cell); !ok || got != want {
			t.Fatalf("%s reads as %v", cell, got)
		}
	}
}

func TestClaimsAreNotAllocated(t *testing.T) {
	claim := "\x00\x00\x08\x02\x00\x00\x40\x00\x00\x00\x40\x00" // 16384×16384, within the limit
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantUserError(t, files{"data": claim}, Request{MaxBytes: 2 << 30}, "cut off")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
		t.Errorf("allocated %d bytes for a file of %d", allocated, len(claim))
	}
}

// BenchmarkRead shows whether time and memory grow in proportion to the file.
func BenchmarkRead(b *testing.B) {
	const side = 16
	line := func(i int, cell func(j, v int) string) (text []byte) {
		text = strconv.AppendInt(text, int64(i%10), 10)
		for j := range side * side {
			text = append(text, cell(j, (i*31+j*17)%256)...)
		}
		return append(text, '\n')
	}
	lines := func(cell func(j, v int) string) func(n int) []byte {
		return func(n int) []byte {
			var block []byte
			for i := range 1000 {
				block = append(block, line(i, cell)...)
			}
			return slices.Repeat(block, n/1000)
		}
	}
	csv := lines(func(_, v int) string { return fmt.Sprintf(",%.3f", float64(v)/255) })
	for _, format := range []struct {
		name    string
		content func(n int) []byte
	}{
		{"csv", csv},
		{"csv.gz", func(n int) []byte { return []byte(gzipped(string(csv(n)))) }},
		{"libsvm", lines(func(j, v int) string { return fmt.Sprintf(" %d:%d", j+1, v) })},
		{"idx", func(n int) []byte {
			return append([]byte{0, 0, 8, 3, 0, byte(n >> 16), byte(n >> 8), byte(n), 0, 0, 0, side, 0, 0, 0, side}, make([]byte, n*side*side)...)
		}},
		{"zip", func(n int) []byte {
			images, picture := files{}, pngOf(7, side*side)
			for i := range n {
				images[fmt.Sprintf("%d/%d.png", i%10, i)] = picture
			}
			return []byte(zipped(images))
		}},
	} {
		for _, n := range []int{7000, 70000} {
			b.Run(fmt.Sprintf("%s/%d", format.name, n), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "data")
				if err := os.WriteFile(path, format.content(n), 0o644); err != nil {
					b.Fatal(err)
				}
				b.ReportAllocs()
				for b.Loop() {
					if table, err := Read(b.Context(), Request{Path: path, MaxBytes: 2 << 30}); err != nil || table.Rows != n {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
