package listing

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/report/preview"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/solver"
)

// DataSet prints the size and the range of a data set. For people it also draws a few samples.
func DataSet(w io.Writer, format table.Format, set *dataset.Set) error {
	samples, features := set.Dims()
	classSizes := map[string]int{}
	for i := range samples {
		classSizes[set.Label(i)]++
	}
	unlabeled := classSizes[""]
	delete(classSizes, "")

	err := table.Print(w, format, []*dataset.Set{set}, func(row *table.Row, set *dataset.Set) {
		row.Int("samples", samples)
		row.Int("features", features)
		row.Int("classes", len(set.Classes()))
		row.Int("unlabeled", unlabeled)
		low, high := set.Range()
		row.Value("min", singlePrecision(low))
		row.Value("max", singlePrecision(high))
		height, width := table.Null, table.Null
		if shape := set.Shape(); shape[0] > 0 {
			height, width = table.Int(shape[0]), table.Int(shape[1])
		}
		row.Value("height", height)
		row.Value("width", width)
		if format != table.Table {
			sizes, _ := json.Marshal(classSizes) // strings and integers always encode
			row.JSON("class_sizes", sizes)
		}
	})
	if err != nil || format != table.Table {
		return err
	}
	_, err = io.WriteString(w, describeClassSizes(set.Classes(), classSizes)+preview.Text(set))
	return err
}

// singlePrecision prints a value that is stored as a float32 as 0.1, not as 0.10000000149.
func singlePrecision(v float64) table.Value {
	v, _ = strconv.ParseFloat(fmt.Sprint(float32(v)), 64) // a printed number always parses
	return table.Float(v)
}

func describeClassSizes(classes []string, sizes map[string]int) string {
	const listed = 20
	if len(classes) == 0 {
		return ""
	}
	var parts []string
	for _, class := range classes[:min(len(classes), listed)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", table.Sanitize(class), sizes[class]))
	}
	if len(classes) > listed {
		parts = append(parts, fmt.Sprintf("and %d more", len(classes)-listed))
	}
	return "\nclasses: " + strings.Join(parts, ", ") + "\n"
}

// PredictionWriter prints a row for each sample of a set. Its output is whole only after Close.
type PredictionWriter struct {
	// The samples so far that have a true label, that were given it, and whose codes did not converge.
	Labeled, Correct, Unconverged int

	out           *table.Writer
	classes       []string
	set           *dataset.Set
	integerLabels bool // every class is a whole number
	trueLabels    bool
	probabilities bool
}

// NewPredictionWriter returns a writer of the predictions for a set, by a model with the given classes.
func NewPredictionWriter(w io.Writer, format table.Format, classes []string, set *dataset.Set, probabilities bool) *PredictionWriter {
	p := &PredictionWriter{classes: classes, set: set, trueLabels: len(set.Classes()) > 0, probabilities: probabilities}
	p.integerLabels = !slices.ContainsFunc(slices.Concat(classes, set.Classes()), func(class string) bool {
		n, err := strconv.Atoi(class)
		return err != nil || strconv.Itoa(n) != class
	})
	columns := table.Named("sample", "label")
	if p.trueLabels {
		columns = append(columns, table.Column{Name: "true_label", Kind: p.label(classes[0]).Kind()})
	}
	if probabilities {
		for _, class := range classes {
			columns = append(columns, table.Column{Name: "p_" + class})
		}
	}
	p.out = table.NewWriter(w, format, columns)
	return p
}

func (p *PredictionWriter) label(class string) table.Value {
	if class == "" {
		return table.Null
	}
	if n, err := strconv.Atoi(class); p.integerLabels && err == nil {
		return table.Int(n)
	}
	return table.Text(class)
}

// Write prints the predictions for a batch of samples, which starts at the index first.
func (p *PredictionWriter) Write(first int, prediction solver.Prediction) error {
	p.Unconverged += prediction.Unconverged
	var row []table.Value
	for i, class := range prediction.Labels {
		predicted, truth := p.classes[class], p.set.Label(first+i)
		if truth != "" {
			p.Labeled++
		}
		if truth == predicted {
			p.Correct++
		}
		row = append(row[:0], table.Int(first+i+1), p.label(predicted))
		if p.trueLabels {
			row = append(row, p.label(truth))
		}
		if p.probabilities {
			for _, probability := range prediction.Probabilities.RawRowView(i) {
				row = append(row, table.Float(probability))
			}
		}
		if err := p.out.Write(row...); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the output.
func (p *PredictionWriter) Close() error { return p.out.Close() }
