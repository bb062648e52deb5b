package sparse_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/model"
	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// run returns a trial's result without its time, so that results compare.
func run(t *testing.T, r *sparse.Trainer, tr objective.Trial, options objective.Options) trial.Result {
	t.Helper()
	result, _, err := r.Train(t.Context(), tr, options)
	if err != nil {
		t.Fatalf("%s: %v", tr.Config, err)
	}
	result.CPUSeconds = 0
	return result
}

func testSamples(t *testing.T, tr objective.Trial, batch *study.Batch) *dataset.Set {
	t.Helper()
	draw, err := sparse.Samples(t.Context(), tr, batch.Load)
	if err != nil {
		t.Fatal(err)
	}
	return draw.TargetTest
}

func always(int) bool { return true }

func TestScores(t *testing.T) {
	s, batch := mustPrepare(t, usualData+"parameters: {iterations: 2, epochs: 1, labeled_fraction: 0.1}")
	tr := s.Trial(s.Space().First(), 0)
	result := run(t, sparse.NewTrainer(batch.Load), tr, objective.Options{Score: func(step int) bool { return step > 1 }})
	for _, name := range trial.StandardMetrics {
		if score := result.Metrics.Get(name); score == nil || *score < 0.5 || *score > 1 {
			t.Errorf("%s is %v", name, score)
		}
	}
	curve, scores := result.Curve, result.Metrics
	if len(curve) != tr.Plan().Steps || curve[0].Metrics.Get(trial.ValidationAccuracy) != nil || curve[2].Phase != "supervised" ||
		curve[2].Metrics[trial.ValidationAccuracy] != scores[trial.ValidationAccuracy] {
		t.Errorf("curve %+v", curve)
	}
	right := 0
	for class, row := range result.Confusion.Counts {
		right += row[class]
	}
	if result.Confusion.Samples != "test" || float64(right)/30 != scores[trial.TestAccuracy] {
		t.Errorf("confusion %+v, test accuracy %v", result.Confusion, scores[trial.TestAccuracy])
	}

	tr.Config = fixture.With(tr.Config, "epochs", 0)
	before := run(t, sparse.NewTrainer(batch.Load), tr, objective.Options{}).Metrics
	if before[trial.ValidationAccuracy] != scores[trial.UnsupervisedValidationAccuracy] || before[trial.TestAccuracy] != scores[trial.UnsupervisedTestAccuracy] {
		t.Error("the unsupervised scores are not those of a trial without epochs")
	}

	var back trial.Result
	if text, err := json.Marshal(result); err != nil || json.Unmarshal(text, &back) != nil || !reflect.DeepEqual(back, result) {
		t.Errorf("%s came back as %+v: %v", text, back, err)
	}
}

func TestCachesDoNotChangeResults(t *testing.T) {
	const space = "seeds: [0, 1]\nparameters: {model: [logistic, ptdsc], iterations: 2, epochs: 1, neighbors: [2, 5], sample_norm: [0, 2], mu: [0, 10]}\n"
	_, batch := mustPrepare(t, usualData+space+"---\nname: t\n"+domains("path: b.csv", "path: a.csv")+space)
	loads := 0
	shared := sparse.NewTrainer(func(ctx context.Context, hash string) ([]byte, error) {
		loads++
		return batch.Load(ctx, hash)
	})
	for _, s := range batch.Studies {
		for tr := range search.Trials(s, nil) {
			if got, want := run(t, shared, tr, objective.Options{}), run(t, sparse.NewTrainer(batch.Load), tr, objective.Options{}); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, seed %d, differs after other trials", tr.Config, tr.Seed)
			}
		}
	}
	if loads != 2 {
		t.Errorf("loaded sets %d times, want 2", loads)
	}
}

func TestCheckpoints(t *testing.T) {
	s, batch := mustPrepare(t, usualData+"parameters: {iterations: 3, epochs: 2}")
	first := s.Trial(s.Space().First(), 0)
	var plain, scored []byte
	run(t, sparse.NewTrainer(batch.Load), first, objective.Options{SaveCheckpoint: func(c []byte) { plain = c }})
	run(t, sparse.NewTrainer(batch.Load), first, objective.Options{SaveCheckpoint: func(c []byte) { scored = c }, Score: always})
	damaged := bytes.Clone(plain)
	damaged[len(damaged)/2]++

	for name, c := range map[string]struct {
		change     func(*objective.Trial)
		checkpoint []byte
		score      func(int) bool
		resumes    bool
	}{
		"other epochs":            {func(t *objective.Trial) { t.Config = fixture.With(t.Config, "epochs", 0) }, plain, nil, true},
		"other classifier":        {func(t *objective.Trial) { t.Config = fixture.With(t.Config, "classifier_c", 9) }, scored, nil, true},
		"scores at hand":          {func(t *objective.Trial) { t.Config = fixture.With(t.Config, "learning_rate", 0.1) }, scored, always, true},
		"scores missing":          {func(*objective.Trial) {}, plain, always, false},
		"another's scores":        {func(t *objective.Trial) { t.Config = fixture.With(t.Config, "classifier_c", 1e-3) }, scored, always, false},
		"other unsupervised work": {func(t *objective.Trial) { t.Config = fixture.With(t.Config, "mu", 1) }, plain, nil, false},
		"other seed":              {func(t *objective.Trial) { t.Seed = 1 }, plain, nil, false},
		"damaged":                 {func(*objective.Trial) {}, damaged, nil, false},
	} {
		tr, resumed := first, true
		c.change(&tr)
		var reported []trial.Step
		got := run(t, sparse.NewTrainer(batch.Load), tr, objective.Options{
			Checkpoint: c.checkpoint, Score: c.score,
			SaveCheckpoint: func([]byte) { resumed = false },
			Report:         func(p trial.Step) error { reported = append(reported, p); return nil },
		})
		want := run(t, sparse.NewTrainer(batch.Load), tr, objective.Options{Score: c.score})
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(reported, want.Curve) || resumed != c.resumes {
			t.Errorf("%s: resumed %t\n got %+v\nwant %+v", name, resumed, got, want)
		}
	}
}

