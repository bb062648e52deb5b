package study

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
	"github.com/sparsesweep/sparsesweep/solver"
)

var (
	hashA, hashB = strings.Repeat("a", 64), strings.Repeat("b", 64)
	testData     = Data{
		Source:  Domain{Set: hashA, Train: 2000, Size: Size{Samples: 7291, Features: 256, Train: 2000}},
		Target:  Domain{Set: hashB, TestSet: hashA, Train: 20, PerClass: true},
		Classes: 10,
	}
)

// Stored trials are found by their IDs, so this test must never need a new expectation.
func TestIdentityIsPinned(t *testing.T) {
	c := DefaultConfig("ptdsc")
	c.Mu, c.Lambda, c.Crop, c.Prior, c.ImageSize = 1e3, 0.1, true, 1e-7, 16
	data := "source=" + hashA + ",,2000,0,false\ntarget=" + hashB + "," + hashA + ",20,0,true\n"
	config := "model=ptdsc\ncrop=true\nimage_size=16\nlambda=0.1\nmu=1000\nprior=1e-07\n"
	for key, got := range map[string]string{
		data:                                   testData.Hash(),
		config:                                 c.ID(),
		"revision=1\nseed=2\n" + data + config: Trial{Revision: 1, Data: testData, Config: c, Seed: 2}.ID(),
	} {
		if sum := sha256.Sum256([]byte(key)); got != hex.EncodeToString(sum[:16]) {
			t.Errorf("%s is not the hash of\n%s", got, key)
		}
	}
}

// An ID leaves defaults out, so a changed default would give old results to new trials.
func TestDefaultsArePinned(t *testing.T) {
	for setting := range strings.FieldsSeq(`rescale=range deskew=false crop=false image_size=0 standardize=none pca=0
		sample_norm=0 labeled_fraction=0 neighbors=5 optimizer=fast projection_dim=0 atoms=0 iterations=15 lambda=0.05
		prior=0.005 mu=10000 gamma=0 mu_p=10000 gamma_p=1 lambda_retain=0 lambda_ortho=0 lambda_basis=0 kappa=0.35 svm_c=1
		classifier=logistic classifier_c=1 epochs=3 batch_size=256 learning_rate=1 learning_rate_decay=0.1
		matching_rounds=0 self_training_rounds=0 class_shares=equal`) {
		name, want, _ := strings.Cut(setting, "=")
		if p, _ := Lookup(name); p.Default("ptdsc").String() != want {
			t.Errorf("%s defaults to %s, want %s", name, p.Default("ptdsc"), want)
		}
	}
}

// otherValue returns a valid value that is not the default.
func otherValue(p *Parameter, model string) Value {
	standard := p.Default(model)
	switch p.Kind {
	case KindText:
		return Text(p.Choices[(slices.Index(p.Choices, standard.text)+1)%len(p.Choices)])
	case KindBool:
		return Bool(standard != Bool(true))
	}
	return Number(standard.number + 1)
}

func TestEveryFieldIsAParameterOfTheIdentity(t *testing.T) {
	fields := reflect.TypeOf(Config{}.Params).NumField() + reflect.TypeOf(Config{}.Preprocessing).NumField()
	if fields != len(parameters) {
		t.Errorf("Config has %d fields, and the table %d rows", fields, len(parameters))
	}
	seen := map[string]Config{}
	for _, model := range modelNames() {
		for _, s := range settings[solver.Kind(model)][1:] {
			c, v := DefaultConfig(model), otherValue(s.Parameter, model)
			s.Set(&c, v)
			if other, twice := seen[c.ID()]; twice {
				t.Errorf("%s and %s have one ID", c, other)
			}
			seen[c.ID()] = c
			if got, ok := c.Value(s.Name); !ok || got != v {
				t.Errorf("%s: %s is %s", c, s.Name, got)
			}
			checkRoundTrip(t, Trial{Revision, testData, c, 3})
		}
	}
}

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

