package sparse

import (
	"context"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/solver"
)

// scoringSide is the smallest image size at which label_free_score looks for neighbours.
const scoringSide = 16

// forScoring returns the preprocessing of the samples among which label_free_score looks for
// neighbours: p without the steps that throw detail away. In a few dimensions every classifier
// agrees with its neighbours, so on p's own features the score would favour pca: 2.
func forScoring(p dataset.Preprocessing) dataset.Preprocessing {
	p.PCA = 0
	if p.ImageSize > 0 {
		p.ImageSize = max(p.ImageSize, scoringSide)
	}
	return p
}

// newScorer returns the scorer for the trainer's draw and preprocessing.
func (r *Trainer) newScorer(ctx context.Context) (*solver.LabelFreeScorer, error) {
	data := r.training
	if p := forScoring(r.preprocessing); p != r.preprocessing {
		task, err := r.draw.Prepare(p)
		if err != nil {
			return nil, err
		}
		if data, err = trainingData(task); err != nil {
			return nil, err
		}
	}
	return data.LabelFreeScorer(ctx)
}
