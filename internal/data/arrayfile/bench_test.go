package arrayfile

import (
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkRead reads the features of each file that testdata/make_large.py wrote.
func BenchmarkRead(b *testing.B) {
	const variable = "SPARSESWEEP_LARGE_ARRAYS"
	if os.Getenv(variable) == "" {
		b.Skipf("set %s to a folder that testdata/make_large.py has filled", variable)
	}
	paths, _ := filepath.Glob(filepath.Join(os.Getenv(variable), "*"))
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			var values int
			used := allocated(func() {
				for b.Loop() {
					values += readFeatures(b, path)
				}
			})
			b.ReportMetric(float64(b.Elapsed())/float64(values), "ns/value")
			b.ReportMetric(float64(used)/float64(values), "B/value")
		})
	}
}

func readFeatures(b *testing.B, path string) int {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	file, err := os.Open(path)
	must(err)
	defer file.Close()
	info, err := file.Stat()
	must(err)
	f, err := Open(file, info.Size(), 2<<30)
	must(err)
	values, _, err := Columns(f.Entries)
	must(err)
	return len(values)
}
