package chart

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"

	"gonum.org/v1/plot/font"
)

// svgDevice writes SVG without styles, scripts or IDs, so that any number of charts can stand
// inside one HTML page. Text stays text.
type svgDevice struct {
	bytes.Buffer
	err error
}

func encodeSVG(f *figure) ([]byte, error) {
	d := &svgDevice{}
	fmt.Fprintf(d, `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" `+
		`width="%[1]spt" height="%[2]spt" viewBox="0 0 %[1]s %[2]s" role="img" fill="none" stroke-linejoin="round" `+
		`font-family="Liberation Sans,Arial,Helvetica,sans-serif"><title>`, formatLength(f.width.Points()), formatLength(f.height().Points()))
	d.escape(f.title)
	d.WriteString("</title>\n")
	f.draw(newVectorCanvas(d, f.height()))
	d.WriteString("</svg>\n")
	return d.Bytes(), d.err
}

// formatLength writes a length to a tenth of a point.
func formatLength(v float64) string {
	return strconv.FormatFloat(math.Round(v*10)/10+0, 'f', -1, 64)
}

func (d *svgDevice) escape(s string) { d.err = errors.Join(d.err, xml.EscapeText(d, []byte(s))) }

func (d *svgDevice) paint(attribute string, c color.NRGBA) {
	fmt.Fprintf(d, ` %s="#%02x%02x%02x"`, attribute, c.R, c.G, c.B)
	if c.A < 255 {
		fmt.Fprintf(d, ` %s-opacity="%.2f"`, attribute, float64(c.A)/255)
	}
}

func (d *svgDevice) openPath(lines []polyline) {
	d.WriteString(`<path d="`)
	for _, line := range lines {
		for i, p := range line.points {
			switch {
			case i == 0:
				d.WriteString("M" + formatLength(p.x) + " " + formatLength(p.y))
			case p == line.points[i-1]:
				d.WriteString("h0")
			default:
				d.WriteString("L" + formatLength(p.x) + " " + formatLength(p.y))
			}
		}
		if line.closed {
			d.WriteByte('Z')
		}
	}
	d.WriteByte('"')
}

func (d *svgDevice) stroke(lines []polyline, p pen) {
	d.openPath(lines)
	d.paint("stroke", p.color)
	fmt.Fprintf(d, ` stroke-width="%s"`, formatLength(p.width))
	if p.round {
		d.WriteString(` stroke-linecap="round"`)
	}
	if len(p.dashes) > 0 {
		d.WriteString(` stroke-dasharray="` + formatLength(p.dashes[0]))
		for _, length := range p.dashes[1:] {
			d.WriteString(" " + formatLength(length))
		}
		d.WriteByte('"')
	}
	d.WriteString("/>\n")
}

func (d *svgDevice) fill(lines []polyline, c color.NRGBA) {
	d.openPath(lines)
	d.paint("fill", c)
	d.WriteString("/>\n")
}

// text fixes the length of s, since a viewer without the font may take a wider one.
func (d *svgDevice) text(s string, at point, degrees float64, face font.Font, c color.NRGBA) {
	x, y := formatLength(at.x), formatLength(at.y)
	fmt.Fprintf(d, `<text x="%s" y="%s" font-size="%s" textLength="%s" lengthAdjust="spacingAndGlyphs"`,
		x, y, formatLength(face.Size.Points()), formatLength(textWidth(s, face.Size).Points()))
	d.paint("fill", c)
	if degrees != 0 {
		fmt.Fprintf(d, ` transform="rotate(%s %s %s)"`, formatLength(-degrees), x, y)
	}
	d.WriteByte('>')
	d.escape(s)
	d.WriteString("</text>\n")
}

func (d *svgDevice) picture(img image.Image, from, to point) {
	var file bytes.Buffer
	d.err = errors.Join(d.err, png.Encode(&file, img))
	fmt.Fprintf(d, `<image x="%s" y="%s" width="%s" height="%s" preserveAspectRatio="none" image-rendering="pixelated" `+
		`xlink:href="data:image/png;base64,%s"/>`+"\n",
		formatLength(from.x), formatLength(from.y), formatLength(to.x-from.x), formatLength(to.y-from.y), base64.StdEncoding.EncodeToString(file.Bytes()))
}
