package imaging

import "math"

// A filter resamples along one axis with a triangle, which widens when it shrinks an image so
// that every input pixel counts. This is Pillow's BILINEAR.
type filter struct {
	first   []int // for each output pixel, the first input pixel that it draws on
	ends    []int // for each output pixel, where its weights end
	weights []float64
}

// set maps the interval from start to start+span of an axis of size pixels onto outputs pixels.
// If padded, the axis continues with zeros. Otherwise the weights of the pixels within it sum to 1.
func (f *filter) set(size, outputs int, start, span float64, padded bool) {
	f.first, f.ends, f.weights = f.first[:0], f.ends[:0], f.weights[:0]
	step := span / float64(outputs)
	radius := max(step, 1)
	slope := 1 / radius
	for o := range outputs {
		centre := start + (float64(o)+0.5)*step - 0.5 // as a pixel index
		from, to := int(math.Floor(centre-radius))+1, int(math.Ceil(centre+radius))
		begin, total := len(f.weights), 0.0
		for i := from; i < to; i++ {
			w := 1 - math.Abs(float64(i)-centre)*slope
			inside := i >= 0 && i < size
			if inside {
				f.weights = append(f.weights, w)
			}
			if inside || padded {
				total += w
			}
		}
		scale := 1 / total
		for k := begin; k < len(f.weights); k++ {
			f.weights[k] *= scale
		}
		f.first, f.ends = append(f.first, max(from, 0)), append(f.ends, len(f.weights))
	}
}

func (f *filter) applyToLine(dst, src []float64) {
	begin := 0
	for o, end := range f.ends {
		sum := 0.0
		for k, w := range f.weights[begin:end] {
			sum += w * src[f.first[o]+k]
		}
		dst[o], begin = sum, end
	}
}

// applyToLines resamples the columns of src, and adds offset to the result.
func (f *filter) applyToLines(dst, src []float64, offset float64) {
	width := len(dst) / len(f.ends)
	begin := 0
	for o, end := range f.ends {
		line := dst[o*width : (o+1)*width]
		for x := range line {
			line[x] = offset
		}
		for k, w := range f.weights[begin:end] {
			for x, v := range src[(f.first[o]+k)*width:][:width] {
				line[x] += w * v
			}
		}
		begin = end
	}
}
