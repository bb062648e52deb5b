package sparse

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// sets holds decoded sets by hash.
type sets map[string]*dataset.Set

// load returns the sets that d names, taking from s those that it has.
func (s sets) load(ctx context.Context, d objective.Data, loader objective.Loader) (sets, error) {
	loaded := sets{}
	for _, hash := range d.Blobs() {
		if loaded[hash] = s[hash]; loaded[hash] != nil {
			continue
		}
		blob, err := loader(ctx, hash)
		if err != nil {
			return nil, fmt.Errorf("load data set %.12s: %w", hash, err)
		}
		if objective.BlobHash(blob) != hash {
			return nil, fmt.Errorf("data set %.12s does not match its hash; submit the study again", hash)
		}
		if loaded[hash], err = dataset.Decode(blob); err != nil {
			return nil, usererr.Errorf("data set %.12s: %w", hash, err)
		}
	}
	return loaded, nil
}

func (s sets) pair(d objective.Data) (*dataset.Pair, error) {
	domain := func(d objective.Domain) dataset.Domain {
		counts := dataset.Counts{Train: d.Train, Test: d.Test, PerClass: d.PerClass}
		if seed, err := d.TestSeed.Int64(); err == nil {
			counts.TestSeed = &seed
		}
		return dataset.Domain{Set: s[d.Set], FixedTest: s[d.TestSet], Counts: counts}
	}
	return dataset.NewPair(domain(d.Source), domain(d.Target))
}

// Describe returns a pair as a study names it. hash gives the name of a set, and "" for nil.
func Describe(pair *dataset.Pair, hash func(*dataset.Set) string) objective.Data {
	domain := func(side dataset.Side, train, test int) objective.Domain {
		d := pair.Domain(side)
		samples, _ := d.Set.Dims()
		shape := d.Set.Shape()
		var testSeed json.Number
		if d.HasTestSeed() {
			testSeed = json.Number(strconv.FormatInt(*d.TestSeed, 10))
		}
		return objective.Domain{
			Set: hash(d.Set), TestSet: hash(d.FixedTest), Train: d.Train, Test: d.Test, PerClass: d.PerClass, TestSeed: testSeed,
			Size: objective.Size{Samples: samples, Features: pair.Features(side), Height: shape[0], Width: shape[1], Train: train, Test: test},
		}
	}
	sizes := pair.Sizes()
	return objective.Data{
		Source:  domain(dataset.Source, sizes.SourceTrain, sizes.SourceTest),
		Target:  domain(dataset.Target, sizes.TargetTrain, sizes.TargetTest),
		Classes: len(pair.Classes()),
	}
}

// hash is the inverse of the map.
func (s sets) hash(set *dataset.Set) string {
	for hash, other := range s {
		if other == set {
			return hash
		}
	}
	return ""
}

// Samples returns the samples that a trial drew, as they were read.
func Samples(ctx context.Context, t objective.Trial, loader objective.Loader) (*dataset.Draw, error) {
	loaded, err := sets{}.load(ctx, t.Data, loader)
	if err != nil {
		return nil, err
	}
	pair, err := loaded.pair(t.Data)
	if err != nil {
		return nil, err
	}
	return pair.Draw(t.Seed)
}
