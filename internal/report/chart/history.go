package chart

import (
	"context"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// rugSpace is the part of the height that a row of marks beneath the dots takes.
const rugSpace = 0.05

var singleLine = draw.LineStyle{Color: darkBlue, Width: 0.7, Dashes: []vg.Length{4, 2}}

// rug marks the trials that ended in one way without an objective.
type rug struct {
	state  store.State
	mark   func(c draw.Canvas, centres ...vg.Point)
	trials []int // their places in the history, from 1
}

func bars(c draw.Canvas, centres ...vg.Point) {
	var lines [][]vg.Point
	for _, p := range centres {
		lines = append(lines, []vg.Point{{X: p.X, Y: p.Y - 2.5}, {X: p.X, Y: p.Y + 2.5}})
	}
	strokes(c, draw.LineStyle{Color: grey, Width: 0.8}, lines...)
}

func crosses(c draw.Canvas, centres ...vg.Point) {
	var lines [][]vg.Point
	for _, p := range centres {
		for _, arm := range []vg.Point{{X: 2, Y: 2}, {X: 2, Y: -2}} {
			lines = append(lines, []vg.Point{p.Sub(arm), p.Add(arm)})
		}
	}
	strokes(c, draw.LineStyle{Color: black, Width: 0.7}, lines...)
}

func (r rug) paint(a area, height float64) {
	var centres []vg.Point
	for _, place := range r.trials {
		if x := a.X(a.x.at(float64(place))); centres == nil || x-centres[len(centres)-1].X >= 1 {
			centres = append(centres, vg.Point{X: x, Y: a.Y(height)})
		}
	}
	r.mark(a.Canvas, centres...)
}

func rugsOf(history []*analysis.Trial) []rug {
	var rugs []rug
	for _, r := range []rug{{state: store.Failed, mark: crosses}, {state: store.Pruned, mark: bars}} {
		for i, trial := range history {
			if trial.State == r.state {
				r.trials = append(r.trials, i+1)
			}
		}
		if r.trials != nil {
			rugs = append(rugs, r)
		}
	}
	return rugs
}

// record is an objective that was the best so far.
type record struct {
	place     int // in the history, from 1
	objective float64
}

// trialRecords returns the records of single trials.
func (t *studyTable) trialRecords(history []*analysis.Trial) []record {
	var records []record
	for i, trial := range history {
		if !math.IsNaN(trial.Objective) && (records == nil || t.Better(trial.Objective, records[len(records)-1].objective)) {
			records = append(records, record{i + 1, trial.Objective})
		}
	}
	return records
}

// records returns those of configurations, each of which counts when its last seed finishes.
func (t *studyTable) records(history []*analysis.Trial) []record {
	var records []record
	finished := make([]int, len(t.Configs))
	for i, trial := range history {
		c := trial.Config
		finished[c.Index]++
		if c.Complete && finished[c.Index] == len(c.Trials) && (records == nil || t.Better(c.Objective.Mean, records[len(records)-1].objective)) {
			records = append(records, record{i + 1, c.Objective.Mean})
		}
	}
	return records
}

func paintRecords(a area, records []record, end int, style draw.LineStyle) {
	var line []vg.Point
	for _, r := range pick(records, evenly(len(records), mostCurvePoints)) {
		at := a.at(float64(r.place), r.objective)
		if line != nil {
			line = append(line, vg.Point{X: at.X, Y: line[len(line)-1].Y})
		}
		line = append(line, at)
	}
	if line != nil {
		last := line[len(line)-1]
		strokes(a.Canvas, style, append(line, vg.Point{X: a.at(float64(end), 0).X, Y: last.Y}))
		dots(a.Canvas, []vg.Point{last}, 2*style.Width, style.Color)
	}
}

func drawHistory(_ context.Context, f *figure, t *studyTable, _ Options) error {
	history := t.History()
	var scored cloud
	lo, hi := meanRange(t.Ranked)
	for i, trial := range history {
		if !math.IsNaN(trial.Objective) {
			scored, lo, hi = append(scored, point{float64(i + 1), trial.Objective}), min(lo, trial.Objective), max(hi, trial.Objective)
		}
	}
	rugs, records, baseline := rugsOf(history), t.records(history), t.baseline()
	var singles []record // a grid runs seed after seed, so that for long no configuration is complete
	if len(t.Study.Seeds) > 1 {
		singles = t.trialRecords(history)
	}
	x, y := countScale("trials finished", 1, max(1, len(history))), linearScale(t.metric(), lo, hi, 5)
	y = y.within(rugSpace*float64(len(rugs)), 1)
	for i, p := range scored {
		scored[i] = point{x.at(p.x), y.at(p.y)}
	}
	f.addPanels([]panel{{x: x, y: y, grid: true, paint: func(a area) {
		paintBaseline(a, baseline)
		scored.paint(a, skyBlue)
		paintRecords(a, singles, len(history), singleLine)
		paintRecords(a, records, len(history), bestLine)
		for i, r := range rugs {
			r.paint(a, rugSpace*(float64(i)+0.6))
		}
	}}}, 0, max(135, 0.42*f.inner()))

	keys := []key{dotKey("trial", skyBlue)}
	if singles != nil {
		keys = append(keys, lineKey("best trial so far", singleLine))
	}
	if records != nil {
		keys = append(keys, lineKey("best configuration so far", bestLine))
	}
	for _, r := range rugs {
		keys = append(keys, key{progress.Count(len(r.trials), string(r.state)+" trial"), func(c draw.Canvas, at vg.Point) { r.mark(c, at) }})
	}
	f.addLegend(append(keys, baselineKeys(baseline)...)...)
	if seeds := len(t.Study.Seeds); seeds > 1 {
		f.note("A configuration counts by its mean, once its %d seeds have all finished.", seeds)
	}
	if scored.crowded() {
		noteThinning(f)
	}
	t.noteGoal(f)
	return nil
}
