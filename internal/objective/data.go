package objective

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/parse"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Data names a study's data by content, and says how much of it to draw. It is comparable,
// and zero for an objective that needs no data.
type Data struct {
	Source  Domain `json:"source"`
	Target  Domain `json:"target"`
	Classes int    `json:"classes"` // follows from the sets
}

// Domain is the source or the target.
type Domain struct {
	Set      string `json:"set"`                // hex SHA-256 of the encoded set
	TestSet  string `json:"test_set,omitempty"` // that of the fixed test set, if there is one
	Train    int    `json:"train,omitempty"`    // samples to draw; 0 for all that are left
	Test     int    `json:"test,omitempty"`
	PerClass bool   `json:"per_class,omitempty"`
	// TestSeed draws the test samples of every trial. It is empty if each trial's own seed does.
	TestSeed json.Number `json:"test_seed,omitempty"`
	Size     Size        `json:"size"`
}

// Size is what memory estimates need to know of a domain. It follows from the sets and the counts,
// and is no part of any identity.
type Size struct {
	Samples  int `json:"samples"`          // in the set
	Features int `json:"features"`         // after one-hot encoding
	Height   int `json:"height,omitempty"` // of a sample that is an image
	Width    int `json:"width,omitempty"`
	Train    int `json:"train"` // samples in a draw
	Test     int `json:"test"`
}

// Hash returns 32 hex digits that identify the sets and the counts: the data_hash column.
func (d Data) Hash() string { return param.Digest(d.appendKey(make([]byte, 0, 512))) }

// SameTestSamples reports whether every seed has the same test samples of the target, so that
// none of them is another seed's validation sample.
func (d Data) SameTestSamples() bool { return d.Target.TestSet != "" || d.Target.TestSeed != "" }

// Loader returns the encoded data set that has the given [BlobHash].
type Loader func(ctx context.Context, hash string) ([]byte, error)

// ErrLoad is wrapped by the error of a trial whose data the [Loader] could not supply. That is no
// fault of the trial, which may well succeed later or elsewhere.
var ErrLoad = errors.New("data unavailable")

// BlobHash returns the name of an encoded data set: its SHA-256 in hex.
func BlobHash(blob []byte) string {
	sum := sha256.Sum256(blob)
	return hex.EncodeToString(sum[:])
}

// Blobs returns the hashes of the encoded sets, each once.
func (d Data) Blobs() []string {
	var hashes []string
	for _, hash := range []string{d.Source.Set, d.Source.TestSet, d.Target.Set, d.Target.TestSet} {
		if hash != "" && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// appendKey appends the canonical form that IDs hash, which must never change.
func (d Data) appendKey(dst []byte) []byte {
	dst = d.Source.appendKey(append(dst, "source="...))
	return d.Target.appendKey(append(dst, "target="...))
}

func (d Domain) appendKey(dst []byte) []byte {
	dst = append(append(append(dst, d.Set...), ','), d.TestSet...)
	dst = strconv.AppendInt(append(dst, ','), int64(d.Train), 10)
	dst = strconv.AppendInt(append(dst, ','), int64(d.Test), 10)
	dst = strconv.AppendBool(append(dst, ','), d.PerClass)
	if d.TestSeed != "" {
		dst = append(append(dst, ','), d.TestSeed...)
	}
	return append(dst, '\n')
}

// MaxSamples is the most samples that a study may draw from a domain.
const MaxSamples = 1<<31 - 1

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Validate checks what can be checked without the data sets.
func (d Data) Validate() error {
	if d == (Data{}) {
		return nil
	}
	return cmp.Or(d.Source.validate("data.source"), d.Target.validate("data.target"))
}

func (d Domain) validate(key string) error {
	if !sha256Hex.MatchString(d.Set) || d.TestSet != "" && !sha256Hex.MatchString(d.TestSet) {
		return usererr.AtKey(key, errors.New("a set must be named by its SHA-256, as 64 lower-case hex digits"))
	}
	if seed, err := d.TestSeed.Int64(); d.TestSeed != "" && (err != nil || seed < 0) {
		return usererr.AtKey(key+".test_seed", errors.New("must be a whole number from 0"))
	}
	return cmp.Or(
		usererr.AtKey(key+".train", parse.InRange(d.Train, 0, MaxSamples)),
		usererr.AtKey(key+".test", parse.InRange(d.Test, 0, MaxSamples)),
	)
}
