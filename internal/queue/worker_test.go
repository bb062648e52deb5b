package queue

import (
	"encoding/json"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func TestALargeReportKeepsItsScores(t *testing.T) {
	var report Report
	report.Result = trial.Result{
		Metrics:   trial.Metrics{trial.TestAccuracy: 0.5},
		Confusion: &trial.Confusion{Counts: [][]int{make([]int, 10_000)}},
		Curve:     make([]trial.Step, 1000),
	}
	data, err := encodeWithin(report, 10_000)
	var got Report
	if err != nil || len(data) > 10_000 || json.Unmarshal(data, &got) != nil {
		t.Fatalf("%d bytes, %v", len(data), err)
	}
	if r := got.Result; r.Metrics[trial.TestAccuracy] != 0.5 || r.Confusion != nil || len(r.Curve) != 250 {
		t.Errorf("confusion %v, %d points", r.Confusion, len(r.Curve))
	}
}
