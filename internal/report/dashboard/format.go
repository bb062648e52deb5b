package dashboard

import (
	"fmt"
	"html/template"
	"math"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// formats are the functions of the templates.
var formats = template.FuncMap{
	"count":    progress.Thousands,
	"counted":  progress.Count,
	"score":    score,
	"seconds":  seconds,
	"since":    func(t time.Time) string { return progress.Duration(max(0, time.Since(t).Seconds())) },
	"moment":   func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
	"bytes":    trial.FormatBytes,
	"short":    short,
	"bar":      bar,
	"studyURL": func(name string) string { return at("study", name).String() },
	"trialURL": trialURL,
}

// score is blank for a number that does not exist.
func score(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return fmt.Sprintf("%.4f", x)
}

func seconds(s float64) string {
	if s < 10 {
		return fmt.Sprintf("%.2fs", s)
	}
	return progress.Duration(s)
}

// short cuts an ID to what tells it from a million others.
func short(id string) string { return id[:min(len(id), 12)] }
