package search

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/studyfile"
)

func parse(t interface{ Fatal(...any) }, text string) *study.Study {
	docs, err := studyfile.Parse("s.yaml", []byte("data: {source: {name: a}, target: {name: b}}\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return &docs[0].Study
}

func TestGridOrder(t *testing.T) {
	s := parse(t, "seeds: [5, 1]\nparameters: {epochs: [3, 0], mu: [1e4, 0], model: [tdsc, logistic], crop: [false, true]}")
	var got []string
	for trial := range Trials(s, nil) {
		got = append(got, fmt.Sprint(trial.Seed, " ", trial.Config))
	}
	want := []string{
		"5 logistic", "5 tdsc", "5 tdsc epochs=0", "5 tdsc mu=0", "5 tdsc mu=0 epochs=0",
		"5 logistic crop=true", "5 tdsc crop=true", "5 tdsc crop=true epochs=0", "5 tdsc crop=true mu=0", "5 tdsc crop=true mu=0 epochs=0",
		"1 logistic",
	}
	if len(got) != 20 || !slices.Equal(got[:len(want)], want) {
		t.Errorf("%q", got)
	}
}

func TestEveryMethodYieldsCountDistinctTrialsInGroups(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		method := rapid.SampledFrom([]string{"grid", "random", "sobol"}).Draw(t, "method")
		axes := []string{"crop: [true, false]", "pca: [0, 0.9]", "atoms: {min: 1, max: 3}", "mu: {min: 0, max: 0.3, q: 0.1}", "epochs: [0, 1]", "classifier_c: [1, 9]"}
		if method != "grid" {
			axes = append(axes, "lambda: {min: 0.01, max: 1, distribution: log_uniform_values}")
		}
		chosen := rapid.SliceOfDistinct(rapid.SampledFrom(axes), rapid.ID).Draw(t, "axes")
		s := parse(t, fmt.Sprintf("method: %s\nrun_cap: %d\nsearch_seed: %d\nseeds: [3, 4]\nparameters: {model: [ptdsc, logistic, dsc], %s}",
			method, rapid.IntRange(2, 200).Draw(t, "cap"), rapid.IntRange(0, 9).Draw(t, "seed"), strings.Join(chosen, ", ")))

		count, closed, open := 0, map[string]bool{}, map[param.Stage]string{}
		for trial := range Trials(s, nil) {
			count++
			if !s.Space().Contains(trial.Config) {
				t.Fatalf("%s lies outside the space", trial.Config)
			}
			for _, stage := range []param.Stage{param.StagePreprocessing, param.StagePretraining, param.StageTraining} {
				group := fmt.Sprint(stage, trial.Seed, string(trial.Config.AppendKey(nil, stage)))
				if closed[group] && (group != open[stage] || stage == param.StageTraining) {
					t.Fatalf("%s repeats, or stands apart from its group of stage %d", trial.Config, stage)
				}
				closed[group], open[stage] = true, group
			}
		}
		if count != s.Count() || count > s.RunCap {
			t.Fatalf("%d trials, but Count is %d and the cap %d", count, s.Count(), s.RunCap)
		}
	})
}

func mus(t *testing.T, settings string) []float64 {
	var values []float64
	for trial := range Trials(parse(t, settings+"\nparameters: {mu: {min: 0, max: 1}, crop: [true, false]}"), nil) {
		values = append(values, trial.Config.Float("mu"))
	}
	slices.Sort(values)
	return values
}

// A study submitted again must draw the trials that it has already run, also after an upgrade.
func TestSamplesRepeatAndGrow(t *testing.T) {
	for method, least := range map[string]float64{"random": 0.14370690234477512, "sobol": 0.041396439467660806} {
		few, many := mus(t, "run_cap: 8\nmethod: "+method), mus(t, "run_cap: 64\nmethod: "+method)
		if few[0] != least {
			t.Errorf("%s: the least value is %v, want %v", method, few[0], least)
		}
		for _, mu := range few {
			if !slices.Contains(many, mu) {
				t.Errorf("%s: a greater run_cap lost %v", method, mu)
			}
		}
		if slices.Equal(few, mus(t, "search_seed: 1\nrun_cap: 8\nmethod: "+method)) {
			t.Errorf("%s ignores search_seed", method)
		}
	}
}

func TestSamplesAreUniform(t *testing.T) {
	const n = 1024
	// For random, the Kolmogorov–Smirnov bound at 0.1%. Sobol has one point in each interval of 1/n.
	for method, bound := range map[string]float64{"random": 1.95 / math.Sqrt(n), "sobol": 0.5 / n} {
		for i, mu := range mus(t, "run_cap: 1024\nmethod: "+method) {
			if math.Abs(mu-(float64(i)+0.5)/n) > bound {
				t.Fatalf("%s: value %d of %d is %v", method, i, n, mu)
			}
		}
	}
}

func TestSobolMatchesSciPy(t *testing.T) {
	// scipy.stats.qmc.Sobol(64, scramble=False).random(1024)[i, [0, 1, 2, 7, 20, 63]] * 1024
	for i, want := range map[uint64][]uint32{5: {896, 896, 128, 384, 640, 640}, 777: {709, 959, 167, 781, 243, 437}, 1023: {1, 771, 627, 633, 887, 41}} {
		for k, coordinate := range []int{0, 1, 2, 7, 20, 63} {
			if got := sobolDirections()[coordinate].point(i) >> 22; got != want[k] {
				t.Errorf("point %d, coordinate %d: %d, want %d", i, coordinate, got, want[k])
			}
		}
	}
	if len(sobolDirections()) != study.MaxSobolParameters || len(params.Table.Parameters) > study.MaxSobolParameters {
		t.Error("there are more parameters than coordinates; extend sobolSeeds")
	}
}

func TestBayesYieldsNothing(t *testing.T) {
	if got := mus(t, "method: bayes\nrun_cap: 5"); len(got) > 0 {
		t.Error(got)
	}
}

func BenchmarkMillionTrials(b *testing.B) {
	for method, axis := range map[string]string{"grid": "{min: 0.01, max: 1, q: 0.01}", "random": "{min: 0.01, max: 1}", "sobol": "{min: 0.01, max: 1}"} {
		b.Run(method, func(b *testing.B) {
			s := parse(b, fmt.Sprintf("method: %s\nrun_cap: 1e6\nparameters: {mu: %s, mu_p: %[2]s, lambda: %[2]s}", method, axis))
			s.Data.Source.Set, s.Data.Target.Set = strings.Repeat("a", 64), strings.Repeat("b", 64)
			for b.Loop() {
				for trial := range Trials(s, nil) {
					if params, err := trial.Config.MarshalJSON(); err != nil || len(params) < len(trial.ID()) {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
