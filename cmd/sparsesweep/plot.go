package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/backend"
	"github.com/sparsesweep/sparsesweep/internal/besttrial"
	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func newPlotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot STUDY [CHART]...",
		Short: "Draw the charts of a study and of its best trial as PNG, SVG or PDF",
		Long: `Plot draws the charts that you name, or else all of them, and prints the files' names.

Of the study:
  heatmap     the best objective for each pair of values of --x and --y
  slices      the objective against each parameter, or against --x
  parallel    parallel coordinates
  importance  how much each parameter matters
  history     the trials in the order of finishing

Of the best trial, or of --trial:
  curves      learning curves
  confusion   the confusion matrix
  atoms       the dictionary's atoms
  samples     samples of both domains: X, PX and BS
  neighbors   the neighbour graph of the codes

The last three need the trial's model, which is trained again once and then cached.`,
		Example: `  sparsesweep plot thesis
  sparsesweep plot thesis heatmap --x mu --y mu_p --width column --out heatmap.pdf
  sparsesweep plot thesis --trial 3f2a --format svg --out figures`,
		Args: cobra.MinimumNArgs(1),
	}
	studies := addBackendFlags(cmd)
	p := &plotting{cmd: cmd}
	cmd.Flags().StringVar(&p.trial, "trial", "", "draw the trial with this `ID`, or the start of it, or best")
	cmd.Flags().StringVar(&p.options.X, "x", "", "the `parameter` across the heat map, and the only one to slice along")
	cmd.Flags().StringVar(&p.options.Y, "y", "", "the `parameter` up the heat map")
	cmd.Flags().BoolVar(&p.options.NoNotes, "no-notes", false, "leave out the notes beneath a chart, for a figure with its own caption")
	out := cmd.Flags().String("out", "", "a `path`: a .png, .svg or .pdf file for one chart, or a folder (default STUDY-plots)")
	format := cmd.Flags().String("format", "", "the `format` of the files in a folder: png (the default), svg or pdf")
	width := cmd.Flags().String("width", "page", "the `width`: page, column, or a length such as 8.5cm, 3.3in or 240pt")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		p.study = args[0]
		if p.options.Width, err = parseWidth(*width); err != nil {
			return err
		}
		if err := p.chooseFiles(*out, *format); err != nil {
			return err
		}
		if err := p.chooseCharts(args[1:]); err != nil {
			return err
		}
		return studies.Read(cmd.Context(), p.run)
	}
	return cmd
}

// plotting is one run of the plot command.
type plotting struct {
	cmd          *cobra.Command
	study, trial string
	options      chart.Options
	folder, file string // file is empty if each chart has its own
	charts       []chart.Info
	named        bool // the charts were asked for, so that one that cannot be drawn is an error

	subjects map[bool]chart.Subject // by Info.OfTrial
	endSteps func()                 // clears the progress of training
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

func (p *plotting) chooseFiles(out, format string) error {
	p.options.Format = chart.Format(strings.ToLower(format))
	// The variable may be meant for the commands that print rows.
	if format == os.Getenv("SPARSESWEEP_FORMAT") && (chart.Options{Format: p.options.Format}).Validate() != nil {
		p.options.Format = ""
	}
	extension := chart.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(out), ".")))
	info, err := os.Stat(out)
	switch {
	case out == "":
		p.folder = fileName(p.study) + "-plots"
	case extension == "" || err == nil && info.IsDir():
		p.folder = out
	case (chart.Options{Format: extension}).Validate() != nil:
		return usererr.Errorf("--out %s: a chart is a .png, .svg or .pdf file; for a folder, end the name with /", out)
	case p.options.Format != "" && p.options.Format != extension:
		return usererr.Errorf("--out %s does not fit --format %s; leave --format out", out, format)
	default:
		p.folder, p.file, p.options.Format = filepath.Dir(out), filepath.Base(out), extension
	}
	p.options.Format = cmp.Or(p.options.Format, chart.PNG)
	return p.options.Validate()
}

