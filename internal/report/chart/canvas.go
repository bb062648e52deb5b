package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// point is a place on a page, in points from its top left corner.
type point struct{ x, y float64 }

// polyline is a run of straight lines. With round caps, one of no length is a dot.
type polyline struct {
	points []point
	closed bool
}

// pen is how lines are drawn.
type pen struct {
	color  color.NRGBA
	width  float64
	dashes []float64
	round  bool
}

// device writes the marks of a vector format.
type device interface {
	stroke(lines []polyline, p pen)
	fill(lines []polyline, c color.NRGBA)
	text(s string, at point, degrees float64, face font.Font, c color.NRGBA) // turned anticlockwise
	picture(img image.Image, from, to point)
}

// vectorCanvas is a [vg.Canvas] that resolves transformations and hands plain marks to a device.
// It draws what the charts use: straight lines, filled whole circles, text and upright pictures.
//
// Gonum's own vector canvases do not fit. Its SVG needs inline styles, which a content
// security policy forbids. Its PDF knows only Latin-1, embeds whole fonts and carries the date.
type vectorCanvas struct {
	device device
	height float64
	state  canvasState
	saved  []canvasState
}

type canvasState struct {
	pen
	origin point   // measured upwards, as in vg
	angle  float64 // in radians
}

func newVectorCanvas(d device, height vg.Length) *vectorCanvas {
	c := &vectorCanvas{device: d, height: height.Points()}
	vg.Initialize(c)
	return c
}

func (c *vectorCanvas) SetLineWidth(w vg.Length) { c.state.width = w.Points() }

func (c *vectorCanvas) SetLineDash(pattern []vg.Length, _ vg.Length) {
	c.state.dashes = nil
	for _, length := range pattern {
		c.state.dashes = append(c.state.dashes, length.Points())
	}
}

func (c *vectorCanvas) SetColor(clr color.Color) {
	if clr == nil {
		clr = color.Black
	}
	c.state.color = color.NRGBAModel.Convert(clr).(color.NRGBA)
}

func (c *vectorCanvas) Rotate(radians float64) { c.state.angle += radians }

func (c *vectorCanvas) Translate(p vg.Point) { c.state.origin = c.transform(p) }

func (c *vectorCanvas) Scale(_, _ float64) { panic("chart: a canvas cannot be scaled") }

func (c *vectorCanvas) Push() { c.saved = append(c.saved, c.state) }

func (c *vectorCanvas) Pop() {
	last := len(c.saved) - 1
	c.state, c.saved = c.saved[last], c.saved[:last]
}

func (c *vectorCanvas) transform(p vg.Point) point {
	sin, cos := math.Sincos(c.state.angle)
	x, y := p.X.Points(), p.Y.Points()
	return point{c.state.origin.x + x*cos - y*sin, c.state.origin.y + x*sin + y*cos}
}

func (c *vectorCanvas) onPage(p vg.Point) point {
	q := c.transform(p)
	return point{q.x, c.height - q.y}
}

func (c *vectorCanvas) polylines(path vg.Path) []polyline {
	var lines []polyline
	for _, part := range path {
		if part.Type == vg.MoveComp || lines == nil {
			lines = append(lines, polyline{})
		}
		if line := &lines[len(lines)-1]; part.Type == vg.CloseComp {
			line.closed = true
		} else {
			line.points = append(line.points, c.onPage(part.Pos))
		}
	}
	return lines
}

func (c *vectorCanvas) Stroke(path vg.Path) {
	if c.state.width > 0 && len(path) > 0 {
		c.device.stroke(c.polylines(path), c.state.pen)
	}
}

// Fill draws circles, which must be of one size, as zero-length lines with round caps.
// That takes a fifth of the bytes of arcs.
func (c *vectorCanvas) Fill(path vg.Path) {
	var discs []polyline
	round := pen{color: c.state.color, round: true}
	for _, part := range path {
		if part.Type == vg.ArcComp {
			centre := c.onPage(part.Pos)
			discs = append(discs, polyline{points: []point{centre, centre}})
			round.width = 2 * part.Radius.Points()
		}
	}
	if discs != nil {
		c.device.stroke(discs, round)
	} else if len(path) > 0 {
		c.device.fill(c.polylines(path), c.state.color)
	}
}

func (c *vectorCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.device.text(s, c.onPage(at), c.state.angle*180/math.Pi, face.Font, c.state.color)
}

func (c *vectorCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	c.device.picture(img, c.onPage(vg.Point{X: r.Min.X, Y: r.Max.Y}), c.onPage(vg.Point{X: r.Max.X, Y: r.Min.Y}))
}
