package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// The default limits, in bytes.
const (
	DefaultMaxDataSize    = dataset.DefaultMaxBytes
	DefaultMaxTrialMemory = 8 << 30
)

// Limits bounds what a study may ask for, in bytes. Zero stands for the default.
type Limits struct {
	DataSize    int64 // of a set in memory, at four bytes a value
	TrialMemory int64 // as [Memory] estimates it
}

// Check makes the checks of [Prepare] on a study whose sets are stored, and trusts nothing in it.
// Its errors are refusals, except for those of the loader.
func Check(ctx context.Context, s *study.Study, loader Loader, limits Limits) error {
	if err := s.Validate(); err != nil {
		return err
	}
	loaded, err := sets{}.load(ctx, s.Data, loader)
	if err != nil {
		return err
	}
	limit := cmp.Or(limits.DataSize, DefaultMaxDataSize)
	for hash, set := range loaded {
		if samples, features := set.Dims(); 4*int64(samples)*int64(features) > limit {
			return usererr.Errorf("data set %.12s takes %s in memory, and the limit is %s; raise --max-data-size",
				hash, FormatBytes(4*int64(samples)*int64(features)), FormatBytes(limit))
		}
	}
	pair, err := loaded.pair(s.Data)
	if err != nil {
		return study.Blame("data", err)
	}
	if describe(pair, loaded.hash) != s.Data {
		return study.Blamef("data", "the sizes that the study states are not those of its data sets; submit it with sparsesweep submit")
	}
	return cmp.Or(checkRanking(s, pair), checkTrials(ctx, s, pair, limits))
}

// checkRanking refuses a study whose metric no trial would have.
func checkRanking(s *study.Study, pair *dataset.Pair) error {
	labeled := len(pair.Domain(dataset.Target).Set.Classes()) > 0
	switch {
	case s.Metric.Name == study.TrainAccuracy || s.Metric.Name == study.LabelFreeScore:
		return nil
	case !labeled:
		return study.Blamef("metric.name", "the target has no labels, so the study has no %s to rank by; use %s, or leave the metric out",
			s.Metric.Name, study.LabelFreeScore)
	}
	for c := range s.Parameters.Extremes() {
		if c.LabeledFraction < 1 {
			return nil
		}
	}
	return study.Blamef("parameters.labeled_fraction", "1 leaves no hidden target labels, so the study has no %s to rank by; lower it, or rank by %s",
		s.Metric.Name, study.TrainAccuracy)
}

// checkTrials refuses a study with a trial that cannot work with the data or would not fit in memory.
func checkTrials(ctx context.Context, s *study.Study, pair *dataset.Pair, limits Limits) error {
	limit := cmp.Or(limits.TrialMemory, DefaultMaxTrialMemory)
	for c := range s.Parameters.Extremes() {
		if err := ctx.Err(); err != nil {
			return err
		}
		_, _, err := pair.Dimensions(c.Preprocessing)
		if err == nil {
			err = c.Check(solverSizes(s.Data, c.Preprocessing))
		}
		if err != nil {
			return blameMentioned(s, err)
		}
		if memory := Memory(s.Trial(c, 0)); memory > limit {
			return study.Blamef("parameters", "a trial of %s needs about %s of memory, and the limit is %s; "+
				"lower train, image_size or atoms, or raise --max-trial-memory", c, FormatBytes(memory), FormatBytes(limit))
		}
	}
	return checkDraws(s, pair)
}

// blameMentioned blames the first of the study's parameters that an error names.
func blameMentioned(s *study.Study, err error) error {
	for word := range strings.FieldsFuncSeq(err.Error(), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }) {
		if _, ok := s.Parameters[word]; ok {
			return study.BlameQuietly("parameters."+word, err)
		}
	}
	return study.Blame("parameters", err)
}

