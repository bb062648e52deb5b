package chart

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/kernel"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
)

const (
	neighborsShown = 5 // as in the thesis
	mostGraphSide  = 400
	mostRuled      = 30 // classes that get a line between them
)

// The colours of the graph's picture, in the order in which they cover each other.
const (
	noEdge = iota
	otherClass
	sameClass
)

func drawNeighbors(f *figure, m *codedModel) error {
	source, target := &m.domains[0], &m.domains[1]
	var codes mat.Dense
	codes.Stack(source.codes, target.codes)
	classes, split := slices.Concat(source.classes, target.classes), len(source.classes)
	n, k := len(classes), min(neighborsShown, len(classes)-1)

	side := min(n, mostGraphSide, int(0.85*f.inner())) // a mark of about a point
	img := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{noEdge: white, otherClass: orange, sameClass: darkBlue})
	var edges, alike, across, alikeAcross float64
	for i, neighbors := range nearest(&codes, k) {
		for _, j := range neighbors {
			ink, crosses := uint8(otherClass), 0.0
			if i < split != (j < split) {
				crosses = 1
			}
			if classes[i] == classes[j] {
				ink, alike, alikeAcross = sameClass, alike+1, alikeAcross+crosses
			}
			edges, across = edges+1, across+crosses
			pixel := &img.Pix[img.PixOffset(j*side/n, i*side/n)]
			*pixel = max(*pixel, ink)
		}
	}

	what := "codes"
	if m.Solver.Dictionary() == nil {
		what = "preprocessed features (the model has no codes)"
	}
	f.note("A row marks the %s of a training sample by the distance between their %s.", progress.Count(k, "nearest neighbour"), what)
	f.note("%s of them have its class, and %s lie in the other domain.", percent(alike/edges), percent(across/edges))
	if across > 0 {
		f.note("Of those, %s have its class.", percent(alikeAcross/across))
	}
	if total := source.total + target.total; n < total {
		f.note("Thinned from %s to %s.", progress.Count(total, "sample"), progress.Thousands(n))
	}
	if target.predicted {
		f.note("A target sample without a label counts as its predicted class.")
	}
	addGraph(f, img, classes, split, classNames(f, m.Classes))
	return nil
}

// addGraph adds the picture with a block for each class of each domain. The target starts at split.
func addGraph(f *figure, img *image.Paletted, classes []int, split int, names []string) {
	const heading = 12
	n := len(classes)
	axis := scale{hi: float64(n), to: 1}
	var starts []int
	for start, i := 0, 1; i <= n; i++ {
		if i == n || i == split || classes[i] != classes[start] {
			axis.ticks = append(axis.ticks, plot.Tick{Value: axis.at(float64(start+i) / 2), Label: names[classes[start]]})
			starts, start = append(starts, start), i
		}
	}
	p := panel{x: axis, y: axis.flipped(), named: true}
	p.x.label, p.y.label = "neighbour's class", "sample's class"
	p.paint = func(a area) {
		a.DrawImage(a.Rectangle, img)
		if len(names) <= mostRuled {
			rule(a, draw.LineStyle{Color: translucent(grey, 0.5), Width: 0.3}, starts...)
		}
		rule(a, axisLine, split)
		outline(a.Canvas)
		for i, centre := range []float64{float64(split) / 2, float64(split+n) / 2} {
			at, name := a.at(centre, centre), dataset.Side(i).String()
			a.FillText(lettering(labelSize, black), vg.Point{X: at.X, Y: a.Max.Y + 7}, name)
			a.FillText(upright(lettering(labelSize, black)), vg.Point{X: a.Max.X + 7, Y: at.Y}, name)
		}
	}
	width := min(f.inner(), 440) - heading
	f.add(width-p.beside()+p.below(width)+heading, func(c draw.Canvas) {
		p.draw(draw.Crop(centred(c, width+heading), 0, -heading, 0, -heading))
	})
	f.addLegend(dotKey("same class", darkBlue), dotKey("other class", orange))
}

// rule draws a line across and a line down before each of some samples.
func rule(a area, style draw.LineStyle, samples ...int) {
	var lines [][]vg.Point
	for _, i := range samples {
		at := a.at(float64(i), float64(i))
		lines = append(lines, []vg.Point{{X: at.X, Y: a.Min.Y}, {X: at.X, Y: a.Max.Y}}, []vg.Point{{X: a.Min.X, Y: at.Y}, {X: a.Max.X, Y: at.Y}})
	}
	strokes(a.Canvas, style, lines...)
}

// nearest returns, for each row of x, the k other rows that are nearest to it.
func nearest(x *mat.Dense, k int) [][]int {
	const block = 256
	n, columns := x.Dims()
	all := kernel.View(n, columns, x.RawMatrix().Data)
	squares := make([]float64, n)
	for i := range n {
		squares[i] = kernel.Dot(all.Row(i), all.Row(i))
	}
	var transposed kernel.Packed[float64]
	transposed.Pack(all.T())
	var products kernel.Matrix[float64]
	neighbors := make([][]int, n)
	for first := 0; first < n; first += block {
		products.Resize(min(block, n-first), n)
		transposed.Mul(products, all.Slice(first, first+products.Rows))
		for i := range products.Rows {
			// The square of each distance, less that of row i's own length.
			kernel.Combine(products.Row(i), -2, products.Row(i), 1, squares)
			neighbors[first+i] = least(products.Row(i), k, first+i)
		}
	}
	return neighbors
}

// least returns the indices of the k least values, leaving one out.
func least(values []float64, k, except int) []int {
	best := make([]int, 0, k+1)
	for j, v := range values {
		at := len(best)
		for at > 0 && v < values[best[at-1]] {
			at--
		}
		if at < k && j != except {
			best = slices.Insert(best, at, j)
			best = best[:min(k, len(best))]
		}
	}
	return best
}
