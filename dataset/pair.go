package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Counts says how many samples to draw from a domain.
type Counts struct {
	Train    int  // 0 means all that are left
	Test     int  // must be 0 beside a fixed test set
	PerClass bool // Train and Test count the samples of each class

	// TestSeed, if set, draws the test samples in place of a draw's seed, so that every draw has
	// the same ones. No label has a say in that: with PerClass they are Test times the number of
	// the source's classes, of whatever class.
	TestSeed *int64
}

// HasTestSeed reports whether TestSeed draws any samples.
func (c Counts) HasTestSeed() bool { return c.TestSeed != nil && c.Test > 0 }

// A Domain is the data of the source or of the target.
type Domain struct {
	Set       *Set
	FixedTest *Set // nil if the test samples are drawn from Set
	Counts
}

// Sizes holds the number of samples in each part of a [Draw].
type Sizes struct {
	SourceTrain, SourceTest int
	TargetTrain, TargetTest int
}

// A Pair is a source and a target that fit each other.
type Pair struct {
	source, target Domain
	shared         bool // both draw from the same samples
	sizes          Sizes
}

// NewPair checks that the source is fully labelled with two classes or more, that the target
// has no other classes, and that there are as many samples as the counts ask for.
func NewPair(source, target Domain) (*Pair, error) {
	if err := source.check(Source); err != nil {
		return nil, err
	}
	if err := target.check(Target); err != nil {
		return nil, err
	}
	if err := checkClasses(source, target); err != nil {
		return nil, err
	}
	p := &Pair{source: source, target: target, shared: sameSamples(source.Set, target.Set)}
	for side, d := range p.domains() {
		if sameSamples(d.FixedTest, source.Set) || sameSamples(d.FixedTest, target.Set) {
			return nil, usererr.Errorf("the %s's fixed test set holds the very samples that training draws from; name other samples, or draw them with test", Side(side))
		}
	}
	parts, err := p.split(0)
	if err != nil {
		return nil, err
	}
	p.sizes = Sizes{
		SourceTrain: len(parts[Source].train), SourceTest: len(parts[Source].test) + source.fixedTestSize(),
		TargetTrain: len(parts[Target].train), TargetTest: len(parts[Target].test) + target.fixedTestSize(),
	}
	return p, nil
}

// Domain returns the source or the target, and for any other side the zero Domain.
func (p *Pair) Domain(side Side) Domain {
	if !side.valid() {
		return Domain{}
	}
	return p.domains()[side]
}

func (p *Pair) checkInitialized() error {
	if p == nil || p.source.Set == nil {
		return usererr.Errorf("there is no pair of domains; make one with NewPair or LoadPair")
	}
	return nil
}

// Classes returns the source's classes, which the labels of a [Task] index.
func (p *Pair) Classes() []string {
	if p.checkInitialized() != nil {
		return nil
	}
	return p.source.Set.Classes()
}

// Sizes returns the sizes of a draw, which are the same for every seed.
func (p *Pair) Sizes() Sizes { return p.sizes }

// Features returns the most features that a draw from a domain has after one-hot encoding. A draw
// has fewer if its training samples lack a word.
func (p *Pair) Features(side Side) int {
	if p.checkInitialized() != nil || !side.valid() {
		return 0
	}
	return featureCounts(p.sets())[side]
}

func featureCounts(sets [2]*Set) (counts [2]int) {
	for side, words := range fitCategories(sets) {
		counts[side] = words.width(sets[side].cols)
	}
	return counts
}

func (p *Pair) sets() [2]*Set { return [2]*Set{Source: p.source.Set, Target: p.target.Set} }

func (p *Pair) domains() [2]Domain { return [2]Domain{Source: p.source, Target: p.target} }

func (d Domain) fixedTestSize() int {
	if d.FixedTest == nil {
		return 0
	}
	return d.FixedTest.rows
}