func TestEveryModelRunsAndIsSavedWhole(t *testing.T) {
	s, batch := mustPrepare(t, usualData+"parameters: {iterations: 2, epochs: 1, labeled_fraction: 0.2, atoms: 6, sparsity: 2, "+
		"model: [logistic, svm, sc, tsc, stsc, dsc, tdsc, ptdsc, sddl]}")
	r := sparse.NewTrainer(batch.Load)
	for tr := range search.Trials(s, nil) {
		result, trained, err := r.Train(t.Context(), tr, objective.Options{Score: always})
		if err != nil || len(result.Curve) != tr.Plan().Steps {
			t.Fatalf("%s: %d steps: %v", tr.Config, len(result.Curve), err)
		}
		var file bytes.Buffer
		if err := trained.Write(&file); err != nil {
			t.Fatal(err)
		}
		m, err := model.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatalf("%s: %v", tr.Config, err)
		}
		test := testSamples(t, tr, batch)
		p, err := m.Predict(dataset.Target, test)
		right := 0
		for i, class := range p.Labels {
			if m.Classes[class] == test.Label(i) {
				right++
			}
		}
		if err != nil || float64(right)/30 != result.Metrics[trial.TestAccuracy] {
			t.Errorf("%s: the saved model has another test accuracy: %v", tr.Config, err)
		}
	}
}

func TestCheckpointKeys(t *testing.T) {
	s, _ := mustPrepare(t, usualData+"seeds: [0, 1]\nparameters: {model: [logistic, tdsc], mu: [0, 1], crop: [true, false], epochs: [0, 1], classifier_c: [1, 2]}")
	keys := map[string]int{}
	for tr := range search.Trials(s, nil) {
		if key, ok := tr.CheckpointKey(); ok == tr.Config.Baseline() {
			t.Errorf("%s has the key %q", tr.Config, key)
		} else if ok {
			keys[key]++
		}
	}
	if len(keys) != 8 {
		t.Errorf("%d phases, want 8", len(keys))
	}
}

func TestFailures(t *testing.T) {
	s, batch := mustPrepare(t, usualData+"parameters: {iterations: 3, epochs: 0}")
	tr, r := s.Trial(s.Space().First(), 0), sparse.NewTrainer(batch.Load)
	want := run(t, r, tr, objective.Options{})

	stop := errors.New("pruned")
	if result, _, err := r.Train(t.Context(), tr, objective.Options{Report: func(trial.Step) error { return stop }}); !errors.Is(err, stop) || len(result.Curve) != 1 {
		t.Errorf("stopped: %v, curve %v", err, result.Curve)
	}
	_, _, err := r.Train(t.Context(), tr, objective.Options{Report: func(trial.Step) error { panic("boom") }})
	if panicked, ok := errors.AsType[*objective.PanicError](err); !ok || panicked.Value != "boom" {
		t.Errorf("panicked: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := r.Train(ctx, tr, objective.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	other := tr
	other.Revision++
	if _, _, err := r.Train(t.Context(), other, objective.Options{}); err == nil {
		t.Error("ran a trial of another revision")
	}
	if !reflect.DeepEqual(run(t, r, tr, objective.Options{}), want) {
		t.Error("failures changed a later result")
	}

	batch.Blobs[s.Data.Source.Set] = slices.Clone(batch.Blobs[s.Data.Target.Set])
	if _, _, err := sparse.NewTrainer(batch.Load).Train(t.Context(), tr, objective.Options{}); !errors.Is(err, objective.ErrLoad) {
		t.Errorf("wrong bytes: %v", err)
	}
}

func BenchmarkTrivialTrialWithNewSeed(b *testing.B) {
	s, batch := mustPrepare(b, domains("path: a.csv, train: 20", "path: b.csv, train: 20")+"parameters: {model: logistic}")
	r, tr := sparse.NewTrainer(batch.Load), s.Trial(s.Space().First(), 0)
	cpu := 0.0
	for b.Loop() {
		tr.Seed++
		result, _, err := r.Train(b.Context(), tr, objective.Options{})
		if err != nil {
			b.Fatal(err)
		}
		cpu += result.CPUSeconds
	}
	b.ReportMetric(1e6*cpu/float64(b.N), "cpu-µs/op")
}
