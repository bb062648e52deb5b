package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/solver"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan STUDY.yaml...",
		Short: "Check a study and its data, and count its trials",
		Long: `Plan checks studies and their data as run and submit do, counts their trials, and estimates
the memory of the largest. It queues nothing.

With --time it trains one trial of each model and estimates the core-hours. The estimate counts
every trial in full: early termination and shared unsupervised phases take less.`,
		Args: cobra.MinimumNArgs(1),
	}
	timed := cmd.Flags().Bool("time", false, "train a trial, and estimate the core-hours")
	format, flags := addFormatFlag(cmd), addPrepareFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		batch, err := flags.prepare(cmd, trial.Files(args...))
		if err != nil {
			return err
		}
		plans := make([]studyPlan, len(batch.Studies))
		for i, s := range batch.Studies {
			plans[i] = studyPlan{Study: s, coreHours: math.NaN()}
			if *timed {
				if plans[i].coreHours, err = estimateCoreHours(cmd, s, batch.Load); err != nil {
					return err
				}
			}
		}
		if *format == table.Table {
			return printPlansAsText(cmd, plans)
		}
		return printPlansAsRows(cmd, *format, plans)
	}
	return cmd
}

type studyPlan struct {
	*study.Study
	coreHours float64 // NaN unless measured
}

func printPlansAsRows(cmd *cobra.Command, format table.Format, plans []studyPlan) error {
	out := table.NewWriter(cmd.OutOrStdout(), format, table.Named(
		"study", "method", "metric", "trials", "configurations", "seeds", "searched", "memory_bytes", "core_hours",
		"source_train", "source_test", "target_train", "target_test", "classes", "data_hash"))
	for _, p := range plans {
		source, target := p.Data.Source.Size, p.Data.Target.Size
		err := out.Write(table.Text(p.Name), table.Text(string(p.Method)), table.Text(string(p.Metric.Name)),
			table.Int(p.Count()), table.Int(p.Configurations()), table.Int(len(p.Seeds)), table.Text(strings.Join(p.Searched(), " ")),
			table.Int(trial.PeakMemory(p.Study)), table.Float(p.coreHours),
			table.Int(source.Train), table.Int(source.Test), table.Int(target.Train), table.Int(target.Test),
			table.Int(p.Data.Classes), table.Text(p.Data.Hash()))
		if err != nil {
			return err
		}
	}
	return out.Close()
}

func printPlansAsText(cmd *cobra.Command, plans []studyPlan) error {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-9s %s\n", label, fmt.Sprintf(format, args...))
	}
	for i, p := range plans {
		if i > 0 {
			text.WriteString("\n")
		}
		line("study", "%s", table.Harmless(p.Name))
		line("source", "%s", describeDraw(p.Data.Source.Size))
		line("target", "%s", describeDraw(p.Data.Target.Size))
		line("classes", "%d", p.Data.Classes)
		if searched := p.Searched(); len(searched) > 0 {
			line("search", "%s over %s", p.Method, strings.Join(searched, ", "))
		}
		line("metric", "%s %s", p.Metric.Goal, p.Metric.Name)
		line("size", "%s: %s × %s", counted(p.Count(), "trial"), counted(p.Configurations(), "configuration"), counted(len(p.Seeds), "seed"))
		line("memory", "about %s for the largest trial", trial.FormatBytes(trial.PeakMemory(p.Study)))
		if !math.IsNaN(p.coreHours) {
			line("time", "about %s core-hours, at %s s for each trial", roughly(p.coreHours), roughly(3600*p.coreHours/float64(p.Count())))
		}
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

func describeDraw(size study.Size) string {
	sample := counted(size.Features, "feature")
	if size.Height > 0 {
		sample += fmt.Sprintf(" (%d×%d)", size.Height, size.Width)
	}
	return fmt.Sprintf("%d training and %d test samples of %s", size.Train, size.Test, sample)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// roughly writes two significant digits, or all that stand before the point.
func roughly(x float64) string {
	if x >= 10 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.2g", x)
}

// estimateCoreHours times one configuration of each model, and takes the model's other trials to
// cost the same for each step.
func estimateCoreHours(cmd *cobra.Command, s *study.Study, loader trial.Loader) (float64, error) {
	oneSeed := *s
	oneSeed.Seeds, oneSeed.RunCap = s.Seeds[:1], s.Configurations()
	if s.Method == study.Bayes {
		oneSeed.Method = study.Random
	}
	steps := map[solver.Kind]float64{}
	for t := range search.Trials(&oneSeed) {
		steps[t.Config.Model] += float64(max(trial.Steps(t.Config), 1))
	}
	runner, seconds := trial.NewRunner(loader), 0.0
	for _, branch := range s.Parameters.Branches() {
		if steps[branch.Base.Model] == 0 {
			continue
		}
		// The middle of each axis, since a list tends to start with a weight of 0, which is cheap.
		middle := make([]float64, len(branch.Axes))
		for i := range middle {
			middle[i] = 0.5
		}
		run := localTrial{study: s, trial: s.Trial(branch.At(middle), s.Seeds[0])}
		if run.run(cmd, runner); run.err != nil {
			return 0, fmt.Errorf("study %q: the timed trial failed: %w", s.Name, run.err)
		}
		seconds += run.result.CPUSeconds * steps[branch.Base.Model] / float64(max(trial.Steps(run.trial.Config), 1))
	}
	return seconds * float64(len(s.Seeds)) / 3600, nil
}
