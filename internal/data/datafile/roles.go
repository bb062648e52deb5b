package datafile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var labelName = regexp.MustCompile(`(?i)^(y|gnd|(class|true|target)?[ _.-]?(labels?|class(es)?|targets?|category|digit|species)([ _.-]?(id|name))?)$`)

// columnRoles says which columns of a table are the labels, the id and the features. It decides on
// all rows, so that two domains of one file agree.
type columnRoles struct {
	r     *reader
	table columnTable
	cols  []*column

	label, id   *column // may be nil
	likelyID    string  // see [Table.LikelyID]
	conditions  []condition
	chosen      []*column        // the features, if the request names them
	byName      bool             // chosen is what Request.Columns names
	categorical map[*column]bool // the request says so
	dropped     map[*column]bool // no features, unless they are chosen
	transposed  bool             // the samples are the columns
}

// newColumnRoles gives the roles that the request or the header names.
func (r *reader) newColumnRoles(table columnTable) (*columnRoles, error) {
	p := &columnRoles{r: r, table: table, cols: table.columns(), categorical: map[*column]bool{}, dropped: map[*column]bool{}}
	excluded, err := p.selectColumns("exclude", r.Exclude)
	if err != nil {
		return nil, err
	}
	for _, c := range excluded {
		p.dropped[c] = true
	}
	categorical, err := p.selectColumns("categorical", r.Categorical)
	if err != nil {
		return nil, err
	}
	for _, c := range categorical {
		p.categorical[c] = true
	}
	if r.ID != "" {
		if p.id, err = p.selectColumn("id", r.ID); err != nil {
			return nil, err
		}
		p.dropped[p.id] = true
	}
	if r.Labels != "" && r.Labels != NoLabels {
		if p.label, err = p.selectColumn("labels", r.Labels); err != nil {
			return nil, err
		}
	}
	if err := p.chooseFeatures(); err != nil {
		return nil, err
	}
	if err := p.readConditions(); err != nil {
		return nil, err
	}
	p.recallRoles()
	if p.label == nil {
		err = p.findNamedLabel()
	}
	for _, condition := range p.conditions {
		p.dropped[condition.column] = true
	}
	return p, err
}

// chooseFeatures finds the columns that features names, or that a model expects. With both, the
// columns of features stand in for the model's by position, unless they have its names.
func (p *columnRoles) chooseFeatures() (err error) {
	if p.chosen, err = p.selectColumns("features", p.r.Features); err != nil {
		return err
	}
	hasNames := slices.ContainsFunc(p.cols, func(c *column) bool { return c.name != "" })
	if !hasNames || len(p.r.Columns) == 0 || p.r.Columns[0].Name == "" {
		return nil
	}
	among := p.chosen
	if among == nil {
		among = p.cols
	}
	found, lacking := p.selectExpected(among)
	switch {
	case lacking == nil:
		p.chosen, p.byName = found, true
	case p.chosen == nil:
		return usererr.Errorf("it lacks %d of the %d columns that are needed: %s; %s; rename them, or set features to the columns that stand for them, in order",
			len(lacking), len(p.r.Columns), abridge(lacking), p.describeColumns())
	}
	return nil
}

// recallRoles finds the labels and the id by the names that they had in training, or in the other domain.
func (p *columnRoles) recallRoles() {
	isChosen := map[*column]bool{}
	for _, c := range p.chosen {
		isChosen[c] = true
	}
	first := func(matches func(*column) bool) *column {
		for _, c := range p.remaining() {
			if c.name != "" && c.width == 1 && !isChosen[c] && matches(c) {
				return c
			}
		}
		return nil
	}
	p.label = cmp.Or(p.label, first(func(c *column) bool { return strings.EqualFold(c.name, p.r.LabelName) }))
	rival := first(func(c *column) bool { return labelName.MatchString(c.name) && !strings.EqualFold(c.name, "y") })
	if p.label != nil && rival != nil && p.r.Labels == "" && p.r.Columns == nil {
		p.r.note("the labels are taken from %s, as in the source, not %s; set labels to choose another", p.label, rival)
	}
	p.label = cmp.Or(p.label, p.labelByPosition())
	p.id = cmp.Or(p.id, first(func(c *column) bool { return strings.EqualFold(c.name, p.r.IDName) }))
	if p.id == nil && p.ignoresOthers() {
		p.id = first(func(c *column) bool {
			if c.index || !idName.MatchString(c.name) {
				return false
			}
			p.load(c)
			return c.fault == nil && !c.isRounded // nothing asked for it, so it must not refuse the file
		})
	}
	if p.id != nil {
		p.dropped[p.id] = true
	}
}

