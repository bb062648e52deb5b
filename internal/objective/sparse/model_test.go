package sparse_test

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/model"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// rows returns n rows of a set.
func rows(set *dataset.Set, first, n int) *mat.Dense {
	_, features := set.Dims()
	x := mat.NewDense(n, features, nil)
	x.Apply(func(i, j int, _ float64) float64 { return set.At(first+i, j) }, x)
	return x
}

func embeddedSet(t *testing.T, name string) *dataset.Set {
	t.Helper()
	domain, err := dataset.Load(t.Context(), dataset.Spec{Name: name}, dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return domain.Set
}

func TestSavedModelReproducesTestAccuracy(t *testing.T) {
	s, batch := mustPrepare(t, domains("name: optdigits, train: 200", "name: mnist-3k, train: 200, test: 60")+
		"parameters: {crop: true, image_size: 8, pca: 20, iterations: 3, epochs: 1}")
	r := sparse.NewTrainer(batch.Load)
	result, trained, err := r.Train(t.Context(), s.Trial(s.Space().First(), 4), objective.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := trained.Save("m.npz"); err != nil {
		t.Fatal(err)
	}
	m, err := model.Open("m.npz")
	if err != nil {
		t.Fatal(err)
	}
	if m.TrialID != trained.TrialID || !m.Config.Equal(trained.Config) || m.Seed != 4 || !slices.Equal(m.Classes, trained.Classes) {
		t.Errorf("opened %+v", m)
	}

	test, right := testSamples(t, s.Trial(s.Space().First(), 4), batch), 0
	for batch := range m.Batches(test) {
		all, err := m.Predict(dataset.Target, batch)
		if err != nil {
			t.Fatal(err)
		}
		for i, class := range all.Labels {
			alone, err := m.Predict(dataset.Target, rows(batch, i, 1))
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(alone.Probabilities.RawRowView(0), all.Probabilities.RawRowView(i)) {
				t.Errorf("sample %d differs alone", i)
			}
			if m.Classes[class] == batch.Label(i) {
				right++
			}
		}
	}
	if got := float64(right) / 60; got != result.Metrics[trial.TestAccuracy] {
		t.Errorf("accuracy %v, want %v", got, result.Metrics[trial.TestAccuracy])
	}
}

// The file is a ptdsc model from optdigits to mnist-3k. It is never saved again.
func TestFormat1Opens(t *testing.T) {
	m, err := model.Open("testdata/format1.npz")
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Predict(dataset.Target, rows(embeddedSet(t, "mnist-3k"), 0, 12))
	if want := []int{7, 6, 7, 0, 4, 7, 8, 9, 6, 5, 0, 4}; err != nil || !slices.Equal(p.Labels, want) {
		t.Errorf("predicted %v, want %v: %v", p.Labels, want, err)
	}
}

func TestModelWarnsOfOtherData(t *testing.T) {
	m, err := model.Open("testdata/format1.npz")
	if err != nil {
		t.Fatal(err)
	}
	digits := embeddedSet(t, "optdigits")
	if warnings, err := m.Check(dataset.Source, digits); err != nil || len(warnings) > 0 {
		t.Error(warnings, err)
	}
	if _, err := m.Check(dataset.Target, digits); !usererr.Is(err) || !strings.Contains(err.Error(), "--domain source") {
		t.Error(err)
	}
	oblong, _ := dataset.NewSet(rows(digits, 0, 1), nil, [2]int{4, 16})
	if _, err := m.Check(dataset.Source, oblong); !usererr.Is(err) || !strings.Contains(err.Error(), "are 4×16, but those of the model's source are 8×8") {
		t.Error(err)
	}
	var scaled mat.Dense
	scaled.Scale(16, rows(digits, 0, 1))
	other, _ := dataset.NewSet(&scaled, []string{"10"}, [2]int{})
	if warnings, _ := m.Check(dataset.Source, other); len(warnings) != 2 {
		t.Errorf("want warnings of the scale and the class, got %q", warnings)
	}
}

func TestBadModelFiles(t *testing.T) {
	read := func(content []byte) (*model.Model, error) {
		return model.Read(bytes.NewReader(content), int64(len(content)))
	}
	npz := func(array arrayfile.Array) []byte {
		var out bytes.Buffer
		if err := arrayfile.WriteNPZ(&out, array); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	good, err := os.ReadFile("testdata/format1.npz")
	if err != nil {
		t.Fatal(err)
	}
	for want, content := range map[string][]byte{
		"upgrade sparsesweep":     npz(arrayfile.NewArray("sparsesweep_format", []int64{3})),
		"is missing":              npz(arrayfile.NewArray("sparsesweep_format", []int64{1})),
		"not a sparsesweep model": npz(arrayfile.NewArray("x", []int64{1})),
		"damaged":                 good[:len(good)/2],
		"save one with":           nil,
	} {
		if _, err := read(content); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}

	want, _ := read(good)
	for i := 0; i < len(good); i += 37 {
		changed := bytes.Clone(good)
		changed[i] ^= 1
		got, err := read(changed)
		same := err == nil && got.Config.Equal(want.Config) && slices.Equal(got.Classes, want.Classes) &&
			reflect.DeepEqual(got.Solver.Arrays(), want.Solver.Arrays()) && reflect.DeepEqual(got.Transform.Arrays(), want.Transform.Arrays())
		if !same && !usererr.Is(err) {
			t.Fatalf("a changed bit in byte %d went unnoticed: %v", i, err)
		}
	}
}
