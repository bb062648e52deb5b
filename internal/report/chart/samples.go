package chart

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	mostShown    = 20 // samples of a domain
	samplesInRow = 10
)

// stage is the shown samples of both domains at one point on their way through a model.
type stage struct {
	name      string
	projected bool // the rows lie in the dictionary's space
	rows      [2]*mat.Dense
}

// stages returns X, and PX and BS if the model has a projection and a dictionary.
func (m *codedModel) stages() ([]stage, error) {
	x, px, bs := stage{name: "X"}, stage{name: "PX", projected: true}, stage{name: "BS", projected: true}
	dictionary := m.Solver.Dictionary()
	for i, d := range m.domains {
		x.rows[i] = mat.DenseCopyOf(pickedRows{d.x, d.shown})
		if m.projection(&d) != nil {
			var err error
			if px.rows[i], err = m.Solver.Project(d.domain, x.rows[i]); err != nil {
				return nil, err
			}
		}
		if dictionary != nil {
			bs.rows[i] = times(mat.DenseCopyOf(pickedRows{d.codes, d.shown}), dictionary)
		}
	}
	return slices.DeleteFunc([]stage{x, px, bs}, func(s stage) bool { return s.rows[0] == nil }), nil
}

func drawSamples(f *figure, m *codedModel) error {
	stages, err := m.stages()
	if err != nil {
		return err
	}
	f.note("Training samples, one of each class in turn.")
	switch len(stages) {
	case 1:
		f.note("X is after preprocessing; the %s model neither projects nor rebuilds it.", m.Config.Model)
	case 2:
		f.note("X is after preprocessing, and BS is rebuilt from its codes; the %s model has no projection.", m.Config.Model)
	default:
		f.note("X is after preprocessing, PX is its projection, and BS is PX rebuilt from its codes.")
	}
	ways := [2]wayBack{m.wayBack(&m.domains[0]), m.wayBack(&m.domains[1])}
	if ways[0].images() && ways[1].images() {
		return addSampleImages(f, m, stages, ways)
	}
	addSampleStrips(f, m, stages)
	return nil
}

func addSampleImages(f *figure, m *codedModel, stages []stage, ways [2]wayBack) error {
	for _, s := range stages {
		var sheets [2]sheet
		for i, d := range m.domains {
			stretch, err := m.stretches(&d)
			if err != nil {
				return err
			}
			rows := s.rows[i]
			if s.projected {
				rows = ways[i].features(rows)
			}
			rows = ways[i].samples(rows, stretch)
			lo, hi := bulk(rows)
			sheets[i] = sheet{s.name + ", " + d.side.String(), spanning(rows, lo, hi), ways[i].shape, greys, samplesInRow, white}
		}
		f.addSheets(sheets[0], sheets[1])
	}
	f.note("Each panel runs from black to white over the middle 99%% of its own values.")
	ways[0].explain(f)
	return nil
}

func addSampleStrips(f *figure, m *codedModel, stages []stage) {
	var all []*mat.Dense
	for _, s := range stages {
		all = append(all, s.rows[:]...)
	}
	lo, hi := bulk(all...)
	colors := blues
	if lo < 0 {
		colors, lo, hi = signed, min(lo, -hi), max(hi, -lo)
	}
	for _, s := range stages {
		var panels []panel
		for i, d := range m.domains {
			panels = append(panels, stripPanel(s.name+", "+d.side.String(), spanning(s.rows[i], lo, hi), colors, "sample", m.coordinate(s.projected)))
		}
		f.addPanels(panels, 190, 80)
	}
	f.addColorBar(colors, barScale("value", lo, hi))
	f.note("The samples are not images, so each is a row. The colours span the middle 99%% of the values.")
	noteAveraging(f, all...)
}

// bulk returns the range of the middle 99% of the values, so that a few do not wash out the rest.
// Where those are all equal, it returns the whole range.
func bulk(matrices ...*mat.Dense) (lo, hi float64) {
	var values []float64
	for _, m := range matrices {
		all := m.RawMatrix().Data
		values = append(values, pick(all, evenly(len(all), 50_000))...)
	}
	slices.Sort(values)
	if cut := len(values) / 200; values[cut] < values[len(values)-1-cut] {
		values = values[cut : len(values)-cut]
	}
	return values[0], values[len(values)-1]
}
