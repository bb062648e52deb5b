package chart

import (
	"context"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var (
	bestLine     = draw.LineStyle{Color: vermilion, Width: 1.3}
	meanLine     = draw.LineStyle{Color: darkBlue, Width: 1.1, Dashes: []vg.Length{4, 2}}
	baselineLine = draw.LineStyle{Color: darkGrey, Width: 0.8, Dashes: []vg.Length{1, 2}}
)

// slice is the configurations that use a parameter, against its values.
type slice struct {
	parameter
	configs    cloud
	best, mean cloud // for each value or bin
}

func (t *studyTable) slice(p parameter, y scale) slice {
	s := slice{parameter: p, configs: make(cloud, 0, len(t.Ranked))}
	b := p.bins(min(12, max(3, len(t.Ranked)/8)), false)
	spread := p.spread(len(t.Ranked))
	best, sums, counts := make(cloud, b.n), make(cloud, b.n), make([]float64, b.n)
	ranks := make([]int, b.n)
	for _, c := range t.Configs { // the order in which they lie in memory
		level := p.Level(c)
		if level < 0 || c.Rank == 0 {
			continue
		}
		at, bin := point{p.places[level], y.at(c.Objective.Mean)}, b.holding(level)
		if counts[bin]++; ranks[bin] == 0 || c.Rank < ranks[bin] {
			best[bin], ranks[bin] = at, c.Rank
		}
		sums[bin] = point{sums[bin].x + at.x, sums[bin].y + at.y}
		s.configs = append(s.configs, point{at.x + spread*scatter(c), at.y})
	}
	for bin, n := range counts {
		if n > 0 {
			s.best, s.mean = append(s.best, best[bin]), append(s.mean, point{sums[bin].x / n, sums[bin].y / n})
		}
	}
	return s
}

// trace joins the points of numbers, and gives each word a bar of its own.
func (s slice) trace(a area, points cloud, style draw.LineStyle) {
	line := points.on(a)
	if s.values != nil && len(line) > 1 {
		strokes(a.Canvas, style, line)
		return
	}
	half := vg.Point{X: min(10, 0.35*a.Size().X/vg.Length(len(s.Values)))}
	for _, p := range line {
		strokes(a.Canvas, style, []vg.Point{p.Sub(half), p.Add(half)})
	}
}

func drawSlices(_ context.Context, f *figure, t *studyTable, options Options) error {
	axes := t.Axes
	if options.X != "" {
		a, err := t.axis(options.X)
		if err != nil {
			return err
		}
		axes = []*analysis.Axis{a}
	}
	lo, hi := meanRange(t.Ranked)
	y, baseline := linearScale(t.metric(), lo, hi, 4), t.baseline()
	var all []slice
	var panels []panel
	for _, a := range axes {
		s := t.slice(t.parameter(a), y)
		if len(s.configs) == 0 {
			continue
		}
		all, panels = append(all, s), append(panels, panel{x: s.scale, y: y, named: s.values == nil, grid: true, paint: func(a area) {
			paintBaseline(a, baseline)
			s.configs.paint(a, skyBlue)
			s.trace(a, s.mean, meanLine)
			s.trace(a, s.best, bestLine)
		}})
	}
	if panels == nil {
		return usererr.Errorf("no configuration that uses %s has a result yet", names(axes))
	}
	switch {
	case len(panels) == 1:
		f.addPanels(panels, 0, max(125, 0.4*f.inner()))
	case f.inner() < sideBySide: // small panels, so that a column's worth fits on a page
		f.addPanels(panels, 105, 95)
	default:
		f.addPanels(panels, 145, 125)
	}
	f.addLegend(append([]key{dotKey("configuration", skyBlue), lineKey("best", bestLine), lineKey("mean", meanLine)}, baselineKeys(baseline)...)...)
	t.explainSlices(f, all)
	return nil
}

func (t *studyTable) explainSlices(f *figure, all []slice) {
	if slices.ContainsFunc(all, func(s slice) bool { return len(s.configs) < len(t.Ranked) }) {
		f.note("A panel holds only the models that use its parameter.")
	}
	if slices.ContainsFunc(all, func(s slice) bool { return !s.listed }) {
		f.note("Along a range, the best and the mean are those of bins.")
	}
	if slices.ContainsFunc(all, func(s slice) bool { return s.configs.crowded() }) {
		noteThinning(f)
	}
	t.noteCoverage(f)
}

// baseline returns the best plain classifier, if the study has another model to compare it with.
func (t *studyTable) baseline() *analysis.Config {
	baseline := t.Baseline()
	if baseline == nil || !slices.ContainsFunc(t.Ranked, func(c *analysis.Config) bool { return c.Model != baseline.Model }) {
		return nil
	}
	return baseline
}

func paintBaseline(a area, baseline *analysis.Config) {
	if baseline != nil {
		y := a.Y(a.y.at(baseline.Objective.Mean))
		a.StrokeLine2(baselineLine, a.Min.X, y, a.Max.X, y)
	}
}

func baselineKeys(baseline *analysis.Config) []key {
	if baseline == nil {
		return nil
	}
	return []key{lineKey(baseline.Model+" baseline", baselineLine)}
}
