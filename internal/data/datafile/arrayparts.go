package datafile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// namedEntry returns the variable that a key names, or the cell or field inside one.
func namedEntry(entries []arrayfile.Entry, key, typed string) (arrayfile.Entry, error) {
	name, holder := strings.TrimPrefix(typed, "/"), "the file"
	for {
		found := filter(entries, func(e arrayfile.Entry) bool { return strings.EqualFold(e.Name, name) })
		found = prefer(found, func(e arrayfile.Entry) bool { return e.Name == name })
		if len(found) == 1 {
			return found[0], nil
		}
		around := filter(entries, func(e arrayfile.Entry) bool { return isInside(name, e) })
		around = prefer(around, func(e arrayfile.Entry) bool { return strings.HasPrefix(name, e.Name) })
		if len(around) != 1 {
			return arrayfile.Entry{}, usererr.Errorf("%s is %q, which is neither a file nor a variable; %s holds: %s", key, typed, holder, describeEntries(allArrays(entries)))
		}
		var err error
		name, _ = around[0].PartName(name)
		if entries, err = around[0].Parts(); err != nil {
			return arrayfile.Entry{}, err
		}
		holder = around[0].Name
	}
}

func isInside(name string, e arrayfile.Entry) bool {
	_, inside := e.PartName(name)
	return inside
}

// isContainer reports whether e is a struct or a cell array, and of no use but for its parts.
func isContainer(e arrayfile.Entry) bool { return e.HasParts() && e.Kind == arrayfile.Unusable }

// maxOpened bounds the containers that a search looks into, as each may unpack a whole variable.
const maxOpened = 32

// openContainers replaces the containers that are wanted by their parts, from the outside in.
// One that cannot be listed stays as it is, and fails only if it is named.
func openContainers(entries []arrayfile.Entry, wanted func(arrayfile.Entry) bool) []arrayfile.Entry {
	var result []arrayfile.Entry
	opened := 0
	for queue := slices.Clone(entries); len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if opened < maxOpened && isContainer(e) && wanted(e) {
			opened++
			if parts, err := e.Parts(); err == nil && len(parts) > 0 {
				queue = append(queue, parts...)
				continue
			}
		}
		result = append(result, e)
	}
	return result
}

func allArrays(entries []arrayfile.Entry) []arrayfile.Entry {
	return openContainers(entries, func(arrayfile.Entry) bool { return true })
}

// checkNotContainer refuses a struct or cell array where an array is needed, and lists what it holds.
func checkNotContainer(e arrayfile.Entry, key string) error {
	if !isContainer(e) {
		return nil
	}
	parts, err := e.Parts()
	if err != nil {
		return err
	}
	what, _, _ := strings.Cut(e.Reason, ";")
	return usererr.Errorf("variable %q is %s; set %s to one of its parts: %s", e.Name, what, key, describeEntries(allArrays(parts)))
}

var lastField = regexp.MustCompile(`^(.*\.)?([^.{(]*)(.*)$`)

// splitName parts an entry's own name from its place, which samples and their labels have in
// common: train/X and train/y, src.X and src.y, or X{2} and Y{2}.
func splitName(e arrayfile.Entry) (base, place string) {
	m := lastField.FindStringSubmatch(e.Name)
	if !e.IsPart || m == nil {
		return path.Base(e.Name), path.Dir(e.Name)
	}
	return m[2], m[1] + m[3]
}

func baseName(e arrayfile.Entry) string {
	base, _ := splitName(e)
	return base
}

func samePlace(a, b arrayfile.Entry) bool {
	_, placeOfA := splitName(a)
	_, placeOfB := splitName(b)
	return placeOfA == placeOfB
}

// labelCandidates returns the entries that may hold the labels of features. A cell or field counts
// only in the features' own place, so that one domain never gets the labels of another.
func labelCandidates(features arrayfile.Entry, entries []arrayfile.Entry) []arrayfile.Entry {
	if features.IsPart {
		entries = openContainers(entries, func(e arrayfile.Entry) bool { return isInside(features.Name, e) || hasLabelsName(e) })
	}
	return filter(entries, func(e arrayfile.Entry) bool {
		return e.Name != features.Name && !idName.MatchString(baseName(e)) && (!e.IsPart || samePlace(e, features))
	})
}

func hasLabelsName(e arrayfile.Entry) bool { return labelsVariable.MatchString(baseName(e)) }
