package studyfile

import (
	"fmt"

	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
	"github.com/sparsesweep/sparsesweep/internal/parse"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// The keys of each mapping in a study file.
var (
	studyKeys = keys{what: "key", names: []string{
		"name", "description", "method", "metric", "seeds", "priority", "trial_timeout",
		"run_cap", "search_seed", "early_terminate", "curves", "data", "parameters",
	}}
	metricKeys    = keys{what: "key", names: []string{"name", "goal"}}
	earlyKeys     = keys{what: "key", names: []string{"type", "min_iter", "eta"}}
	dataKeys      = keys{what: "key", names: []string{"source", "target"}}
	dimensionKeys = keys{what: "key", names: []string{"values", "value", "min", "max", "q", "distribution"}}
	parameterKeys = keys{what: "parameter", names: params.Table.Names(), resolve: func(typed string) (string, bool) {
		p, err := params.Table.Find(typed)
		if err != nil {
			return "", false
		}
		return p.Name, true
	}}
)

// unknownKey offers the nearest name, or says where a key that is valid elsewhere belongs.
func unknownKey(parent, typed string, valid keys) error {
	if err := unsupportedKey(parent, typed); err != nil {
		return err
	}
	_, isParameter := parameterKeys.resolve(typed)
	_, isTop := parse.Match(typed, studyKeys.names)
	_, isDomain := parse.Match(typed, dataKeys.names)
	switch {
	case isParameter:
		return fmt.Errorf("unknown key %q; it belongs directly under parameters", typed)
	case isDomain:
		return fmt.Errorf("unknown %s %q; it belongs directly under data", valid.what, typed)
	case parent == "parameters" && parse.Fold(typed) == "seed":
		return fmt.Errorf("unknown parameter %q; list the seeds at the top level, as seeds: [0, 1, 2]", typed)
	case isTop:
		return fmt.Errorf("unknown %s %q; it belongs at the top level, without indentation", valid.what, typed)
	}
	return parse.Unknown(valid.what, typed, valid.names)
}

func (d *Document) read(root node) error {
	if err := root.each(studyKeys, d.readKey); err != nil {
		return err
	}
	if !d.Has("data.source") || !d.Has("data.target") {
		return d.Locate(usererr.AtKeyf("data", "a study needs data with a source and a target, as in data: {source: {name: optdigits}, target: {name: mnist-3k}}"))
	}
	return d.Locate(d.Study.Validate())
}

func (d *Document) readKey(name string, n node) error {
	s := &d.Study
	switch name {
	case "name":
		return scalar(n, &s.Name, parseText)
	case "description":
		if n.isNull() {
			return nil
		}
		return scalar(n, &s.Description, parseText)
	case "method":
		return scalar(n, &s.Method, parse.Word("method", study.Methods))
	case "metric":
		return readMetric(n, &s.Metric)
	case "seeds":
		return readSeeds(n, &s.Seeds)
	case "priority":
		return scalar(n, &s.Priority, parse.Integer)
	case "trial_timeout":
		return scalar(n, &s.TrialTimeout, parse.Duration)
	case "run_cap":
		return scalar(n, &s.RunCap, parseCount("run every trial of a grid"))
	case "search_seed":
		return scalar(n, &s.SearchSeed, parse.Integer)
	case "early_terminate":
		s.EarlyTerminate = &study.EarlyTerminate{Type: study.Hyperband, MinIter: defaultMinIter, Eta: defaultEta}
		return readEarlyTerminate(n, s.EarlyTerminate)
	case "curves":
		return scalar(n, &s.Curves, parse.Bool)
	case "data":
		return n.each(dataKeys, func(name string, n node) error {
			if name == "source" {
				return readDomain(n, &d.Source)
			}
			return readDomain(n, &d.Target)
		})
	}
	return n.each(parameterKeys, func(name string, n node) (err error) {
		s.Parameters[name], err = readDimension(n, params.Table.Lookup(name))
		return err
	})
}

// parseCount reads a number that is at least 1, where leaving the key out has another meaning.
func parseCount(otherwise string) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := parse.Integer[int](text)
		if err == nil && n < 1 {
			err = fmt.Errorf("must be at least 1, not %d; leave it out to %s", n, otherwise)
		}
		return n, err
	}
}

func readMetric(n node, m *study.Metric) error {
	parseMetric := func(text string) (string, error) {
		// A test metric is read too, so that validation can say why it may not rank.
		if name, err := parse.Word("metric", sparse.Space.MetricNames(nil))(text); err == nil {
			return name, nil
		}
		return "", parse.Unknown("metric", text, sparse.Space.RankingMetrics())
	}
	if !n.isMapping() {
		n.doc.lines["metric.name"] = n.line
		return scalar(n, &m.Name, parseMetric)
	}
	return n.each(metricKeys, func(name string, n node) error {
		if name == "name" {
			return scalar(n, &m.Name, parseMetric)
		}
		return scalar(n, &m.Goal, parse.Word("goal", study.Goals))
	})
}

func readSeeds(n node, seeds *[]int64) (err error) {
	*seeds, err = readDistinct(n, parse.Integer[int64])
	return err
}

// readDistinct reads a list, or one bare item, and drops repeats.
func readDistinct[T comparable](n node, parse func(string) (T, error)) ([]T, error) {
	var list []T
	seen := map[T]bool{}
	for _, item := range n.items() {
		var v T
		if err := scalar(item, &v, parse); err != nil {
			return nil, err
		}
		if !seen[v] {
			seen[v] = true
			list = append(list, v)
		}
	}
	return list, nil
}

const (
	defaultMinIter = 3
	defaultEta     = 3
)

func readEarlyTerminate(n node, e *study.EarlyTerminate) error {
	parseType := parse.Word("type", []string{study.Hyperband})
	if n.isNull() {
		return scalar(n, &e.Type, parseType)
	}
	return n.each(earlyKeys, func(name string, n node) error {
		switch name {
		case "type":
			return scalar(n, &e.Type, parseType)
		case "min_iter":
			return scalar(n, &e.MinIter, parse.Integer)
		}
		return scalar(n, &e.Eta, parse.Integer)
	})
}
