package solver

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func mustScorer(t testing.TB, data *Data) *LabelFreeScorer {
	t.Helper()
	scorer, err := data.LabelFreeScorer(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return scorer
}

func mustScore(t testing.TB, scorer *LabelFreeScorer, labels []int) float64 {
	t.Helper()
	score, err := scorer.Score(labels)
	if err != nil || !(score >= 0 && score <= 1) {
		t.Fatalf("score %v: %v", score, err)
	}
	return score
}

func TestScoreFallsWithErrors(t *testing.T) {
	task := newSmallTask()
	scorer, labels, rng := mustScorer(t, task.data(t)), slices.Clone(task.targetLabels), rand.New(rand.NewPCG(1, 1))
	last := mustScore(t, scorer, labels)
	if last < 0.99 {
		t.Errorf("the true labels of separate classes score %v", last)
	}
	for _, spoilt := range []int{10, 40, len(labels)} {
		for i := range spoilt {
			labels[i] = rng.IntN(3)
		}
		score := mustScore(t, scorer, labels)
		if score >= last {
			t.Errorf("with %d random labels the score rises from %v to %v", spoilt, last, score)
		}
		last = score
	}
	if last > 0.15 {
		t.Errorf("random labels score %v", last)
	}
}

func TestScoreDoesNotRewardFewerClasses(t *testing.T) {
	for _, pattern := range [][]int{{0, 1, 2}, {0, 0, 0, 0, 0, 0, 0, 1, 1, 2}} {
		task := rotatedTask(0, pattern...)
		scorer := mustScorer(t, task.data(t))
		for class := range 3 {
			if score := mustScore(t, scorer, slices.Repeat([]int{class}, len(task.targetLabels))); score != 0 {
				t.Errorf("classes %v, all predicted as %d: score %v", pattern, class, score)
			}
		}
	}
	// Two clean classes in place of three: an agreement of ⅔, where chance is ⅓.
	task := rotatedTask(0, 0, 1, 2)
	for i, label := range task.targetLabels {
		task.targetLabels[i] = min(label, 1)
	}
	scorer := mustScorer(t, task.data(t))
	if separation := scorer.separation(task.targetLabels); math.Abs(separation-0.5) > 1e-12 || mustScore(t, scorer, task.targetLabels) > 0.5*2/3 {
		t.Errorf("two classes merged: separation %v, want 0.5, and score %v", separation, mustScore(t, scorer, task.targetLabels))
	}
}

// ringTask has four classes a quarter turn apart. The target has the ring in two of more features.
func ringTask() smallTask {
	task := smallTask{source: mat.NewDense(80, 2, nil), target: mat.NewDense(80, 5, nil)}
	for i := range 80 {
		angle := float64(i%4)*math.Pi/2 + float64(i/4)/100
		task.source.SetRow(i, []float64{math.Cos(angle), math.Sin(angle)})
		task.target.SetRow(i, []float64{7, math.Sin(angle + 1), 0, math.Cos(angle + 1), 0})
		task.sourceLabels, task.targetLabels = append(task.sourceLabels, i%4), append(task.targetLabels, i%4)
	}
	return task
}

func TestScoreSeesSwappedClasses(t *testing.T) {
	task := ringTask()
	scorer := mustScorer(t, task.data(t))
	if score := mustScore(t, scorer, task.targetLabels); math.Abs(score-1) > 1e-5 {
		t.Errorf("the true labels score %v", score)
	}
	// With two neighbours on the ring swapped, AᵀB has the singular values 2 and 0.
	for i, label := range task.targetLabels {
		task.targetLabels[i] = []int{1, 0, 2, 3}[label]
	}
	if score := mustScore(t, scorer, task.targetLabels); math.Abs(score-0.5) > 1e-5 {
		t.Errorf("with two classes swapped: score %v, want 0.5", score)
	}
}

func TestScoreOfDegenerateDomains(t *testing.T) {
	task := ringTask()
	task.source.Zero()
	if score := mustScore(t, mustScorer(t, task.data(t)), task.targetLabels); score != 1 {
		t.Errorf("a constant source leaves a score of %v for separate classes", score)
	}
	task = ringTask()
	task.target.Zero()
	if score := mustScore(t, mustScorer(t, task.data(t)), task.targetLabels); score != 0 {
		t.Errorf("a constant target scores %v", score)
	}
}

func TestScoreIgnoresScaleAndOffset(t *testing.T) {
	task := newSmallTask()
	labels := slices.Clone(task.targetLabels)
	slices.Reverse(labels[:20])
	want := mustScore(t, mustScorer(t, task.data(t)), labels)
	moved := task.mapped(func(v float64) float64 { return 1e4 - 255*v })
	if got := mustScore(t, mustScorer(t, moved.data(t)), labels); math.Abs(got-want) > 1e-4 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScoreRefusesBadLabels(t *testing.T) {
	task := newSmallTask()
	scorer, rest := mustScorer(t, task.data(t)), task.targetLabels[1:]
	for _, labels := range [][]int{nil, rest, append([]int{3}, rest...), append([]int{Unlabeled}, rest...)} {
		if _, err := scorer.Score(labels); !usererr.Is(err) {
			t.Errorf("%v: %v", labels, err)
		}
	}
	if _, err := new(LabelFreeScorer).Score(nil); !usererr.Is(err) {
		t.Errorf("a scorer without data: %v", err)
	}
}

// BenchmarkLabelFreeScore times the scorer, which the trials of a draw share, and one score.
func BenchmarkLabelFreeScore(b *testing.B) {
	for _, size := range []struct {
		name              string
		samples, features int
	}{{"10×64", 10, 64}, {"2000×256", 2000, 256}} {
		x, labels := blobs(1, size.samples, size.features, 10, 0)
		b.Run(size.name+"/scorer", func(b *testing.B) {
			data := mustData(b, x, x, labels, nil, 10)
			for b.Loop() {
				mustScorer(b, data)
			}
		})
		b.Run(size.name+"/score", func(b *testing.B) {
			scorer := mustScorer(b, mustData(b, x, x, labels, nil, 10))
			for b.Loop() {
				if _, err := scorer.Score(labels); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
