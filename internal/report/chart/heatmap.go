package chart

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// pair returns the axes of a heat map. One that is not named is the most important that is left,
// taken first from the parameters of the best configuration's model.
func (t *studyTable) pair(options Options) (pair [2]*analysis.Axis, err error) {
	for i, typed := range []string{options.X, options.Y} {
		if typed != "" {
			if pair[i], err = t.axis(typed); err != nil {
				return pair, err
			}
		}
	}
	for i := range pair {
		if pair[i] == nil {
			candidates := slices.DeleteFunc(t.byImportance(), func(a *analysis.Axis) bool { return a == pair[1-i] })
			ofBest := slices.IndexFunc(candidates, func(a *analysis.Axis) bool { return a.Name != "model" && a.Level(t.Best()) >= 0 })
			pair[i] = candidates[max(0, ofBest)]
		}
	}
	if pair[0] == pair[1] {
		return pair, usererr.Errorf("a heat map needs two different parameters, and both are %s; choose from %s", pair[0].Name, names(t.Axes))
	}
	return pair, nil
}

// heat holds the best configuration of each cell, row by row from the top.
type heat struct {
	x, y   bins
	best   []*analysis.Config
	shared bool     // some cell has several configurations
	binned bool     // some axis is a range
	absent []string // the models that use neither parameter
}

func (t *studyTable) heat(x, y parameter) heat {
	h := heat{binned: !x.listed || !y.listed}
	var shown int
	var withoutX, withoutY bool
	for _, c := range t.Configs {
		column, row := x.Level(c), y.Level(c)
		switch {
		case c.Rank == 0:
		case column >= 0 || row >= 0:
			shown, withoutX, withoutY = shown+1, withoutX || column < 0, withoutY || row < 0
		case !slices.Contains(h.absent, c.Model):
			h.absent = append(h.absent, c.Model)
		}
	}
	about := min(20, max(4, int(math.Sqrt(float64(shown)/3))))
	h.x, h.y = x.bins(about, withoutX), y.bins(about, withoutY)
	h.best = make([]*analysis.Config, h.x.n*h.y.n)
	for _, c := range t.Ranked {
		if column, row := x.Level(c), y.Level(c); column >= 0 || row >= 0 {
			if cell := &h.best[(h.y.n-1-h.y.holding(row))*h.x.n+h.x.holding(column)]; *cell == nil {
				*cell = c
			} else {
				h.shared = true
			}
		}
	}
	return h
}

func drawHeatmap(_ context.Context, f *figure, t *studyTable, options Options) error {
	axes, err := t.pair(options)
	if err != nil {
		return err
	}
	h := t.heat(t.parameter(axes[0]), t.parameter(axes[1]))
	filled := slices.DeleteFunc(slices.Clone(h.best), func(c *analysis.Config) bool { return c == nil })
	if len(filled) == 0 {
		return usererr.Errorf("no configuration that uses %s or %s has a result yet", axes[0].Name, axes[1].Name)
	}
	lo, hi := meanRange(filled)
	bar, colors := barScale(t.metric(), lo, hi), t.meritRamp()
	img := image.NewPaletted(image.Rect(0, 0, h.x.n, h.y.n), colors.palette())
	for i, c := range h.best {
		if c != nil {
			img.Pix[i] = shade(bar.at(c.Objective.Mean))
		}
	}
	top := slices.Index(h.best, t.Best())
	p := panel{x: h.x.scale, y: h.y.scale, named: len(h.x.scale.ticks) == h.x.n, paint: func(a area) {
		cells(a.Canvas, img, h.label)
		if top >= 0 {
			frame(cellBox(a.Canvas, img, top%h.x.n, top/h.x.n))
		}
	}}
	width := min(f.inner(), p.beside()+max(240, 64*vg.Length(h.x.n)))
	height := min(0.8*width, 290, max(130, 34*vg.Length(h.y.n)))
	f.add(height+p.below(width), func(c draw.Canvas) { p.draw(centred(c, width)) })
	f.addColorBar(colors, bar)
	h.explain(f, top >= 0)
	t.noteCoverage(f)
	return nil
}

func (h heat) label(column, row int) string {
	switch c := h.best[row*h.x.n+column]; {
	case c == nil:
		return ""
	case !c.Complete:
		return fmt.Sprintf("(%.3f)", c.Objective.Mean)
	default:
		return fmt.Sprintf("%.3f", c.Objective.Mean)
	}
}

// frame marks a cell of any colour.
func frame(c draw.Canvas) {
	c = draw.Crop(c, 1, -1, 1, -1)
	for _, style := range []draw.LineStyle{{Color: white, Width: 2.6}, {Color: vermilion, Width: 1.4}} {
		c.SetLineStyle(style)
		c.Stroke(c.Rectangle.Path())
	}
}

func (h heat) explain(f *figure, framed bool) {
	if h.binned {
		f.note("Ranges are divided into bins.")
	}
	if h.shared {
		f.note("Each cell shows the best of its configurations.")
	}
	if framed {
		f.note("The best of all is framed.")
	}
	if slices.ContainsFunc(h.best, func(c *analysis.Config) bool { return c != nil && !c.Complete }) {
		f.note("A number in brackets lacks seeds.")
	}
	if slices.Contains(h.best, nil) {
		f.note("A white cell has no result.")
	}
	if h.absent != nil {
		f.note("Neither parameter applies to %s.", strings.Join(h.absent, ", "))
	}
}
