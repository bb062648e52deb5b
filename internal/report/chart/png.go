package chart

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// pngDPI is what journals ask of a raster figure.
const pngDPI = 300

func encodePNG(f *figure) ([]byte, error) {
	c := vgimg.NewWith(vgimg.UseWH(f.width, f.height()), vgimg.UseDPI(pngDPI))
	f.draw(sharpCanvas{c})
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&file, c.Image()); err != nil {
		return nil, err
	}
	return withResolution(file.Bytes()), nil
}

// withResolution adds a pHYs chunk to a PNG file, so that a document gives it its true size.
func withResolution(file []byte) []byte {
	const afterHeader = 8 + 25
	perMetre := uint32(math.Round(pngDPI / 0.0254))
	chunk := []byte("\x00\x00\x00\x09pHYs")
	chunk = binary.BigEndian.AppendUint32(chunk, perMetre)
	chunk = append(binary.BigEndian.AppendUint32(chunk, perMetre), 1)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(file, afterHeader, chunk...)
}

// sharpCanvas draws pictures without blurring their pixels.
type sharpCanvas struct{ *vgimg.Canvas }

func (c sharpCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	_, height := c.Size()
	toPixels := func(l vg.Length) int { return int(math.Round(l.Dots(pngDPI))) }
	box := image.Rect(toPixels(r.Min.X), toPixels(height-r.Max.Y), toPixels(r.Max.X), toPixels(height-r.Min.Y))
	draw.Draw(c.Image(), box, resize(img, box.Dx(), box.Dy()), image.Point{}, draw.Src)
}

// resize gives each new pixel the colour of the nearest old one. Every picture here has a palette.
func resize(img image.Image, width, height int) *image.Paletted {
	from := img.(*image.Paletted)
	to := image.NewPaletted(image.Rect(0, 0, width, height), from.Palette)
	size := from.Rect.Size()
	for y := range height {
		row := from.Pix[(2*y+1)*size.Y/(2*height)*from.Stride:]
		for x := range width {
			to.Pix[y*to.Stride+x] = row[(2*x+1)*size.X/(2*width)]
		}
	}
	return to
}
