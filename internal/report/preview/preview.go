// Package preview draws sample images of a data set, so that a person can see how it was read.
package preview

import (
	"fmt"
	"image"
	"image/color"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/data/imaging"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
)

// A group is the first samples of a class.
type group struct {
	caption string
	samples []int
}

// groups returns up to limit groups of up to size samples. Unlabelled samples fill those left over.
func groups(set *dataset.Set, limit, size int) []group {
	samples, _ := set.Dims()
	byLabel := map[string][]int{}
	for i := range samples {
		byLabel[set.Label(i)] = append(byLabel[set.Label(i)], i)
	}
	var all []group
	for _, class := range set.Classes() {
		all = append(all, group{class, byLabel[class][:min(size, len(byLabel[class]))]})
	}
	for rest := byLabel[""]; len(rest) > 0 && len(all) < limit; rest = rest[min(size, len(rest)):] {
		all = append(all, group{"no label", rest[:min(size, len(rest))]})
	}
	return all[:min(limit, len(all))]
}

// normalizer returns a function that gives the pixels of a sample, from 0 for the set's smallest
// value to 1 for its largest.
func normalizer(set *dataset.Set) func(sample int) []float64 {
	_, features := set.Dims()
	lo, hi := set.Range()
	return func(sample int) []float64 {
		pixels := make([]float64, features)
		for j := range pixels {
			if hi > lo {
				pixels[j] = (set.At(sample, j) - lo) / (hi - lo)
			}
		}
		return pixels
	}
}

// Image draws a row of samples for each of the first classes, with the smallest value black and
// the largest white. The set must have a shape.
func Image(set *dataset.Set) image.Image {
	const maxRows, perRow, tileSize, gap, margin = 20, 14, 56, 4, 96
	height, width := set.Shape()[0], set.Shape()[1]
	longest := max(height, width)
	tile := image.Pt(max(1, tileSize*width/longest), max(1, tileSize*height/longest))
	pitch := image.Pt(tile.X+gap, max(tile.Y, basicfont.Face7x13.Height)+gap)
	all, pixelsOf := groups(set, maxRows, perRow), normalizer(set)

	img := image.NewRGBA(image.Rect(0, 0, margin+perRow*pitch.X, gap+len(all)*pitch.Y))
	// The background is tinted, so that the white pixels of a sample stand out from it.
	draw.Draw(img, img.Bounds(), image.NewUniform(color.RGBA{0xd6, 0xe4, 0xf0, 0xff}), image.Point{}, draw.Src)
	for row, g := range all {
		top := gap + row*pitch.Y
		pen := font.Drawer{Dst: img, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(2*gap, top+pitch.Y/2+2)}
		pen.DrawString(fmt.Sprintf("%.12s", g.caption))
		for column, sample := range g.samples {
			grey := image.NewGray(image.Rect(0, 0, width, height))
			for j, v := range pixelsOf(sample) {
				grey.Pix[j] = uint8(255*v + 0.5)
			}
			corner := image.Pt(margin+column*pitch.X, top)
			draw.NearestNeighbor.Scale(img, image.Rectangle{corner, corner.Add(tile)}, grey, grey.Bounds(), draw.Src, nil)
		}
	}
	return img
}

// Text draws a sample of each of the first classes in characters, denser for larger values. It
// returns "" for samples that are too small to be pictures.
func Text(set *dataset.Set) string {
	const limit, lines, columns, smallest, glyphs = 5, 8, 14, 6, " .:+*#@"
	if min(set.Shape()[0], set.Shape()[1]) < smallest {
		return ""
	}
	shrink, pixelsOf := imaging.New(imaging.Steps{From: set.Shape(), To: [2]int{lines, columns}}), normalizer(set)
	text, small := make([]string, 1+lines), make([]float64, lines*columns)
	for _, g := range groups(set, limit, 1) {
		text[0] += fmt.Sprintf(" %-*.*s ", columns, columns, table.Sanitize(g.caption))
		shrink.Apply(small, pixelsOf(g.samples[0]))
		for y := range lines {
			line := make([]byte, columns)
			for x := range line {
				line[x] = glyphs[int(small[y*columns+x]*float64(len(glyphs)-1)+0.5)]
			}
			text[1+y] += "|" + string(line) + "|"
		}
	}
	return "\n" + strings.Join(text, "\n") + "\n"
}
