package chart

import (
	"bytes"
	"image/color"
	"image/png"
	"slices"
	"sync"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

func TestFilesRepeatExactly(t *testing.T) {
	CheckRepeats(t, OfStudy(fakeStudy(t, "", "model: ptdsc; mu: "+decades, peaked)), "slices")
	CheckRepeats(t, withConfusion(oddNames), "confusion")
}

// CheckRepeats draws a chart three times at once in each format, and compares the files.
func CheckRepeats(t *testing.T, s *Subject, name string) {
	for format, start := range map[Format]string{SVG: "<svg ", PDF: "%PDF-", PNG: "\x89PNG"} {
		var files [3][]byte
		var group sync.WaitGroup
		for i := range files {
			group.Go(func() {
				var err error
				if files[i], err = s.Render(name, Options{Format: format, Width: MinWidth}); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if !bytes.Equal(files[0], files[1]) || !bytes.Equal(files[0], files[2]) || !bytes.HasPrefix(files[0], []byte(start)) {
			t.Errorf("%s as %s differs between runs, or is no such file", name, format)
		}
	}
}

func TestPNGHasItsResolution(t *testing.T) {
	file := render(t, withConfusion([]string{"a", "b"}), "confusion", Options{Format: PNG, Width: 216})
	img, err := png.Decode(bytes.NewReader(file))
	must(t, err)
	if width := img.Bounds().Dx(); width != 900 || !bytes.Contains(file, []byte("pHYs\x00\x00\x2e\x23")) {
		t.Errorf("three inches are %d pixels, or the file does not say 11,811 to the metre", width)
	}
}

func TestPNGKeepsTheColourBar(t *testing.T) {
	img, err := png.Decode(bytes.NewReader(render(t, OfStudy(fakeStudy(t, "", grid, peaked)), "heatmap", Options{Format: PNG, Width: MinWidth})))
	must(t, err)
	drawn := map[color.NRGBA]bool{}
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			drawn[color.NRGBAModel.Convert(img.At(x, y)).(color.NRGBA)] = true
		}
	}
	for _, want := range viridis.palette() {
		if !drawn[want.(color.NRGBA)] {
			t.Errorf("%v is missing", want)
		}
	}
}

func TestLogScaleSetsZeroApart(t *testing.T) {
	for _, s := range []scale{logScale("", 1e3, 1e5, true), logScale("", 1e3, 1e5, true).within(0.1, 0.9)} {
		positions := []float64{0, s.at(0), s.breakAt(), s.at(1e3), s.at(1e4), s.at(1e5), 1}
		if !slices.IsSorted(positions) || len(slices.Compact(slices.Clone(positions))) != 7 || (positions[3]+positions[5])/2-positions[4] > 1e-12 {
			t.Errorf("the places are %v", positions)
		}
		if zero := s.ticks[0]; zero.Label != "0" || zero.Value-s.at(0) > 1e-12 || s.at(0)-zero.Value > 1e-12 {
			t.Errorf("the first tick is %v, and 0 lies at %v", zero, s.at(0))
		}
	}
}

func TestZeroHasRoomBesideFewDecades(t *testing.T) {
	s := logScale("", 1e3, 1e5, true)
	if gap, decade := s.at(1e3)-s.at(0), s.at(1e4)-s.at(1e3); gap < 0.99*decade {
		t.Errorf("0 is %.2f from 1000, and a decade is %.2f", gap, decade)
	}
}

func TestImportanceSaysWhatItLeavesOut(t *testing.T) {
	table := fakeStudy(t, "", "mu: [0, 1, 2, 3]", func(n int, _ param.Config, _ int64) (study.State, float64) {
		if n == 0 {
			return study.Pruned, 0
		}
		return study.Succeeded, float64(n) / 10
	})
	contains(t, chartText(t, OfStudy(table), "importance", Options{}), "Left out: 1 configuration")
}

func TestImportanceWaitsForEnoughConfigurations(t *testing.T) {
	const space = "mu: {min: 0, max: 1}\n  mu_p: {min: 0, max: 1}\n  gamma_p: {min: 0, max: 1}"
	checkRejected(t, OfStudy(fakeStudy(t, "method: random\nrun_cap: 3", space, peaked)), "importance", Options{}, "too few")
	render(t, OfStudy(fakeStudy(t, "method: random\nrun_cap: 8", space, peaked)), "importance", Options{})
}

func TestNumber(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 0.05: "0.05", 1000: "1000", 1e4: "1e4", 25000: "2.5e4", 12345: "12345", 1e-4: "1e-4", -0.30000000000000004: "−0.3"} {
		if got := formatNumber(v); got != want {
			t.Errorf("%v is written %s, want %s", v, got, want)
		}
	}
}