// fileName keeps of a name what is harmless in that of a file.
func fileName(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '_' }), "-")
}

func (p *plotting) chooseCharts(names []string) error {
	if len(names) == 0 {
		names = p.impliedCharts()
	}
	if p.named = len(names) > 0; !p.named {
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
func (p *plotting) impliedCharts() []string {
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

// run draws the charts. Of all charts, it passes over those that have no picture, and a single
// file gets the first that has one.
func (p *plotting) run(r backend.Reader) error {
	if _, err := r.Status(p.cmd.Context(), p.study); err != nil {
		return err
	}
	p.subjects, p.endSteps = map[bool]chart.Subject{}, func() {}
	var skipped []string
	var firstReason error
	for _, info := range p.charts {
		picture, err := p.draw(r, info)
		if usererr.Is(err) && !p.named {
			skipped, firstReason = append(skipped, fmt.Sprintf("no %s: %v", info.Name, err)), cmp.Or(firstReason, err)
			continue
		}
		if err == nil {
			err = p.write(info, picture)
		}
		if err != nil {
			return err
		}
		if p.file != "" {
			if !p.named {
				fmt.Fprintf(p.cmd.ErrOrStderr(), "drew the chart %s; for another, put its name after the study's\n", info.Name)
			}
			return nil
		}
	}
	if len(skipped) == len(p.charts) {
		return firstReason
	}
	for _, line := range skipped {
		fmt.Fprintln(p.cmd.ErrOrStderr(), line)
	}
	return nil
}

func (p *plotting) draw(r backend.Reader, info chart.Info) (picture []byte, err error) {
	subject := p.subjects[info.OfTrial]
	if subject == nil {
		open := p.openStudy
		if info.OfTrial {
			open = p.openTrial
		}
		if subject, err = open(r); err != nil {
			return nil, err
		}
		p.subjects[info.OfTrial] = subject
	}
	var file bytes.Buffer
	err = subject.Render(p.cmd.Context(), &file, info.Name, p.options)
	p.endSteps()
	return file.Bytes(), err
}

func (p *plotting) openStudy(r backend.Reader) (chart.Subject, error) {
	table, err := analysis.Load(p.cmd.Context(), r, p.study)
	if err != nil {
		return nil, err
	}
	return chart.OfStudy(table), nil
}

func (p *plotting) openTrial(r backend.Reader) (chart.Subject, error) {
	ctx, id := p.cmd.Context(), p.trial
	if id == "" || id == "best" {
		best, err := besttrial.Find(ctx, r, p.study)
		if err != nil {
			return nil, err
		}
		id = best.TrialID
	}
	detail, err := r.Trial(ctx, p.study, id)
	if err != nil {
		return nil, err
	}
	options := retrain.Options{CacheDir: retrain.CacheDir()}
	// A trial that cannot be trained again still has its stored charts.
	if t, err := retrain.Trial(ctx, r, detail.Result); err == nil {
		fmt.Fprintf(p.cmd.ErrOrStderr(), "trial %s: %s with seed %d\n", detail.TrialID, t.Config, t.Seed)
		options.Progress, p.endSteps = progress.Steps(p.cmd.ErrOrStderr(), trial.Steps(t.Config))
	}
	return chart.OfTrial(r, detail, options), nil
}

func (p *plotting) write(info chart.Info, picture []byte) error {
	path := filepath.Join(p.folder, cmp.Or(p.file, info.Name+"."+string(p.options.Format)))
	err := os.MkdirAll(p.folder, 0o777)
	if err == nil {
		err = os.WriteFile(path, picture, 0o666)
	}
	if err != nil {
		return usererr.Errorf("cannot save the chart: %w; choose another --out", err)
	}
	_, err = fmt.Fprintln(p.cmd.OutOrStdout(), path)
	return err
}
