package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
)

// respell gives the words of a table the spelling of the known ones that they look like, so that
// "Male" in one file is the "male" of another.
func (t domainTables) respell(known []Column) {
	for _, table := range []*datafile.Table{t.train, t.test} {
		for j := 0; table != nil && len(table.Categories) == len(known) && j < len(known); j++ {
			if len(table.Categories[j]) > 0 {
				respellColumn(table, j, known[j].Categories)
			}
		}
	}
}

func respellColumn(t *datafile.Table, j int, known []string) {
	byPlain := map[string]string{}
	for _, word := range known {
		byPlain[datafile.PlainSpelling(word)] = word
	}
	respelled := slices.Clone(t.Categories[j])
	for w, word := range respelled {
		if alike, ok := byPlain[datafile.PlainSpelling(word)]; ok && !slices.Contains(known, word) {
			respelled[w] = alike
		}
	}
	if slices.Equal(respelled, t.Categories[j]) {
		return
	}
	t.Categories[j] = slices.Compact(slices.Sorted(slices.Values(respelled)))
	for k := j; k < len(t.Floats); k += t.Cols {
		if !isGap(t.Floats[k]) {
			w, _ := slices.BinarySearch(t.Categories[j], respelled[int(t.Floats[k])])
			t.Floats[k] = float32(w)
		}
	}
}

// unknownWords lists, for a message, the words of some columns that the known ones lack.
func unknownWords(columns, known []Column) string {
	const shown = 3
	var parts []string
	for j, c := range columns[:min(len(columns), len(known))] {
		unknown := slices.DeleteFunc(slices.Clone(c.Categories), func(word string) bool {
			_, found := slices.BinarySearch(known[j].Categories, word)
			return found
		})
		if len(unknown) > 0 && known[j].Categories != nil {
			parts = append(parts, fmt.Sprintf("%s in %s", quoteSome(unknown), c.describe(j)))
		}
	}
	if len(parts) > shown {
		parts = append(parts[:shown], "and more")
	}
	return strings.Join(parts, "; ")
}
