package datafile

import (
	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// samplesLast reports whether the samples of an array lie along its last axis, not its first.
// labels is the number of labels, or 0 if there are none.
func (r *reader) samplesLast(shape []int, labels int) (bool, error) {
	first, last := shape[0], shape[len(shape)-1]
	switch {
	case len(shape) == 1 || r.SamplesIn == "rows" && (labels == 0 || labels == first):
		return false, nil
	case r.SamplesIn == "columns" && (labels == 0 || labels == last):
		return true, nil
	case r.SamplesIn != "":
		return false, usererr.Errorf("it is %s, which with samples_in: %s does not fit %d labels; correct samples_in or labels", arrayfile.FormatShape(shape), r.SamplesIn, labels)
	case labels == 0:
		alongFirst, alongLast := arrayfile.Product(shape[1:]...), arrayfile.Product(shape[:len(shape)-1]...)
		// Without labels, a shape such as 28×28×1000 is taken for a stack of square images.
		squares := len(shape) == 3 && first == shape[1] && first != last && last > 1 && r.expectedFeatures() == 0
		transpose := squares || alongLast == r.expectedFeatures() && alongFirst != alongLast
		if transpose {
			r.note("it is %s, and is read as %d samples of %d features; set samples_in: rows if that is wrong", arrayfile.FormatShape(shape), last, alongLast)
		}
		return transpose, nil
	case labels == first && labels == last && labels > 1:
		return false, usererr.Errorf("it is %s with %d labels, so the samples could be rows or columns; set samples_in: rows or samples_in: columns", arrayfile.FormatShape(shape), labels)
	case labels != first && labels != last:
		return false, usererr.Errorf("it is %s, but there are %d labels%s; name the labels that belong to these samples", arrayfile.FormatShape(shape), labels, r.inLabelFile())
	}
	return labels != first, nil
}

func (r *reader) inLabelFile() string {
	if r.labelsPath == "" {
		return ""
	}
	return " in " + r.labelsPath
}

// imageShape returns the height and width of a sample that has two axes, apart from a single
// channel before or after them. Otherwise it returns zeros.
func imageShape(axes []int) (height, width int) {
	if len(axes) == 3 && axes[2] == 1 {
		axes = axes[:2]
	} else if len(axes) == 3 && axes[0] == 1 {
		axes = axes[1:]
	}
	if len(axes) != 2 || axes[0] == 1 || axes[1] == 1 {
		return 0, 0
	}
	return axes[0], axes[1]
}
