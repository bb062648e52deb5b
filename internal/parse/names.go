// Package parse reads names and values as people type them, and suggests what a slip meant.
package parse

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var spelling = strings.NewReplacer("λ", "lambda", "μ", "mu", "γ", "gamma", "κ", "kappa", "_", "", "-", "", " ", "")

// Fold reduces a name to what tells it from the others, so that "λ_retain", "Lambda-Retain" and
// "lambda_retain" are one name. NFKC turns the micro sign into μ, and subscripts into letters.
func Fold(name string) string {
	return spelling.Replace(strings.ToLower(norm.NFKC.String(name)))
}

// Match returns the valid name that the typed one stands for.
func Match[T ~string](typed string, valid []T) (T, bool) {
	folded := Fold(typed)
	for _, name := range valid {
		if Fold(string(name)) == folded {
			return name, true
		}
	}
	return "", false
}

// Unknown says that the typed name is not valid, and offers the nearest one or else all of them.
func Unknown[T ~string](what, typed string, valid []T) error {
	if runes := []rune(typed); len(runes) > 60 {
		typed = string(runes[:60]) + "…"
	}
	if key, _, found := strings.Cut(typed, ":"); found {
		if _, ok := Match(key, valid); ok {
			return fmt.Errorf("unknown %s %q; put a space after the colon", what, typed)
		}
	}
	if name, ok := nearest(typed, valid); ok {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, typed, name)
	}
	return fmt.Errorf("unknown %s %q; use %s", what, typed, Join(valid, "or"))
}

// OneOf returns the error of [Unknown] unless name is exactly one of the valid ones.
func OneOf[T ~string](what string, name T, valid []T) error {
	if slices.Contains(valid, name) {
		return nil
	}
	return Unknown(what, string(name), valid)
}

// nearest returns the valid name that is a few edits away from the typed one, or else one
// that contains it or that it contains.
func nearest[T ~string](typed string, valid []T) (T, bool) {
	folded := Fold(typed)
	var best T
	least := len(folded)/3 + 2
	for _, name := range valid {
		if strings.HasPrefix(string(name), typed+"_") && strings.Contains(typed, "_") {
			return name, true // only its last word is missing
		}
	}
	for _, name := range valid {
		if d := editDistance(folded, Fold(string(name))); d < least && d < len(name) {
			best, least = name, d
		}
	}
	for _, name := range valid {
		other := Fold(string(name))
		if best == "" && min(len(folded), len(other)) >= 3 && (strings.Contains(other, folded) || strings.Contains(folded, other)) {
			best = name
		}
	}
	return best, best != ""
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

// Join lists words as "a, b or c".
func Join[T ~string](words []T, conjunction string) string {
	var out strings.Builder
	for i, word := range words {
		switch {
		case i > 0 && i == len(words)-1:
			out.WriteString(" " + conjunction + " ")
		case i > 0:
			out.WriteString(", ")
		}
		out.WriteString(string(word))
	}
	return out.String()
}
