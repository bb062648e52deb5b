package dataset

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// ClassShareGap says, for a message, how the classes' shares differ between the domains' training
// samples. It is "" if they differ little, or no more than by chance, or if the target has no labels.
func (p *Pair) ClassShareGap() string {
	if p.checkInitialized() != nil {
		return ""
	}
	parts, _ := p.split(0) // which NewPair has checked
	classes := p.Classes()
	source, sourceCount := classShares(p.source.Set, parts[Source].train, classes)
	target, targetCount := classShares(p.target.Set, parts[Target].train, classes)
	const leastMoved = 0.15
	moved := floats.Distance(source, target, 1) / 2 // the share of samples that would have to change class
	byChance := math.Sqrt(float64(len(classes)) * (1/sourceCount + 1/targetCount))
	if moved < max(leastMoved, byChance) {
		return ""
	}
	c := floats.MaxIdx(floats.SubTo(make([]float64, len(classes)), target, source))
	return fmt.Sprintf("class %q is %.0f%% of the source and %.0f%% of the target", classes[c], 100*source[c], 100*target[c])
}

// classShares returns each class's share of those of the given samples that have a label, and their number.
func classShares(s *Set, samples []int, classes []string) (shares []float64, labeled float64) {
	shares, labels := make([]float64, len(classes)), s.classIndices(classes)
	for _, i := range samples {
		if labels[i] != Unlabeled {
			shares[labels[i]]++
			labeled++
		}
	}
	floats.Scale(1/max(labeled, 1), shares)
	return shares, labeled
}
