package chart

import (
	"bytes"
	"image/color"
	"image/png"
	"slices"
	"sync"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

func TestFilesRepeatExactly(t *testing.T) {
	for name, s := range map[string]Subject{
		"slices":    OfStudy(madeUp(t, "", "model: ptdsc; mu: "+decades, peaked)),
		"samples":   digits(t, "", "model: dsc; iterations: 1; atoms: 10; epochs: 0").subject(),
		"confusion": confused(oddNames),
	} {
		for format, start := range map[Format]string{SVG: "<svg ", PDF: "%PDF-", PNG: "\x89PNG"} {
			var files [3]bytes.Buffer
			var group sync.WaitGroup
			for i := range files {
				group.Go(func() {
					if err := s.Render(t.Context(), &files[i], name, Options{Format: format, Width: MinWidth}); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
			if first := files[0].String(); first != files[1].String() || first != files[2].String() || !bytes.HasPrefix([]byte(first), []byte(start)) {
				t.Errorf("%s as %s differs between runs, or is no such file", name, format)
			}
		}
	}
}

func TestPNGHasItsResolution(t *testing.T) {
	file := render(t, confused([]string{"a", "b"}), "confusion", Options{Format: PNG, Width: 216})
	img, err := png.Decode(bytes.NewReader(file))
	must(t, err)
	if width := img.Bounds().Dx(); width != 900 || !bytes.Contains(file, []byte("pHYs\x00\x00\x2e\x23")) {
		t.Errorf("three inches are %d pixels, or the file does not say 11,811 to the metre", width)
	}
}

func TestPNGKeepsTheColourBar(t *testing.T) {
	img, err := png.Decode(bytes.NewReader(render(t, OfStudy(madeUp(t, "", grid, peaked)), "parallel", Options{Format: PNG, Width: MinWidth})))
	must(t, err)
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) < 8 } // five bits of a channel
	for _, want := range merit.palette() {
		got, ink := img.ColorModel().Convert(want).(color.RGBA), want.(color.NRGBA)
		if !near(got.R, ink.R) || !near(got.G, ink.G) || !near(got.B, ink.B) {
			t.Errorf("%v has become %v", want, got)
		}
	}
}

func TestLogScaleSetsZeroApart(t *testing.T) {
	for _, s := range []scale{logScale("", 1e3, 1e5, true), logScale("", 1e3, 1e5, true).within(0.1, 0.9)} {
		places := []float64{0, s.at(0), s.breakAt(), s.at(1e3), s.at(1e4), s.at(1e5), 1}
		if !slices.IsSorted(places) || len(slices.Compact(slices.Clone(places))) != 7 || (places[3]+places[5])/2-places[4] > 1e-12 {
			t.Errorf("the places are %v", places)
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
	table := madeUp(t, "", "mu: [0, 1, 2, 3]", func(n int, _ study.Config, _ int64) (store.State, float64) {
		if n == 0 {
			return store.Pruned, 0
		}
		return store.Succeeded, float64(n) / 10
	})
	contains(t, words(t, OfStudy(table), "importance", Options{}), "Left out: 1 configuration")
}

func TestImportanceWaitsForEnoughConfigurations(t *testing.T) {
	const space = "mu: {min: 0, max: 1}\n  mu_p: {min: 0, max: 1}\n  gamma_p: {min: 0, max: 1}"
	refuses(t, OfStudy(madeUp(t, "method: random\nrun_cap: 3", space, peaked)), "importance", Options{}, "too few")
	render(t, OfStudy(madeUp(t, "method: random\nrun_cap: 8", space, peaked)), "importance", Options{})
}

func TestNumber(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 0.05: "0.05", 1000: "1000", 1e4: "1e4", 25000: "2.5e4", 12345: "12345", 1e-4: "1e-4", -0.30000000000000004: "−0.3"} {
		if got := number(v); got != want {
			t.Errorf("%v is written %s, want %s", v, got, want)
		}
	}
}
