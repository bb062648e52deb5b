package chart

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/solver"
)

// leastImageSide is the least height and width of a picture. Any square number of features
// counts as an image to the reader of data, but four or nine of them are seldom one.
const leastImageSide = 4

// wayBack leads from a model's spaces to the pixels of one domain.
type wayBack struct {
	shape      [2]int     // height and width; zeros if the samples are not images
	projection *mat.Dense // P, if the dictionary's coordinates are not the features
	axes       *mat.Dense // of PCA, or nil
	centre     []float64  // of PCA
	mean       []float64  // of standardisation, or nil
	spread     []float64
}

func (m *codedModel) wayBack(d *codedDomain) wayBack {
	var w wayBack
	if _, shape := m.Transform.Input(d.side); min(shape[0], shape[1]) >= leastImageSide {
		w.shape = shape
		if size := m.Config.ImageSize; size > 0 {
			w.shape = [2]int{size, size}
		}
	}
	for _, a := range m.Transform.Arrays() {
		switch a.Name {
		case "pca_axes":
			w.axes = mat.NewDense(a.Shape[0], a.Shape[1], a.Data)
		case "pca_mean":
			w.centre = a.Data
		case d.side.String() + "_mean":
			w.mean = a.Data
		case d.side.String() + "_spread":
			w.spread = a.Data
		}
	}
	if !m.keepsCoordinates() {
		w.projection = m.projection(d)
	}
	return w
}

// projection returns a domain's P, or nil if the model has none.
func (m *codedModel) projection(d *codedDomain) *mat.Dense {
	for _, a := range m.Solver.Arrays() {
		if a.Name == d.domain.String()+"_projection" && len(a.Data) > 0 {
			return mat.NewDense(a.Shape[0], a.Shape[1], a.Data)
		}
	}
	return nil
}

// keepsCoordinates reports whether the dictionary's coordinates are still the features: there is
// no projection, or one that was learnt from the identity. PX is then a picture as it stands,
// and PᵀPX would only be X again.
func (m *codedModel) keepsCoordinates() bool {
	p := m.projection(&m.domains[0])
	if p == nil {
		return true
	}
	rows, columns := p.Dims()
	return m.Config.Model == solver.PTDSC && rows == columns && rows == m.Solver.Features(solver.Target)
}

func (w wayBack) images() bool { return w.shape[0] > 0 }

// features returns rows of the dictionary's space as preprocessed features.
func (w wayBack) features(z *mat.Dense) *mat.Dense { return times(z, w.projection) }

// times returns a·b, or a copy of a if b is nil.
func times(a, b *mat.Dense) *mat.Dense {
	if b == nil {
		return mat.DenseCopyOf(a)
	}
	var product mat.Dense
	product.Mul(a, b)
	return &product
}

// directions returns rows of preprocessed features as differences between images.
func (w wayBack) directions(x *mat.Dense) *mat.Dense {
	pixels := times(x, w.axes)
	for i := 0; i < pixels.RawMatrix().Rows && w.spread != nil; i++ {
		floats.Mul(pixels.RawRowView(i), w.spread)
	}
	return pixels
}

// samples returns rows of preprocessed features as images. Each is first stretched by a factor.
func (w wayBack) samples(x *mat.Dense, stretch []float64) *mat.Dense {
	pixels := times(x, w.axes)
	for i, factor := range stretch {
		row := pixels.RawRowView(i)
		floats.Scale(factor, row)
		if w.centre != nil {
			floats.Add(row, w.centre)
		}
		if w.mean != nil {
			floats.Mul(row, w.spread)
			floats.Add(row, w.mean)
		}
	}
	return pixels
}

// stretches returns the factor that undoes sample_norm for each shown sample of a domain.
func (m *codedModel) stretches(d *codedDomain) ([]float64, error) {
	factors := slices.Repeat([]float64{1}, len(d.shown))
	if m.Config.SampleNorm == 0 {
		return factors, nil
	}
	arrays := m.Transform.Arrays()
	for i := range arrays {
		if arrays[i].Name == "sample_norm" {
			arrays[i].Data = []float64{0}
		}
	}
	unscaled, err := dataset.TransformFromArrays(arrays)
	if err != nil {
		return nil, err
	}
	x, err := unscaled.Apply(d.side, d.read)
	if err != nil {
		return nil, err
	}
	for i := range factors {
		factors[i] = floats.Norm(x.RawRowView(i), 2) / m.Config.SampleNorm
	}
	return factors, nil
}

// explain notes the steps that were undone on the way to pixels.
func (w wayBack) explain(f *figure) {
	var steps []string
	if w.projection != nil {
		steps = append(steps, "the transpose of each domain's P")
	}
	if w.axes != nil {
		steps = append(steps, "the PCA")
	}
	if w.mean != nil {
		steps = append(steps, "each domain's standardisation")
	}
	if steps != nil {
		f.note("Mapped back to pixels through %s.", strings.Join(steps, ", then "))
	}
}
