package scaffold

import (
	"strconv"

	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// A setting is a line of the study file. Its value is YAML, and its comment never holds a user's text.
type setting struct{ key, value, comment string }

// A plan is the choices that make up a study.
type plan struct {
	profile
	train  [2]int
	test   int  // of the target
	scored bool // the target has enough labels to rank by
}

// These bound the time of a trial, whatever the size of the files.
const (
	mostSamples = 2000      // of a domain
	mostValues  = 5_000_000 // of a domain's training samples

	imageSize = 16

	// Projections start as principal axes, which take time by the cube of the features or of the
	// samples, whichever are fewer.
	mostPCASize = 500
)

// With fewer samples than these, a domain has none to spare.
const (
	leastToSubsample = 50
	leastToTest      = 30
	leastToScore     = 10
	leastToCode      = 10
)

func newPlan(data profile) plan {
	p := plan{profile: data}
	features := max(p.features[0], p.features[1])
	if p.kind == images { // which are resized first
		features = imageSize * imageSize
	}
	most := min(mostSamples, max(mostValues/features, 2*leastToSubsample))
	if p.kind == unpaired && features > mostPCASize {
		most = min(most, mostPCASize)
	}
	if p.labeledShare*float64(p.samples[1]) >= leastToTest && !p.fixedTest {
		p.test = min(p.samples[1]/3, most)
	}
	p.train = [2]int{min(p.samples[0], most), min(p.samples[1]-p.test, most)}
	if p.samples[0] >= leastToSubsample { // so that the seeds differ
		p.train[0] = min(p.samples[0]-p.samples[0]/10, most)
	}
	p.scored = p.labeledShare*float64(p.train[1]) >= leastToScore
	return p
}

func (p plan) balanced() bool { return p.scored && p.unequalClasses }

func (p plan) metric() setting {
	switch {
	case !p.scored:
		return setting{"metric", trial.LabelFreeScore, "the target has too few labels to rank by; this is no estimate of accuracy"}
	case p.balanced():
		return setting{"metric", trial.ValidationBalancedAccuracy, "the classes differ in size, so each counts the same"}
	}
	return setting{"metric", trial.ValidationAccuracy, "on the target's labels, which training does not see"}
}

func (p plan) seeds() setting {
	const comment = "each draws its own training samples"
	switch {
	case p.train[0] == p.samples[0] && p.train[1] == p.samples[1]-p.test:
		return setting{"seeds", "[0]", "more would all see the same samples"}
	case p.kind == table:
		return setting{"seeds", "[0, 1, 2, 3, 4]", comment}
	}
	return setting{"seeds", "[0, 1, 2]", comment}
}

// counts returns the keys that say how many samples a side draws.
func (p plan) counts(side int) (list []setting) {
	available := p.samples[side]
	if side == 1 && p.test > 0 {
		available -= p.test
		list = append(list,
			setting{"test", strconv.Itoa(p.test), "of " + strconv.Itoa(p.samples[1]) + "; these never steer the choice"},
			setting{"test_seed", "0", "every seed has the same test samples"})
	}
	if p.train[side] < available {
		list = append(list, setting{"train", strconv.Itoa(p.train[side]), "of " + strconv.Itoa(available) + "; leave it out to use all"})
	}
	return list
}
