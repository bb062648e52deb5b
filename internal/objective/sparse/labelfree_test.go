package sparse_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/model"
	"github.com/sparsesweep/sparsesweep/internal/studyfile"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// relabeled writes the samples of b.csv to a file, with their labels shuffled or without them.
func relabeled(t *testing.T, shuffled bool) string {
	var features, labels []string
	for line := range strings.Lines(clusters(2, 90, 0)) {
		cut := strings.LastIndex(line, ",")
		features, labels = append(features, line[:cut]), append(labels, line[cut:])
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(90, func(i, j int) { labels[1+i], labels[1+j] = labels[1+j], labels[1+i] })
	var text strings.Builder
	for i, row := range features {
		if !shuffled {
			labels[i] = "\n"
		}
		text.WriteString(row + labels[i])
	}
	path := filepath.Join(t.TempDir(), "target.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHiddenLabelsChangeNeitherModelNorScore(t *testing.T) {
	targets := []string{"path: b.csv", fmt.Sprintf("path: %q", relabeled(t, true)), fmt.Sprintf("path: %q, labels: none", relabeled(t, false))}
	for _, kind := range []string{"model: logistic, pca: 3", "model: tsc, iterations: 2", "model: ptdsc, iterations: 2, epochs: 1"} {
		for _, rounds := range []string{"", ", self_training_rounds: 3", ", matching_rounds: 3, self_training_rounds: 1, class_shares: source"} {
			var results []trial.Result
			var models []*model.Model
			for _, target := range targets {
				s, batch := mustPrepare(t, domains("path: a.csv", target+", train: 70")+"parameters: {"+kind+rounds+"}")
				result, trained, err := sparse.NewTrainer(batch.Load).Train(t.Context(), s.Trial(s.Space().First(), 1), objective.Options{Score: always})
				if err != nil {
					t.Fatal(err)
				}
				results, models = append(results, result), append(models, trained)
			}
			if right, shuffled := results[0].Metrics[trial.ValidationAccuracy], results[1].Metrics[trial.ValidationAccuracy]; right < shuffled+0.2 {
				t.Fatalf("%s%s: accuracy %v, and %v on shuffled labels", kind, rounds, right, shuffled)
			}
			for i := 1; i < len(targets); i++ {
				if !reflect.DeepEqual(models[i].Solver.Arrays(), models[0].Solver.Arrays()) || !reflect.DeepEqual(labelFreeScores(results[i]), labelFreeScores(results[0])) {
					t.Errorf("%s%s: the model or its scores differ with %s", kind, rounds, targets[i])
				}
			}
		}
	}
}

// labelFreeScores returns the score of each step, and the final one.
func labelFreeScores(r trial.Result) (scores []float64) {
	for _, point := range r.Curve {
		scores = append(scores, point.Metrics[trial.LabelFreeScore])
	}
	return append(scores, r.Metrics[trial.LabelFreeScore])
}

func TestScoreDoesNotFavourLostDetail(t *testing.T) {
	s, batch := mustPrepare(t, domains("name: optdigits, train: 300", "name: optdigits, train: 300")+"parameters: {model: logistic}")
	runner := sparse.NewTrainer(batch.Load)
	score := func(pca, size float64) float64 {
		config := fixture.With(fixture.With(s.Space().First(), "pca", pca), "image_size", size)
		tr := s.Trial(config, 0)
		result := run(t, runner, tr, objective.Options{})
		if !reflect.DeepEqual(result, run(t, sparse.NewTrainer(batch.Load), tr, objective.Options{})) {
			t.Errorf("%s differs after other trials", config)
		}
		return result.Metrics[trial.LabelFreeScore]
	}
	full, flat, coarse := score(0, 0), score(2, 0), score(0, 3)
	if flat > full-0.1 || coarse > full-0.1 {
		t.Errorf("score %.2f on all pixels, %.2f on 2 components, %.2f on 3×3 pixels", full, flat, coarse)
	}
}

func TestLongsSplit(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on 3,800 samples")
	}
	batch, err := studyfile.Load(t.Context(), studyfile.Files("../../../examples/long.yaml"), studyfile.Options{DataDir: testenv.Data(t)})
	if err != nil {
		t.Fatal(err)
	}
	s, runner := batch.Studies[0], sparse.NewTrainer(batch.Load)
	config := s.Space().First()
	plain := run(t, runner, s.Trial(config, 0), objective.Options{}).Metrics
	config = fixture.With(config, "matching_rounds", 30)
	matched := run(t, runner, s.Trial(config, 0), objective.Options{}).Metrics
	if s.Metric.Name != trial.LabelFreeScore || matched[trial.ValidationAccuracy] < 0.8 || matched[trial.LabelFreeScore] <= plain[trial.LabelFreeScore] {
		t.Errorf("matching takes accuracy from %v to %v, and the score from %v to %v",
			plain[trial.ValidationAccuracy], matched[trial.ValidationAccuracy], plain[trial.LabelFreeScore], matched[trial.LabelFreeScore])
	}
}
