package chart

import (
	"context"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
)

const (
	mostLines    = 300
	bestLines    = 50 // that are never thinned away
	leastSpacing = 40 // between axes, in points
	unusedSpace  = 0.1
)

// rail is one of the parallel axes.
type rail struct {
	scale  scale
	place  func(*analysis.Config) (u float64, used bool)
	unused bool // some line does not use it
}

func (t *studyTable) rail(a *analysis.Axis, lines []*analysis.Config) rail {
	p := t.parameter(a)
	spread := p.spread(len(lines))
	return rail{
		scale:  p.scale,
		unused: slices.ContainsFunc(lines, func(c *analysis.Config) bool { return a.Level(c) < 0 }),
		place: func(c *analysis.Config) (float64, bool) {
			if level := a.Level(c); level >= 0 {
				return p.places[level] + spread*scatter(c), true
			}
			return 0, false
		},
	}
}

func drawParallel(_ context.Context, f *figure, t *studyTable, _ Options) error {
	lines := t.Ranked
	f.note("Each line is a configuration, darker for a better one; the best is thickest.")
	if len(lines) > mostLines {
		rest := lines[bestLines:]
		lines = slices.Concat(lines[:bestLines], pick(rest, evenly(len(rest), mostLines-bestLines)))
		f.note("Thinned to the best %d of %s, and %d spread evenly over the other ranks.",
			bestLines, progress.Count(len(t.Ranked), "configuration"), mostLines-bestLines)
	}
	axes := t.Axes
	if most := int(f.inner()/leastSpacing) - 1; len(axes) > most {
		dropped := t.byImportance()[most:]
		axes = slices.DeleteFunc(slices.Clone(axes), func(a *analysis.Axis) bool { return slices.Contains(dropped, a) })
		f.note("There is no room for the least important: %s.", names(dropped))
	}
	var rails []rail
	for _, a := range axes {
		rails = append(rails, t.rail(a, lines))
	}
	lo, hi := meanRange(lines)
	objective := linearScale(t.metric(), lo, hi, 5)
	rails = append(rails, rail{scale: objective, place: func(c *analysis.Config) (float64, bool) { return objective.at(c.Objective.Mean), true }})
	colors, bar := t.meritRamp(), barScale("", lo, hi)
	f.add(max(180, 0.48*f.inner()), func(c draw.Canvas) {
		r := layRails(c, rails)
		r.paintLines(lines, func(c *analysis.Config) draw.LineStyle {
			return draw.LineStyle{Color: translucent(colors.at(bar.at(c.Objective.Mean)), 0.7), Width: 0.8}
		})
		r.paintAxes()
		r.paintColors(colors, bar)
	})
	t.noteCoverage(f)
	return nil
}

// railway is rails laid out on a canvas.
type railway struct {
	draw.Canvas // from the first rail to the last, and as high as they are
	rails       []rail
	page        vg.Rectangle
	staggered   bool // the titles need two lines
}

func layRails(c draw.Canvas, rails []rail) railway {
	first, last := rails[0], rails[len(rails)-1]
	left := max(widest(first.scale.ticks), textWidth(unused, smallSize)) + 7
	r := railway{Canvas: draw.Crop(c, left, -widest(last.scale.ticks)-26, 0, -lineStep-3), rails: rails, page: c.Rectangle}
	spacing := r.Size().X / vg.Length(len(rails)-1)
	for i := 1; i < len(rails)-1; i++ {
		r.staggered = r.staggered || lying(rails[i-1].scale.label)+lying(rails[i].scale.label) > 2*spacing
	}
	if r.staggered {
		r.Max.Y -= lineStep
	}
	if slices.ContainsFunc(rails, func(r rail) bool { return r.unused }) {
		r.Min.Y += unusedSpace*r.Size().Y + 4
	}
	return r
}

func (r railway) at(rail int, u float64) vg.Point {
	return vg.Point{X: r.X(float64(rail) / float64(len(r.rails)-1)), Y: r.Y(u)}
}

// paintLines draws the best last, and so on top.
func (r railway) paintLines(lines []*analysis.Config, style func(*analysis.Config) draw.LineStyle) {
	for rank, c := range slices.Backward(lines) {
		line := make([]vg.Point, len(r.rails))
		for i, rail := range r.rails {
			u, used := rail.place(c)
			if !used {
				u = -unusedSpace
			}
			line[i] = r.at(i, u)
		}
		pen := style(c)
		if rank == 0 {
			strokes(r.Canvas, draw.LineStyle{Color: white, Width: 3.6}, line)
			pen = draw.LineStyle{Color: merit.at(1), Width: 2}
		}
		strokes(r.Canvas, pen, line)
	}
}

// paintAxes draws every rail but the objective's.
func (r railway) paintAxes() {
	for i, rail := range r.rails[:len(r.rails)-1] {
		strokes(r.Canvas, axisLine, []vg.Point{r.at(i, 0), r.at(i, 1)})
		if rail.scale.zero {
			axisBreak(r.Canvas, r.at(i, rail.scale.breakAt()), vg.Point{Y: 1})
		}
		ticks := rail.scale.fitting(r.Size().Y, stacked)
		if rail.unused {
			ticks = append(ticks, plot.Tick{Value: -unusedSpace, Label: unused})
		}
		for _, t := range ticks {
			at, width := r.at(i, t.Value), textWidth(t.Label, smallSize)
			fillBox(region(r.Canvas, at.X-width-5, at.Y-4.5, width+2, 9), translucent(white, 0.85))
			r.StrokeLine2(axisLine, at.X-3, at.Y, at.X, at.Y)
			r.FillText(aligned(lettering(smallSize, black), text.XRight, middle), at.Sub(vg.Point{X: 4}), t.Label)
		}
		title := r.at(i, 1).Add(vg.Point{Y: 8})
		title.X = max(title.X, r.page.Min.X+textWidth(rail.scale.label, smallSize)/2)
		if r.staggered && i%2 == 1 {
			title.Y += lineStep
		}
		r.FillText(lettering(smallSize, black), title, rail.scale.label)
	}
}

// paintColors draws the objective's rail as the colour bar of the lines.
func (r railway) paintColors(colors ramp, bar scale) {
	const thickness = 6
	objective := r.rails[len(r.rails)-1].scale
	img := colors.strip(1, shades, func(u float64) float64 { return bar.at(objective.valueAt(1 - u)) })
	strip := region(r.Canvas, r.Max.X, r.Min.Y, thickness, r.Size().Y)
	strip.DrawImage(strip.Rectangle, img)
	outline(strip)
	for _, t := range objective.fitting(r.Size().Y, stacked) {
		at := vg.Point{X: strip.Max.X, Y: r.Y(t.Value)}
		r.StrokeLine2(axisLine, at.X, at.Y, at.X+3, at.Y)
		r.FillText(aligned(lettering(smallSize, black), text.XLeft, middle), at.Add(vg.Point{X: 4}), t.Label)
	}
	r.FillText(upright(lettering(labelSize, black)), vg.Point{X: r.page.Max.X - 6, Y: r.Center().Y}, objective.label)
}
