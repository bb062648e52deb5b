package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sparsesweep/sparsesweep/internal/build"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

type trainFlags struct {
	prepareFlags
	set   []string
	seed  int64
	save  string
	study string
}

func newTrainCommand() *cobra.Command {
	var flags trainFlags
	cmd := &cobra.Command{
		Use:   "train STUDY.yaml",
		Short: "Run one trial here, and print its scores",
		Long: `Train runs one trial in this process, on one core, with the first value of each of the study's
parameters and its first seed. It prints one JSON object keyed like the results view.`,
		Example: `  sparsesweep train study.yaml --set model=ptdsc --set mu=1e3 --seed 2 --save model.npz`,
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return flags.train(cmd, args[0]) },
	}
	cmd.Flags().StringArrayVar(&flags.set, "set", nil, "give a parameter a value, as `NAME=VALUE`; may be repeated")
	cmd.Flags().Int64Var(&flags.seed, "seed", 0, "the seed (default the study's first)")
	cmd.Flags().StringVar(&flags.save, "save", "", "save the trained model to this `file`")
	cmd.Flags().StringVar(&flags.study, "study", "", "the `name` of the study, in a file of several (default the first)")
	flags.prepareFlags = addPrepareFlags(cmd)
	return cmd
}

func (f *trainFlags) train(cmd *cobra.Command, path string) error {
	runtime.GOMAXPROCS(1)
	doc, err := f.document(cmd, path)
	if err != nil {
		return err
	}
	if f.save != "" {
		if err := trial.CheckWritable(f.save); err != nil {
			return err
		}
	}
	batch, err := trial.PrepareUnranked(cmd.Context(), doc, f.options(cmd))
	if err != nil {
		return err
	}
	warn(cmd, batch.Warnings...)

	s := batch.Studies[0]
	run := localTrial{study: s, trial: s.Trial(s.Parameters.First(), s.Seeds[0])}
	run.run(cmd, trial.NewRunner(batch.Load))
	if cmd.Context().Err() != nil || usererr.Is(run.err) {
		return cmp.Or(run.err, cmd.Context().Err())
	}
	if err := printObject(cmd, resultColumns(), run.row()); err != nil || run.err != nil || f.save == "" {
		return cmp.Or(run.err, err)
	}
	return run.model.Save(f.save)
}

// document reads the study, and narrows it to the one trial that the flags choose.
func (f *trainFlags) document(cmd *cobra.Command, path string) (*study.Document, error) {
	docs, err := trial.ReadFiles(trial.Files(path))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(docs, func(d *study.Document) bool { return f.study == "" || d.Study.Name == f.study })
	if i < 0 {
		return nil, usererr.Errorf("%s has no study named %q; sparsesweep plan lists its studies", path, f.study)
	}
	doc := docs[i]
	if f.study == "" && len(docs) > 1 {
		warn(cmd, fmt.Sprintf("%s holds %d studies; this is the first, %q, and --study chooses another", path, len(docs), doc.Study.Name))
	}
	if cmd.Flags().Changed("seed") {
		if err := study.ValidateSeed(f.seed); err != nil {
			return nil, usererr.Errorf("--seed %w", err)
		}
		doc.Study.Seeds = []int64{f.seed}
	}
	ignored, err := doc.Narrow(f.set)
	if err != nil {
		return nil, fmt.Errorf("--set %w", err)
	}
	for _, name := range ignored {
		warn(cmd, fmt.Sprintf("--set %s has no effect on model %s; choose another with --set model=…", name, doc.Study.Parameters.First().Model))
	}
	return doc, nil
}

// localTrial is a trial that runs in this process, and then its outcome.
type localTrial struct {
	study *study.Study
	trial study.Trial

	result            trial.Result
	model             *trial.Model
	err               error
	started, finished time.Time
}

func (t *localTrial) run(cmd *cobra.Command, runner *trial.Runner) {
	ctx := cmd.Context()
	if t.study.TrialTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.study.TrialTimeout)
		defer cancel()
	}
	stderr := cmd.ErrOrStderr()
	fmt.Fprintf(stderr, "training %s with seed %d\n", t.trial.Config, t.trial.Seed)
	progress, done := stepPrinter(stderr, trial.Steps(t.trial.Config))
	defer done()

	trial.TuneCollector(t.trial)
	t.started = time.Now()
	t.result, t.model, t.err = runner.Train(ctx, t.trial, trial.Options{
		Progress: progress,
		Score:    func(int) bool { return t.study.Curves },
	})
	t.finished = time.Now()
	if errors.Is(t.err, context.DeadlineExceeded) {
		t.err = fmt.Errorf("the trial ran past its trial_timeout of %s", t.study.TrialTimeout)
	}
}

// stepPrinter shows a trial's steps: as a bar on a terminal, and elsewhere a line each.
func stepPrinter(w io.Writer, steps int) (progress func(trial.Point) error, done func()) {
	const width, clearLine = 20, "\r\x1b[K"
	file, ok := w.(*os.File)
	live := ok && term.IsTerminal(int(file.Fd()))
	progress = func(p trial.Point) error {
		line := fmt.Sprintf("step %d/%d  %s  loss %.6g", p.Step, steps, p.Phase, *p.Loss)
		if p.ValidationAccuracy != nil {
			line += fmt.Sprintf("  validation %.4f", *p.ValidationAccuracy)
		}
		if live {
			fmt.Fprintf(w, "%s[%-*s] %s", clearLine, width, strings.Repeat("=", width*p.Step/max(steps, p.Step)), line)
		} else {
			fmt.Fprintln(w, line)
		}
		return nil
	}
	return progress, func() {
		if live {
			fmt.Fprint(w, clearLine)
		}
	}
}

// row returns the outcome as a row of the results view.
func (t *localTrial) row() store.Result {
	config, scores := t.trial.Config, t.result.Scores
	weight := func(name string) *float64 {
		value, _ := config.Value(name)
		if x, ok := value.Float(); ok {
			return &x
		}
		return nil
	}
	params, _ := config.MarshalJSON() // a study's model is a known one
	host, _ := os.Hostname()
	r := store.Result{
		Study: t.study.Name, TrialID: t.trial.ID(), State: store.Succeeded, Seed: t.trial.Seed,
		Setting: store.Setting{
			Model: string(config.Model), Params: params, ConfigID: config.ID(),
			Lambda: weight("lambda"), Mu: weight("mu"), MuP: weight("mu_p"), GammaP: weight("gamma_p"), LambdaRetain: weight("lambda_retain"),
		},
		Objective: scores.Get(t.study.Metric.Name), Scores: scores, StopReason: &t.result.StopReason,
		Attempts: 1, Worker: new(fmt.Sprintf("%s-%d", host, os.Getpid())),
		CPUSeconds: &t.result.CPUSeconds, StartedAt: &t.started, FinishedAt: &t.finished,
		Revision: t.trial.Revision, Kernel: &t.result.Kernel, DataHash: t.trial.Data.Hash(), Version: new(build.Version()),
	}
	if t.err != nil {
		r.State, r.Error, r.StopReason = store.Failed, new(t.err.Error()), nil
	}
	return r
}
