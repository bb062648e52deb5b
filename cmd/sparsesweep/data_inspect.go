package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/report/sheet"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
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
	spec := addDomainKeyFlags(cmd)
	sheetPath := cmd.Flags().String("sheet", "", "draw sample images of each class into this PNG `file`")
	format, dataDir, maxBytes := addFormatFlag(cmd), addDataDirFlag(cmd), addMaxDataFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := reportingDataOptions(cmd.ErrOrStderr(), *dataDir, *maxBytes)
		domain, err := dataset.Load(cmd.Context(), specAt(*spec, args[0]), opts)
		if err != nil {
			return err
		}
		if *sheetPath != "" {
			if err := saveSheet(*sheetPath, domain.Set); err != nil {
				return err
			}
		}
		return printSetSummary(cmd.OutOrStdout(), *format, domain.Set)
	}
	return cmd
}

// addDomainKeyFlags adds the keys of a domain that say how its file is read.
func addDomainKeyFlags(cmd *cobra.Command) *dataset.Spec {
	spec, flags := new(dataset.Spec), cmd.Flags()
	flags.StringVar(&spec.Features, "features", "", "the variable, columns or second file with the samples")
	flags.StringVar(&spec.Labels, "labels", "", "the variable, column, second file or file-name pattern with the labels, or none")
	flags.IntVar(&spec.LabelOffset, "label-offset", 0, "add this to numeric labels")
	flags.StringVar(&spec.MissingLabel, "missing-label", "", "the `label` that marks a sample as unlabelled")
	flags.Var((*imageShapeFlag)(&spec.Shape), "shape", "the height and width of images stored as rows, such as 28x20")
	flags.StringVar(&spec.SamplesIn, "samples-in", "", "rows or columns, where the number of labels does not tell")
	return spec
}

// specAt takes where for a path, or for a known set's name if no such file exists.
func specAt(spec dataset.Spec, where string) dataset.Spec {
	known := slices.ContainsFunc(dataset.Catalog(dataset.Options{}), func(set dataset.Known) bool { return set.Name == where })
	if _, err := os.Stat(where); err != nil && known {
		spec.Name = where
	} else {
		spec.Path = where
	}
	return spec
}

// imageShapeFlag reads 28x20, 28,20 or [28, 20].
type imageShapeFlag [2]int

func (s *imageShapeFlag) Set(text string) error {
	sides := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("xX×,[] ", c) })
	var parsed []int
	if err := json.Unmarshal([]byte("["+strings.Join(sides, ",")+"]"), &parsed); err != nil || len(parsed) != 2 || slices.Min(parsed) < 1 {
		return usererr.Errorf("want a height and a width, such as 28x20")
	}
	*s = imageShapeFlag(parsed)
	return nil
}

func (s imageShapeFlag) String() string {
	if s == (imageShapeFlag{}) {
		return ""
	}
	return fmt.Sprintf("%dx%d", s[0], s[1])
}

func (imageShapeFlag) Type() string { return "HxW" }

func saveSheet(path string, set *dataset.Set) error {
	if set.Shape() == [2]int{} {
		_, features := set.Dims()
		return usererr.Errorf("cannot draw the samples: their %d features are not a square; set --shape", features)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, sheet.Image(set)); err != nil {
		return err
	}
	return usererr.Mark(os.WriteFile(path, encoded.Bytes(), 0o644))
}

func printSetSummary(w io.Writer, format table.Format, set *dataset.Set) error {
	samples, features := set.Dims()
	counts := map[string]int{}
	for i := range samples {
		counts[set.Label(i)]++
	}
	height, width := table.Null, table.Null
	if shape := set.Shape(); shape[0] > 0 {
		height, width = table.Int(shape[0]), table.Int(shape[1])
	}
	lo, hi := set.Range()
	columns := table.Named("samples", "features", "classes", "unlabeled", "min", "max", "height", "width")
	row := []table.Value{table.Int(samples), table.Int(features), table.Int(len(set.Classes())), table.Int(counts[""]), asStored(lo), asStored(hi), height, width}
	if format != table.Table {
		delete(counts, "")
		byClass, err := json.Marshal(counts)
		if err != nil {
			return err
		}
		columns, row = append(columns, table.Column{Name: "class_sizes"}), append(row, table.Embedded(byClass))
	}
	out := table.NewWriter(w, format, columns)
	if err := out.Write(row...); err != nil {
		return err
	}
	if err := out.Close(); err != nil || format != table.Table {
		return err
	}
	_, err := io.WriteString(w, describeClassSizes(set.Classes(), counts)+sheet.Text(set))
	return err
}

// asStored prints a single-precision value as 0.1, not as 0.10000000149.
func asStored(v float64) table.Value {
	_, _ = fmt.Sscan(fmt.Sprint(float32(v)), &v) // a printed number always scans
	return table.Float(v)
}

func describeClassSizes(classes []string, counts map[string]int) string {
	const shown = 20
	if len(classes) == 0 {
		return ""
	}
	var parts []string
	for _, class := range classes[:min(len(classes), shown)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", table.Harmless(class), counts[class]))
	}
	if len(classes) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(classes)-shown))
	}
	return "\nclasses: " + strings.Join(parts, ", ") + "\n"
}
