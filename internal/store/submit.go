package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// SubmitOptions say what may happen to a study that already has the name.
type SubmitOptions struct {
	Replace bool `json:"replace,omitempty"` // start it afresh, whatever it was
	Upgrade bool `json:"upgrade,omitempty"` // start it afresh if it is of another revision
}

// Receipt says what a submission did to a study.
type Receipt struct {
	Study    string `json:"study"`
	Trials   int    `json:"trials"`   // in the submitted space
	Added    int    `json:"added"`    // of those, new to the study
	Finished int    `json:"finished"` // of those, with an outcome already, from this study or another
	Dropped  int    `json:"dropped"`  // not yet started, and outside the submitted space
}

// Submit creates a study with the given trials, or changes the one of that name: it adds the new
// trials, and drops those not yet started that are no longer among them. The study becomes
// active. An adaptive study is given no trials: it keeps those that it has tried, and a sampler
// is to propose the rest.
func (tx *Tx) Submit(s *study.Study, trials iter.Seq[study.Trial], options SubmitOptions) (Receipt, error) {
	receipt := Receipt{Study: s.Name}
	old, afresh, err := tx.previous(s, options)
	if err != nil {
		return receipt, err
	}
	before, err := tx.basisOf(old.id)
	if err != nil {
		return receipt, err
	}
	id, err := tx.saveDefinition(s, afresh)
	if err != nil {
		return receipt, err
	}
	reseeded, err := tx.saveSeeds(id, s.Seeds)
	if err != nil {
		return receipt, err
	}
	e, err := tx.newEnrolment(id)
	if err != nil {
		return receipt, err
	}
	var former []int64
	if afresh {
		if former, err = e.forget(); err != nil {
			return receipt, err
		}
	}
	if s.Method == study.Bayes {
		if trials, err = tx.carriedOver(id, s, old.method); err != nil {
			return receipt, err
		}
	}
	spare, kept := milder(s.EarlyTerminate, old.definition.EarlyTerminate), e.lastPosition
	e.revive = func(m member) bool {
		timedOut := m.state == Failed && m.trial == Pending
		return m.state == Cancelled ||
			m.state == Pruned && spare ||
			timedOut && old.timeout != s.TrialTimeout.Seconds()
	}
	if err := e.enrol(trials); err != nil {
		return receipt, err
	}
	dropped, err := e.dropOutsiders()
	if err != nil {
		return receipt, err
	}
	if err := tx.deleteOrphans(append(former, dropped...)); err != nil {
		return receipt, err
	}
	if len(e.members) > 0 {
		if err := tx.noteChanged(id, s, kept); err != nil {
			return receipt, err
		}
		if err := tx.reviseSummaries(id, before, reseeded); err != nil {
			return receipt, err
		}
	}
	if !spare && len(e.members) > 0 {
		pruned, err := tx.pruneAddedSeeds(id, kept)
		if err != nil {
			return receipt, err
		}
		e.finished += pruned
	}
	unproposed := 0
	if s.Method == study.Bayes {
		unproposed = max(0, s.Count()-e.seen)
	}
	if err := tx.exec(`UPDATE studies SET unproposed = $2 WHERE id = $1`, id, unproposed); err != nil {
		return receipt, err
	}
	if e.added >= chunkTrials && tx.analyze != "" {
		if err := tx.exec(tx.analyze); err != nil {
			return receipt, err
		}
	}
	receipt.Trials, receipt.Added, receipt.Finished, receipt.Dropped = e.seen+unproposed, e.added+unproposed, e.finished, len(dropped)
	if e.finished == 0 { // so there is no outcome to look for
		return receipt, errors.Join(tx.dropUnwantedLeases(), tx.recount(id))
	}
	return receipt, tx.changed(id)
}

type previous struct {
	id                     int64 // 0 if there is none
	revision               int
	metric, goal, dataHash string
	timeout                float64
	method                 study.Method
	definition             struct {
		EarlyTerminate *study.EarlyTerminate `json:"early_terminate"`
	}
}

// milder reports whether early termination may now spare what it pruned before.
func milder(now, before *study.EarlyTerminate) bool {
	return now == nil || before != nil && (now.MinIter > before.MinIter || now.Eta < before.Eta)
}

