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
	title string
	x, y  scale
	named bool // the ticks of x are names, which are turned on end rather than left out
	grid  bool // a line at each tick of y
	paint func(area)
}

// area is the canvas between a panel's axes.
type area struct {
	draw.Canvas
	x, y scale
}

func (a area) at(x, y float64) vg.Point { return vg.Point{X: a.X(a.x.at(x)), Y: a.Y(a.y.at(y))} }

// beside returns about how much of a panel's width its axes take.
func (p panel) beside() vg.Length { return widest(p.y.ticks) + 22 }

// turned reports whether the labels of x stand on end.
func (p panel) turned(width vg.Length) bool {
	return p.named && widest(p.x.ticks) > smallSize && len(p.x.fitting(width-p.beside(), lying)) < len(p.x.ticks)
}

// below returns about how much of a panel's height its axes take.
func (p panel) below(width vg.Length) vg.Length {
	if p.turned(width) {
		return widest(p.x.ticks) + 20
	}
	return 28
}

func (p panel) draw(c draw.Canvas) {
	size := c.Size()
	chart := plot.New()
	chart.BackgroundColor = nil
	chart.Title.Text, chart.Title.Padding = p.title, 3
	chart.Title.TextStyle = aligned(lettering(labelSize, black), text.XCenter, text.YTop)
	xTicks := p.x.fitting(size.X-p.beside()-8, lying)
	if p.named {
		xTicks = p.x.fitting(size.X-p.beside(), lying)
	}
	if p.turned(size.X) {
		xTicks = p.x.fitting(size.X-p.beside(), stacked)
		chart.X.Tick.Label = aligned(chart.X.Tick.Label, text.XRight, middle)
		chart.X.Tick.Label.Rotation = math.Pi / 2
	}
	yTicks := p.y.fitting(size.Y-p.below(size.X), stacked)
	setAxis(&chart.X, p.x.label, xTicks)
	setAxis(&chart.Y, p.y.label, yTicks)
	chart.Y.Label.Padding = 3
	chart.Draw(c)

	a := area{chart.DataCanvas(c), p.x, p.y}
	for _, t := range yTicks {
		if p.grid {
			a.StrokeLine2(gridLine, a.Min.X+axisLine.Width, a.Y(t.Value), a.Max.X, a.Y(t.Value))
		}
	}
	if p.x.zero {
		axisBreak(a.Canvas, vg.Point{X: a.X(p.x.breakAt()), Y: a.Min.Y}, vg.Point{X: 1})
	}
	p.paint(a)
}

func setAxis(a *plot.Axis, label string, ticks []plot.Tick) {
	a.Min, a.Max, a.Padding, a.LineStyle = 0, 1, 0, axisLine
	a.Label.Text, a.Label.Padding, a.Label.TextStyle.Font = label, 1, lettering(labelSize, black).Font
	a.Tick.Marker, a.Tick.Length, a.Tick.LineStyle = plot.ConstantTicks(ticks), 3, axisLine
	a.Tick.Label.Font = lettering(smallSize, black).Font
}

// axisBreak cuts an axis that runs in the direction of a unit vector with two slanted strokes.
func axisBreak(c draw.Canvas, at, along vg.Point) {
	half, slant := along.Scale(1.3), vg.Point{X: along.Y, Y: along.X}.Scale(3).Add(along.Scale(1.3))
	strokes(c, draw.LineStyle{Color: white, Width: 2}, []vg.Point{at.Sub(half), at.Add(half)})
	for _, middle := range []vg.Point{at.Sub(half), at.Add(half)} {
		strokes(c, axisLine, []vg.Point{middle.Sub(slant), middle.Add(slant)})
	}
}

// strokes draws lines as one path.
func strokes(c draw.Canvas, style draw.LineStyle, lines ...[]vg.Point) {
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

// dots draws discs as one path.
func dots(c draw.Canvas, centres []vg.Point, radius vg.Length, ink color.Color) {
	var path vg.Path
	for _, centre := range centres {
		path.Move(centre.Add(vg.Point{X: radius}))
		path.Arc(centre, radius, 0, 2*math.Pi)
		path.Close()
	}
	c.SetColor(ink)
	c.Fill(path)
}

func fillBox(c draw.Canvas, ink color.Color) {
	c.SetColor(ink)
	c.Fill(c.Rectangle.Path())
}

func outline(c draw.Canvas) {
	c.SetLineStyle(axisLine)
	c.Stroke(c.Rectangle.Path())
}

// mostVectorCells is how many cells are drawn one by one. More become a picture.
const mostVectorCells = 900

// cellBox returns the cell of a picture's pixel, when the picture fills c.
func cellBox(c draw.Canvas, img *image.Paletted, column, row int) draw.Canvas {
	width, height := c.Size().X/vg.Length(img.Rect.Dx()), c.Size().Y/vg.Length(img.Rect.Dy())
	return region(c, c.Min.X+width*vg.Length(column), c.Max.Y-height*vg.Length(row+1), width, height)
}

// cells fills c with a coloured cell for each pixel, and writes in them if every label fits.
func cells(c draw.Canvas, img *image.Paletted, label func(column, row int) string) {
	defer outline(c)
	columns, rows := img.Rect.Dx(), img.Rect.Dy()
	if columns*rows > mostVectorCells {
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
	for i := 0; i < columns*rows && size >= leastSize; i++ {
		box := cellBox(c, img, i%columns, i/columns)
		c.FillText(lettering(size, inkOn(img.At(i%columns, i/columns))), box.Center(), label(i%columns, i/columns))
	}
}

// evenly returns up to most indices below n, spread evenly from the first to the last.
func evenly(n, most int) []int {
	picked := make([]int, min(n, most))
	for i := 1; i < len(picked); i++ {
		picked[i] = i * (n - 1) / (len(picked) - 1)
	}
	return picked
}
