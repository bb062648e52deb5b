package chart

import (
	"image"
	"image/color"
	"math"
)

// The hues are those of Okabe and Ito, which stay apart under every common colour blindness.
var (
	blue       = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	vermilion  = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	orange     = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	skyBlue    = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	black      = color.NRGBA{0x00, 0x00, 0x00, 0xff}
	darkGrey   = color.NRGBA{0x50, 0x50, 0x50, 0xff}
	grey       = color.NRGBA{0xa8, 0xa8, 0xa8, 0xff}
	lightGrey  = color.NRGBA{0xe8, 0xe8, 0xe8, 0xff}
	white      = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	darkBlue   = color.NRGBA{0x08, 0x30, 0x6b, 0xff}
	darkOrange = color.NRGBA{0x7f, 0x27, 0x04, 0xff}
)

// colormap is colours at even steps from 0 to 1.
type colormap []color.NRGBA

var (
	// viridis is viridis from its light end, so that better is darker, in greyscale too.
	viridis = colormap{
		{0xfd, 0xe7, 0x25, 0xff}, {0xad, 0xdc, 0x30, 0xff}, {0x5e, 0xc9, 0x62, 0xff},
		{0x28, 0xae, 0x80, 0xff}, {0x21, 0x91, 0x8c, 0xff}, {0x2c, 0x72, 0x8e, 0xff},
		{0x3b, 0x52, 0x8b, 0xff}, {0x47, 0x2d, 0x7b, 0xff}, {0x44, 0x01, 0x54, 0xff},
	}
	blues     = colormap{white, {0x6b, 0xae, 0xd6, 0xff}, darkBlue}
	greys     = colormap{black, white}
	diverging = colormap{darkBlue, {0x43, 0x93, 0xc3, 0xff}, {0xf7, 0xf7, 0xf7, 0xff}, {0xf1, 0x83, 0x33, 0xff}, darkOrange}
)

// clamp01 confines u to the range from 0 to 1, and takes NaN for 0.
func clamp01(u float64) float64 {
	if !(u > 0) {
		return 0
	}
	return min(u, 1)
}

func (r colormap) at(u float64) color.NRGBA {
	position := clamp01(u) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (position-float64(i))*(float64(b)-float64(a))))
	}
	return color.NRGBA{mix(r[i].R, r[i+1].R), mix(r[i].G, r[i+1].G), mix(r[i].B, r[i+1].B), 0xff}
}

// shades is how many colours of a colormap a picture has. It is odd, so that one lies in the middle.
const shades = 65

// palette returns white, for the pixels that show nothing, and then the shades.
func (r colormap) palette() color.Palette {
	p := color.Palette{white}
	for i := range shades {
		p = append(p, r.at(float64(i)/(shades-1)))
	}
	return p
}

// paletteIndex returns the index of u's colour in a colormap's palette.
func paletteIndex(u float64) uint8 { return 1 + uint8(math.Round(clamp01(u)*(shades-1))) }

// textColorOn returns the colour in which text is legible on a background.
func textColorOn(background color.Color) color.NRGBA {
	if color.GrayModel.Convert(background).(color.Gray).Y < 130 {
		return white
	}
	return black
}

func translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// gradient returns a row or a column of pixels. value maps a place along it, from the left or the
// top, to a place on the colormap.
func (r colormap) gradient(width, height int, value func(u float64) float64) *image.Paletted {
	img := image.NewPaletted(image.Rect(0, 0, width, height), r.palette())
	for i := range img.Pix {
		img.Pix[i] = paletteIndex(value((float64(i) + 0.5) / float64(len(img.Pix))))
	}
	return img
}
