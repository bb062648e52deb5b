package param

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
)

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

var testTable = NewTable(
	&Parameter{Name: "offset", Type: Real(-1e300, 1e300), Default: Number(0)},
	&Parameter{Name: "model", Type: Choice("plain", "two words", `a=b,"c"`, "3 é\n", ""), Default: Text("plain")},
	&Parameter{Name: "flag", Type: Boolean, Default: Bool(false)},
	&Parameter{Name: "pca", Type: Type{Kind: KindNumber, Max: 100, IntegerFrom: 1}, Default: Number(0), AffectsSize: true},
)

func numbers(xs ...float64) Dimension {
	var d Dimension
	for _, x := range xs {
		d.Values = append(d.Values, Number(x))
	}
	return d
}

func TestAnyValueSurvivesBothStoredForms(t *testing.T) {
	var texts Dimension
	for _, choice := range testTable.Lookup("model").Choices {
		texts.Values = append(texts.Values, Text(choice))
	}
	space := Space{testTable, Dimensions{"offset": numbers(-1e300, -1.0/3, -1e-7, 0, 2, 1e15), "model": texts, "flag": List(Bool(true), Bool(false))}}
	if err := errors.Join(append(space.ValueErrors(), space.UseErrors()...)...); err != nil {
		t.Fatal(err)
	}
	ids := map[string]bool{}
	for want := range space.Branches()[0].All() {
		ids[want.ID()] = true
		if got, err := testTable.Decode(want.Encode()); err != nil || !got.Equal(want) {
			t.Errorf("%q is read as %s: %v", want.Encode(), got, err)
		}
		text, _ := json.Marshal(want)
		if got, err := testTable.DecodeJSON(text); err != nil || !got.Equal(want) || !space.Contains(got) {
			t.Errorf("%s is read as %s: %v", text, got, err)
		}
	}
	if len(ids) != 60 {
		t.Errorf("60 configurations have %d IDs", len(ids))
	}
}

func TestWithLeavesItsConfigAlone(t *testing.T) {
	offset := testTable.Lookup("offset")
	first := testTable.Defaults("").With(offset, Number(1))
	second := first.With(offset, Number(2)).With(testTable.Lookup("flag"), Bool(true))
	if got := fmt.Sprint(first, "; ", second, "; ", second.With(offset, Number(0))); got != "offset=1; offset=2 flag=true; flag=true" {
		t.Error(got)
	}
}

func TestAParameterWithoutADefaultMustBeGiven(t *testing.T) {
	table := NewTable(&Parameter{Name: "x", Type: Positive})
	if err := errors.Join(Space{table, nil}.UseErrors()...); err == nil || err.Error() != "x: has no default; give it a value" {
		t.Error(err)
	}
}

func TestExtremes(t *testing.T) {
	var got []float64
	for c := range (Space{testTable, Dimensions{"pca": numbers(50, 0, 0.5, 0.9, 0.98, 2, 10), "offset": numbers(1, 2, 3)}}).Extremes() {
		got = append(got, c.Float("pca"))
	}
	if want := []float64{0, 0.5, 0.98, 2, 50}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
