package chart

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// byImportance returns every axis, the most important first.
func (t *studyTable) byImportance() []*analysis.Axis {
	var axes []*analysis.Axis
	for _, e := range t.Effects() {
		axes = append(axes, e.Axis)
	}
	for _, a := range t.Axes {
		if !slices.Contains(axes, a) {
			axes = append(axes, a)
		}
	}
	return axes
}

func hasImportance(t *studyTable) error {
	if err := varies(1)(t); err != nil {
		return err
	}
	if len(t.Ranked) < 2 || t.Ranked[0].Complete && !t.Ranked[1].Complete {
		return usererr.Errorf("importance compares configurations, and only one has all its results")
	}
	terms, configs := 1, 0 // with more terms than configurations, the fit could credit any parameter
	for _, e := range t.Effects() {
		users := 0
		for _, g := range e.Groups {
			users += g.Configs
		}
		terms, configs = terms+len(e.Groups)-1, max(configs, users)
	}
	if configs > 0 && terms > configs {
		return usererr.Errorf("%s are too few to tell the effects of the parameters apart", progress.Count(configs, "configuration"))
	}
	return nil
}

func drawImportance(_ context.Context, f *figure, t *studyTable, _ Options) error {
	var labels []string
	var shares []float64
	rest := 1.0
	for _, e := range t.Effects() {
		labels, shares, rest = append(labels, e.Axis.Name), append(shares, e.Importance), rest-e.Importance
	}
	if lo, hi := meanRange(t.Ranked); hi-lo < 1e-12 {
		f.note("Every configuration has the same %s, so no parameter matters.", t.metric())
	} else {
		labels, shares = append(labels, "the rest"), append(shares, max(0, rest))
		f.note("A bar is the share of the variance in %s, among configurations, that a parameter explains by itself. "+
			"The rest is interactions and noise.", t.metric())
	}
	t.noteCoverage(f)
	x := scale{label: "share of variance", hi: 1}
	x.hi, x.to = max(0.1, slices.Max(append(shares, 0))), 0.84 // leaving room for the longest bar's number
	x.tickEvery(roundStep(x.hi / 4))
	f.addPanels([]panel{{x: x, y: slotScale("", labels).flipped(), paint: func(a area) {
		for i, share := range shares {
			ink, end := blue, a.at(share, float64(i))
			if i == len(t.Effects()) {
				ink = grey
			}
			fillBox(region(a.Canvas, a.Min.X, end.Y-6, end.X-a.Min.X, 12), ink)
			a.FillText(aligned(lettering(smallSize, black), text.XLeft, middle), end.Add(vg.Point{X: 3}), fmt.Sprintf("%.2f", share))
		}
	}}}, 0, 18*vg.Length(max(1, len(labels))))
	return nil
}
