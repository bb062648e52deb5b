package imaging

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// bar draws a stroke of three pixels' width on a 12×16 image.
func bar(top, left, slant int) []float64 {
	image := make([]float64, 12*16)
	for y := range 5 {
		for x := range 3 {
			image[(top+y)*16+left+x+slant*(y-2)] = 1
		}
	}
	return image
}

func apply(s Steps, src []float64) []float64 {
	s.From = [2]int{12, 16}
	dst := make([]float64, s.To[0]*s.To[1])
	New(s).Apply(dst, src)
	return dst
}

func TestDeskewStandsABarUpright(t *testing.T) {
	for _, slant := range []int{-1, 0, 1} {
		if got := apply(Steps{To: [2]int{12, 16}, Deskew: true}, bar(3, 6, slant)); !floats.EqualApprox(got, bar(3, 6, 0), 1e-12) {
			t.Errorf("slant %d gives %v", slant, got)
		}
	}
}

func TestCropCentresAndFills(t *testing.T) {
	steps := Steps{To: [2]int{5, 5}, Deskew: true, Crop: true}
	want := apply(steps, bar(1, 2, 0))
	if got := apply(steps, bar(6, 9, 1)); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("place or slant changes the crop from %v to %v", want, got)
	}
	if top, middle := want[2], want[10:15]; top < 0.75 || middle[2] < 0.99 || middle[0] > 0.1 || math.Abs(middle[1]-middle[3]) > 1e-12 {
		t.Errorf("the bar does not span the middle of %v", want)
	}
}

func TestBlankStaysBlank(t *testing.T) {
	got := apply(Steps{To: [2]int{4, 4}, Deskew: true, Crop: true, Background: 3}, slices.Repeat([]float64{3}, 12*16))
	if !slices.Equal(got, slices.Repeat([]float64{3}, 16)) {
		t.Errorf("got %v", got)
	}
}
