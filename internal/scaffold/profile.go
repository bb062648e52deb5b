package scaffold

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sparsesweep/sparsesweep/dataset"
)

// A kind of data has a grid of its own.
type kind int

const (
	table    kind = iota // few enough features to use them as they are
	wide                 // more, such as embeddings or spectra
	counts               // many, mostly zero and never negative, such as words in texts
	images               // in both domains, of whatever sizes
	unpaired             // the domains have different features
)

// mostTableFeatures is how many features ptdsc can take, and still be quick.
const mostTableFeatures = 128

// A profile is all that a plan knows of the data.
type profile struct {
	kind     kind
	samples  [2]int
	features [2]int

	imageSide int  // the shortest of either domain
	inked     bool // the images are mostly background, as characters are

	labeledShare   float64 // of the target's samples; 0 if they are not of two classes
	unequalClasses bool
	fixedTest      bool // the target has its own test samples
}

func newProfile(pair *dataset.Pair) (p profile) {
	source, target := pair.Domain(dataset.Source).Set, pair.Domain(dataset.Target).Set
	for side, set := range []*dataset.Set{source, target} {
		p.samples[side], _ = set.Dims()
		p.features[side] = set.Features()
		sizes, labeled := classSizes(set)
		if len(sizes) < 2 {
			continue
		}
		p.unequalClasses = p.unequalClasses || 2*slices.Max(sizes) >= 3*slices.Min(sizes)
		if dataset.Side(side) == dataset.Target {
			p.labeledShare = float64(labeled) / float64(p.samples[side])
		}
	}
	p.fixedTest = pair.Domain(dataset.Target).FixedTest != nil

	onOneScale := dataset.DefaultPreprocessing()
	onOneScale.Standardize, onOneScale.ScaleOn = dataset.StandardizeZScore, dataset.ScaleOnSource
	_, _, errUnpaired := pair.Dimensions(onOneScale)
	switch {
	case areImages(source) && areImages(target):
		p.kind = images
		p.imageSide = min(source.Shape()[0], source.Shape()[1], target.Shape()[0], target.Shape()[1])
		p.inked = isInked(source) && isInked(target)
	case errUnpaired != nil:
		p.kind = unpaired
	case max(p.features[0], p.features[1]) <= mostTableFeatures:
		p.kind = table
	case areCounts(source) && areCounts(target):
		p.kind = counts
	default:
		p.kind = wide
	}
	return p
}

func classSizes(set *dataset.Set) (sizes []int, labeled int) {
	byClass := map[string]int{}
	samples, _ := set.Dims()
	for i := range samples {
		if label := set.Label(i); label != "" {
			byClass[label]++
			labeled++
		}
	}
	return slices.Collect(maps.Values(byClass)), labeled
}

// someRows returns up to 200 samples, evenly spaced, and fewer of very wide ones.
func someRows(set *dataset.Set) [][]float64 {
	samples, features := set.Dims()
	rows := make([][]float64, min(samples, 200, 10+2_000_000/features))
	for k := range rows {
		rows[k] = make([]float64, features)
		for j := range features {
			rows[k][j] = set.At(k*samples/len(rows), j)
		}
	}
	return rows
}

// areImages tells images from other data with a square number of features. A pixel resembles the
// one below it, and more so than one half a row away.
func areImages(set *dataset.Set) bool {
	const leastSide, leastCorrelation = 6, 0.25
	height, width := set.Shape()[0], set.Shape()[1]
	if min(height, width) < leastSide {
		return false
	}
	rows := someRows(set)
	column := make([]float64, len(rows))
	for j := range rows[0] {
		for i, row := range rows {
			column[i] = row[j]
		}
		mean := stat.Mean(column, nil)
		for _, row := range rows {
			row[j] -= mean
		}
	}
	values := slices.Concat(rows...)
	correlation := func(lag int) float64 { return stat.Correlation(values[lag:], values[:len(values)-lag], nil) }
	return correlation(width) > max(leastCorrelation, correlation(width/2))
}

// isInked reports whether a third of the pixels are background: nearly the darkest, or the lightest.
func isInked(set *dataset.Set) bool {
	lo, hi := set.Range()
	isNear := func(end float64) func(float64) bool {
		return func(v float64) bool { return math.Abs(v-end) <= (hi-lo)/20 }
	}
	return max(shareOf(set, isNear(lo)), shareOf(set, isNear(hi))) > 1.0/3
}

func areCounts(set *dataset.Set) bool {
	lo, _ := set.Range()
	_, columns := set.Dims()
	hasWords := set.Features() != columns
	return lo == 0 && !hasWords && shareOf(set, func(v float64) bool { return v == 0 }) > 0.5
}

func shareOf(set *dataset.Set, counts func(float64) bool) float64 {
	values := slices.Concat(someRows(set)...)
	total := float64(len(values))
	return 1 - float64(len(slices.DeleteFunc(values, counts)))/total
}
