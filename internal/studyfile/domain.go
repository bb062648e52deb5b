package studyfile

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/parse"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

var domainKeys = keys{what: "key", names: []string{
	"name", "path", "features", "labels", "label_offset", "missing_label", "shape", "samples_in",
	"where", "exclude", "id", "categorical", "missing_values", "header", "separator", "encoding", "worksheet", "case_sensitive",
	"test_path", "test_features", "test_labels", "train", "test", "per_class", "test_seed",
}}

var layouts = []string{"rows", "columns"}

func readDomain(n node, spec *dataset.Spec) error {
	texts := map[string]*string{
		"name": &spec.Name, "path": &spec.Path, "features": &spec.Features, "labels": &spec.Labels,
		"missing_label": &spec.MissingLabel, "exclude": &spec.Exclude, "id": &spec.ID, "categorical": &spec.Categorical,
		"encoding": &spec.Encoding, "worksheet": &spec.Worksheet,
		"test_path": &spec.TestPath, "test_features": &spec.TestFeatures, "test_labels": &spec.TestLabels,
	}
	return n.each(domainKeys, func(name string, n node) error {
		switch name {
		case "label_offset":
			return scalar(n, &spec.LabelOffset, parse.Integer)
		case "shape":
			return readShape(n, &spec.Shape)
		case "samples_in":
			return scalar(n, &spec.SamplesIn, parse.Word("layout", layouts))
		case "where":
			return readWhere(n, &spec.Where)
		case "missing_values":
			cells, err := readCells(n)
			spec.MissingValues = &cells
			return err
		case "header":
			spec.Header = new(bool)
			return scalar(n, spec.Header, parse.Bool)
		case "separator": // which may be a space
			return scalar(n, &spec.Separator, func(text string) (string, error) { return text, nil })
		case "case_sensitive":
			return scalar(n, &spec.CaseSensitive, parse.Bool)
		case "train":
			return scalar(n, &spec.Train, parseCount("train on all samples that are not test samples"))
		case "test":
			return cmp.Or(scalar(n, &spec.Test, parse.Integer), n.fail(parse.InRange(spec.Test, 0, objective.MaxSamples)))
		case "per_class":
			return scalar(n, &spec.PerClass, parse.Bool)
		case "test_seed":
			spec.TestSeed = new(int64)
			return cmp.Or(scalar(n, spec.TestSeed, parse.Integer), n.fail(study.ValidateSeed(*spec.TestSeed)))
		case "features", "test_features", "exclude", "categorical":
			return readColumns(n, texts[name])
		case "labels":
			if n.yaml.Value == "None" { // as Python spells it
				spec.Labels = dataset.NoLabels
				return nil
			}
		}
		return scalar(n, texts[name], parseText)
	})
}

// readColumns reads a list as the text with commas that a [dataset.Spec] takes.
func readColumns(n node, selector *string) error {
	columns := readDistinct(n, parseText)
	if len(columns) == 0 {
		return n.failf("the list is empty; name at least one column, or leave the key out")
	}
	*selector = strings.Join(columns, ",")
	return nil
}

// readCells reads a list of a table's cells, or one bare cell. To a table, null and NULL are words.
func readCells(n node) ([]string, error) {
	cells := []string{}
	for _, item := range n.items() {
		if _, err := item.text(); err != nil && (!item.isNull() || item.yaml.Value == "") {
			return nil, err
		}
		cells = append(cells, strings.TrimSpace(item.yaml.Value))
	}
	return cells, nil
}

func readWhere(n node, where *string) error {
	if !n.isMapping() {
		return n.failf("want columns and their values, as in {site: A} or {site: [A, B]}, not %s", n.describe())
	}
	kept := url.Values{}
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		column, value := pair[0].Value, n.child(n.key, pair[0].Line, pair[1])
		if kept.Has(column) {
			return value.failf("%q is given twice; list its values, as in [A, B]", column)
		}
		cells, err := readCells(value)
		if err != nil || len(cells) == 0 {
			return value.failf("%q needs a value or a list of values, as in {site: A} or {site: [A, B]}", column)
		}
		kept[column] = cells
	}
	*where = kept.Encode()
	return nil
}

func readShape(n node, shape *[2]int) error {
	items := n.items()
	if len(items) != 2 {
		return n.failf("want [height, width], as in [28, 28]")
	}
	side := parseCount("assume a square")
	return cmp.Or(scalar(items[0], &shape[0], side), scalar(items[1], &shape[1], side))
}
