package chart

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func digits(t testing.TB, keys, parameters string) *storedTrial {
	return trained(t, fixture.Batch(t, "name: x\n"+keys+"\n"+fixture.DigitData+"  "+strings.ReplaceAll(parameters, "; ", "\n  ")))
}

// tables trains on two tables that are not images and differ in width. The target has no labels.
func tables(t *testing.T, parameters string) *storedTrial {
	dir, noise := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for name, features := range map[string]int{"source": 13, "target": 11} {
		var text strings.Builder
		for i := range 60 {
			for j := range features {
				fmt.Fprintf(&text, "%.3f,", float64((i%3+j)%3)+0.3*noise.NormFloat64())
			}
			if name == "source" {
				text.WriteString([]string{"<b>cat</b>", "$x_1^2$", "猫"}[i%3] + ",")
			}
			text.WriteString("\n")
		}
		must(t, os.WriteFile(filepath.Join(dir, name+".csv"), []byte(strings.ReplaceAll(text.String(), ",\n", "\n")), 0o666))
	}
	file := "name: x\ndata:\n  source: {path: source.csv}\n  target: {path: target.csv, labels: none}\nparameters: {" + parameters + "}"
	batch, err := trial.Prepare(t.Context(), []trial.File{{Path: filepath.Join(dir, "study.yaml"), Content: []byte(file)}}, trial.PrepareOptions{})
	must(t, err)
	return trained(t, batch)
}

func TestTrialCharts(t *testing.T) {
	const quick = "iterations: 3; atoms: 20; "
	for _, c := range []struct {
		name, keys, parameters string
		want                   expectation
	}{
		{"ptdsc", "curves: true", quick + "model: ptdsc; epochs: 2", expectation{
			"curves": "Supervised phase|validation accuracy", "confusion": "100 test samples", "atoms": "20 atoms",
			"samples": "X, source|PX, target|BS, target", "neighbors": "5 nearest"}},
		{"reduced", "", quick + "model: ptdsc; epochs: 0; projection_dim: 16; pca: 30; standardize: zscore; sample_norm: 1", expectation{
			"curves": "not scored", "atoms": "each domain's P, then the PCA, then each domain's standardisation"}},
		{"sc", "", quick + "model: sc; pca: 20", expectation{"samples": "has no projection|through the PCA."}},
		{"sddl", "", "model: sddl; iterations: 2; atoms: 20; sparsity: 2; projection_dim: 12; labeled_fraction: 0.2", expectation{"samples": "each domain's P"}},
		{"logistic", "", "model: logistic", expectation{
			"curves": "no: without rounds", "atoms": "no: has no dictionary", "samples": "neither projects", "neighbors": "has no codes"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.want.check(t, digits(t, c.keys, c.parameters).subject(), true) })
	}
	t.Run("tables", func(t *testing.T) {
		expectation{
			"confusion": "no: takes labelled", "atoms": "not images|projected dimension", "samples": "not images|feature",
			"neighbors": "its predicted class|<b>cat</b>|猫",
		}.check(t, tables(t, "model: ptdsc, iterations: 3, epochs: 1").subject(), true)
	})
}

func TestUnfinishedTrials(t *testing.T) {
	for state, curves := range map[store.State]string{store.Pruned: "end at step 1", store.Failed: "no: no step of it"} {
		t.Run(string(state), func(t *testing.T) {
			var d store.Detail
			if d.State, d.Model = state, "ptdsc"; state == store.Pruned {
				d.Curve = []trial.Point{{Phase: "unsupervised", Step: 1, Loss: new(-3e7), ValidationAccuracy: new(0.0)}}
			}
			reason := "no: its state is " + string(state)
			expectation{"curves": curves, "confusion": reason, "atoms": reason, "samples": reason, "neighbors": reason}.
				check(t, OfTrial(nil, d, retrain.Options{}), true)
		})
	}
}

func confused(classes []string) Subject {
	c := &trial.Confusion{Samples: "test", Classes: classes}
	for i := range classes {
		row := make([]int, len(classes))
		row[i], row[(7*i+1)%len(row)] = 20+i%9, 11
		c.Counts = append(c.Counts, row)
	}
	return OfTrial(nil, store.Detail{Result: store.Result{State: store.Succeeded}, Confusion: c}, retrain.Options{})
}

var oddNames = []string{"<script>&amp;", `$\frac{a}{b$`, "кошка (γάτα)", "猫", "قطة", "two\nlines\x00\xff", strings.Repeat("long ", 99) + "end"}

func TestClassNames(t *testing.T) {
	t.Run("odd", func(t *testing.T) {
		contains(t, words(t, confused(oddNames), "confusion", Options{}), append(oddNames[:5:5], "two lines", "…")...)
		words(t, confused(oddNames), "confusion", Options{Width: MinWidth})
		if got := classNames(&figure{width: DefaultWidth, format: PDF}, oddNames[2:5]); !slices.Equal(got, []string{oddNames[2], "#2", "#3"}) {
			t.Errorf("a PDF names the classes %q", got)
		}
	})
	t.Run("hundreds", func(t *testing.T) {
		var classes []string
		for i := range 600 {
			classes = append(classes, fmt.Sprint("class ", i))
		}
		contains(t, words(t, confused(classes), "confusion", Options{}), "600 classes", "up to 3 classes")
		if size := len(render(t, confused(classes), "confusion", Options{})); size > 60<<10 {
			t.Errorf("the chart takes %d bytes", size)
		}
	})
}

func TestWayBackUndoesPreprocessing(t *testing.T) {
	pixels := func(parameters string) *mat.Dense {
		m, err := digits(t, "", "model: logistic"+parameters).coded(t.Context())
		must(t, err)
		target := &m.domains[1]
		stretch, err := m.stretches(target)
		must(t, err)
		return m.wayBack(target).samples(mat.DenseCopyOf(pickedRows{target.x, target.shown}), stretch)
	}
	if !mat.EqualApprox(pixels(""), pixels("; standardize: zscore; pca: 64; sample_norm: 3"), 1e-4) {
		t.Error("the samples do not come back")
	}
}

func TestNearestAgreesWithASort(t *testing.T) {
	const n = 300
	x, noise := mat.NewDense(n, 7, nil), rand.New(rand.NewPCG(3, 4))
	x.Apply(func(_, _ int, _ float64) float64 { return noise.NormFloat64() }, x)
	for i, got := range nearest(x, 5) {
		distances, order := make([]float64, n), make([]int, n)
		for j := range n {
			distances[j] = floats.Distance(x.RawRowView(i), x.RawRowView(j), 2)
		}
		if floats.Argsort(distances, order); !slices.Equal(got, order[1:6]) {
			t.Fatalf("the neighbours of %d are %v, want %v", i, got, order[1:6])
		}
	}
}

func TestAtomsAreSortedByUse(t *testing.T) {
	if got := byUse(mat.NewDense(2, 3, []float64{1, -2, 0, 1, 2, 3})); !slices.Equal(got, []int{1, 2, 0}) {
		t.Errorf("the order is %v", got)
	}
}
