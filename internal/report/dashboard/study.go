package dashboard

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/besttrial"
	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// snapshot is a study's findings at one moment. It never changes, so requests share it.
type snapshot struct {
	*analysis.Table
	Remarks  []string
	Failures failures

	baseline *analysis.Config
	charts   chart.Subject
	mappable []string // the parameters that a heat map can have, the most telling first
	version  string   // in the addresses of its charts, so that a page fetches them anew
}

func takeSnapshot(ctx context.Context, source Source, status store.Status) (*snapshot, error) {
	var failed failures
	var aside errgroup.Group
	aside.Go(func() (err error) {
		failed, err = readFailures(ctx, source, status)
		return err
	})
	t, err := analysis.Load(ctx, source, status.Study)
	if err := cmp.Or(err, aside.Wait()); err != nil {
		return nil, err
	}
	return &snapshot{
		Table: t, Remarks: t.Findings(), Failures: failed, baseline: t.Baseline(), charts: chart.OfStudy(t), mappable: mappable(t),
	}, nil
}

// mappable leaves out the parameters that no finished configuration uses. Those of the best one
// come first, by importance.
func mappable(t *analysis.Table) []string {
	var byImportance []*analysis.Axis
	for _, e := range t.Effects() {
		byImportance = append(byImportance, e.Axis)
	}
	var first, rest []string
	for _, a := range append(byImportance, t.Axes...) {
		used := slices.ContainsFunc(t.Ranked, func(c *analysis.Config) bool { return a.Level(c) >= 0 })
		switch {
		case !used || slices.Contains(first, a.Name) || slices.Contains(rest, a.Name):
		case a.Name != "model" && a.Level(t.Best()) >= 0:
			first = append(first, a.Name)
		default:
			rest = append(rest, a.Name)
		}
	}
	return append(first, rest...)
}

// heatAxes replaces a choice that cannot be drawn, such as one parameter twice, with the best
// that can. There must be two mappable parameters.
func (s *snapshot) heatAxes(x, y string) chart.Options {
	if !slices.Contains(s.mappable, x) {
		x = s.mappable[slices.IndexFunc(s.mappable, func(name string) bool { return name != y })]
	}
	if !slices.Contains(s.mappable, y) || y == x {
		y = s.mappable[slices.IndexFunc(s.mappable, func(name string) bool { return name != x })]
	}
	return chart.Options{X: x, Y: y}
}

// width gives the whole page to a chart that sets many parameters side by side.
func (s *snapshot) width(name string) float64 {
	if name == "slices" && len(s.Axes) > 2 || name == "parallel" && len(s.Axes) > 6 {
		return fullWidth
	}
	return halfWidth
}

// figures lists the study's charts, with a heat map of x and y if it can be drawn.
func (s *snapshot) figures(x, y string) (figures []figure) {
	for _, info := range s.charts.Charts() {
		f := figure{Info: info, options: chart.Options{Width: s.width(info.Name)}}
		switch {
		case info.Name == "importance": // beside the heat map, as a guide to its parameters
			figures = slices.Insert(figures, min(1, len(figures)), f)
		case info.Name != heatMap:
			figures = append(figures, f)
		case len(s.mappable) >= 2:
			f.options = s.heatAxes(x, y)
			figures = append(figures, f)
		}
	}
	return figures
}

// studyView is what both a study's page and a report show of it.
type studyView struct {
	heading
	Findings       *snapshot
	Best, Baseline *rankRow
	BestURL        string
	FailedURL      string
	Leaderboard    leaderboard
	Figures        []figure
}

func newStudyView(h heading, s *snapshot) studyView {
	v := studyView{heading: h, Findings: s}
	if best := s.Best(); best != nil {
		v.Best = new(s.row(best))
	}
	if s.baseline != nil && s.baseline != s.Best() {
		v.Baseline = new(s.row(s.baseline))
	}
	return v
}

type studyPage struct {
	frame
	View studyView
}

func (studyPage) template() string { return "study.html" }

func (d *dashboard) study(ctx context.Context, a address) (page, error) {
	f, h, err := d.open(ctx, a)
	if err != nil {
		return nil, err
	}
	s, err := d.tables.get(ctx, h.Status)
	if err != nil {
		return nil, err
	}
	name := h.Study.Name
	v := newStudyView(h, s)
	v.Leaderboard, v.Figures = s.leaderboardAt(a), s.figures(a.get("x"), a.get("y"))
	v.FailedURL = at("trials", name).with("state", string(store.Failed)).String()
	if id := besttrial.ID(s.Table); id != "" {
		v.BestURL = trialURL(name, id)
	}
	for i := range v.Figures {
		f := &v.Figures[i]
		f.URL = at("study-chart", name).with("name", f.Name).with("x", f.options.X).with("y", f.options.Y).with("version", s.version).String()
		if f.Name == heatMap {
			f.Chooser = &chooser{s.mappable, f.options.X, f.options.Y, a.with("x", "").with("y", "").query}
		}
	}
	return studyPage{f, v}, nil
}
