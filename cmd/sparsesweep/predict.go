package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
	"github.com/sparsesweep/sparsesweep/solver"
)

type predictFlags struct {
	domain        string
	probabilities bool
	spec          *dataset.Spec
	format        *table.Format
	dataDir       *string
	maxData       *int64
}

func newPredictCommand() *cobra.Command {
	var flags predictFlags
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Classify samples with a saved model",
		Long: `Predict prints a row with the predicted label for each sample of DATA: a file, a folder or a
known data set. The model holds its preprocessing, so give the samples as training was given them.
If DATA has labels, they are printed as true_label, and the accuracy goes to standard error.`,
		Example: `  sparsesweep predict model.npz new-samples.csv --probabilities --format csv`,
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return flags.predict(cmd, args[0], args[1]) },
	}
	cmd.Flags().StringVar(&flags.domain, "domain", "target", "the domain that the samples come from: source or target")
	cmd.Flags().BoolVar(&flags.probabilities, "probabilities", false, "add a column p_CLASS for each class")
	flags.spec = addDomainKeyFlags(cmd)
	flags.format, flags.dataDir, flags.maxData = addFormatFlag(cmd), addDataDirFlag(cmd), addMaxDataFlag(cmd)
	return cmd
}

func (f *predictFlags) predict(cmd *cobra.Command, modelPath, data string) error {
	side, ok := map[string]dataset.Side{"source": dataset.Source, "target": dataset.Target}[f.domain]
	if !ok {
		return usererr.Errorf("--domain is %q; use source or target", f.domain)
	}
	model, err := trial.OpenModel(modelPath)
	if err != nil {
		return err
	}
	features, _ := model.Transform.Input(side)
	set, err := f.load(cmd, data, features)
	if err != nil {
		return err
	}
	warnings, err := model.Check(side, set)
	if err != nil {
		return fmt.Errorf("%s: %w", data, err)
	}
	warn(cmd, warnings...)

	out := newPredictionPrinter(cmd, *f.format, model.Classes, set, f.probabilities)
	if err := model.PredictSet(cmd.Context(), side, set, out.print); err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	if out.unconverged > 0 {
		warn(cmd, counted(out.unconverged, "sample")+" could not be coded to the tolerance; check that their scale is that of training")
	}
	if out.labeled > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "accuracy %.4f: %d of %s\n", float64(out.right)/float64(out.labeled), out.right, counted(out.labeled, "labelled sample"))
	}
	return nil
}

func (f *predictFlags) load(cmd *cobra.Command, data string, features int) (*dataset.Set, error) {
	options := reportingDataOptions(cmd.ErrOrStderr(), *f.dataDir, *f.maxData)
	options.Features = features
	domain, err := dataset.Load(cmd.Context(), specAt(*f.spec, data), options)
	return domain.Set, err
}

// predictionPrinter prints a row for each sample, and counts the right ones.
type predictionPrinter struct {
	*table.Writer
	classes                     []string
	set                         *dataset.Set
	numeric                     bool // every class is a whole number
	hasLabels, probabilities    bool
	labeled, right, unconverged int
}

func newPredictionPrinter(cmd *cobra.Command, format table.Format, classes []string, set *dataset.Set, probabilities bool) *predictionPrinter {
	p := &predictionPrinter{classes: classes, set: set, hasLabels: len(set.Classes()) > 0, probabilities: probabilities}
	p.numeric = !slices.ContainsFunc(slices.Concat(classes, set.Classes()), func(class string) bool {
		n, err := strconv.Atoi(class)
		return err != nil || strconv.Itoa(n) != class
	})
	columns := table.Named("sample", "label")
	if p.hasLabels {
		columns = append(columns, table.Column{Name: "true_label", Kind: p.label(classes[0]).Kind()})
	}
	if probabilities {
		for _, class := range classes {
			columns = append(columns, table.Column{Name: "p_" + class})
		}
	}
	p.Writer = table.NewWriter(cmd.OutOrStdout(), format, columns)
	return p
}

func (p *predictionPrinter) label(class string) table.Value {
	if class == "" {
		return table.Null
	}
	if n, err := strconv.Atoi(class); p.numeric && err == nil {
		return table.Int(n)
	}
	return table.Text(class)
}

func (p *predictionPrinter) print(first int, prediction solver.Prediction) (err error) {
	p.unconverged += prediction.Unconverged
	var row []table.Value
	for i, class := range prediction.Labels {
		predicted, truth := p.classes[class], p.set.Label(first+i)
		if truth != "" {
			p.labeled++
		}
		if truth == predicted {
			p.right++
		}
		row = append(row[:0], table.Int(first+i+1), p.label(predicted))
		if p.hasLabels {
			row = append(row, p.label(truth))
		}
		if p.probabilities {
			for _, probability := range prediction.Probabilities.RawRowView(i) {
				row = append(row, table.Float(probability))
			}
		}
		err = cmp.Or(err, p.Write(row...))
	}
	return err
}
