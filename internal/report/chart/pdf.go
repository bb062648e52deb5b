package chart

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strconv"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
)

// pdfDevice writes a page of PDF with the glyphs that it uses embedded.
type pdfDevice struct {
	page     *fpdf.Fpdf
	pictures int
	maxWidth int // of the pictures, in pixels
}

const pdfFont = "LiberationSans"

func encodePDF(f *figure) ([]byte, error) {
	page := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: f.width.Points(), Ht: f.height().Points()}})
	page.SetCatalogSort(true)
	page.SetCreationDate(time.Unix(0, 0).UTC())
	page.SetModificationDate(time.Unix(0, 0).UTC())
	page.SetTitle(f.title, true)
	page.AddUTF8FontFromBytes(pdfFont, "", bytes.Clone(liberationsansregular.TTF)) // subsetting writes to it
	page.SetAutoPageBreak(false, 0)
	page.AddPage()
	page.SetLineJoinStyle("round")
	f.draw(newVectorCanvas(&pdfDevice{page: page}, f.height()))
	var file bytes.Buffer
	err := page.Output(&file)
	return file.Bytes(), err
}

func (d *pdfDevice) setColor(c color.NRGBA) {
	r, g, b := int(c.R), int(c.G), int(c.B)
	d.page.SetDrawColor(r, g, b)
	d.page.SetFillColor(r, g, b)
	d.page.SetTextColor(r, g, b)
	if alpha, _ := d.page.GetAlpha(); alpha != float64(c.A)/255 {
		d.page.SetAlpha(float64(c.A)/255, "Normal")
	}
}

func (d *pdfDevice) path(lines []polyline, style string) {
	for _, line := range lines {
		d.page.MoveTo(line.points[0].x, line.points[0].y)
		for _, p := range line.points[1:] {
			d.page.LineTo(p.x, p.y)
		}
		if line.closed {
			d.page.ClosePath()
		}
	}
	d.page.DrawPath(style)
}

func (d *pdfDevice) stroke(lines []polyline, p pen) {
	d.setColor(p.color)
	d.page.SetLineWidth(p.width)
	d.page.SetDashPattern(p.dashes, 0)
	if p.round {
		d.page.SetLineCapStyle("round")
		defer d.page.SetLineCapStyle("butt")
	}
	d.path(lines, "D")
}

func (d *pdfDevice) fill(lines []polyline, c color.NRGBA) {
	d.setColor(c)
	d.path(lines, "F")
}

func (d *pdfDevice) text(s string, at point, degrees float64, face font.Font, c color.NRGBA) {
	d.setColor(c)
	d.page.SetFont(pdfFont, "", face.Size.Points())
	if degrees != 0 {
		d.page.TransformBegin()
		defer d.page.TransformEnd()
		d.page.TransformRotate(degrees, at.x, at.y)
	}
	d.page.Text(at.x, at.y, s)
}

// picture enlarges an image by whole pixels first, because some viewers would blur it. Each
// picture is also made wider than the last: the library orders them by width, and by chance where
// that is equal.
func (d *pdfDevice) picture(img image.Image, from, to point) {
	size := img.Bounds().Size()
	enlarge := func(pixels int, points float64) int { return pixels * max(1, int(2*points)/pixels) }
	d.maxWidth = max(enlarge(size.X, to.x-from.x), d.maxWidth+1)
	var file bytes.Buffer
	d.page.SetError(png.Encode(&file, resize(img, d.maxWidth, enlarge(size.Y, to.y-from.y))))
	d.pictures++
	name, options := strconv.Itoa(d.pictures), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	d.setColor(black)
	d.page.RegisterImageOptionsReader(name, options, &file)
	d.page.ImageOptions(name, from.x, from.y, to.x-from.x, to.y-from.y, false, options, 0, "")
}
