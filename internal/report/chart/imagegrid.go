package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxTileSide      = 64  // pixels; a larger image is averaged down
	maxMatrixColumns = 400 // more features are averaged in runs
	tileGap          = 1
	headingHeight    = 13
)

// shrink averages an image down to a smaller size.
func shrink(values []float64, from, to [2]int) []float64 {
	sums, counts := make([]float64, to[0]*to[1]), make([]float64, to[0]*to[1])
	for i, v := range values {
		row, column := i/from[1]*to[0]/from[0], i%from[1]*to[1]/from[1]
		at := row*to[1] + column
		sums[at] += v
		counts[at]++
	}
	floats.Div(sums, counts)
	return sums
}

// imageGrid is a titled grid of small images.
type imageGrid struct {
	title   string
	rows    *mat.Dense // an image in each, from 0 to 1
	shape   [2]int
	colors  colormap
	columns int
	gaps    color.Color
}

// tile returns the room for an image, with its gap, in a grid of some width.
func (s imageGrid) tile(width vg.Length) vg.Point {
	across := (width + tileGap) / vg.Length(s.columns)
	aspect := min(3, max(1.0/3, float64(s.shape[0])/float64(s.shape[1])))
	return vg.Point{X: across, Y: (across-tileGap)*vg.Length(aspect) + tileGap}
}

func (s imageGrid) lines() int { return (s.rows.RawMatrix().Rows + s.columns - 1) / s.columns }

func (s imageGrid) height(width vg.Length) vg.Length {
	return headingHeight + s.tile(width).Y*vg.Length(s.lines())
}

// draw makes one picture of all the images, and draws the gaps over it.
func (s imageGrid) draw(c draw.Canvas) {
	c.FillText(aligned(textStyle(labelSize, black), text.XLeft, text.YTop), vg.Point{X: c.Min.X, Y: c.Max.Y}, s.title)
	size := [2]int{min(s.shape[0], maxTileSide), min(s.shape[1], maxTileSide)}
	img := image.NewPaletted(image.Rect(0, 0, s.columns*size[1], s.lines()*size[0]), s.colors.palette())
	for i := range s.rows.RawMatrix().Rows {
		left, top := i%s.columns*size[1], i/s.columns*size[0]
		for j, v := range shrink(s.rows.RawRowView(i), s.shape, size) {
			img.SetColorIndex(left+j%size[1], top+j/size[1], paletteIndex(v))
		}
	}
	height := s.height(c.Size().X) - headingHeight
	c = region(c, c.Min.X, c.Max.Y-headingHeight-height, c.Size().X, height)
	c.DrawImage(c.Rectangle, img)
	var gaps [][]vg.Point
	for i := range s.columns + 1 {
		x := c.X(float64(i) / float64(s.columns))
		gaps = append(gaps, []vg.Point{{X: x, Y: c.Min.Y}, {X: x, Y: c.Max.Y}})
	}
	for i := range s.lines() + 1 {
		y := c.Y(float64(i) / float64(s.lines()))
		gaps = append(gaps, []vg.Point{{X: c.Min.X, Y: y}, {X: c.Max.X, Y: y}})
	}
	drawLines(c, draw.LineStyle{Color: s.gaps, Width: tileGap}, gaps...)
}

// minSideBySide is the smallest width at which the two domains' grids stand side by side.
const minSideBySide = 360

// addImageGrids adds the source's grid and the target's.
func (f *figure) addImageGrids(source, target imageGrid) {
	if f.contentWidth() < minSideBySide {
		f.add(source.height(f.contentWidth()), source.draw)
		f.add(target.height(f.contentWidth()), target.draw)
		return
	}
	width := (f.contentWidth() - gutter) / 2
	f.add(max(source.height(width), target.height(width)), func(c draw.Canvas) {
		source.draw(draw.Crop(c, 0, -width-gutter, 0, 0))
		target.draw(draw.Crop(c, width+gutter, 0, 0, 0))
	})
}

// matrixPanel shows rows that are not images as a matrix of colours. Its values run from 0 to 1.
func matrixPanel(title string, rows *mat.Dense, colors colormap, rowName, columnName string) panel {
	n, features := rows.Dims()
	columns := min(features, maxMatrixColumns)
	img := image.NewPaletted(image.Rect(0, 0, columns, n), colors.palette())
	for i := range n {
		for j, v := range shrink(rows.RawRowView(i), [2]int{1, features}, [2]int{1, columns}) {
			img.SetColorIndex(j, i, paletteIndex(v))
		}
	}
	return panel{title: title, x: indexScale(columnName, features), y: indexScale(rowName, n).flipped(), paint: func(a area) {
		a.DrawImage(a.Rectangle, img)
		drawOutline(a.Canvas)
	}}
}

// indexScale numbers n equal parts of an axis from 1.
func indexScale(label string, n int) scale {
	s := scale{label: label, lo: 0.5, hi: float64(n) + 0.5, to: 1}
	s.tickEvery(max(1, roundStep(float64(n)/4)))
	return s
}

func noteAveraging(f *figure, rows ...*mat.Dense) {
	for _, m := range rows {
		if _, columns := m.Dims(); columns > maxMatrixColumns {
			f.note("Adjacent columns are averaged, down to %d.", maxMatrixColumns)
			return
		}
	}
}

// normalize maps the values of m from lo and hi to 0 and 1.
func normalize(m *mat.Dense, lo, hi float64) *mat.Dense {
	var mapped mat.Dense
	mapped.Apply(func(_, _ int, v float64) float64 { return (v - lo) / (hi - lo) }, m)
	return &mapped
}

// normalizeRows maps each row so that 0 becomes ½, and its largest magnitude 0 or 1.
func normalizeRows(m *mat.Dense) *mat.Dense {
	mapped := mat.DenseCopyOf(m)
	for i := range mapped.RawMatrix().Rows {
		row := mapped.RawRowView(i)
		if largest := floats.Norm(row, math.Inf(1)); largest > 0 {
			floats.Scale(0.5/largest, row)
		}
		floats.AddConst(0.5, row)
	}
	return mapped
}
