package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	sinkhornSteps = 3 // in a round, from the last round's weights

	// Matching propagates class probabilities over the target's graph with this weight on the
	// neighbours, for this many steps.
	matchingAlpha = 0.9
	matchingSteps = 10
)

// matcher labels the target by turning it onto the source. With each domain's samples as points
// on a sphere, A for the source and B for the target, a round
//
//  1. finds a soft matching Π of the rows of B·R with those of A, by entropic optimal transport
//     (Cuturi 2013), in which each class of the source gets its expected share of the target;
//  2. reads each target sample's class probabilities off Π, smooths them over the target's graph,
//     sharpens them, and reweights Π to agree;
//  3. sets R to the orthogonal matrix that maximises ⟨Π, B·R·Aᵀ⟩ (the Procrustes problem).
//
// Steps 1 and 3 are the Wasserstein Procrustes method of Grave, Joulin and Berthet (2019). One
// rotation cannot fit the mistakes of single samples, as a classifier trained on its own
// predictions does, so the rounds correct errors that self-training would fix in place.
type matcher struct {
	source, target kernel.Matrix[float32] // A with its rows sorted by class, and B
	classStarts    []int                  // class c has the rows of A from element c up to element c+1
	demand         []float32              // how many target samples each row of A is to get
	graph          *targetGraph
	known          []int // the labels of the rows of B

	rotation kernel.Matrix[float32] // R
	affinity kernel.Matrix[float32] // Π is this, with its columns scaled by weights and its rows to a sum of 1
	weights  []float32
	work     kernel.Workspace[float32]
}

func checkMatching(s Sizes, p Params) error {
	if p.MatchingRounds > 0 && s.SourceFeatures != s.TargetFeatures {
		return usererr.Errorf("matching_rounds needs the same features in both domains, but the source has %d and the target %d; set image_size, or leave it at 0",
			s.SourceFeatures, s.TargetFeatures)
	}
	return nil
}

// matchedLabels returns the target's labels after the run's matching rounds. They are shared,
// and must not be changed. Samples beyond the subset stay as they were.
func matchedLabels(r *run) ([]int, error) {
	type key struct {
		rounds int
		shares Shares
	}
	return cached(r, key{r.params.MatchingRounds, r.params.ClassShares}, func() ([]int, error) {
		m, err := newMatcher(r)
		if err != nil {
			return nil, err
		}
		var q kernel.Matrix[float64]
		for range r.params.MatchingRounds {
			if err := r.ctx.Err(); err != nil {
				return nil, err
			}
			if q, err = m.round(); err != nil {
				return nil, err
			}
		}
		labels := slices.Clone(r.data.labels[r.data.sizes.Source:])
		for i, sample := range m.graph.indexes {
			labels[sample] = floats.MaxIdx(q.Row(i))
		}
		return labels, nil
	})
}

func newMatcher(r *run) (m *matcher, err error) {
	m = new(matcher)
	var e [2]*embedding
	for _, d := range domains {
		if e[d], err = embeddingOf(r, d, subsetSamples); err != nil {
			return nil, err
		}
	}
	if m.graph, err = targetGraphOf(r, subsetSamples); err != nil {
		return nil, err
	}
	for _, sample := range m.graph.indexes {
		m.known = append(m.known, r.data.labels[r.data.sizes.Source+sample])
	}
	m.target = e[Target].points(math.Sqrt)
	m.setSource(e[Source], r.data.labels, classShares(r.data, r.params.ClassShares))
	m.affinity = kernel.New[float32](m.target.Rows, m.source.Rows)
	m.weights = slices.Repeat([]float32{1}, m.source.Rows)

	// R starts as the rotation that comes nearest to leaving each original feature where it is.
	dim := e[Source].axes.Rows
	overlap := kernel.New[float32](dim+1, dim+1)
	m.work.Mul(overlap.Block(0, dim, 0, dim), e[Target].axes.N(), e[Source].axes.T())
	for i, a := range e[Target].relativeStddevs() {
		for j, b := range e[Source].relativeStddevs() {
			overlap.Row(i)[j] *= float32(a * b)
		}
	}
	overlap.Row(dim)[dim] = 1
	m.rotation, err = nearestRotation(overlap)
	return m, err
}

