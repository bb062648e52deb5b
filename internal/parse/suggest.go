package parse

import (
	"slices"
	"strings"
)

// Suggest returns the valid names that mean the same as the typed one: those for which it is
// another tool's name or an abbreviation, or else those that are a slip of the fingers away.
// A name that merely looks alike is never offered, since people take the advice.
func Suggest[T ~string](typed string, valid []T) []T {
	const longest = 60
	if len(typed) > longest {
		return nil
	}
	have := words(typed)
	isSame := func(name string) bool {
		return slices.Equal(slices.Sorted(slices.Values(have)), slices.Sorted(slices.Values(words(name))))
	}
	for _, fits := range []func(name string) bool{
		func(name string) bool {
			return isSame(name) || slices.ContainsFunc(strings.Fields(synonyms[name]), isSame)
		},
		func(name string) bool { return slices.EqualFunc(have, words(name), isSlip) },
	} {
		if found := slices.DeleteFunc(slices.Clone(valid), func(name T) bool { return !fits(string(name)) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// words splits a name, and spells out its abbreviations.
func words(name string) []string {
	list := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("_-/. ", r) })
	for i, word := range list {
		list[i] = Fold(word)
		if full, ok := abbreviations[list[i]]; ok {
			list[i] = full
		}
	}
	return list
}

// isSlip reports whether a typed word is the wanted one, but for a slip. The shorter the word, the
// sooner a change makes another word of it, as from min to max or from auc to mcc.
func isSlip(typed, want string) bool {
	switch distance := editDistance(typed, want); {
	case distance == 0:
		return true
	case slices.Contains(otherTerms, typed):
		return false
	case len(want) <= 3: // only two letters swapped
		return distance == 1 && len(typed) == len(want) && strings.Trim(want, typed) == "" && strings.Trim(typed, want) == ""
	case len(want) >= 8 && distance == 2:
		return typed[0] == want[0] // unbalanced is not balanced
	default:
		return distance == 1
	}
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours from a to b.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
