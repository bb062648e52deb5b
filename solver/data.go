package solver

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Unlabeled is the label of a target sample whose class training may not know.
const Unlabeled = -1

// Domain tells the source from the target.
type Domain int

// The domains.
const (
	Source Domain = iota
	Target
)

var domains = [2]Domain{Source, Target}

// String returns "source" or "target".
func (d Domain) String() string {
	switch d {
	case Source:
		return "source"
	case Target:
		return "target"
	}
	return fmt.Sprintf("Domain(%d)", int(d))
}

func (d Domain) valid() bool { return d == Source || d == Target }

// Sizes describes training data without holding it.
type Sizes struct {
	Source, Target                 int // samples
	SourceFeatures, TargetFeatures int
	LabeledTarget                  int // target samples with a label
	Classes                        int
}

// values returns how many numbers the samples hold.
func (s Sizes) values() float64 {
	return float64(s.Source)*float64(s.SourceFeatures) + float64(s.Target)*float64(s.TargetFeatures)
}

// Data is the training samples of both domains. It keeps what trials on these samples have in
// common, such as the neighbour graph, from when the first one needs it; results do not depend on
// what it has kept. Any number of goroutines may train on one Data.
type Data struct {
	sizes   Sizes
	x       [2]kernel.Matrix[float64] // by Domain
	labels  []int                     // of all samples, the source first
	labeled []int                     // the samples that have a label, in order

	cache sync.Map // of *cacheEntry; see [cached]
}

// NewData wraps training samples, which are rows. Labels run from 0 to classes − 1. A target
// label may be [Unlabeled], and nil targetLabels means that all are.
//
// A [mat.Dense] is not copied, and must not change while the Data is in use.
func NewData(source, target mat.Matrix, sourceLabels, targetLabels []int, classes int) (*Data, error) {
	if classes < 1 {
		return nil, usererr.Errorf("there are %d classes; training needs at least one", classes)
	}
	d := &Data{}
	for domain, m := range [2]mat.Matrix{source, target} {
		x, err := samplesOf(Domain(domain), m)
		if err != nil {
			return nil, err
		}
		d.x[domain] = x
	}
	ns, nt := d.x[Source].Rows, d.x[Target].Rows
	if targetLabels == nil {
		targetLabels = slices.Repeat([]int{Unlabeled}, nt)
	}
	if err := checkLabels(Source, sourceLabels, ns, classes); err != nil {
		return nil, err
	}
	if err := checkLabels(Target, targetLabels, nt, classes); err != nil {
		return nil, err
	}
	d.labels = slices.Concat(sourceLabels, targetLabels)
	d.labeled = make([]int, 0, ns)
	for i, label := range d.labels {
		if label != Unlabeled {
			d.labeled = append(d.labeled, i)
		}
	}
	d.sizes = Sizes{
		Source: ns, Target: nt, SourceFeatures: d.x[Source].Cols, TargetFeatures: d.x[Target].Cols,
		LabeledTarget: len(d.labeled) - ns, Classes: classes,
	}
	return d, nil
}

// Sizes returns the sizes of d.
func (d *Data) Sizes() Sizes { return d.sizes }

// knownLabels returns the labels of the labelled samples.
func (d *Data) knownLabels() []int {
	return slices.DeleteFunc(slices.Clone(d.labels), func(label int) bool { return label == Unlabeled })
}

// samplesOf returns m as a kernel matrix, or refuses it if it is empty or not finite.
func samplesOf(d Domain, m mat.Matrix) (kernel.Matrix[float64], error) {
	dense, ok := m.(*mat.Dense)
	v := reflect.ValueOf(m)
	isNil := m == nil || v.Kind() == reflect.Pointer && v.IsNil()
	if !ok && !isNil {
		if rows, cols := m.Dims(); rows > 0 && cols > 0 {
			dense = mat.DenseCopyOf(m)
		}
	}
	if dense == nil || dense.IsEmpty() {
		return kernel.Matrix[float64]{}, usererr.Errorf("there are no %s samples; at least one is needed", d)
	}
	raw := dense.RawMatrix()
	x := kernel.Matrix[float64]{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Data: raw.Data}
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			if !finite(v) {
				return x, usererr.Errorf("feature %d of %s sample %d is %v; replace or remove values that are not finite", j, d, i, v)
			}
		}
	}
	return x, nil
}

func checkLabels(d Domain, labels []int, samples, classes int) error {
	if len(labels) != samples {
		return usererr.Errorf("there are %d %s samples but %d labels; give one label for each sample", samples, d, len(labels))
	}
	for i, label := range labels {
		if (label < 0 || label >= classes) && (d == Source || label != Unlabeled) {
			return usererr.Errorf("%s sample %d has label %d; with %d classes it must be from 0 to %d", d, i, label, classes, classes-1)
		}
	}
	return nil
}

// cacheEntry is one value that trials share. Whoever holds the lock may read or build it.
type cacheEntry struct {
	lock  chan struct{} // a channel, so that waiting for it can be cancelled
	value any
}

// cached returns the value kept under key, and builds it if there is none. As with context
// values, each kind of value has a key type of its own. A failed build keeps nothing. The value
// is shared: it must not be changed, nor depend on anything but the data and the key.
func cached[V any](r *run, key any, build func() (V, error)) (V, error) {
	stored, _ := r.data.cache.LoadOrStore(key, &cacheEntry{lock: make(chan struct{}, 1)})
	entry := stored.(*cacheEntry)

	var none V
	select {
	case entry.lock <- struct{}{}:
		defer func() { <-entry.lock }()
	case <-r.ctx.Done():
		return none, r.ctx.Err()
	}
	if entry.value == nil {
		value, err := build()
		if err != nil {
			return none, err
		}
		entry.value = value
	}
	return entry.value.(V), nil
}

// domainOf returns the domain of sample i, when the source's samples come first.
func domainOf(i, sources int) Domain {
	if i < sources {
		return Source
	}
	return Target
}

// perDomain is a matrix for each Domain, such as its samples, their codes or its projection.
type perDomain[T kernel.Float] [2]kernel.Matrix[T]

// splitRows returns the rows of each domain in m, which has a row for every sample.
func splitRows[T kernel.Float](m kernel.Matrix[T], sourceRows int) perDomain[T] {
	return perDomain[T]{m.Slice(0, sourceRows), m.Slice(sourceRows, m.Rows)}
}

// row returns sample i, counting from the source on into the target.
func (x perDomain[T]) row(i int) []T {
	if i < x[Source].Rows {
		return x[Source].Row(i)
	}
	return x[Target].Row(i - x[Source].Rows)
}

// samplesIn returns the training samples in precision T. They are shared, and must not be changed.
func samplesIn[T kernel.Float](r *run) (perDomain[T], error) {
	type key struct{ single bool }
	return cached(r, key{kernel.IsFloat32[T]()}, func() (perDomain[T], error) {
		return perDomain[T]{kernel.Clone[T](r.data.x[Source]), kernel.Clone[T](r.data.x[Target])}, nil
	})
}
