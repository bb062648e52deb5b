package study

import (
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Narrow reduces the study to one trial: its first seed, and the first value of each parameter
// unless an assignment such as "mu=1e3" gives another. It refuses a parameter that none of the
// study's models uses, and returns the names of those that only the chosen model does not use.
func (d *Document) Narrow(assignments []string) (ignored []string, err error) {
	s := &d.Study
	models := slices.Clone(s.Parameters.models())
	space := Space{}
	for name, dimension := range s.Parameters {
		space[name] = List(dimension.First())
	}
	var assigned []*Parameter
	for _, assignment := range assignments {
		name, text, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, usererr.Errorf("%s: want NAME=VALUE, as in mu=1e3", assignment)
		}
		p, err := Find(name)
		if err != nil {
			return nil, usererr.Errorf("%s: %w", assignment, err)
		}
		v, err := p.Parse(text)
		if err != nil {
			return nil, usererr.Errorf("%s: %w", p.Name, err)
		}
		space[p.Name], assigned = List(v), append(assigned, p)
		delete(d.lines, "parameters."+p.Name) // the file is no longer to blame for it
	}
	model := space.models()[0]
	if !slices.Contains(models, model) {
		models = append(models, model)
	}
	for _, p := range assigned {
		if err := p.checkUsed(models); err != nil {
			return nil, usererr.Errorf("%s: %w", p.Name, err)
		}
		if !p.UsedBy(model.text) {
			ignored = append(ignored, p.Name)
		}
	}
	for _, p := range parameters {
		if !p.UsedBy(model.text) {
			delete(space, p.Name)
		}
	}
	s.Method, s.RunCap, s.Seeds, s.Parameters = Grid, 0, s.Seeds[:1], space
	return ignored, nil
}
