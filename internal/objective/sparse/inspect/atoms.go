package inspect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/report/chart"
)

const maxAtoms = 64 // that the chart shows

func (l *lazyModel) HasAtoms() bool { return slices.Contains(l.kind.Parameters(), "atoms") }

func (l *lazyModel) Atoms() (chart.Atoms, error) {
	m, err := l.load()
	if err != nil {
		return chart.Atoms{}, err
	}
	dictionary := m.Solver.Dictionary()
	atoms := chart.Atoms{Images: m.images()}
	atoms.Total, _ = dictionary.Dims()
	atoms.Column = m.columnName(true)
	for i, d := range m.domains {
		rows := selectRows(dictionary, byUse(d.codes)[:min(atoms.Total, maxAtoms)])
		if atoms.Images != nil {
			toPixels := m.pixelMap(d)
			rows = toPixels.directions(toPixels.unproject(rows))
		}
		atoms.Rows[i] = rows
	}
	return atoms, nil
}

// byUse returns the atoms in descending order of the mean magnitude of their codes.
func byUse(codes *mat.Dense) []int {
	samples, atoms := codes.Dims()
	negatedUse := make([]float64, atoms)
	for i := range samples {
		for k, code := range codes.RawRowView(i) {
			negatedUse[k] -= math.Abs(code)
		}
	}
	return argsort(negatedUse)
}

// columnName names a coordinate of the preprocessed samples, or of their projections.
func (m *encodedModel) columnName(projected bool) string {
	switch {
	case projected && !m.keepsCoordinates():
		return "projected dimension"
	case m.Config.Float("pca") > 0:
		return "principal component"
	}
	return "feature"
}
