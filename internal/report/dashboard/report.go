package dashboard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/besttrial"
	"github.com/sparsesweep/sparsesweep/internal/build"
	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// Source is a database, or a coordinator in front of one.
type Source interface {
	analysis.Source
	besttrial.Source
	retrain.Source
	Trial(ctx context.Context, name, id string) (store.Detail, error)
}

// ReportOptions say how much a report holds.
type ReportOptions struct {
	Limit int // of the leaderboard's configurations; 0 for all

	// Retrain is called before the best trial's model is fetched for its pictures, which may mean
	// training it for so many steps. It returns how to do that, and a function to call afterwards.
	// Without it, the report has no such pictures.
	Retrain func(steps int) (options retrain.Options, done func(error))
}

type reportPage struct {
	View       studyView
	Trial      *trialView
	NoPictures error
	Written    time.Time
	Version    string
	Style      template.CSS
	Policy     string
}

// Report returns a study's findings as an HTML file that needs no other, and has no script. If the
// model's pictures cannot be drawn, it says so in their place.
func Report(ctx context.Context, source Source, name string, options ReportOptions) ([]byte, error) {
	h, err := readHeading(ctx, source, name)
	if err != nil {
		return nil, err
	}
	s, err := takeSnapshot(ctx, source, h.Status)
	if err != nil {
		return nil, err
	}
	style, err := files.ReadFile("assets/style.css")
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(style)
	p := reportPage{
		View: newStudyView(h, s), Written: time.Now(), Version: build.Version(), Style: template.CSS(style),
		Policy: "default-src 'none'; img-src data:; base-uri 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
	}
	p.View.Leaderboard, p.View.Figures = s.top(options.Limit), s.figures("", "")
	if err := drawAll(ctx, s.charts, p.View.Figures); err != nil {
		return nil, err
	}
	if id := besttrial.ID(s.Table); id != "" {
		if err := p.addTrial(ctx, source, id, options); err != nil {
			return nil, err
		}
	}
	var html bytes.Buffer
	err = templates.ExecuteTemplate(&html, "report.html", p)
	return html.Bytes(), err
}

func (p *reportPage) addTrial(ctx context.Context, source Source, id string, options ReportOptions) error {
	detail, err := source.Trial(ctx, p.View.Study.Name, id)
	if err != nil {
		return err
	}
	v, err := newTrialView(source, p.View.Study, detail)
	if err != nil {
		return err
	}
	p.Trial = &v
	if err := drawAll(ctx, chart.OfTrial(source, detail, retrain.Options{}), v.Figures); err != nil || options.Retrain == nil {
		return err
	}
	how, done := options.Retrain(trial.Steps(v.Config))
	pictures, err := drawModel(ctx, source, detail, how)
	done(err)
	v.Figures, p.NoPictures = append(v.Figures, pictures...), err
	return ctx.Err()
}

func drawAll(ctx context.Context, subject chart.Subject, figures []figure) (err error) {
	for i, f := range figures {
		if figures[i].svg, err = render(ctx, subject, f.Name, f.options); err != nil {
			return err
		}
	}
	return nil
}
