package dataset

import (
	"io"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
)

// WriteNPZ writes the samples as a NumPy .npz, for other tools. With PART for source, target, test
// (the target's, which may be empty) and, if there are such samples, source_test:
//
//	PART_x          float32, a row for each sample
//	PART_y          indices into classes, and −1 for no label
//	PART_rows       each sample's place among those of its file, from 0
//	classes         the names of the classes
//	SIDE_features   the names of the source's or target's features, if its file has any
//
// Words are one-hot encoded as [Draw.Prepare] does it. Missing numbers are NaN, and nothing is scaled.
func (d *Draw) WriteNPZ(w io.Writer) error {
	if err := d.check(); err != nil {
		return err
	}
	classes, train := d.pair.Classes(), [2]*Set{d.SourceTrain, d.TargetTrain}
	words := fitCategories(train)
	arrays := []arrayfile.Array{arrayfile.NewArray("classes", classes)}
	add := func(part string, side Side, set *Set) {
		if set == nil {
			set = &Set{cols: train[side].cols}
		}
		labels, rows := make([]int64, set.rows), make([]int64, set.rows)
		for i, class := range set.classIndices(classes) {
			labels[i], rows[i] = int64(class), int64(set.FileRow(i))
		}
		arrays = append(arrays,
			arrayfile.NewArray(part+"_x", words[side].oneHot(set, nil), set.rows, words[side].width(set.cols)),
			arrayfile.NewArray(part+"_y", labels),
			arrayfile.NewArray(part+"_rows", rows))
	}
	add("source", Source, d.SourceTrain)
	add("target", Target, d.TargetTrain)
	add("test", Target, d.TargetTest)
	if d.SourceTest != nil {
		add("source_test", Source, d.SourceTest)
	}
	for side, set := range train {
		if set.names != nil || set.categories != nil {
			names := oneHotNames(columnsOf(set.cols, set.names, words[side]))
			arrays = append(arrays, arrayfile.NewArray(Side(side).String()+"_features", names))
		}
	}
	return arrayfile.WriteNPZ(w, arrays...)
}