// setSource sorts the source by class, and splits each class's share of the target among its samples.
func (m *matcher) setSource(e *embedding, labels []int, shares []float64) {
	byClass := make([][]int, len(shares))
	for i, sample := range e.indexes {
		byClass[labels[sample]] = append(byClass[labels[sample]], i)
	}
	for class, members := range byClass {
		if len(members) == 0 {
			shares[class] = 0
		}
	}
	normalize(shares)
	points := e.points(math.Sqrt)
	m.source, m.classStarts = kernel.New[float32](points.Rows, points.Cols), []int{0}
	for class, members := range byClass {
		for _, i := range members {
			copy(m.source.Row(len(m.demand)), points.Row(i))
			m.demand = append(m.demand, float32(shares[class]*float64(m.target.Rows)/float64(len(members))))
		}
		m.classStarts = append(m.classStarts, len(m.demand))
	}
}

// round updates R, and returns the target's class probabilities.
func (m *matcher) round() (q kernel.Matrix[float64], err error) {
	m.transport()
	masses := kernel.New[float64](m.target.Rows, len(m.classStarts)-1)
	for i := range masses.Rows {
		for class := range masses.Cols {
			lo, hi := m.classStarts[class], m.classStarts[class+1]
			masses.Row(i)[class] = kernel.Dot(m.affinity.Row(i)[lo:hi], m.weights[lo:hi])
		}
	}
	p := kernel.Clone[float64](masses)
	for i := range p.Rows {
		normalize(p.Row(i))
	}
	q = m.graph.propagate(p, m.known, matchingAlpha, matchingSteps)

	plan := m.affinity
	for i := range q.Rows {
		kernel.Multiply(q.Row(i), q.Row(i), q.Row(i))
		normalize(q.Row(i))
		kernel.Multiply(plan.Row(i), plan.Row(i), m.weights)
		for class, share := range q.Row(i) {
			var scale float64
			if mass := masses.Row(i)[class]; share > 1e-6 && mass > 1e-30 { // less would make the plan subnormal
				scale = share / mass
			}
			kernel.Scale(plan.Row(i)[m.classStarts[class]:m.classStarts[class+1]], float32(scale))
		}
	}
	partners := kernel.Product(plan.N(), m.source.N())
	m.rotation, err = nearestRotation(kernel.Product(m.target.T(), partners.N()))
	return q, err
}

// transport sets the affinities for R, and moves the weights towards meeting the demand.
func (m *matcher) transport() {
	m.work.Mul(m.affinity, kernel.Product(m.target.N(), m.rotation.N()).N(), m.source.T())
	// ((3 + cos)/4)⁶⁴ is close to exp(16·(cos − 1)), cheaper, and never below 2⁻⁶⁴.
	for i, cos := range m.affinity.Data {
		v := 0.75 + cos/4
		v *= v
		v *= v
		v *= v
		v *= v
		v *= v
		m.affinity.Data[i] = v * v
	}
	supply := make([]float32, len(m.weights)) // of each column, divided by its weight
	for range sinkhornSteps {
		clear(supply)
		for i := range m.affinity.Rows {
			kernel.AddScaled(supply, float32(1/kernel.Dot(m.affinity.Row(i), m.weights)), m.affinity.Row(i))
		}
		for j, demand := range m.demand {
			m.weights[j] = min(max(demand/supply[j], 1e-12), 1e12) // which keeps all of this within float32
		}
	}
}

// nearestRotation returns the orthogonal R that maximises ⟨R, m⟩.
func nearestRotation(m kernel.Matrix[float32]) (kernel.Matrix[float32], error) {
	u, v, ok := singularVectors(kernel.Clone[float64](m))
	if !ok {
		return kernel.Matrix[float32]{}, diverged("matching finds no rotation of the target onto the source; set matching_rounds to 0")
	}
	rotation := kernel.New[float32](m.Rows, m.Cols)
	for i := range m.Rows {
		for j := range m.Cols {
			rotation.Row(i)[j] = float32(kernel.Dot(u.RawRowView(i), v.RawRowView(j)))
		}
	}
	return rotation, nil
}
