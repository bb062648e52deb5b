package arrayfile

import (
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
)

// referredParts describes the objects that the first references of a dataset point to.
func (m mat73) referredParts(d *hdf5.Dataset, name func(at int) string) ([]Entry, error) {
	resolver := m.file.NewResolver()
	parts := make([]Entry, min(Product(d.Shape()...), maxParts))
	return parts, scanEach(m.in, d, func(at int, reference []byte) error {
		if at >= len(parts) {
			return nil
		}
		o, err := resolver.Object(reference)
		if err == nil {
			parts[at] = m.entry(name(at), o)
		}
		return err
	})
}

// structEntry describes a group with a member for each field. In a struct array, that member has
// no class, and refers to the field's value in each element.
func (m mat73) structEntry(name string, group *hdf5.Object) Entry {
	fields, err := m.file.Members(group)
	if err != nil {
		return unreadable(name, err)
	}
	spansElements := func(field hdf5.Member) bool {
		return field.Dataset != nil && field.Dataset.Type.Class == hdf5.Reference && matClass(field.Object) == ""
	}
	e := unusable(name, []int{1, 1}, reasonStruct)
	if i := slices.IndexFunc(fields, spansElements); i >= 0 {
		e.Shape = Entry{Shape: fields[i].Dataset.Shape()}.Transposed().Shape
	}
	elements := e.Len()
	return e.withParts(m.in, func() (parts []Entry, err error) {
		for _, field := range fields {
			nameAt := func(at int) string { return fieldName(name, elements, at, field.Name) }
			if !spansElements(field) {
				parts = append(parts, m.entry(nameAt(0), field.Object))
				continue
			}
			values, err := m.referredParts(field.Dataset, nameAt)
			if err != nil {
				return nil, err
			}
			if parts = append(parts, values...); len(parts) > maxFields {
				break
			}
		}
		return parts, nil
	})
}
