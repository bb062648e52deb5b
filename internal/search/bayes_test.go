package search

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

const (
	bayesKeys = "method: bayes\nrun_cap: 1000\n"
	unitCube  = "parameters: {mu: {min: 0, max: 1}, mu_p: {min: 0, max: 1}, gamma_p: {min: 0, max: 1}}"
)

// optimize runs a sampler for up to n configurations, and returns what it observed.
func optimize(s *study.Study, n int, f func(param.Config) float64) (history []Observation) {
	b := NewBayes(s)
	for range n {
		c, ok := b.Propose()
		if !ok {
			break
		}
		history = append(history, Observation{Config: c, Outcome: Finished, Score: f(c)})
		b.Observe(history[len(history)-1])
	}
	return history
}

func square(x float64) float64 { return x * x }

func bowl(c param.Config) float64 {
	return square(c.Float("mu")-0.2) + square(c.Float("mu_p")-0.7) + square(c.Float("gamma_p")-0.5)
}

// Each function has its minimum at 0.
var landscapes = []struct {
	name, space string
	f           func(param.Config) float64
}{
	{"bowl", unitCube, bowl},
	{"diagonal valley", unitCube, func(c param.Config) float64 {
		return 20*square(c.Float("mu")-c.Float("mu_p")) + square(c.Float("mu")+c.Float("mu_p")-1.3) + square(c.Float("gamma_p")-0.3)
	}},
	{"every distribution", `parameters:
  lambda: {distribution: log_uniform_values, min: 1e-5, max: 10}
  atoms: {distribution: int_uniform, min: 1, max: 5000}
  mu: {distribution: q_uniform, min: 0, max: 1, q: 0.05}
  mu_p: [1e3, 0, 1e5, 10, 1, 1e4, 100]
  optimizer: [published, fast]
  crop: [false, true]`, func(c param.Config) float64 {
		loss := square(math.Log10(c.Float("lambda"))+3)/9 + square(float64(c.Float("atoms")-4000)/2500) + 4*square(c.Float("mu")-0.25) + square(math.Log10(c.Float("mu_p")+1)-2)/6
		if text := c.String(); strings.Contains(text, "optimizer=published") || !strings.Contains(text, "crop=true") {
			loss += 0.5
		}
		return loss
	}},
	{"several models", "parameters: {model: [logistic, dsc, tdsc, ptdsc], lambda: {min: 0.01, max: 1}, mu: {min: 0, max: 1}, mu_p: {min: 0, max: 1}}",
		func(c param.Config) float64 {
			if c.Model() != "tdsc" {
				return 0.2 + square(c.Float("lambda")-0.3)
			}
			return square(c.Float("lambda")-0.3) + square(c.Float("mu")-0.8)
		}},
}

func TestBayesBeatsRandom(t *testing.T) {
	const budget, seeds = 80, 15
	for _, landscape := range landscapes {
		s := parse(t, bayesKeys+"metric: {name: validation_accuracy, goal: minimize}\n"+landscape.space)
		var adaptive, blind []float64
		for s.SearchSeed = range int64(seeds) {
			adaptive, blind = append(adaptive, math.Inf(1)), append(blind, math.Inf(1))
			for _, o := range optimize(s, budget, landscape.f) {
				adaptive[s.SearchSeed] = min(adaptive[s.SearchSeed], o.Score)
			}
			for c := range sample(s, budget) {
				blind[s.SearchSeed] = min(blind[s.SearchSeed], landscape.f(c))
			}
		}
		slices.Sort(adaptive)
		slices.Sort(blind)
		t.Logf("%s: median loss %.2g, and %.2g at random", landscape.name, adaptive[seeds/2], blind[seeds/2])
		if adaptive[seeds/2] > blind[seeds/2]/2 {
			t.Errorf("%s: bayes does not halve the loss of random search", landscape.name)
		}
	}
}

func TestTheGoalOnlyTurnsTheScoresRound(t *testing.T) {
	down := optimize(parse(t, bayesKeys+"metric: {name: validation_accuracy, goal: minimize}\n"+unitCube), 30, bowl)
	up := optimize(parse(t, bayesKeys+unitCube), 30, func(c param.Config) float64 { return -bowl(c) })
	if !slices.EqualFunc(up, down, func(a, b Observation) bool { return a.Config.Equal(b.Config) }) {
		t.Error("the two searches differ")
	}
}

func TestBayesUsesUpASpaceWithoutRepeats(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := parse(t, fmt.Sprintf(bayesKeys+"search_seed: %d\nparameters: {model: %s, mu: %s, crop: %s}",
			rapid.IntRange(0, 1000).Draw(t, "seed"),
			rapid.SampledFrom([]string{"tdsc", "[tdsc, logistic]", "[svm, dsc, ptdsc]"}).Draw(t, "model"),
			rapid.SampledFrom([]string{"1", "[5, 0, 2]", "{distribution: int_uniform, min: 1, max: 12}", "{min: 0, max: 1, q: 0.1}"}).Draw(t, "mu"),
			rapid.SampledFrom([]string{"true", "[true, false]"}).Draw(t, "crop")))
		b, seen := NewBayes(s), map[string]bool{}
		b.Observe(Observation{Config: withMu("tdsc", 1e9), Outcome: Finished, Score: 1}) // from a wider space
		for c, ok := b.Propose(); ok; c, ok = b.Propose() {
			if seen[c.ID()] || !s.Space().Contains(c) {
				t.Fatalf("%s is a repeat or lies outside the space", c)
			}
			seen[c.ID()] = true
			b.Observe(Observation{Config: c, Outcome: Outcome(rapid.IntRange(0, 3).Draw(t, "outcome")), Score: c.Float("mu")})
		}
		if len(seen) != s.Space().Size() {
			t.Fatalf("it ended after %d of %d configurations", len(seen), s.Space().Size())
		}
	})
}

