package study

import (
	"context"
	"io/fs"
)

// Batch is studies that are ready to submit, with their data.
type Batch struct {
	Studies  []*Study
	Blobs    map[string][]byte // the encoded data sets, by hash
	Warnings []string          // each starts with its file and line
}

// Load is an objective.Loader of the batch's data sets.
func (b *Batch) Load(_ context.Context, hash string) ([]byte, error) {
	blob, ok := b.Blobs[hash]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return blob, nil
}
