package chart

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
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
	sharp := &sharpCanvas{Canvas: c}
	f.draw(sharp)
	var file bytes.Buffer
	if err := png.Encode(&file, quantize(c.Image().(*image.RGBA), sharp.colors)); err != nil {
		return nil, err
	}
	return withResolution(file.Bytes()), nil
}

// quantize reduces an opaque image to 256 colours, told apart by five bits of each channel:
// those that it must keep, and then the commonest. That leaves a third of the file's size.
func quantize(img *image.RGBA, keep []color.RGBA) *image.Paletted {
	type bucket struct {
		first  color.RGBA
		pixels int
		index  uint8
	}
	buckets := make([]bucket, 1<<15)
	var used []*bucket
	bucketOf := func(c color.RGBA) *bucket {
		b := &buckets[int(c.R>>3)<<10|int(c.G>>3)<<5|int(c.B>>3)]
		if b.pixels == 0 {
			b.first, used = c, append(used, b)
		}
		return b
	}
	out := image.NewPaletted(img.Rect, nil)
	for _, c := range keep {
		bucketOf(c).pixels = len(out.Pix)
	}
	eachRun(img, func(c color.RGBA, from, to int) { bucketOf(c).pixels += to - from })
	slices.SortStableFunc(used, func(a, b *bucket) int { return b.pixels - a.pixels })
	for _, b := range used[:min(len(used), 256)] {
		out.Palette = append(out.Palette, b.first)
	}
	for _, b := range used {
		b.index = uint8(out.Palette.Index(b.first))
	}
	eachRun(img, func(c color.RGBA, from, to int) {
		run, index := out.Pix[from:to], bucketOf(c).index
		for i := range run {
			run[i] = index
		}
	})
	return out
}

// eachRun visits the runs of equal pixels, counted through the rows. A chart is mostly long runs.
func eachRun(img *image.RGBA, visit func(c color.RGBA, from, to int)) {
	pix := img.Pix
	for from, to := 0, 0; from < len(pix); from = to {
		first := binary.LittleEndian.Uint32(pix[from:])
		for to < len(pix) && binary.LittleEndian.Uint32(pix[to:]) == first {
			to += 4
		}
		visit(color.RGBA{pix[from], pix[from+1], pix[from+2], 0xff}, from/4, to/4)
	}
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
type sharpCanvas struct {
	*vgimg.Canvas
	colors []color.RGBA // of the pictures
}

func (c *sharpCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	for _, ink := range img.(*image.Paletted).Palette {
		c.colors = append(c.colors, color.RGBAModel.Convert(ink).(color.RGBA))
	}
	_, height := c.Size()
	dots := func(l vg.Length) int { return int(math.Round(l.Dots(pngDPI))) }
	box := image.Rect(dots(r.Min.X), dots(height-r.Max.Y), dots(r.Max.X), dots(height-r.Min.Y))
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
