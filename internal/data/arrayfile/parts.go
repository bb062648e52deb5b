package arrayfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxParts is how many cells of a cell array, or elements of a struct array, can be named.
const maxParts = 1000

// maxFields ends the listing of a struct array whose elements have many fields each.
const maxFields = 100_000

// HasParts reports whether the entry is one of MATLAB's cell arrays or structs.
func (e Entry) HasParts() bool { return e.parts != nil }

// Parts lists the cells or fields directly inside the entry. They are named as in MATLAB: X{2},
// src.X or domains(2).X. Listing them may unpack the whole variable.
func (e Entry) Parts() ([]Entry, error) {
	if e.parts == nil {
		return nil, nil
	}
	parts, err := e.parts()
	return parts, e.wrapError(err)
}

// withParts returns the entry with a function that lists its parts, which is called at most once.
func (e Entry) withParts(in input, list func() ([]Entry, error)) Entry {
	e.parts = sync.OnceValues(func() ([]Entry, error) {
		parts, err := list()
		for i := range parts {
			parts[i].in, parts[i].IsPart = in, true
		}
		return parts, err
	})
	return e
}

func cellName(array string, at int) string { return fmt.Sprintf("%s{%d}", array, at+1) }

func fieldName(array string, elements, at int, field string) string {
	if elements == 1 {
		return array + "." + field
	}
	return fmt.Sprintf("%s(%d).%s", array, at+1, field)
}

var subscripts = regexp.MustCompile(`^([{(]) *(\d{1,9}) *(?:, *(\d{1,9}) *)?([})])`)

// PartName reports whether a typed name points inside the entry, and spells its next step as
// [Entry.Parts] does. So X{1, 2} becomes X{2}, and s(1).X becomes s.X if s has one element.
func (e Entry) PartName(typed string) (name string, inside bool) {
	n := len(e.Name)
	if !e.HasParts() || len(typed) <= n || !strings.EqualFold(typed[:n], e.Name) {
		return "", false
	}
	m := subscripts.FindStringSubmatch(typed[n:])
	if m == nil {
		return typed, typed[n] == '.'
	}
	array, rest := typed[:n], typed[n+len(m[0]):]
	index, _ := strconv.Atoi(m[2]) // the pattern allows only digits
	if column, err := strconv.Atoi(m[3]); err == nil {
		if len(e.Shape) == 0 || index < 1 || index > e.Shape[0] {
			return typed, true
		}
		index += (column - 1) * e.Shape[0]
	}
	if m[1] == "(" && index == 1 && e.Len() == 1 {
		return array + rest, true
	}
	return array + m[1] + strconv.Itoa(index) + m[4] + rest, true
}
