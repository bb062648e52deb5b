package sparse

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/solver"
)

// checkpoint is what a trial adds to the solver's state. The encoded form is the SHA-256 of the
// rest, this as a line of JSON, and the state.
type checkpoint struct {
	Key    string `json:"Phase"` // see [objective.Trial.CheckpointKey]
	Kernel string
	Scorer string       `json:"Classifier"` // identifies the parameters that scored the steps
	Steps  []trial.Step `json:"Points"`
}

func newCheckpoint(t objective.Trial, steps []trial.Step) checkpoint {
	key, _ := t.CheckpointKey()
	return checkpoint{key, solver.Kernel(), t.Config.Through(param.StageScoring).ID(), steps}
}

func (c checkpoint) encode(state []byte) []byte {
	header, _ := json.Marshal(c) // its numbers are finite
	encoded := slices.Concat(make([]byte, sha256.Size), header, []byte{'\n'}, state)
	sum := sha256.Sum256(encoded[sha256.Size:])
	copy(encoded, sum[:])
	return encoded
}

func decodeCheckpoint(encoded []byte) (c checkpoint, state []byte, ok bool) {
	if len(encoded) < sha256.Size || sha256.Sum256(encoded[sha256.Size:]) != [sha256.Size]byte(encoded) {
		return c, nil, false
	}
	header, state, ok := bytes.Cut(encoded[sha256.Size:], []byte{'\n'})
	ok = ok && json.Unmarshal(header, &c) == nil
	return c, state, ok
}
