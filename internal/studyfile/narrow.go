package studyfile

import (
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Narrow reduces the study to one trial: its first seed, and the first value of each parameter
// unless an assignment such as "mu=1e3" gives another. It refuses a parameter that none of the
// study's models uses, and returns the names of those that only the chosen model does not use.
func (d *Document) Narrow(assignments []string) (ignored []string, err error) {
	s := &d.Study
	models := s.Space().Models()
	space := param.Dimensions{}
	for name, dimension := range s.Parameters {
		space[name] = param.List(dimension.First())
	}
	var assigned []*param.Parameter
	for _, assignment := range assignments {
		name, text, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, usererr.Errorf("%s: want NAME=VALUE, as in mu=1e3", assignment)
		}
		p, err := params.Table.Find(name)
		if err != nil {
			return nil, usererr.Errorf("%s: %w", assignment, err)
		}
		v, err := p.Parse(text)
		if err != nil {
			return nil, usererr.Errorf("%s: %w", p.Name, err)
		}
		space[p.Name], assigned = param.List(v), append(assigned, p)
		delete(d.lines, "parameters."+p.Name) // an error in it is not at a line of the file
	}
	model := param.Space{Table: params.Table, Dimensions: space}.Models()[0]
	if !slices.Contains(models, model) {
		models = append(models, model)
	}
	for _, p := range assigned {
		if err := p.CheckUsed(models); err != nil {
			return nil, usererr.Errorf("%s: %w", p.Name, err)
		}
		if !p.UsedBy(model) {
			ignored = append(ignored, p.Name)
		}
	}
	for _, p := range params.Table.Parameters {
		if !p.UsedBy(model) {
			delete(space, p.Name)
		}
	}
	s.Method, s.RunCap, s.Seeds, s.Parameters = study.Grid, 0, s.Seeds[:1], space
	return ignored, nil
}
