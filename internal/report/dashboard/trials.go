package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

const (
	trialsPerPage = 50
	failuresRead  = 1000 // of a study, for their reasons
	reasonsShown  = 5
)

// heading introduces a study.
type heading struct {
	Status store.Status
	Study  *study.Study
	Tabs   []link
}

func readHeading(ctx context.Context, source Source, name string) (h heading, err error) {
	if h.Status, err = source.Status(ctx, name); err != nil {
		return h, err
	}
	h.Study, err = source.Definition(ctx, name)
	return h, err
}

// open begins one of a study's tabs.
func (d *dashboard) open(ctx context.Context, a address) (frame, heading, error) {
	name := a.get("study")
	h, err := readHeading(ctx, d.Store, name)
	h.Tabs = []link{
		{"Findings", at("study", name).String(), a.path == "study"},
		{"Trials", at("trials", name).String(), a.path == "trials"},
	}
	f := frame{Title: name, Trail: []link{h.link()}, Refresh: idleRefresh}
	if h.Status.Unfinished() > 0 {
		f.Refresh = busyRefresh
	}
	return f, h, err
}

func (h heading) link() link {
	return link{Text: h.Status.Study, URL: at("study", h.Status.Study).String()}
}

// Tally counts the trials of each state that has any.
func (h heading) Tally() (tally []store.Tally) {
	for _, state := range []store.State{store.Succeeded, store.Pruned, store.Failed, store.Cancelled, store.Running, store.Queued, store.Pending} {
		if n := trialsIn(h.Status, state); n > 0 {
			tally = append(tally, store.Tally{State: state, Trials: n})
		}
	}
	return tally
}

// parameterColumns names the parameters that tell a study's configurations apart, and the model.
func parameterColumns(s *study.Study) []string {
	return append([]string{"model"}, slices.DeleteFunc(s.Searched(), func(name string) bool { return name == "model" })...)
}

// parameterCells leaves blank what the model does not use.
func parameterCells(config study.Config, columns []string) []string {
	cells := make([]string, len(columns))
	for i, name := range columns {
		if value, used := config.Value(name); used {
			cells[i] = analysis.Short(value)
		}
	}
	return cells
}

type trialsPage struct {
	frame
	Heading heading
	Filters []link
	Columns []string
	Rows    []trialRow
	Pager   pager
}

func (trialsPage) template() string { return "trials.html" }

// Span is the number of columns after the first.
func (p trialsPage) Span() int { return len(p.Columns) + 5 }

type trialRow struct {
	store.Result
	Cells []string
}

func (d *dashboard) trials(ctx context.Context, a address) (page, error) {
	f, h, err := d.open(ctx, a)
	if err != nil {
		return nil, err
	}
	state := store.State(a.get("state"))
	p := trialsPage{frame: f, Heading: h, Columns: parameterColumns(h.Study), Pager: newPager(a, trialsIn(h.Status, state), trialsPerPage)}
	for _, t := range append([]store.Tally{{Trials: h.Status.Trials}}, h.Tally()...) {
		to := at("trials", h.Study.Name).with("state", string(t.State))
		p.Filters = append(p.Filters, link{string(cmp.Or(t.State, "all")) + " " + progress.Thousands(t.Trials), to.String(), t.State == state})
	}
	filter := store.Filter{State: state, Page: store.Page{Offset: p.Pager.First - 1, Limit: trialsPerPage}}
	err = d.Store.Results(ctx, h.Study.Name, filter, func(r store.Result) error {
		var config study.Config
		err := json.Unmarshal(r.Params, &config)
		p.Rows = append(p.Rows, trialRow{r, parameterCells(config, p.Columns)})
		return err
	})
	return p, err
}

// failures are the commonest reasons for which a study's trials failed.
type failures struct {
	Total, Read int
	Reasons     []reason
	Others      int // trials that were read, and failed for rarer reasons
}

type reason struct {
	Text    string
	Trials  int
	TrialID string // of the first
}

func readFailures(ctx context.Context, source Source, status store.Status) (failures, error) {
	f := failures{Total: status.Failed}
	if f.Total == 0 {
		return f, nil
	}
	index := map[string]int{}
	err := source.Results(ctx, status.Study, store.Filter{State: store.Failed, Page: store.Page{Limit: min(f.Total, failuresRead)}}, func(r store.Result) error {
		text := *cmp.Or(r.Error, new("no reason was recorded"))
		if _, known := index[text]; !known {
			index[text] = len(f.Reasons)
			f.Reasons = append(f.Reasons, reason{Text: text, TrialID: r.TrialID})
		}
		f.Reasons[index[text]].Trials++
		f.Read++
		return nil
	})
	slices.SortStableFunc(f.Reasons, func(a, b reason) int { return cmp.Compare(b.Trials, a.Trials) })
	shown := min(len(f.Reasons), reasonsShown)
	for _, r := range f.Reasons[shown:] {
		f.Others += r.Trials
	}
	f.Reasons = f.Reasons[:shown]
	return f, err
}
