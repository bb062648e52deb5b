// Package retrain gets back the model of a finished trial. Models are not stored, because they
// would fill gigabytes. A trial is deterministic, so its model is trained again on demand,
// checked against the stored scores, and cached.
package retrain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
	"github.com/sparsesweep/sparsesweep/solver"
)

// otherKernelTolerance is how far a score may move when the trial ran on arithmetic that rounds
// differently. On the same kernel it may not move at all.
const otherKernelTolerance = 0.03

// Source is a database, or a coordinator in front of one.
type Source interface {
	Definition(ctx context.Context, name string) (*study.Study, error)
	Data(ctx context.Context, hash string) ([]byte, error)
}

// Trial returns the content of a stored trial.
func Trial(ctx context.Context, source Source, stored store.Result) (study.Trial, error) {
	if stored.Revision != study.Revision {
		return study.Trial{}, usererr.Errorf("study %q was trained by revision %d, and this revision %d would train another model; "+
			"use the version of sparsesweep that ran it, or train it again with submit --upgrade", stored.Study, stored.Revision, study.Revision)
	}
	s, err := source.Definition(ctx, stored.Study)
	if err != nil {
		return study.Trial{}, err
	}
	var config study.Config
	if err := json.Unmarshal(stored.Params, &config); err != nil {
		return study.Trial{}, err
	}
	return s.Trial(config, stored.Seed), nil
}

// Options say where models are cached, and who watches the training.
type Options struct {
	CacheDir string // "" for no cache
	Progress func(trial.Point) error
}

// Model returns the model of a trial that has succeeded.
func Model(ctx context.Context, source Source, stored store.Result, options Options) (*trial.Model, error) {
	if stored.State != store.Succeeded {
		return nil, usererr.Errorf("trial %s is %s, so it has no model", stored.TrialID, stored.State)
	}
	t, err := Trial(ctx, source, stored)
	if err != nil {
		return nil, err
	}
	cached := filepath.Join(options.CacheDir, t.ID()+"-"+solver.Kernel()+".npz")
	if options.CacheDir != "" {
		if model, err := trial.OpenModel(cached); err == nil && model.TrialID == t.ID() {
			return model, nil
		}
	}
	result, model, err := trial.NewRunner(source.Data).Train(ctx, t, trial.Options{Progress: options.Progress})
	if err == nil {
		err = check(result, stored)
	}
	if err != nil {
		return nil, fmt.Errorf("training trial %s again: %w", stored.TrialID, err)
	}
	if options.CacheDir != "" && os.MkdirAll(options.CacheDir, 0o777) == nil {
		_ = model.Save(cached) // without the cache, it is trained again next time
		trim(options.CacheDir, cacheSize)
	}
	return model, nil
}

func check(got trial.Result, stored store.Result) error {
	tolerance, where := 0.0, ""
	if stored.Kernel != nil && *stored.Kernel != got.Kernel {
		tolerance = otherKernelTolerance
		where = fmt.Sprintf("; it ran on the %s kernel and this machine has %s, so try one like it", *stored.Kernel, got.Kernel)
	}
	for _, name := range study.Scores {
		want, have := stored.Get(name), got.Scores.Get(name)
		if want == nil {
			continue
		}
		if have == nil {
			return errors.New("it has no " + string(name))
		}
		if math.Abs(*have-*want) > tolerance {
			return fmt.Errorf("its %s is %.4f, where %.4f is stored%s", name, *have, *want, where)
		}
	}
	return nil
}