// checkDraws refuses a seed whose source samples are all of one class. Only a small draw can be,
// or one from a set that is nearly all of one class, so others are not drawn here.
func checkDraws(s *study.Study, pair *dataset.Pair) error {
	source := pair.Domain(dataset.Source)
	samples, _ := source.Set.Dims()
	sizes, largest := map[string]int{}, 0
	for i := range samples {
		sizes[source.Set.Label(i)]++
		largest = max(largest, sizes[source.Set.Label(i)])
	}
	chance := float64(len(sizes)) // an upper bound, for one seed
	for i := 0; i < s.Data.Source.Size.Train && chance > 0; i++ {
		chance *= float64(largest-i) / float64(samples-i)
	}
	if source.PerClass || chance*float64(len(s.Seeds)) < 1e-6 {
		return nil
	}
	const mostDrawn = 1000
	for _, seed := range s.Seeds[:min(len(s.Seeds), mostDrawn)] {
		if _, err := pair.Draw(seed); err != nil {
			return study.BlameQuietly("data.source.train", err)
		}
	}
	return nil
}

// PeakMemory returns the greatest [Memory] among a study's trials.
func PeakMemory(s *study.Study) int64 {
	var peak int64
	for c := range s.Parameters.Extremes() {
		peak = max(peak, Memory(s.Trial(c, 0)))
	}
	return peak
}

// warnings returns what is allowed in a study but probably not meant, each with its place.
func warnings(doc *study.Document, pair *dataset.Pair) []string {
	var list []string
	warn := func(key, text string) {
		if text = fmt.Sprintf("%s: %s", doc.Place(key), text); !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	s, labeled := &doc.Study, len(pair.Domain(dataset.Target).Set.Classes()) > 0
	if s.Data.Target.Size.Test == 0 && labeled {
		warn("data.target", "the target has no test samples, so test_accuracy will be empty; set test or test_path on it")
	}
	for c := range s.Parameters.Extremes() {
		if c.LabeledFraction == 1 && s.Metric.Name != study.TrainAccuracy && s.Metric.Name != study.LabelFreeScore {
			warn("parameters.labeled_fraction", "trials with labeled_fraction 1 have no hidden labels, so they will not be ranked")
		}
		sizes := solverSizes(s.Data, c.Preprocessing)
		if s.Metric.Name == study.LabelFreeScore && sizes.SourceFeatures != sizes.TargetFeatures && (c.LabeledFraction == 0 || !labeled) {
			warn("data", "the domains have different features and no target label is used, so little tells which group of the target is which class, "+
				"and label_free_score can be high with the classes swapped; give both the same features, as with image_size, or use some target labels")
		}
		if c.PCA == 1 {
			warn("parameters.pca", "pca: 1 keeps one component, not all of the variance; for that write 0, or a share such as 0.999")
		}
	}
	if text := nothingToPrune(s); text != "" {
		warn("early_terminate", text)
	}
	for _, pre := range scalings(s.Parameters) {
		found := pair.Warnings(pre)
		for _, text := range found {
			warn("data", text)
		}
		if len(found) > 0 {
			break
		}
	}
	return list
}

// nothingToPrune says why a study's early termination can stop no trial, if that is so.
func nothingToPrune(s *study.Study) string {
	if s.EarlyTerminate == nil {
		return ""
	}
	if s.Parameters["labeled_fraction"].Continuous() {
		return "only trials with the same labeled_fraction compete, so early termination will stop none; list its values"
	}
	for _, b := range s.Parameters.Branches() {
		if c := longest(b); !c.Baseline() && Steps(c) > s.EarlyTerminate.MinIter {
			return ""
		}
	}
	return fmt.Sprintf("no trial goes past step %d, which is min_iter, so early termination will stop none", s.EarlyTerminate.MinIter)
}

// longest returns a configuration of the branch with the most steps.
func longest(b study.Branch) study.Config {
	c := b.At(make([]float64, len(b.Axes)))
	for _, axis := range b.Axes {
		for _, v := range append(slices.Clip(axis.Values), axis.Quantile(1)) {
			other := c
			if axis.Set(&other, v); Steps(other) > Steps(c) {
				c = other
			}
		}
	}
	return c
}

// scalings returns the first preprocessing with each of the space's rescale and standardize values.
func scalings(space study.Space) []dataset.Preprocessing {
	b := space.Branches()[0]
	b.Axes = slices.DeleteFunc(b.Axes, func(a study.Axis) bool { return a.Name != "rescale" && a.Name != "standardize" })
	var list []dataset.Preprocessing
	for c := range b.All() {
		list = append(list, c.Preprocessing)
	}
	return list
}
