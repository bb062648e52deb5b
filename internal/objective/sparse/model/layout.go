package model

import (
	"cmp"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective"
)

// LayoutOf returns what a model remembers of a domain, whose set was read by spec.
func LayoutOf(spec dataset.Spec, set *dataset.Set) objective.Layout {
	schema := set.Schema()
	l := objective.Layout{
		ID: schema.ID, Labels: schema.Labels, MissingValues: spec.MissingValues, Header: spec.Header,
		Separator: spec.Separator, Encoding: spec.Encoding, Worksheet: spec.Worksheet, CaseSensitive: spec.CaseSensitive,
	}
	for _, c := range schema.Features {
		if c.Name != "" {
			l.Features = append(l.Features, c.Name)
		}
	}
	if l.Labels != "" { // these belong to that column, and would be wrong for labels from elsewhere
		l.LabelOffset, l.MissingLabel = spec.LabelOffset, spec.MissingLabel
	}
	return l
}

func (m *Model) layout(side dataset.Side) objective.Layout {
	if side == dataset.Source {
		return m.Layouts.Source
	}
	return m.Layouts.Target
}

// Spec returns the keys for reading a file that is like a domain's own.
func (m *Model) Spec(side dataset.Side, path string) dataset.Spec {
	l := m.layout(side)
	return dataset.Spec{
		Path: path, LabelOffset: l.LabelOffset, MissingLabel: l.MissingLabel, MissingValues: l.MissingValues, Header: l.Header,
		Separator: l.Separator, Encoding: l.Encoding, Worksheet: l.Worksheet, CaseSensitive: l.CaseSensitive,
	}
}

// Schema returns the columns that the model expects of a domain's samples.
func (m *Model) Schema(side dataset.Side) dataset.Schema {
	l, features := m.layout(side), m.Transform.Columns(side)
	if len(l.Features) == len(features) {
		for j, name := range l.Features {
			features[j].Name = name
		}
	}
	other := m.layout(1 - side) // a target often lacks the labels that a later file has
	return dataset.Schema{Features: features, ID: cmp.Or(l.ID, other.ID), Labels: cmp.Or(l.Labels, other.Labels)}
}
