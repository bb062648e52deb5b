package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

const maxScatterPoints = 2500

// scatter is points in the unit square.
type scatter []point

func (c scatter) crowded() bool { return len(c) > maxScatterPoints }

// thinned keeps one point in each cell of a grid, so that outliers stay.
func (c scatter) thinned(columns, rows int) scatter {
	const prime = 1_000_003 // visits the points out of their order, which would show as stripes
	var kept scatter
	taken := make([]bool, (rows+1)*(columns+1))
	for i := range c {
		p := c[int64(i)*prime%int64(len(c))]
		row, column := int(clamp01(p.y)*float64(rows)), int(clamp01(p.x)*float64(columns))
		if cell := row*(columns+1) + column; !taken[cell] {
			taken[cell] = true
			kept = append(kept, p)
		}
	}
	return kept
}

func (c scatter) on(a area) []vg.Point {
	points := make([]vg.Point, len(c))
	for i, p := range c {
		points[i] = vg.Point{X: a.X(p.x), Y: a.Y(p.y)}
	}
	return points
}

func (c scatter) paint(a area, clr color.Color) {
	radius := vg.Length(1.8)
	if len(c) > 300 || a.Size().X < 100 {
		radius = 1.1
	}
	if size := a.Size(); c.crowded() {
		cell := max(2.5, vg.Length(math.Sqrt(float64(size.X*size.Y)/(1.5*maxScatterPoints))))
		c = c.thinned(int(size.X/cell), int(size.Y/cell))
		radius = max(radius, cell/3)
	}
	drawDots(a.Canvas, c.on(a), radius, clr)
}

func noteThinning(f *figure) {
	f.note("Thinned: of dots that nearly coincide, one is drawn.")
}
