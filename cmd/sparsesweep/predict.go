package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/model"
	"github.com/sparsesweep/sparsesweep/internal/report/listing"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func newPredictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Classify samples with a saved model",
		Long: `Predict prints a row with the predicted label for each sample of DATA: a file, a folder or a
known data set. The model holds its preprocessing, so give the samples as training was given them.
If DATA has labels, they are printed as true_label, and the accuracy goes to standard error.`,
		Example: `  sparsesweep predict model.npz new-samples.csv --probabilities --format csv`,
		Args:    cobra.ExactArgs(2),
	}
	domain := cmd.Flags().String("domain", "target", "the domain that the samples come from: source or target")
	probabilities := cmd.Flags().Bool("probabilities", false, "add a column p_CLASS for each class")
	data := addDataSetFlags(cmd)
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		modelPath, dataPath := args[0], args[1]
		side, ok := map[string]dataset.Side{"source": dataset.Source, "target": dataset.Target}[*domain]
		if !ok {
			return usererr.Errorf("--domain is %q; use source or target", *domain)
		}
		model, err := model.Open(modelPath)
		if err != nil {
			return err
		}
		data.options.Features, _ = model.Transform.Input(side)
		set, err := data.load(cmd, dataPath)
		if err != nil {
			return err
		}
		warnings, err := model.Check(side, set)
		if err != nil {
			return fmt.Errorf("%s: %w", dataPath, err)
		}
		warn(cmd, warnings...)

		out := listing.NewPredictionWriter(cmd.OutOrStdout(), *format, model.Classes, set, *probabilities)
		if err := model.PredictSet(cmd.Context(), side, set, out.Write); err != nil {
			return err
		}
		if err := out.Close(); err != nil {
			return err
		}
		if out.Unconverged > 0 {
			warn(cmd, english.Plural(out.Unconverged, "sample", "")+" could not be coded to the tolerance; check that their scale is that of training")
		}
		if out.Labeled > 0 {
			accuracy := float64(out.Correct) / float64(out.Labeled)
			fmt.Fprintf(cmd.ErrOrStderr(), "accuracy %.4f: %d of %d labelled %s\n", accuracy, out.Correct, out.Labeled, english.PluralWord(out.Labeled, "sample", ""))
		}
		return nil
	}
	return cmd
}
