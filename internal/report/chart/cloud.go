package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

const mostCloudPoints = 2500

// cloud is a scatter of points in the unit square.
type cloud []point

func (c cloud) crowded() bool { return len(c) > mostCloudPoints }

// thinned keeps one point in each cell of a grid, so that outliers stay.
func (c cloud) thinned(columns, rows int) cloud {
	const prime = 1_000_003 // visits the points out of their order, which would show as stripes
	var kept cloud
	taken := make([]bool, (rows+1)*(columns+1))
	for i := range c {
		p := c[int64(i)*prime%int64(len(c))]
		if cell := &taken[int(unit(p.y)*float64(rows))*(columns+1)+int(unit(p.x)*float64(columns))]; !*cell {
			*cell, kept = true, append(kept, p)
		}
	}
	return kept
}

func (c cloud) on(a area) []vg.Point {
	points := make([]vg.Point, len(c))
	for i, p := range c {
		points[i] = vg.Point{X: a.X(p.x), Y: a.Y(p.y)}
	}
	return points
}

func (c cloud) paint(a area, ink color.Color) {
	radius := vg.Length(1.8)
	if len(c) > 300 || a.Size().X < 100 {
		radius = 1.1
	}
	if size := a.Size(); c.crowded() {
		cell := max(2.5, vg.Length(math.Sqrt(float64(size.X*size.Y)/(1.5*mostCloudPoints))))
		c, radius = c.thinned(int(size.X/cell), int(size.Y/cell)), max(radius, cell/3)
	}
	dots(a.Canvas, c.on(a), radius, ink)
}

func noteThinning(f *figure) {
	f.note("Thinned: of dots that nearly coincide, one is drawn.")
}