// previous finds the study that has s's name, and decides whether s may follow it, and how.
func (tx *Tx) previous(s *study.Study, options SubmitOptions) (old previous, afresh bool, err error) {
	err = tx.conn.QueryRowContext(tx.ctx,
		`SELECT id, revision, metric, goal, data_hash, timeout_seconds, method, definition FROM studies WHERE name = $1`, s.Name,
	).Scan(&old.id, &old.revision, &old.metric, &old.goal, &old.dataHash, &old.timeout, &old.method, jsonField{&old.definition})
	const wayOut = "give it another name, or start it afresh with --replace"
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return old, false, nil
	case err != nil || options.Replace:
		return old, true, err
	case old.dataHash != s.Data.Hash():
		err = usererr.Errorf("study %q exists with other data; %s", s.Name, wayOut)
	case old.metric != string(s.Metric.Name) || old.goal != string(s.Metric.Goal):
		err = usererr.Errorf("study %q exists with another metric (%s %s); %s", s.Name, old.goal, old.metric, wayOut)
	case old.revision != study.Revision && !options.Upgrade:
		err = usererr.Errorf("study %q was trained by revision %d, whose results differ from those of this revision %d; "+
			"give it another name, or train it again with --upgrade", s.Name, old.revision, study.Revision)
	}
	return old, old.revision != study.Revision, err
}

func (tx *Tx) saveDefinition(s *study.Study, afresh bool) (id int64, err error) {
	definition, err := json.Marshal(s)
	if err != nil {
		return 0, err
	}
	args := []any{
		s.Name, s.Priority, study.Revision, string(s.Method), string(s.Metric.Name), string(s.Metric.Goal),
		len(s.Seeds), s.TrialTimeout.Seconds(), s.Data.Hash(), string(definition), timeText(time.Now()),
	}
	err = tx.conn.QueryRowContext(tx.ctx, `
		INSERT INTO studies (name, state, priority, revision, method, metric, goal, seeds, timeout_seconds,
		                     data_hash, definition, submitted_at)
		VALUES ($1, 'active', $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (name) DO UPDATE SET
		    state = 'active', reason = '', pace = 0, priority = $2, revision = $3, method = $4, metric = $5,
		    goal = $6, seeds = $7, timeout_seconds = $8, data_hash = $9, definition = $10, submitted_at = $11
		RETURNING id`, args...).Scan(&id)
	if err != nil {
		return 0, err
	}
	stale := []string{`DELETE FROM study_datasets WHERE study_id = $1`}
	if afresh {
		stale = append(stale, `DELETE FROM study_parameters WHERE study_id = $1`, `DELETE FROM rung_scores WHERE study_id = $1`)
	}
	if err := tx.execAll(stale, id); err != nil {
		return 0, err
	}
	for _, hash := range s.Data.Blobs() {
		stored, err := tx.TouchData(hash)
		if err != nil {
			return 0, err
		}
		if !stored {
			return 0, usererr.Errorf("study %q: data set %s %w; upload it first", s.Name, hash, ErrNotFound)
		}
		if err := tx.exec(`INSERT INTO study_datasets (study_id, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, hash); err != nil {
			return 0, err
		}
	}
	return id, tx.noteSearched(id, s.Searched())
}

// saveSeeds replaces a study's seeds, and reports whether they have changed.
func (tx *Tx) saveSeeds(id int64, seeds []int64) (changed bool, err error) {
	old, err := collect(tx.ctx, tx.conn, single[int64], `SELECT seed FROM study_seeds WHERE study_id = $1 ORDER BY seed`, id)
	if err != nil || slices.Equal(old, slices.Sorted(slices.Values(seeds))) {
		return false, err
	}
	if err := tx.exec(`DELETE FROM study_seeds WHERE study_id = $1`, id); err != nil {
		return false, err
	}
	rows := make([][]any, len(seeds))
	for i, seed := range seeds {
		rows[i] = []any{id, seed}
	}
	return true, tx.load("study_seeds", []string{"study_id", "seed"}, rows)
}

// noteSearched adds parameters to those that the study has searched before.
func (tx *Tx) noteSearched(id int64, names []string) error {
	var rows [][]any
	for _, name := range names {
		rows = append(rows, []any{id, name})
	}
	return tx.each(`INSERT INTO study_parameters (study_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, rows)
}
