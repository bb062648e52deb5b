// Package chart draws the charts of a study and of a trial, as SVG, PNG or PDF. The same subject
// and options always give the same bytes. docs/plots.md tells what each chart shows.
package chart

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Format is a kind of file, named by its extension.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// MediaType returns the format's Content-Type.
func (f Format) MediaType() string {
	switch f {
	case PNG:
		return "image/png"
	case PDF:
		return "application/pdf"
	}
	return "image/svg+xml"
}

// The widths of a chart, in points of 1/72 inch.
const (
	DefaultWidth = 480
	MinWidth     = 200
	MaxWidth     = 1080
)

// Options say how to draw a chart. The zero value is usable.
type Options struct {
	Format  Format  // SVG by default
	Width   float64 // in points; the height follows, and text keeps its size
	X, Y    string  // the parameters of the heat map; X is also the only one to slice along
	NoNotes bool    // leaves out the sentences beneath the chart
}

// Validate refuses a format or a width that no chart can have.
func (o Options) Validate() error {
	if !slices.Contains([]Format{"", SVG, PNG, PDF}, o.Format) {
		return usererr.Errorf("there is no chart format %q; use png, svg or pdf", o.Format)
	}
	if o.Width != 0 && !(o.Width >= MinWidth && o.Width <= MaxWidth) {
		return usererr.Errorf("a chart cannot be %.4g points wide; give from %d to %d points (%.1f to %d inches)",
			o.Width, MinWidth, MaxWidth, MinWidth/72.0, MaxWidth/72)
	}
	return nil
}

// Info describes a chart.
type Info struct {
	Name    string // as in commands and addresses
	Title   string
	Caption string
	OfTrial bool
	Trains  bool // it needs the trial's model, which may have to be trained again
}

// kind is a chart of subjects of type S.
type kind[S any] struct {
	Info
	check func(S) error // says, without much work, why there is no picture
	draw  func(context.Context, *figure, S, Options) error
}

// All returns every chart: those of a study, then those of a trial.
func All() []Info {
	var all []Info
	for _, k := range studyKinds() {
		all = append(all, k.Info)
	}
	for _, k := range trialKinds() {
		all = append(all, k.Info)
	}
	return all
}

// Find returns the chart of a name.
func Find(name string) (Info, error) {
	var names []string
	for _, info := range All() {
		if info.Name == name {
			return info, nil
		}
		names = append(names, info.Name)
	}
	return Info{}, usererr.Errorf("there is no chart %q; the charts are %s", name, strings.Join(names, ", "))
}

// Subject is a study or a trial, ready to be drawn. Goroutines may share one.
type Subject interface {
	// Charts lists the charts that the subject has.
	Charts() []Info

	// Render writes a chart, or nothing if it fails. A refusal says why there is no such picture.
	Render(ctx context.Context, w io.Writer, name string, options Options) error
}

type subject[S any] struct {
	of    S
	kinds []kind[S]
}

func (s subject[S]) Charts() []Info {
	var available []Info
	for _, k := range s.kinds {
		if k.check(s.of) == nil {
			available = append(available, k.Info)
		}
	}
	return available
}

func (s subject[S]) Render(ctx context.Context, w io.Writer, name string, options Options) error {
	if err := options.Validate(); err != nil {
		return err
	}
	k, err := s.find(name)
	if err != nil {
		return err
	}
	if err := k.check(s.of); err != nil {
		return err
	}
	f := &figure{title: k.Title, format: options.Format, width: vg.Length(int(cmp.Or(options.Width, DefaultWidth)))}
	if err := k.draw(ctx, f, s.of, options); err != nil {
		return err
	}
	if options.NoNotes {
		f.notes = nil
	}
	file, err := f.encode()
	if err != nil {
		return fmt.Errorf("drawing the chart %s: %w", name, err)
	}
	_, err = w.Write(file)
	return err
}

func (s subject[S]) find(name string) (kind[S], error) {
	for _, k := range s.kinds {
		if k.Name == name {
			return k, nil
		}
	}
	info, err := Find(name)
	if err != nil {
		return kind[S]{}, err
	}
	if info.OfTrial {
		return kind[S]{}, usererr.Errorf("%s is a chart of a trial, not of a study", name)
	}
	return kind[S]{}, usererr.Errorf("%s is a chart of a study, not of a trial", name)
}

func (f *figure) encode() ([]byte, error) {
	switch f.format {
	case PNG:
		return encodePNG(f)
	case PDF:
		return encodePDF(f)
	}
	return encodeSVG(f)
}