// labelByPosition returns the column that stands where training had its labels, if the table has
// no header, has one column to spare, and that one could hold labels.
func (p *columnRoles) labelByPosition() *column {
	left := p.remaining()
	k := slices.IndexFunc(left, func(c *column) bool { return c.name == "" && strconv.Itoa(c.position) == p.r.LabelName })
	if k < 0 || p.label != nil || p.chosen != nil || len(left) != len(p.r.Columns)+1 {
		return nil
	}
	if !left[k].hasWords && p.labelScore(left[k]) < repeatedNumbers {
		return nil
	}
	p.r.note("the labels are taken from %s, as in training; set labels to choose another", left[k])
	return left[k]
}

// ignoresOthers reports whether a column has a role only if its name gives it one.
func (p *columnRoles) ignoresOthers() bool { return p.byName && p.r.Predicting }

// findNamedLabel also runs when labels are not wanted, so that they never become a feature.
func (p *columnRoles) findNamedLabel() error {
	named := filter(p.remaining(), func(c *column) bool {
		return labelName.MatchString(c.name) && c.width == 1 && !(p.byName && slices.Contains(p.chosen, c))
	})
	if len(named) > 1 {
		named = prefer(named, func(c *column) bool { return !p.categorical[c] && !p.isCondition(c) })
	}
	if len(named) > 1 || slices.ContainsFunc(p.cols, func(c *column) bool { return strings.EqualFold(c.name, "x") && c.width == 1 }) {
		named = filter(named, func(c *column) bool { return !strings.EqualFold(c.name, "y") }) // then it is a coordinate
	}
	switch {
	case len(named) > 1 && p.ignoresOthers():
	case len(named) > 1 && p.r.Labels != NoLabels:
		return bothLabelsError(named[0], named[1])
	case len(named) > 0:
		p.label = named[0]
		others := filter(p.remaining(), func(c *column) bool { return c.class || isNamedLikeOutcome(c) })
		if len(others) > 0 && p.r.Labels == "" {
			p.r.note("the labels are taken from %s, not %s; set labels to choose another", p.label, others[0])
		}
	}
	return nil
}

// features returns the columns that the request names, or else all that have no other role. It
// settles the kind of each.
func (p *columnRoles) features() ([]*column, error) {
	var features []*column
	if p.chosen != nil {
		features = filter(p.chosen, func(c *column) bool { return c != p.label && (p.byName || !p.dropped[c]) })
	}
	if p.chosen == nil || p.label == nil && p.r.Labels != NoLabels && !p.ignoresOthers() {
		if err := p.inferRoles(); err != nil {
			return nil, err
		}
	}
	if p.chosen == nil {
		features = p.remaining()
	}
	if totalWidth(features) != len(p.r.Columns) {
		p.settleKinds(features)
		features = p.leaveOut(features)
	}
	if totalWidth(features) == len(p.r.Columns) {
		p.applyExpectedKinds(features)
	}
	for _, c := range features {
		if c.fault != nil {
			return nil, c.fault
		}
		if c.featureFault != nil {
			return nil, c.featureFault
		}
	}
	return features, nil
}

// inferRoles finds the ids and the labels among the columns that are not chosen as features.
func (p *columnRoles) inferRoles() error {
	for _, c := range p.chosen {
		p.dropped[c] = true
	}
	if err := p.dropIdentifiers(); err != nil {
		return err
	}
	return p.guessLabel()
}

// remaining returns the columns that have no role yet.
func (p *columnRoles) remaining() []*column {
	return filter(p.cols, func(c *column) bool { return !p.dropped[c] && c != p.label })
}

// load makes sure that each of the columns has its cells, or a fault.
func (p *columnRoles) load(cols ...*column) {
	var lacking []*column
	seen := map[*column]bool{nil: true}
	for _, c := range cols {
		if !seen[c] && c.cells == nil && c.fault == nil {
			lacking = append(lacking, c)
		}
		seen[c] = true
	}
	if len(lacking) > 0 {
		p.table.load(lacking)
	}
}

// locate names the first cell of a column that has the value of that index.
func (p *columnRoles) locate(c *column, code int) string {
	return p.table.location(c.cells.firstRow(code)) + ", " + c.String()
}

func totalWidth(cols []*column) (width int) {
	for _, c := range cols {
		width += c.width
	}
	return width
}
