package analysis

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortKeyedIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		items := make([]keyed, n)
		for i := range items {
			items[i] = keyed{int64(random.Uint64()) >> (n % 64), i} // of both signs, and from any number to two
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
		if sortKeyed(items); !slices.Equal(items, want) {
			t.Fatalf("got %v, want %v", items, want)
		}
	}
}
