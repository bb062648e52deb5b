package dashboard

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// unaskedMemory is the most that training may take of the coordinator's memory just because
// someone opened a page.
const unaskedMemory = 512 << 20

// trialView is what both a trial's page and a report show of it.
type trialView struct {
	store.Detail
	Config     study.Config
	Parameters []fact // those that the study searches, or sets to other than their defaults
	Defaults   []fact
	Scored     []fact
	Figures    []figure
}

type fact struct {
	Name, Value, Help string
	Stressed          bool
}

func newTrialView(source retrain.Source, s *study.Study, detail store.Detail) (trialView, error) {
	v := trialView{Detail: detail}
	if err := json.Unmarshal(detail.Params, &v.Config); err != nil {
		return v, err
	}
	searched := s.Searched()
	for _, p := range study.Parameters() {
		value, used := v.Config.Value(p.Name)
		f := fact{p.Name, value.String(), p.Help, slices.Contains(searched, p.Name)}
		switch {
		case !used:
		case f.Stressed || p.Name == "model" || value != p.Default(detail.Model):
			v.Parameters = append(v.Parameters, f)
		default:
			v.Defaults = append(v.Defaults, f)
		}
	}
	for _, name := range study.Scores {
		if x := detail.Get(name); x != nil {
			v.Scored = append(v.Scored, fact{Name: string(name), Value: score(*x), Stressed: name == s.Metric.Name})
		}
	}
	for _, info := range chart.OfTrial(source, detail, retrain.Options{}).Charts() {
		if !info.Trains {
			v.Figures = append(v.Figures, figure{Info: info})
		}
	}
	return v, nil
}

type trialPage struct {
	frame
	Trial    trialView
	Portrait *portrait // nil if there is no model, or it waits for an order
	Steps    int
	Memory   string // that training would take, if it waits for an order or takes too much
	OrderURL string // empty if it takes too much
}

func (trialPage) template() string { return "trial.html" }

func (d *dashboard) trial(ctx context.Context, a address) (page, error) {
	name := a.get("study")
	if a.get("id") == "" {
		return nil, usererr.Errorf("the address names no trial; choose one on the study's page")
	}
	detail, err := d.Store.Trial(ctx, name, a.get("id"))
	if err != nil {
		return nil, err
	}
	s, err := d.Store.Definition(ctx, name)
	if err != nil {
		return nil, err
	}
	p := trialPage{frame: frame{Title: "Trial " + short(detail.TrialID) + " of " + name, Refresh: idleRefresh, Trail: []link{
		{Text: name, URL: at("study", name).String()}, {Text: "trials", URL: at("trials", name).String()}, {Text: short(detail.TrialID)},
	}}}
	if p.Trial, err = newTrialView(d.Store, s, detail); err != nil {
		return nil, err
	}
	switch detail.State {
	case store.Succeeded:
		d.addPortrait(&p, s.Trial(p.Trial.Config, detail.Seed), a)
	case store.Queued, store.Running:
		p.Refresh = busyRefresh
	}
	for i, f := range p.Trial.Figures {
		p.Trial.Figures[i].URL = at("trial-chart", name).with("id", detail.TrialID).with("name", f.Name).with("version", string(detail.State)).String()
	}
	return p, nil
}

func (d *dashboard) addPortrait(p *trialPage, t study.Trial, a address) {
	order, need := a.get("train"), pictureMemory(t)
	if need > d.studio.memory {
		p.Memory = trial.FormatBytes(need)
		return
	}
	p.OrderURL = a.with("train", strconv.FormatInt(time.Now().UnixMilli(), 10)).String()
	if _, known := d.studio.look(p.Trial.TrialID); !known && order == "" && need > unaskedMemory {
		p.Memory = trial.FormatBytes(need)
		return
	}
	p.Portrait, p.Steps = new(d.studio.ask(p.Trial.Detail, order)), trial.Steps(t.Config)
	p.Trial.Figures = append(p.Trial.Figures, p.Portrait.Figures...)
	if !p.Portrait.Done {
		p.Refresh = busyRefresh
	}
}