func TestTableAgreesWithSolverAndDataset(t *testing.T) {
	if len(models) != len(solver.Kinds()) {
		t.Errorf("the table has the models %q, and the solver %q", modelKinds(), solver.Kinds())
	}
	for _, kind := range solver.Kinds() {
		if have, want := len(settings[kind]), 1+len(preprocessingParameters)+len(kind.Parameters()); have != want {
			t.Errorf("%s has %d parameters in the table, want %d", kind, have, want)
		}
		for _, s := range settings[kind] {
			for _, x := range []float64{-1, 0, 1, s.most} {
				c := DefaultConfig(string(kind))
				if s.Kind != KindNumber {
					continue
				}
				s.Set(&c, Number(x))
				if accepted := c.Params.Validate() == nil && c.Preprocessing.Validate() == nil; accepted != (s.check(Number(x)) == nil) {
					t.Errorf("%s: the table and the packages disagree on whether it is valid", c)
				}
			}
		}
	}
}

func TestParamsColumn(t *testing.T) {
	const want = `{"model":"logistic","rescale":"range","deskew":false,"crop":false,"image_size":0,"standardize":"none",` +
		`"pca":0,"sample_norm":0,"labeled_fraction":0,"classifier_c":1,"matching_rounds":0,"self_training_rounds":0,"class_shares":"equal"}`
	if got := checkRoundTrip(t, DefaultConfig("logistic")); got != want {
		t.Error(got)
	}
	if _, used := DefaultConfig("logistic").Value("mu"); used {
		t.Error("logistic uses mu")
	}
	for _, bad := range []string{`{}`, `{"model":"cnn"}`, `{"model":"dsc","mu":1}`, `{"model":"dsc","atoms":1.5}`, `{"model":"dsc","crop":null}`} {
		if json.Unmarshal([]byte(bad), new(Config)) == nil {
			t.Errorf("accepted %s", bad)
		}
	}
}

func TestStoredStudy(t *testing.T) {
	s := Study{
		Name: "s", Method: Random, Metric: Metric{ValidationAccuracy, Maximize}, Seeds: []int64{0}, TrialTimeout: time.Minute,
		RunCap: 9, EarlyTerminate: &EarlyTerminate{Hyperband, 2, 3}, Data: testData,
		Parameters: Space{"crop": List(Bool(true)), "model": List(Text("tdsc")), "mu": {Distribution: QUniform, Min: 1, Max: 2, Q: 0.5}},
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
	} {
		var sent Study
		if json.Unmarshal([]byte(strings.Replace(want, old, bad, 1)), &sent) == nil && !usererr.Is(sent.Validate()) {
			t.Errorf("accepted %s", bad)
		}
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{`it's "x"`, "a.b c", "*", "../x", "研究", "می\u200cخواهم", "...", strings.Repeat("é", 100)} {
		if err := ValidateName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", " ", ".", "..", "/", "a\nb", "a\x00", "\x1b[2J", "a\u202eb", "\xff", strings.Repeat("é", 101)} {
		if ValidateName(name) == nil {
			t.Errorf("accepted %q", name)
		}
	}
}

func TestDimensions(t *testing.T) {
	tenths := Dimension{Distribution: QUniform, Min: 0.05, Max: 0.3, Q: 0.1}
	if got := fmt.Sprint(tenths.Len(), tenths.At(0), tenths.At(2)); got != "3 0.1 0.3" {
		t.Error(got)
	}
	logarithmic := Dimension{Distribution: LogUniform, Min: 1e-4, Max: 1}
	if got := logarithmic.Quantile(0.5); got != Number(0.01) {
		t.Errorf("the median is %s", got)
	}
	for _, d := range []Dimension{tenths, logarithmic, {Distribution: Uniform, Min: 1, Max: 3}, {Distribution: IntUniform, Min: 2, Max: 5}, List(Number(4), Number(1))} {
		for _, u := range []float64{0, 0.3, 0.5, 0.999, 1} {
			back, ok := d.Position(d.Quantile(u))
			if !ok || math.Abs(back-u) > 0.5/float64(d.Len())+1e-9 {
				t.Errorf("%+v: %g comes back as %g, %t", d, u, back, ok)
			}
		}
		if _, ok := d.Position(Number(6)); ok {
			t.Errorf("%+v holds 6", d)
		}
	}
}

func TestExtremes(t *testing.T) {
	s := parseOne(t, someData+"parameters: {pca: [50, 0, 0.5, 0.9, 0.98, 2, 10], mu: [1, 2, 3]}").Study
	var got []float64
	for c := range s.Parameters.Extremes() {
		got = append(got, c.PCA)
	}
	if want := []float64{0, 0.5, 0.98, 2, 50}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
