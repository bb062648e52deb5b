package chart

import (
	"fmt"
	"image/color"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// figure is a chart laid out for a width: bands from the top down, and notes beneath them.
type figure struct {
	title  string // for the file's metadata; a paper gives a figure its own caption
	format Format
	width  vg.Length
	bands  []band
	notes  []string
}

type band struct {
	height vg.Length
	draw   func(draw.Canvas)
}

const (
	border = 5 // around a figure
	gutter = 8 // between bands, and between panels
)

// inner returns the width of a band.
func (f *figure) inner() vg.Length { return f.width - 2*border }

func (f *figure) add(height vg.Length, paint func(draw.Canvas)) {
	f.bands = append(f.bands, band{height, paint})
}

// note adds a sentence that tells how to read the chart, or what it leaves out.
func (f *figure) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

func (f *figure) noteLines() []string { return wrap(strings.Join(f.notes, " "), f.inner()) }

func (f *figure) height() vg.Length {
	height := 2*border + lineStep*vg.Length(len(f.noteLines()))
	for _, b := range f.bands {
		height += b.height + gutter
	}
	return vg.Length(int(height))
}

func (f *figure) draw(target vg.Canvas) {
	page := draw.NewCanvas(target, f.width, f.height())
	page.SetColor(white)
	page.Fill(page.Rectangle.Path())
	top := page.Max.Y - border
	for _, b := range f.bands {
		b.draw(region(page, border, top-b.height, f.inner(), b.height))
		top -= b.height + gutter
	}
	for _, line := range f.noteLines() {
		page.FillText(aligned(lettering(smallSize, darkGrey), text.XLeft, text.YTop), vg.Point{X: border, Y: top}, line)
		top -= lineStep
	}
}

func region(c draw.Canvas, left, bottom, width, height vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: left + width, Y: bottom + height}}
	return c
}

// centred returns the middle of c, no wider than width.
func centred(c draw.Canvas, width vg.Length) draw.Canvas {
	spare := max(0, c.Size().X-width) / 2
	return draw.Crop(c, spare, -spare, 0, 0)
}

// addPanels sets panels side by side, in as many rows as they need to be at least some width.
func (f *figure) addPanels(panels []panel, least, height vg.Length) {
	most := max(1, int((f.inner()+gutter)/(least+gutter)))
	rows := (len(panels) + most - 1) / most
	columns := (len(panels) + rows - 1) / rows
	width := (f.inner()+gutter)/vg.Length(columns) - gutter
	for first := 0; first < len(panels); first += columns {
		row := panels[first:min(first+columns, len(panels))]
		var below vg.Length
		for _, p := range row {
			below = max(below, p.below(width))
		}
		f.add(height+below, func(c draw.Canvas) {
			for i, p := range row {
				own := p.below(width)
				p.draw(region(c, c.Min.X+vg.Length(i)*(width+gutter), c.Min.Y+below-own, width, height+own))
			}
		})
	}
}

// key is an entry of a legend.
type key struct {
	label string
	mark  func(c draw.Canvas, centre vg.Point)
}

func dotKey(label string, ink color.Color) key {
	return key{label, func(c draw.Canvas, centre vg.Point) { dots(c, []vg.Point{centre}, 2.2, ink) }}
}

func lineKey(label string, style draw.LineStyle) key {
	return key{label, func(c draw.Canvas, centre vg.Point) {
		c.StrokeLine2(style, centre.X-7, centre.Y, centre.X+7, centre.Y)
	}}
}

// addLegend sets keys in centred rows, where they hide no data.
func (f *figure) addLegend(keys ...key) {
	const mark, space = 17, 9
	room := func(k key) vg.Length { return mark + textWidth(k.label, smallSize) + space }
	var rows [][]key
	var widths []vg.Length
	for _, k := range keys {
		if rows == nil || widths[len(rows)-1]+room(k)-space > f.inner() {
			rows, widths = append(rows, nil), append(widths, 0)
		}
		last := len(rows) - 1
		rows[last], widths[last] = append(rows[last], k), widths[last]+room(k)
	}
	f.add(lineStep*vg.Length(len(rows)), func(c draw.Canvas) {
		for i, row := range rows {
			at := vg.Point{X: c.Center().X - (widths[i]-space)/2, Y: c.Max.Y - lineStep*(vg.Length(i)+0.5)}
			for _, k := range row {
				k.mark(c, at.Add(vg.Point{X: 7}))
				c.FillText(aligned(lettering(smallSize, black), text.XLeft, middle), at.Add(vg.Point{X: mark}), k.label)
				at.X += room(k)
			}
		}
	})
}

// addColorBar explains a ramp that runs from the start of a scale to its end.
func (f *figure) addColorBar(colors ramp, s scale) {
	const thickness = 7
	img := colors.strip(shades, 1, unit)
	f.add(thickness+25, func(c draw.Canvas) {
		c = centred(c, min(f.inner()-30, 220))
		bar := region(c, c.Min.X, c.Max.Y-thickness, c.Size().X, thickness)
		bar.DrawImage(bar.Rectangle, img)
		outline(bar)
		for _, t := range s.fitting(c.Size().X, lying) {
			x := c.X(t.Value)
			c.StrokeLine2(axisLine, x, bar.Min.Y, x, bar.Min.Y-2.5)
			c.FillText(lettering(smallSize, black), vg.Point{X: x, Y: bar.Min.Y - 8}, t.Label)
		}
		c.FillText(lettering(smallSize, black), vg.Point{X: c.Center().X, Y: c.Min.Y + 5}, s.label)
	})
}

// barScale is a scale for a colour bar: it has no margins.
func barScale(label string, lo, hi float64) scale {
	s := linearScale(label, lo, hi, 5)
	s.from, s.to = 0, 1
	s.tickEvery(roundStep((s.hi - s.lo) / 5))
	return s
}
