package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	axisLine = draw.LineStyle{Color: darkGrey, Width: 0.6}
	gridLine = draw.LineStyle{Color: lightGrey, Width: 0.5}
)

// panel is a pair of axes, and what is drawn between them.
type panel struct {
	title       string
	x, y        scale
	categorical bool // the ticks of x are names, which are rotated rather than left out
	grid        bool // a line at each tick of y
	paint       func(area)
}

// area is the canvas between a panel's axes.
type area struct {
	draw.Canvas
	x, y scale
}

func (a area) at(x, y float64) vg.Point { return vg.Point{X: a.X(a.x.at(x)), Y: a.Y(a.y.at(y))} }

// yAxisWidth returns about how much of a panel's width its axes take.
func (p panel) yAxisWidth() vg.Length { return maxWidth(p.y.ticks) + 22 }

// rotatesLabels reports whether the labels of x must be vertical to fit.
func (p panel) rotatesLabels(width vg.Length) bool {
	return p.categorical && maxWidth(p.x.ticks) > smallSize && len(p.x.ticksThatFit(width-p.yAxisWidth(), horizontalRoom)) < len(p.x.ticks)
}

// xAxisHeight returns about how much of a panel's height its axes take.
func (p panel) xAxisHeight(width vg.Length) vg.Length {
	if p.rotatesLabels(width) {
		return maxWidth(p.x.ticks) + 20
	}
	return 28
}

func (p panel) draw(c draw.Canvas) {
	size := c.Size()
	chart := plot.New()
	chart.BackgroundColor = nil
	chart.Title.Text, chart.Title.Padding = p.title, 3
	chart.Title.TextStyle = aligned(textStyle(labelSize, black), text.XCenter, text.YTop)
	xTicks := p.x.ticksThatFit(size.X-p.yAxisWidth()-8, horizontalRoom)
	if p.categorical {
		xTicks = p.x.ticksThatFit(size.X-p.yAxisWidth(), horizontalRoom)
	}
	if p.rotatesLabels(size.X) {
		xTicks = p.x.ticksThatFit(size.X-p.yAxisWidth(), verticalRoom)
		chart.X.Tick.Label = aligned(chart.X.Tick.Label, text.XRight, middle)
		chart.X.Tick.Label.Rotation = math.Pi / 2
	}
	yTicks := p.y.ticksThatFit(size.Y-p.xAxisHeight(size.X), verticalRoom)
	setAxis(&chart.X, p.x.label, xTicks)
	setAxis(&chart.Y, p.y.label, yTicks)
	chart.Y.Label.Padding = 3
	chart.Draw(c)

	a := area{chart.DataCanvas(c), p.x, p.y}
	if p.grid {
		for _, t := range yTicks {
			a.StrokeLine2(gridLine, a.Min.X+axisLine.Width, a.Y(t.Value), a.Max.X, a.Y(t.Value))
		}
	}
	if p.x.zero {
		drawAxisBreak(a.Canvas, vg.Point{X: a.X(p.x.breakAt()), Y: a.Min.Y}, vg.Point{X: 1})
	}
	p.paint(a)
}

func setAxis(a *plot.Axis, label string, ticks []plot.Tick) {
	a.Min, a.Max, a.Padding, a.LineStyle = 0, 1, 0, axisLine
	a.Label.Text, a.Label.Padding, a.Label.TextStyle.Font = label, 1, textStyle(labelSize, black).Font
	a.Tick.Marker, a.Tick.Length, a.Tick.LineStyle = plot.ConstantTicks(ticks), 3, axisLine
	a.Tick.Label.Font = textStyle(smallSize, black).Font
}

// drawAxisBreak cuts an axis that runs in the direction of a unit vector with two slanted strokes.
func drawAxisBreak(c draw.Canvas, at, along vg.Point) {
	half := along.Scale(1.3)
	slant := vg.Point{X: along.Y, Y: along.X}.Scale(3).Add(half)
	drawLines(c, draw.LineStyle{Color: white, Width: 2}, []vg.Point{at.Sub(half), at.Add(half)})
	for _, end := range []vg.Point{at.Sub(half), at.Add(half)} {
		drawLines(c, axisLine, []vg.Point{end.Sub(slant), end.Add(slant)})
	}
}

// drawLines draws lines as one path.
func drawLines(c draw.Canvas, style draw.LineStyle, lines ...[]vg.Point) {
	var path vg.Path
	for _, line := range lines {
		if len(line) < 2 {
			continue
		}
		path.Move(line[0])
		for _, p := range line[1:] {
			path.Line(p)
		}
	}
	c.SetLineStyle(style)
	c.Stroke(path)
}

// drawDots draws discs as one path.
func drawDots(c draw.Canvas, centres []vg.Point, radius vg.Length, clr color.Color) {
	var path vg.Path
	for _, centre := range centres {
		path.Move(centre.Add(vg.Point{X: radius}))
		path.Arc(centre, radius, 0, 2*math.Pi)
		path.Close()
	}
	c.SetColor(clr)
	c.Fill(path)
}

func fillBox(c draw.Canvas, clr color.Color) {
	c.SetColor(clr)
	c.Fill(c.Rectangle.Path())
}

func drawOutline(c draw.Canvas) {
	c.SetLineStyle(axisLine)
	c.Stroke(c.Rectangle.Path())
}

// maxVectorCells is how many cells are drawn one by one. More become a picture.
const maxVectorCells = 900

// cellBox returns the cell of a picture's pixel, when the picture fills c.
func cellBox(c draw.Canvas, img *image.Paletted, column, row int) draw.Canvas {
	width, height := c.Size().X/vg.Length(img.Rect.Dx()), c.Size().Y/vg.Length(img.Rect.Dy())
	return region(c, c.Min.X+width*vg.Length(column), c.Max.Y-height*vg.Length(row+1), width, height)
}

// drawCells fills c with a coloured cell for each pixel, and writes in them if every label fits.
func drawCells(c draw.Canvas, img *image.Paletted, label func(column, row int) string) {
	defer drawOutline(c)
	columns, rows := img.Rect.Dx(), img.Rect.Dy()
	if columns*rows > maxVectorCells {
		c.DrawImage(c.Rectangle, img)
		return
	}
	room := cellBox(c, img, 0, 0).Size()
	size := vg.Length(smallSize)
	for i := range columns * rows {
		if img.Pix[i] != 0 {
			fillBox(draw.Crop(cellBox(c, img, i%columns, i/columns), 0.2, -0.2, 0.2, -0.2), img.At(i%columns, i/columns))
		}
		for size > 0 && (textWidth(label(i%columns, i/columns), size)+3 > room.X || size+2 > room.Y) {
			size--
		}
	}
	if size < minSize {
		return
	}
	for i := range columns * rows {
		box := cellBox(c, img, i%columns, i/columns)
		c.FillText(textStyle(size, textColorOn(img.At(i%columns, i/columns))), box.Center(), label(i%columns, i/columns))
	}
}

// SpacedIndices returns up to limit indices below n, spaced evenly from the first to the last.
func SpacedIndices(n, limit int) []int {
	indices := make([]int, min(n, limit))
	for i := 1; i < len(indices); i++ {
		indices[i] = i * (n - 1) / (len(indices) - 1)
	}
	return indices
}

// thin returns up to limit items, spaced evenly from the first to the last.
func thin[T any](items []T, limit int) []T {
	var kept []T
	for _, i := range SpacedIndices(len(items), limit) {
		kept = append(kept, items[i])
	}
	return kept
}
