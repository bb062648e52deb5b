package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"html/template"
	"net/url"

	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// The widths of charts in points. Stretched over a laptop's page, their text is 12 or 13 pixels high.
const (
	halfWidth = 400
	fullWidth = 830
)

const heatMap = "heatmap"

// figure is a chart on a page.
type figure struct {
	chart.Info
	URL     string // of its image, unless it is in the page
	Chooser *chooser

	options chart.Options
	svg     []byte
}

// chooser is the form that picks the parameters of the heat map.
type chooser struct {
	Names []string
	X, Y  string
	Kept  url.Values // the rest of the page's query
}

// Wide reports whether the chart takes the width of the page.
func (f figure) Wide() bool { return f.options.Width == fullWidth }

// Inline returns the chart as the address of an image.
func (f figure) Inline() template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(f.svg))
}

func render(ctx context.Context, subject chart.Subject, name string, options chart.Options) ([]byte, error) {
	options.Width = cmp.Or(options.Width, halfWidth)
	var svg bytes.Buffer
	err := subject.Render(ctx, &svg, name, options)
	return svg.Bytes(), err
}

func (d *dashboard) studyChart(ctx context.Context, a address) ([]byte, error) {
	status, err := d.Store.Status(ctx, a.get("study"))
	if err != nil {
		return nil, err
	}
	s, err := d.tables.get(ctx, status)
	if err != nil {
		return nil, err
	}
	return render(ctx, s.charts, a.get("name"), chart.Options{Width: s.width(a.get("name")), X: a.get("x"), Y: a.get("y")})
}

// trialChart never trains a model: it serves only what the studio has finished.
func (d *dashboard) trialChart(ctx context.Context, a address) ([]byte, error) {
	info, err := chart.Find(a.get("name"))
	if err != nil {
		return nil, err
	}
	if info.Trains {
		p, _ := d.studio.look(a.get("id"))
		for _, f := range p.Figures {
			if f.Name == info.Name {
				return f.svg, nil
			}
		}
		return nil, usererr.Errorf("picture %w; the trial's page has it drawn", store.ErrNotFound)
	}
	detail, err := d.Store.Trial(ctx, a.get("study"), a.get("id"))
	if err != nil {
		return nil, err
	}
	return render(ctx, chart.OfTrial(d.Store, detail, retrain.Options{}), info.Name, chart.Options{})
}
