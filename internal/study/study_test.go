package study_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	_ "github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var (
	hashA, hashB = strings.Repeat("a", 64), strings.Repeat("b", 64)
	testData     = objective.Data{
		Source:  objective.Domain{Set: hashA, Train: 2000, Size: objective.Size{Samples: 7291, Features: 256, Train: 2000}},
		Target:  objective.Domain{Set: hashB, TestSet: hashA, Train: 20, PerClass: true},
		Classes: 10,
	}
)

func checkRoundTrip[T any](t *testing.T, want T) string {
	t.Helper()
	var got T
	text, err := json.Marshal(want)
	if err == nil {
		err = json.Unmarshal(text, &got)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s came back as %+v: %v", text, got, err)
	}
	return string(text)
}

func TestStoredStudy(t *testing.T) {
	s := study.Study{
		Name: "s", Method: study.Random, Metric: study.Metric{Name: trial.ValidationAccuracy, Goal: study.Maximize}, Seeds: []int64{0}, TrialTimeout: time.Minute,
		RunCap: 9, EarlyTerminate: &study.EarlyTerminate{Type: study.Hyperband, MinIter: 2, Eta: 3}, Data: testData,
		Parameters: param.Dimensions{"crop": param.List(param.Bool(true)), "model": param.List(param.Text("tdsc")), "mu": {Distribution: param.QUniform, Min: 1, Max: 2, Q: 0.5}},
	}
	want := `{"name":"s","method":"random","metric":{"name":"validation_accuracy","goal":"maximize"},"seeds":[0],"priority":0,` +
		`"run_cap":9,"early_terminate":{"type":"hyperband","min_iter":2,"eta":3},"data":{` +
		`"source":{"set":"` + hashA + `","train":2000,"size":{"samples":7291,"features":256,"train":2000,"test":0}},` +
		`"target":{"set":"` + hashB + `","test_set":"` + hashA + `","train":20,"per_class":true,"size":{"samples":0,"features":0,"train":0,"test":0}},"classes":10},` +
		`"parameters":{"crop":{"values":[true]},"model":{"values":["tdsc"]},"mu":{"distribution":"q_uniform","min":1,"max":2,"q":0.5}},"trial_timeout":"1m0s"}`
	if got := checkRoundTrip(t, s); got != want || s.Validate() != nil {
		t.Errorf("%s: %v", got, s.Validate())
	}
	// What a client may send that no study file can express.
	for old, bad := range map[string]string{
		`[true]`: `[1]`, `["tdsc"]`: `["tdsc","tdsc"]`, `"crop"`: `"Crop"`, `"q":0.5`: `"q":1e-300`, `[0]`: `[0,0]`,
		hashB: "../b", `"q_uniform"`: `"normal"`, `"priority"`: `"urgency"`, `"model":{"values":["tdsc"]}`: `"model":{}`,
		`"method"`: `"objective":"unheard-of","method"`,
	} {
		var sent study.Study
		if json.Unmarshal([]byte(strings.Replace(want, old, bad, 1)), &sent) == nil && !usererr.Is(sent.Validate()) {
			t.Errorf("accepted %s", bad)
		}
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{`it's "x"`, "a.b c", "*", "../x", "研究", "می\u200cخواهم", "...", strings.Repeat("é", 100)} {
		if err := study.ValidateName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", " ", ".", "..", "/", "a\nb", "a\x00", "\x1b[2J", "a\u202eb", "\xff", strings.Repeat("é", 101)} {
		if study.ValidateName(name) == nil {
			t.Errorf("accepted %q", name)
		}
	}
}

func TestRankKey(t *testing.T) {
	ascending := []float64{-1e300, -1e15 - 1, -1e15, -1, -1e-3, -2e-300, -1e-300, 0, 1e-20, 2e-20, 0.3, 0.3 + 1e-11, 1e3, 1e3 + 1e-12, 1e300}
	for i, high := range ascending[1:] {
		if low := ascending[i]; study.Minimize.RankKey(low) >= study.Minimize.RankKey(high) || study.Maximize.RankKey(low) <= study.Maximize.RankKey(high) {
			t.Errorf("%v and %v rank wrongly", low, high)
		}
	}
	if study.Maximize.RankKey(0.3) != study.Maximize.RankKey(math.Nextafter(0.3, 1)) {
		t.Error("a rounding error breaks a tie")
	}
}
