package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// numbered returns a set whose one feature counts from first.
func numbered(first int, labels []string) *Set {
	x := mat.NewDense(len(labels), 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(first + i) }, x)
	return must(NewSet(x, labels, [2]int{}))
}

func members(d *Draw) (parts [4][]float64) {
	for i, set := range []*Set{d.SourceTrain, d.SourceTest, d.TargetTrain, d.TargetTest} {
		if set != nil {
			parts[i] = mat.Col(nil, 0, set)
		}
	}
	return parts
}

// Stored trials stand for these very samples.
func TestDrawIsPinned(t *testing.T) {
	a, b := numbered(0, cycle(30, 0, 3)), numbered(100, cycle(30, 0, 3))
	for _, c := range []struct {
		source, target Domain
		want           string
	}{
		{Domain{Set: a, Counts: Counts{Train: 5, Test: 2}}, Domain{Set: b, Counts: Counts{Train: 4, Test: 3}}, "[[23 26 21 11 28] [7 22] [102 123 116 100] [115 120 113]]"},
		{Domain{Set: a, Counts: Counts{Train: 5, Test: 2}}, Domain{Set: a, Counts: Counts{Train: 2, Test: 1, PerClass: true}}, "[[22 24 14 3 5] [9 25] [2 23 16 0 7 21] [15 20 13]]"},
	} {
		if got := fmt.Sprint(members(must(must(NewPair(c.source, c.target)).Draw(7)))); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDrawsOfOneSetNeverOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	domain := func() Domain {
		return Domain{Set: numbered(0, cycle(200, 0, 4)), Counts: Counts{Train: 10 * random.IntN(2), Test: random.IntN(6), PerClass: random.IntN(2) == 0}}
	}
	for seed := range int64(200) {
		pair := must(NewPair(domain(), domain()))
		draw := must(pair.Draw(seed))
		parts := members(draw)
		all := slices.Sorted(slices.Values(slices.Concat(parts[:]...)))
		if n := len(all); len(slices.Compact(all)) != n {
			t.Fatalf("seed %d: a sample is drawn twice in %v", seed, parts)
		}
		if got := (Sizes{len(parts[0]), len(parts[1]), len(parts[2]), len(parts[3])}); got != pair.Sizes() {
			t.Fatalf("seed %d: drew %+v, but Sizes is %+v", seed, got, pair.Sizes())
		}
		if target := pair.target; target.PerClass && target.Train > 0 {
			if got := slices.Sorted(slices.Values(draw.TargetTrain.labels)); got[9] != 0 || got[10] != 1 || got[29] != 2 || got[30] != 3 || len(got) != 40 {
				t.Fatalf("seed %d: classes %v are not ten each", seed, got)
			}
		}
	}
}

func TestDrawIgnoresTargetLabels(t *testing.T) {
	labels := cycle(60, 0, 3)
	draw := func(target []string) string {
		counts := Counts{Train: 20, Test: 5}
		return fmt.Sprint(members(must(must(NewPair(Domain{Set: numbered(0, labels), Counts: counts}, Domain{Set: numbered(0, target), Counts: counts})).Draw(1))))
	}
	if want := draw(labels); draw(slices.Sorted(slices.Values(labels))) != want || draw(make([]string, 60)) != want {
		t.Error("the draw changes with the target's labels")
	}
}

func TestLabeledFraction(t *testing.T) {
	labels := cycle(100, 1, 2) // the target lacks the source's first class
	clear(labels[80:])
	draw := must(must(NewPair(Domain{Set: numbered(500, cycle(9, 0, 3))}, Domain{Set: numbered(0, labels)})).Draw(0))
	truth := draw.TargetTrain.classIndices([]string{"0", "1", "2"})
	before := slices.Repeat([]int{Unlabeled}, 100)
	for _, c := range []struct {
		fraction float64
		visible  int
	}{{0, 0}, {0.001, 2}, {0.1, 8}, {0.5, 40}, {1, 80}} {
		p := DefaultPreprocessing()
		p.LabeledFraction = c.fraction
		task := must(draw.Prepare(p))
		visible := 0
		for i, label := range task.Training.TargetLabels {
			if label != Unlabeled {
				visible++
			}
			if before[i] != Unlabeled && label != before[i] || label != Unlabeled && label != truth[i] {
				t.Fatalf("fraction %g: sample %d has label %d, and had %d", c.fraction, i, label, before[i])
			}
		}
		before = task.Training.TargetLabels
		ones := slices.Repeat([]int{1}, 100)
		accuracy, ok := task.Validation.Accuracy(ones)
		hidden := 80 - c.visible
		if visible != c.visible || task.Validation.Count() != hidden || ok != (hidden > 0) || ok && (accuracy != 0.5 || task.Validation.Confusion(ones)[2][1] != hidden/2) {
			t.Errorf("fraction %g: %d visible, %d hidden, accuracy %g", c.fraction, visible, task.Validation.Count(), accuracy)
		}
	}
}

func TestPairRefusals(t *testing.T) {
	digits, other := numbered(0, cycle(50, 0, 10)), numbered(100, cycle(50, 0, 10))
	set := func(labels ...string) Domain { return Domain{Set: numbered(200, labels)} }
	plain := Domain{Set: digits}
	for want, domains := range map[string][2]Domain{
		"source labels are 1–10 but target labels are 0–9; set label_offset: -1 on the source": {set(cycle(20, 1, 10)...), plain},
		"set label_offset: -1 on the target":                   {plain, set(cycle(20, 1, 10)...)},
		`set missing_label: "-1"`:                              {plain, set("-1", "3", "4")},
		"the source has a single class":                        {set("a", "a"), plain},
		"the target has a single class":                        {plain, set("0", "0")},
		"the source has no labels":                             {set("", ""), plain},
		"source sample 2 has no label":                         {set("0", "", "1"), plain},
		"asks for 40 training and 11 test samples, but has 50": {plain, {Set: other, Counts: Counts{Train: 40, Test: 11}}},
		`class "0" has 5`:                                      {plain, {Set: other, Counts: Counts{Train: 6, PerClass: true}}},
		"are the same set":                                     {{Set: digits, Counts: Counts{Train: 30}}, {Set: digits, Counts: Counts{Train: 30}}},
		"is left for training":                                 {plain, {Set: other, Counts: Counts{Test: 50}}},
		"the very samples that training draws from":            {plain, {Set: other, FixedTest: digits}},
		"both a fixed test set and test":                       {plain, {Set: other, FixedTest: digits, Counts: Counts{Test: 1}}},
	} {
		_, err := NewPair(domains[0], domains[1])
		wantRefusal(t, err, want)
	}
}
