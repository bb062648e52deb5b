package scaffold

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/studyfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// samples describes a table of random numbers, whose labels are 1 in every so many rows.
type samples struct {
	rows, features, every int // no labels if every is 0
	prefix                string
	counts                bool
}

func (s samples) write(t *testing.T, name string) dataset.Spec {
	rng := rand.New(rand.NewPCG(uint64(s.rows), uint64(len(name))))
	var header []string
	for j := range s.features {
		header = append(header, fmt.Sprint(s.prefix, "f", j))
	}
	if s.every > 0 {
		header = append(header, "label")
	}
	lines := []string{strings.Join(header, ",")}
	for i := range s.rows {
		var cells []string
		for range s.features {
			if s.counts {
				cells = append(cells, fmt.Sprint(max(rng.IntN(12)-8, 0)))
			} else {
				cells = append(cells, fmt.Sprintf("%.2f", rng.NormFloat64()))
			}
		}
		if s.every > 0 {
			cells = append(cells, fmt.Sprint(min(i%s.every, 1)))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return writeFile(t, name, strings.Join(lines, "\n"))
}

func writeFile(t *testing.T, name, text string) dataset.Spec {
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return dataset.Spec{Path: name}
}

var comments = regexp.MustCompile(` *#.*`)

// wantLines checks that the draft has each line, and nothing that starts like one after a "!".
func wantLines(t *testing.T, source, target dataset.Spec, lines ...string) *Draft {
	t.Helper()
	draft, err := New(t.Context(), source, target, "study.yaml", studyfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	text := comments.ReplaceAllString(string(draft.Text), "")
	for _, line := range lines {
		if start, unwanted := strings.CutPrefix(line, "!"); unwanted && strings.Contains(text, start) || !unwanted && !strings.Contains(text, line+"\n") {
			t.Errorf("want %s in\n%s", line, text)
		}
	}
	return draft
}

func TestStudySuitsTheData(t *testing.T) {
	plain := samples{rows: 90, features: 5, every: 2}
	for name, c := range map[string]struct {
		source, target samples
		want           []string
	}{
		"table": {plain, plain, []string{
			"metric: validation_accuracy", "model: [majority, logistic, ptdsc]", "scale_on: [source, each]", "test: 30", "test_seed: 0", "train: 81"}},
		"unequal classes": {plain, samples{rows: 90, features: 5, every: 5}, []string{"metric: validation_balanced_accuracy", "class_weight: [none, balanced]"}},
		"no labels":       {plain, samples{rows: 90, features: 5}, []string{"metric: label_free_score", "scale_on: source", "!test"}},
		"tiny":            {samples{rows: 6, features: 1, every: 2}, samples{rows: 4, features: 1, every: 2}, []string{"model: [majority, logistic]", "seeds: [0]"}},
		"long":            {samples{rows: 9000, features: 2, every: 2}, samples{rows: 9001, features: 2, every: 2}, []string{"train: 2000", "test: 2000"}},
		"square, no image": {samples{rows: 60, features: 144, every: 2}, samples{rows: 45, features: 144, every: 2}, []string{
			"standardize: zscore", "atoms: 54", "!image_size"}},
		"counts":          {samples{60, 150, 2, "", true}, samples{90, 150, 2, "", true}, []string{"standardize: histogram", "model: [majority, logistic, tdsc]"}},
		"other features":  {plain, samples{90, 8, 2, "other", false}, []string{"model: [majority, ptdsc, sddl]", "labeled_fraction: 0.3", "!scale_on"}},
		"an extra column": {samples{rows: 90, features: 6, every: 2}, plain, []string{"exclude: f5", "model: [majority, logistic, ptdsc]"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			wantLines(t, c.source.write(t, "a.csv"), c.target.write(t, "new.csv"), c.want...)
		})
	}
}

func TestLabelsThatTheTargetLacks(t *testing.T) {
	t.Chdir(t.TempDir())
	source, target := samples{rows: 8, features: 2, every: 2}.write(t, "a.csv"), samples{rows: 9, features: 2}.write(t, "b.csv")
	source.Labels, target.Labels = "label", "label"
	if _, err := New(t.Context(), source, target, "study.yaml", studyfile.Options{}); !usererr.Is(err) || !strings.Contains(err.Error(), "--target-labels none") {
		t.Error(err)
	}
}

func TestImages(t *testing.T) {
	wantLines(t, dataset.Spec{Name: "optdigits"}, dataset.Spec{Name: "mnist-3k"}, "name: optdigits", "image_size: 8", "crop: true")
}

func TestTrainingStaysSmall(t *testing.T) {
	for _, features := range []int{10, 1000, 5000, 1_000_000} {
		p := newPlan(profile{kind: wide, samples: [2]int{1e6, 1e6}, features: [2]int{features, features}, labeledShare: 1})
		if total := p.train[0] + p.train[1]; total > 4000 || total > 200 && total*features > 1e7 {
			t.Errorf("%d samples of %d features", total, features)
		}
	}
}

func TestOneFileWithBothDomains(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "patient_id,dose,site,batch,outcome\n"
	for i := range 80 {
		text += fmt.Sprintf("P%d,%d.5,%s,%d,%s\n", i, i*i%17, []string{"A", "St. Mary's: #2"}[i/40], i%3, []string{"well", "ill"}[i%2])
	}
	source := writeFile(t, "all.csv", text)
	target := dataset.Spec{Path: "./all.csv"}
	for _, source.Where = range []string{"", "site=A"} {
		_, err := New(t.Context(), source, target, "study.yaml", studyfile.Options{})
		if text := fmt.Sprint(err); !usererr.Is(err) || !strings.Contains(text, `"site" (A, "St. Mary's: #2")`) || !strings.Contains(text, `"batch" (0, 1, 2)`) {
			t.Error(err)
		}
	}
	target.Where = url.Values{"site": {"St. Mary's: #2"}}.Encode()
	wantLines(t, source, target, "where: {site: A}", "id: patient_id", "labels: outcome")
}

func TestPathsStartFromTheStudyFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	source := samples{rows: 4, features: 2}.write(t, "x.csv")
	source.Labels = writeFile(t, "y.txt", "0\n1\n0\n1\n").Path
	target := samples{rows: 6, features: 2}.write(t, filepath.Join(dir, "new.csv"))
	for path, want := range map[string][3]string{
		"study.yaml":         {"x.csv", "y.txt", "new.csv"},
		"studies/study.yaml": {"../x.csv", "../y.txt", target.Path},
	} {
		draft, err := New(t.Context(), source, target, path, studyfile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		docs, err := studyfile.Parse(path, draft.Text)
		if err != nil || [3]string{docs[0].Source.Path, docs[0].Source.Labels, docs[0].Target.Path} != want {
			t.Errorf("%v\n%s", err, draft.Text)
		}
	}
}

func TestEveryKeyAndTextIsReadBack(t *testing.T) {
	for _, text := range []string{"plain", "null", "007", "no", "~", "-", "a: b # c", `"it's"\n`, "X{1}", "*a", "[a]", "a\nseeds: 5", "λ:\u00a0😀\u0085x"} {
		want := dataset.Spec{
			Name: text, Path: text, Features: text, Labels: text, ID: text, Exclude: text, Categorical: text, MissingLabel: text,
			Separator: text, Encoding: text, Worksheet: text, Where: url.Values{text: {text}, "b": {text, "c"}}.Encode(),
			LabelOffset: -1, Shape: [2]int{2, 3}, SamplesIn: "rows", MissingValues: &[]string{text}, Header: new(false), CaseSensitive: true,
		}
		content := plan{}.text([2]dataset.Spec{want, want})
		docs, err := studyfile.Parse("study.yaml", content)
		if err != nil || !reflect.DeepEqual(docs[0].Source, want) {
			t.Errorf("%q: %v\n%s", text, err, content)
		}
	}
}