func TestTheLastConfigurationOfALargeSpaceIsFound(t *testing.T) {
	s := parse(t, bayesKeys+"parameters: {atoms: {min: 1, max: 20000}}")
	b := NewBayes(s)
	for c := range s.Space().Branches()[0].All() {
		if c.Float("atoms") != 12345 {
			b.Observe(Observation{Config: c, Outcome: Finished, Score: -float64(c.Float("atoms"))})
		}
	}
	if c, ok := b.Propose(); !ok || c.Float("atoms") != 12345 {
		t.Errorf("got %s, %v", c, ok)
	}
}

func TestBaselinesComeFirstAndThenEveryModel(t *testing.T) {
	s := parse(t, bayesKeys+`parameters:
  model: [ptdsc, svm, dsc, logistic]
  self_training_rounds: [5, 0, 10]
  classifier_c: {distribution: log_uniform_values, min: 0.01, max: 1000}`)
	history := optimize(s, 4, bowl)
	got := fmt.Sprint(history[0].Config, ", ", history[1].Config, ", ", history[2].Config.Model(), ", ", history[3].Config.Model())
	if want := "svm, logistic, ptdsc, dsc"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAProposalDependsOnTheHistoryAlone(t *testing.T) {
	s := parse(t, bayesKeys+unitCube)
	history := optimize(s, 30, bowl)
	for _, n := range []int{0, 5, 29} {
		b := NewBayes(s)
		for _, o := range history[:n] {
			b.Observe(o)
		}
		if c, _ := b.Propose(); !c.Equal(history[n].Config) {
			t.Errorf("after %d: %s, want %s", n, c, history[n].Config)
		}
	}
	if s.SearchSeed++; optimize(s, 1, bowl)[0].Config.Equal(history[0].Config) {
		t.Error("search_seed makes no difference")
	}
}

// twinPeaks returns a sampler that has seen mu score well at 0.2 and at 0.8, and poorly between.
func twinPeaks(t *testing.T, seed int) *Bayes {
	b := NewBayes(parse(t, fmt.Sprintf(bayesKeys+"search_seed: %d\nparameters: {mu: {min: 0, max: 1}}", seed)))
	for i := range 41 {
		mu := float64(i) / 40
		b.Observe(Observation{Config: withMu("ptdsc", mu), Outcome: Finished, Score: -math.Abs(math.Abs(mu-0.5) - 0.3)})
	}
	return b
}

func TestProposalsKeepAwayFromRunningAndFailedConfigurations(t *testing.T) {
	for _, outcome := range []Outcome{Running, Failed} {
		for seed := range 10 {
			b, crowded := twinPeaks(t, seed), 0.2+0.6*float64(seed%2)
			for i := range 20 {
				b.Observe(Observation{Config: withMu("ptdsc", crowded+float64(i+1)/1e4), Outcome: outcome})
			}
			if c, _ := b.Propose(); math.Abs(c.Float("mu")-crowded) < 0.3 {
				t.Errorf("outcome %d, seed %d: mu=%g, with 20 such near %g", outcome, seed, c.Float("mu"), crowded)
			}
		}
	}
}

func TestFinishedRanksAbovePrunedAndLaterRungsAboveEarlier(t *testing.T) {
	b := NewBayes(parse(t, bayesKeys+"parameters: {mu: {min: 0, max: 1}}"))
	for i := range 27 {
		b.Observe(Observation{Config: withMu("ptdsc", float64(i)/100), Outcome: Pruned, Step: 3, Score: 0.7 + float64(i)/100})
	}
	b.Observe(Observation{Config: withMu("ptdsc", 0.5), Outcome: Pruned, Step: 9, Score: 0.6})
	b.Observe(Observation{Config: withMu("ptdsc", 0.9), Outcome: Finished, Score: 0.1})
	good, bad := b.split()
	if got := fmt.Sprint(good); got != "[{0 [0.9]} {0 [0.5]} {0 [0.26]}]" || len(bad) != 26 {
		t.Errorf("good %s, and %d bad", got, len(bad))
	}
}

// The draws must follow the density, or the ratio would rank them wrongly. Then the mean of
// 1/density over the draws, which is the measure of the whole space, is 1.
func TestParzenDrawsFollowItsDensity(t *testing.T) {
	for _, landscape := range landscapes {
		l, random := newCube(parse(t, bayesKeys+landscape.space)), rand.New(rand.NewPCG(3, 4))
		var centres []point
		for i := range 5 {
			centres = append(centres, l.uniform(random, i%len(l.branches)))
		}
		const n = 20000
		z, measure, mass := newParzen(l, centres), 0.0, 0.0
		for range n {
			measure += 1 / z.density(z.draw(random)) / n
			mass += z.density(l.uniform(random, random.IntN(len(l.branches)))) / n
		}
		if math.Abs(measure-1) > 0.04 || math.Abs(mass-1) > 0.08 {
			t.Errorf("%s: measure %.3f and mass %.3f, want 1", landscape.name, measure, mass)
		}
	}
}

func BenchmarkPropose(b *testing.B) {
	for _, size := range []int{100, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := parse(b, bayesKeys+landscapes[2].space)
			sampler := NewBayes(s)
			for c := range sample(s, size) {
				sampler.Observe(Observation{Config: c, Outcome: Finished, Score: -landscapes[2].f(c)})
			}
			for b.Loop() {
				sampler.Propose()
			}
		})
	}
}
