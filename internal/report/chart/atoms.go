package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
	"github.com/sparsesweep/sparsesweep/solver"
)

const (
	mostAtoms  = 64
	atomsInRow = 8
)

func hasDictionary(t *storedTrial) error {
	if !slices.Contains(solver.Kind(t.Model).Parameters(), "atoms") {
		return usererr.Errorf("the trial has no atoms, because the %s model has no dictionary", t.Model)
	}
	return hasModel(t)
}

func drawAtoms(f *figure, m *codedModel) error {
	dictionary := m.Solver.Dictionary()
	total, _ := dictionary.Dims()
	ways := [2]wayBack{m.wayBack(&m.domains[0]), m.wayBack(&m.domains[1])}
	images := ways[0].images() && ways[1].images()
	var sheets [2]sheet
	var panels []panel
	for i, d := range m.domains {
		title := "Most used by the " + d.side.String()
		atoms := mat.DenseCopyOf(pickedRows{dictionary, byUse(d.codes)[:min(total, mostAtoms)]})
		if w := ways[i]; images {
			sheets[i] = sheet{title, eachAboutZero(w.directions(w.features(atoms))), w.shape, signed, atomsInRow, darkGrey}
		} else {
			panels = append(panels, stripPanel(title, eachAboutZero(atoms), signed, "atom, by use", m.coordinate(true)))
		}
	}
	if total > mostAtoms {
		f.note("The first %d of %s, by the mean magnitude of their codes in each domain.", mostAtoms, progress.Count(total, "atom"))
	} else {
		f.note("%s, sorted by the mean magnitude of their codes in each domain.", progress.Count(total, "atom"))
	}
	if images {
		f.addSheets(sheets[0], sheets[1])
		ways[0].explain(f)
	} else {
		f.addPanels(panels, 190, 170)
		f.note("The samples are not images, so each atom is a row.")
		noteAveraging(f, dictionary)
	}
	f.addColorBar(signed, barScale("value, over the atom's largest magnitude", -1, 1))
	return nil
}

// byUse returns the atoms in order of the falling mean magnitude of their codes.
func byUse(codes *mat.Dense) []int {
	samples, atoms := codes.Dims()
	use := make([]float64, atoms)
	for i := range samples {
		for k, code := range codes.RawRowView(i) {
			use[k] += math.Abs(code)
		}
	}
	order := evenly(atoms, atoms)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(use[b], use[a]) })
	return order
}

// coordinate names a coordinate of the preprocessed samples, or of their projections.
func (m *codedModel) coordinate(projected bool) string {
	switch {
	case projected && !m.keepsCoordinates():
		return "projected dimension"
	case m.Config.PCA > 0:
		return "principal component"
	}
	return "feature"
}
