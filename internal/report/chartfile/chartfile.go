// Package chartfile does the work of the plot command: it chooses charts and file names, and saves
// the charts. Its errors name the command's flags.
package chartfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Request holds the arguments and flags of the plot command.
type Request struct {
	Study   string
	Charts  []string // none for those that the flags imply, or else all
	Trial   string   // an ID or its start; "" or "best" for the best
	X, Y    string
	NoNotes bool
	Out     string // a file or a folder
	Format  string
	Width   string // page, column, or a length with its unit
}

// Plan is a request that has been checked, as far as that is possible without the study.
type Plan struct {
	study, trial string
	options      chart.Options
	folder, file string // file is empty if each chart has its own
	charts       []chart.Info
	explicit     bool // the user chose the charts, so one that cannot be drawn is an error
}

// NewPlan checks a request.
func NewPlan(r Request) (*Plan, error) {
	width, err := parseWidth(r.Width)
	if err != nil {
		return nil, err
	}
	options := chart.Options{Format: chart.Format(strings.ToLower(r.Format)), Width: width, X: r.X, Y: r.Y, NoNotes: r.NoNotes}
	p := &Plan{study: r.Study, trial: r.Trial, options: options}
	if err := p.chooseFiles(r.Out, r.Format); err != nil {
		return nil, err
	}
	return p, p.chooseCharts(r.Charts)
}

// parseWidth returns a width in points.
func parseWidth(text string) (float64, error) {
	switch text {
	case "page":
		return chart.DefaultWidth, nil
	case "column":
		return chart.DefaultWidth / 2, nil
	}
	for unit, points := range map[string]float64{"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4} {
		if digits, ok := strings.CutSuffix(text, unit); ok {
			if length, err := strconv.ParseFloat(strings.TrimSpace(digits), 64); err == nil && length > 0 {
				return length * points, nil
			}
		}
	}
	return 0, usererr.Errorf("--width %q is not a width; give page, column, or a length with its unit, such as 8.5cm, 3.3in or 240pt", text)
}

func (p *Plan) chooseFiles(out, format string) error {
	extension := chart.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(out), ".")))
	info, err := os.Stat(out)
	switch {
	case out == "":
		p.folder = fileName(p.study) + "-plots"
	case extension == "" || err == nil && info.IsDir():
		p.folder = out
	case !extension.Known():
		return usererr.Errorf("--out %s: a chart is a .png, .svg or .pdf file; for a folder, end the name with /", out)
	case p.options.Format != "" && p.options.Format != extension:
		return usererr.Errorf("--out %s does not fit --format %s; leave --format out", out, format)
	default:
		p.folder, p.file, p.options.Format = filepath.Dir(out), filepath.Base(out), extension
	}
	p.options.Format = cmp.Or(p.options.Format, chart.PNG)
	return p.options.Validate()
}

// fileName replaces the characters that are unsafe in a file name with dashes.
func fileName(name string) string {
	unsafe := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '_' }
	return strings.Join(strings.FieldsFunc(name, unsafe), "-")
}

func (p *Plan) chooseCharts(names []string) error {
	if len(names) == 0 {
		names = p.impliedCharts()
	}
	p.explicit = len(names) > 0
	if !p.explicit {
		p.charts = slices.DeleteFunc(chart.All(), func(c chart.Info) bool { return p.trial != "" && !c.OfTrial })
	}
	for _, name := range names {
		info, err := chart.Find(name)
		if err != nil {
			return err
		}
		p.charts = append(p.charts, info)
	}
	switch {
	case p.file != "" && len(names) > 1:
		return usererr.Errorf("--out %s holds one chart, not %d; name a folder, with --format %s", p.file, len(names), p.options.Format)
	case p.trial != "" && !slices.ContainsFunc(p.charts, func(c chart.Info) bool { return c.OfTrial }):
		return usererr.Errorf("%s is a chart of the whole study; leave --trial out", p.charts[0].Name)
	case p.options.Y != "" && !slices.Contains(names, "heatmap"):
		return usererr.Errorf("--y is for the heatmap alone; leave it out")
	case p.options.X != "" && !slices.Contains(names, "heatmap") && !slices.Contains(names, "slices"):
		return usererr.Errorf("--x is for the heatmap and the slices alone; leave it out")
	}
	return nil
}

// impliedCharts returns the chart that the flags mean, if they mean one.
func (p *Plan) impliedCharts() []string {
	if info, err := chart.Find(strings.TrimSuffix(p.file, filepath.Ext(p.file))); err == nil {
		return []string{info.Name}
	}
	switch {
	case p.options.Y != "":
		return []string{"heatmap"}
	case p.options.X != "":
		return []string{"slices"}
	}
	return nil
}