func (d Domain) check(side Side) error {
	switch {
	case d.Set.empty():
		return usererr.Errorf("the %s has no data; give it a name or a path", side)
	case d.Train < 0 || d.Test < 0:
		return usererr.Errorf("the %s has train: %d and test: %d; neither may be negative", side, d.Train, d.Test)
	case d.PerClass && len(d.Set.classes) == 0:
		return usererr.Errorf("the %s has no labels to draw by; remove per_class", side)
	case d.FixedTest == nil:
		return nil
	case d.Test > 0:
		return usererr.Errorf("the %s has both a fixed test set and test: %d; remove one", side, d.Test)
	case d.FixedTest.cols != d.Set.cols:
		return usererr.Errorf("the %s has %d features but its test set has %d; check test_features and test_labels", side, d.Set.cols, d.FixedTest.cols)
	case !canCorrespond(d.FixedTest, d.Set):
		return usererr.Errorf("the %s and its test set have words in different columns; check test_features and categorical", side)
	case d.FixedTest.Shape() != d.Set.Shape() && !d.FixedTest.mixed && !d.Set.mixed:
		return usererr.Errorf("the %s has shape %v but its test set has %v; set shape, or store both alike", side, d.Set.Shape(), d.FixedTest.Shape())
	}
	return nil
}

func checkClasses(source, target Domain) error {
	classes := source.Set.classes
	switch i := slices.Index(source.Set.labels, Unlabeled); {
	case len(classes) == 0:
		return usererr.Errorf("the source has no labels; set labels to the column, variable or file that holds them")
	case i >= 0:
		return usererr.Errorf("source sample %d has no label; label or remove it, as only a target may lack labels", i+1)
	case len(classes) == 1:
		return usererr.Errorf("the source has a single class, %q, and at least two are needed; check that labels names the right column or variable", classes[0])
	case len(classes) == source.Set.rows && len(classes) > 20:
		return usererr.Errorf("each of the source's %d samples has a label of its own, like an id; set labels to the column or variable that holds the classes", len(classes))
	}
	if t := target.Set; len(t.classes) == 1 && !slices.Contains(t.labels, Unlabeled) {
		return usererr.Errorf("the target has a single class, %q; set labels: none if it is unlabelled, or name the right column or variable", t.classes[0])
	}
	if err := matchClasses(classes, target.Set, "target", true); err != nil {
		return err
	}
	if err := matchClasses(classes, source.FixedTest, "source test", false); err != nil {
		return err
	}
	return matchClasses(classes, target.FixedTest, "target test", false)
}

// matchClasses refuses a set that has a class which the source lacks.
func matchClasses(source []string, set *Set, role string, canOffset bool) error {
	if set == nil {
		return nil
	}
	i := slices.IndexFunc(set.classes, func(name string) bool {
		_, found := slices.BinarySearchFunc(source, name, compareClasses)
		return !found
	})
	if i < 0 {
		return nil
	}
	unknown := set.classes[i]
	advice := fmt.Sprintf("the source has no class %q: use the same labels in both, or set missing_label: %q if it marks unlabelled samples", unknown, unknown)
	if offset, ok := offsetBetween(source, set.classes); ok && canOffset {
		advice = fmt.Sprintf("set label_offset: %d on the source", offset)
		if offset > 0 {
			advice = fmt.Sprintf("set label_offset: %d on the target", -offset)
		}
	}
	return usererr.Errorf("source labels are %s but %s labels are %s; %s", describeClasses(source), role, describeClasses(set.classes), advice)
}

// offsetBetween returns the number that, added to each class of a, gives those of b.
func offsetBetween(a, b []string) (offset int, ok bool) {
	if len(a) != len(b) {
		return 0, false
	}
	for i := range a {
		x, errA := strconv.Atoi(a[i])
		y, errB := strconv.Atoi(b[i])
		if errA != nil || errB != nil || i > 0 && y-x != offset {
			return 0, false
		}
		offset = y - x
	}
	return offset, true
}

// describeClasses writes consecutive integers as a range, and otherwise lists the first few names.
func describeClasses(classes []string) string {
	n := len(classes)
	if n > 2 {
		if step, ok := offsetBetween(classes[:n-1], classes[1:]); ok && step == 1 {
			return classes[0] + "–" + classes[n-1]
		}
	}
	const shown = 12
	if n > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(classes[:shown], ", "), n-shown)
	}
	return strings.Join(classes, ", ")
}
