package main

import (
	"bytes"
	"image/png"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/report/listing"
	"github.com/sparsesweep/sparsesweep/internal/report/preview"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func newDataInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect PATH",
		Short: "Show how a file, a folder or a named set is read",
		Long: `Show how a file, a folder or a named set is read.

The flags are the keys of a domain in a study file. Images are also drawn, so that a transposed
or inverted set is plain to see: a few below the table, and some of each class with --sheet.`,
		Example: `  sparsesweep data inspect digits.csv --sheet digits.png
  sparsesweep data inspect USPS_vs_MNIST.mat --features X_src --labels Y_src --label-offset -1`,
		Args: cobra.ExactArgs(1),
	}
	data := addDataSetFlags(cmd)
	sheetPath := cmd.Flags().String("sheet", "", "draw sample images of each class into this PNG `file`")
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := data.load(cmd, args[0])
		if err != nil {
			return err
		}
		if *sheetPath != "" {
			if err := saveSheet(*sheetPath, set); err != nil {
				return err
			}
		}
		return listing.DataSet(cmd.OutOrStdout(), *format, set)
	}
	return cmd
}

// dataSetFlags say how one data set is read. Those in spec are the keys of a domain in a study file.
type dataSetFlags struct {
	spec    dataset.Spec
	options dataset.Options
}

func addDataSetFlags(cmd *cobra.Command) *dataSetFlags {
	f := &dataSetFlags{}
	addDataDirFlag(cmd, &f.options.DataDir)
	addMaxDataFlag(cmd, &f.options.MaxBytes)
	flags := cmd.Flags()
	flags.StringVar(&f.spec.Features, "features", "", "the variable, columns or second file with the samples")
	flags.StringVar(&f.spec.Labels, "labels", "", "the variable, column, second file or file-name pattern with the labels, or none")
	flags.IntVar(&f.spec.LabelOffset, "label-offset", 0, "add this to numeric labels")
	flags.StringVar(&f.spec.MissingLabel, "missing-label", "", "the `label` that marks a sample as unlabelled")
	flags.Var((*imageShape)(&f.spec.Shape), "shape", "the height and width of images stored as rows, such as 28x20")
	flags.StringVar(&f.spec.SamplesIn, "samples-in", "", "rows or columns, where the number of labels does not tell")
	return f
}

// load reads the data set at a path, or the known set of that name if there is no such file.
func (f *dataSetFlags) load(cmd *cobra.Command, pathOrName string) (*dataset.Set, error) {
	spec := f.spec
	known := slices.ContainsFunc(dataset.Catalog(dataset.Options{}), func(set dataset.Known) bool { return set.Name == pathOrName })
	if _, err := os.Stat(pathOrName); err != nil && known {
		spec.Name = pathOrName
	} else {
		spec.Path = pathOrName
	}
	domain, err := dataset.Load(cmd.Context(), spec, withProgress(cmd, f.options))
	return domain.Set, err
}

func saveSheet(path string, set *dataset.Set) error {
	if set.Shape() == [2]int{} {
		_, features := set.Dims()
		return usererr.Errorf("cannot draw the samples: their %d features are not a square; set --shape", features)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, preview.Image(set)); err != nil {
		return err
	}
	return usererr.Mark(os.WriteFile(path, encoded.Bytes(), 0o644))
}
