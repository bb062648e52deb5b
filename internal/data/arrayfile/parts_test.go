package arrayfile

import (
	"fmt"
	"maps"
	"testing"
)

func TestParts(t *testing.T) {
	numbers := func(first float64) string {
		return fmt.Sprint([]int{3, 2}, []float64{first, first + 1, first + 2, first + 3, first + 4, first + 5})
	}
	want := map[string]string{
		"grid{1}": numbers(10), "grid{2}": numbers(20), "grid{3}": numbers(30), "grid{4}": numbers(40),
		"pair(1).X": numbers(50), "pair(1).name": `["a"]`, "pair(2).X": numbers(60), "pair(2).name": `["b"]`,
		"s.X": numbers(0), "s.y": `["cat" "λ dog" "" "a longer one"]`,
		"s.inner.cells{1}": `["title"]`, "s.inner.cells{2}": numbers(70), "s.inner.sparse": numbers(80),
	}
	for _, name := range fixtureNames(t, "nested-*") {
		f, err := openBytes(fixture(t, name), testLimit)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for queue := f.Entries; len(queue) > 0; queue = queue[1:] {
			switch e := queue[0]; {
			case e.Kind == Text:
				texts, err := e.Strings()
				got[e.Name] = fmt.Sprintf("%q", must(t, texts, err))
			case e.Kind == Numeric && e.Len() > 0:
				values, err := e.Float64s()
				got[e.Name] = fmt.Sprint(e.Shape, must(t, values, err))
			default:
				parts, err := e.Parts()
				queue = append(queue, must(t, parts, err)...)
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", name, got, want)
		}
	}
}

func must[T any](t *testing.T, v T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestPartName(t *testing.T) {
	for _, file := range fixtureNames(t, "nested-*") {
		for _, c := range [][3]string{
			{"grid", "grid{1, 2}", "grid{3}"}, {"grid", "grid{3,1}", "grid{3,1}"}, {"grid", "grids{1}", "not inside"},
			{"pair", "pair(1,2).X", "pair(2).X"}, {"pair", "pair(1).X", "pair(1).X"}, {"s", "s(1).X", "s.X"},
		} {
			got, inside := mustEntry(t, fixture(t, file), testLimit, c[0]).PartName(c[1])
			if !inside {
				got = "not inside"
			}
			if got != c[2] {
				t.Errorf("%s: %s is %s, want %s", file, c[1], got, c[2])
			}
		}
	}
}
