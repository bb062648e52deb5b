package dataset

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/data/download"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDomainKeys(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"source.csv": "a,b,c,kind\n1,2,3,0\n4,5,6,1\n",
		"test.csv":   "a,b,c,kind\n1,1,1,1\n",
		"target.svm": "1 1:5\n2 2:7\n-1 1:1\n", // its third feature is always 0
		"plain.csv":  "a,b,c,label\n1,2,3,x\n4,5,6,z\n",
	})
	source := Spec{Dir: dir, Path: "source.csv", Labels: "kind", TestPath: "test.csv", Shape: [2]int{3, 1}}
	pair := must(LoadPair(t.Context(), source, Spec{Dir: dir, Path: "target.svm", LabelOffset: -1, MissingLabel: "-1.0"}, Options{}))
	test, target := must(pair.Draw(0)).SourceTest, pair.Domain(Target).Set
	if got := fmt.Sprint(pair.Sizes(), test.Label(0), test.Shape(), target.cols, target.classes, target.labels); got != "{2 1 3 0}1[3 1] 3 [0 1] [0 1 -1]" {
		t.Errorf("got %s", got)
	}
	for want, spec := range map[string]Spec{
		"no data is named":       {},
		"remove one":             {Name: "usps", Path: "x"},
		"unknown data set":       {Name: "ups"},
		`"x", is not a number`:   {Dir: dir, Path: "plain.csv", LabelOffset: 1},
		"shape 2×2 does not fit": {Dir: dir, Path: "plain.csv", Shape: [2]int{2, 2}},
		"test set: ":             {Dir: dir, Path: "plain.csv", TestPath: "absent"},
	} {
		_, err := Load(t.Context(), spec, Options{})
		wantRefusal(t, err, want)
	}
}

func TestKnownSetIsDownloadedOnce(t *testing.T) {
	const content = "1 1:1\n2 2:1\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }))
	defer server.Close()
	file := download.File{Path: "toy/toy.svm", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), URLs: []string{server.URL}}
	defer func(real []knownSet) { knownSets = real }(knownSets)
	knownSets = []knownSet{{Known{Name: "toy", Samples: 2, Features: 2}, []variant{{files: []download.File{file}, labelOffset: -1}}}}

	downloads := 0
	opts := Options{DataDir: t.TempDir(), Progress: func(string, int64, int64) { downloads++ }}
	for range 2 {
		if got := must(Load(t.Context(), Spec{Name: "toy"}, opts)).Set.Classes(); !slices.Equal(got, []string{"0", "1"}) || downloads != 1 {
			t.Fatalf("classes %v after %d downloads", got, downloads)
		}
	}
	path := Catalog(opts)[0].Path
	if err := os.WriteFile(path, []byte(content[:6]), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := Load(t.Context(), Spec{Name: "toy"}, opts)
	wantRefusal(t, err, "but toy has 2")
	if got := must(os.ReadFile(must(Fetch(t.Context(), "toy", opts)))); string(got) != content {
		t.Errorf("Fetch leaves the damaged file: %q", got)
	}
}

func TestKnownSetsAreAsListed(t *testing.T) {
	for _, known := range knownSets {
		t.Run(known.Name, func(t *testing.T) {
			var opts Options
			if !known.Embedded {
				opts.DataDir = testenv.Data(t)
				if _, ok := known.present(opts.DataDir); !ok { // a test must not download
					t.Fatal("the set is not in", opts.DataDir)
				}
				if testing.Short() {
					t.Skip("large")
				}
			}
			set := must(Load(t.Context(), Spec{Name: known.Name}, opts)).Set
			if len(set.classes) != known.Classes || slices.Contains(set.labels, Unlabeled) {
				t.Errorf("classes %v", set.classes)
			}
		})
	}
}

func TestFormsOfTheSameDataAgree(t *testing.T) {
	dir := testenv.Data(t)
	if testing.Short() {
		t.Skip("large")
	}
	load := func(spec Spec) Domain {
		spec.Dir = dir
		return must(Load(t.Context(), spec, Options{}))
	}
	same := func(a, b *Set) {
		t.Helper()
		if !bytes.Equal(a.Encode(), b.Encode()) {
			t.Errorf("sets of %d×%d and %d×%d differ", a.rows, a.cols, b.rows, b.cols)
		}
	}
	text := load(Spec{Path: "usps/zip.test.gz"}).Set
	same(text, load(Spec{Path: "usps/usps.t.libsvm.bz2", LabelOffset: -1}).Set)

	// The HDF5 file holds (x + 1)/2.
	hdf5 := load(Spec{Path: "usps/usps.h5", Features: "train/data", TestFeatures: "test/data"}).FixedTest
	if !slices.Equal(hdf5.labels, text.labels) || !slices.EqualFunc(hdf5.floats, text.floats, func(h, x float32) bool { return math.Abs(float64(2*h-1-x)) < 2e-6 }) {
		t.Error("USPS differs between HDF5 and text")
	}

	for _, names := range [][4]string{{"X_src", "Y_src", "Xs", "Ys"}, {"X_tar", "", "Xt", ""}} {
		set := load(Spec{Path: "long/USPS_vs_MNIST.mat", Features: names[0], Labels: names[1]}).Set
		same(set, load(Spec{Path: "long/USPS_vs_MNIST_v73.mat", Features: names[2], Labels: names[3]}).Set)
		if set.cols != 256 || len(set.classes) != 10 {
			t.Errorf("%s has %d features and classes %v", names[0], set.cols, set.classes)
		}
	}
}
