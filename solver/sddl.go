package solver

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	sddlProjectionSteps = 5 // in a round

	// The sizes that a projection_dim and an atoms of 0 stand for.
	sddlLeastDim      = 32 // with few features, dropping any costs accuracy
	sddlMostDim       = 40
	sddlAtomsPerClass = 15
)

// sddlTrainer trains shared domain-adaptive dictionary learning (Shekhar et al. 2013; the thesis's
// eq. 3.23) on the labelled samples. Each atom belongs to a class. With Z = X·Pᵀ for each domain,
// and S split into Sin, on the atoms of each sample's class, and Sout, on the others, it lowers
//
//	‖Z − S·B‖² + μ‖Z − Sin·B‖² + ν‖Sout·B‖² + λretain‖X − Z·P‖²
//
// over atoms of unit length and projections with P·Pᵀ = I. The codes come from matching pursuit,
// which sees the first term alone, so a round may also raise the loss.
type sddlTrainer struct {
	*run
	model  *Model
	x      perDomain[float64] // the labelled samples
	labels []int              // theirs

	z, codes, in, out kernel.Matrix[float64] // Z, S, Sin and Sout
	gram, cross       kernel.Matrix[float64] // the statistics of the dictionary step
	projectors        [2]stiefel

	dictionaryStep dictionaryStep[float64]
	work           kernel.Workspace[float64]
}

var sddlMethod = method{
	kind:  SDDL,
	check: checkSDDL, memory: sddlMemory, train: trainSDDL, arrays: sddlArrays, encoder: sddlEncoder,
}

// sddlShape returns d and K.
func sddlShape(p Params, sourceFeatures, targetFeatures, classes int) (dim, atoms int) {
	dim, atoms = p.ProjectionDim, p.Atoms
	if dim == 0 {
		features := min(sourceFeatures, targetFeatures)
		dim = min(max((features+1)/2, sddlLeastDim), sddlMostDim, features)
	}
	if atoms == 0 {
		atoms = sddlAtomsPerClass * classes
	}
	return dim, atoms
}

func checkSDDL(s Sizes, p Params) error {
	if s.LabeledTarget == 0 {
		return usererr.Errorf("model %s needs labelled target samples, and there are none; set labeled_fraction, for example to 0.1", SDDL)
	}
	if p.Atoms != 0 && p.Atoms < s.Classes {
		return usererr.Errorf("atoms is %d, but model %s needs one for each of the %d classes; raise it, or leave it at 0", p.Atoms, SDDL, s.Classes)
	}
	if dim, _ := sddlShape(p, s.SourceFeatures, s.TargetFeatures, s.Classes); dim < 2 {
		return usererr.Errorf("model %s tells classes apart by direction, which takes two dimensions, and has one here; raise projection_dim or pca, or use another model", SDDL)
	}
	return needProjectionToFit(s, p)
}

func trainSDDL(r *run) (*Result, error) {
	t, err := newSDDLTrainer(r)
	if err != nil {
		return nil, err
	}
	for range r.params.Iterations {
		loss, err := t.round()
		if err == nil {
			err = r.recordStep(Supervised, loss, func() (Prediction, error) { return t.predict(Target) })
		}
		if err != nil {
			return nil, err
		}
	}
	fit := Fit{Model: t.model}
	if fit.Source, err = t.predict(Source); err == nil {
		fit.Target, err = t.predict(Target)
	}
	return &Result{Fit: fit, Stop: StopIterationLimit}, err
}

// predict classifies the training samples of a domain with the model as it stands.
func (t *sddlTrainer) predict(d Domain) (Prediction, error) {
	x := t.data.x[d]
	return t.model.nearestClass(d, x, t.model.ompCodes(t.model.project(d, x)))
}

func newSDDLTrainer(r *run) (*sddlTrainer, error) {
	s := r.data.sizes
	dim, atoms := sddlShape(r.params, s.SourceFeatures, s.TargetFeatures, s.Classes)
	n := len(r.data.labeled)
	t := &sddlTrainer{
		run: r, model: r.newModel(), labels: r.data.knownLabels(),
		x: perDomain[float64]{r.data.x[Source], kernel.New[float64](s.LabeledTarget, s.TargetFeatures)},
		z: kernel.New[float64](n, dim), in: kernel.New[float64](n, atoms), out: kernel.New[float64](n, atoms),
		gram: kernel.New[float64](atoms, atoms), cross: kernel.New[float64](atoms, dim),
	}
	for i, sample := range r.data.labeled[s.Source:] {
		copy(t.x[Target].Row(i), r.data.x[Target].Row(sample-s.Source))
	}
	start, err := startingProjection[float64](r, dim)
	if err != nil {
		return nil, err
	}
	for d, p := range splitColumns(start, s.SourceFeatures) {
		t.model.projections[d] = kernel.Clone[float64](p)
		t.projectors[d] = stiefel{weight: 1 + r.params.InClass - r.params.LambdaRetain, linear: kernel.New[float64](dim, p.Cols)}
		t.projectors[d].scatter.Pack(kernel.Gram(t.x[d].T()).N())
	}
	t.project()
	if s.SourceFeatures != s.TargetFeatures {
		t.alignTarget()
	}
	t.initAtoms(atoms)
	return t, nil
}

// alignTarget rotates the target's projection so that its samples lie nearest to the source's
// class means (the orthogonal Procrustes problem). Each domain's own principal axes come in no
// common order, and the rounds alone seldom undo that.
func (t *sddlTrainer) alignTarget() {
	dim, sources := t.z.Cols, t.x[Source].Rows
	means, counts := kernel.New[float64](t.model.classes, dim), make([]float64, t.model.classes)
	for i, class := range t.labels[:sources] {
		counts[class]++
		kernel.Combine(means.Row(class), 1-1/counts[class], means.Row(class), 1/counts[class], t.z.Row(i))
	}
	cross := kernel.New[float64](dim, dim)
	for i := sources; i < t.z.Rows; i++ {
		for j, v := range means.Row(t.labels[i]) {
			kernel.AddScaled(cross.Row(j), v, t.z.Row(i))
		}
	}
	cross.AddDiagonal(1e-6 * maxAbs(cross.Data)) // directions that no class decides turn least
	u, v, ok := singularVectors(cross)
	if !ok {
		return
	}
	p := denseOf(t.model.projections[Target])
	p.Product(&u, v.T(), mat.DenseCopyOf(p))
	t.project()
}

func (t *sddlTrainer) project() {
	for d, z := range splitRows(t.z, t.x[Source].Rows) {
		t.work.Mul(z, t.x[d].N(), t.model.projections[d].T())
	}
}

// initAtoms shares the atoms evenly among the classes that have samples, and starts each from a
// sample of its class.
func (t *sddlTrainer) initAtoms(atoms int) {
	m, rng := t.model, t.random(Supervised)
	m.dictionary, m.classAtoms = kernel.New[float64](atoms, t.z.Cols), kernel.New[float64](m.classes, atoms)
	present, compact := presentClasses(t.labels, m.classes)
	byClass := make([][]int, len(present))
	for i, c := range compact {
		byClass[c] = append(byClass[c], i)
	}
	for c, class := range present {
		lo, hi := c*atoms/len(present), (c+1)*atoms/len(present)
		sample := func(dst []float64, i int) { copy(dst, t.z.Row(byClass[c][i])) }
		initDictionary(m.dictionary.Slice(lo, hi), rng, len(byClass[c]), sample)
		for k := lo; k < hi; k++ {
			m.classAtoms.Row(class)[k] = 1
		}
	}
}

// round updates the codes, the dictionary and the projections, and returns the loss after that.
func (t *sddlTrainer) round() (float64, error) {
	t.codes = t.model.ompCodes(t.z)
	for i, class := range t.labels {
		kernel.Multiply(t.in.Row(i), t.codes.Row(i), t.model.classAtoms.Row(class))
	}
	kernel.Combine(t.out.Data, 1, t.codes.Data, -1, t.in.Data)
	t.work.Gram(t.gram, t.codes.T())
	t.work.MulAdd(t.gram, t.params.InClass, t.in.T(), t.in.N())
	t.work.MulAdd(t.gram, t.params.OutClass, t.out.T(), t.out.N())

	weighted := t.out // S + μ·Sin
	kernel.Combine(weighted.Data, 1, t.codes.Data, t.params.InClass, t.in.Data)
	b := t.model.dictionary
	t.work.Mul(t.cross, weighted.T(), t.z.N())
	t.dictionaryStep.update(b, t.gram, t.cross, penalisedLength(0))

	loss := kernel.Inner(kernel.Product(t.gram.N(), b.N()), b)
	for d, goal := range splitRows(kernel.Product(weighted.N(), b.N()), t.x[Source].Rows) {
		projector := &t.projectors[d]
		t.work.Mul(projector.linear, goal.T(), t.x[d].N())
		value, err := projector.minimize(t.ctx, t.model.projections[d], sddlProjectionSteps)
		if err != nil {
			return 0, err
		}
		loss += value + t.params.LambdaRetain*kernel.Inner(t.x[d], t.x[d])
	}
	t.project()
	return loss, nil
}

// project returns the rows of x, samples of domain d, under that domain's projection.
func (m *Model) project(d Domain, x kernel.Matrix[float64]) kernel.Matrix[float64] {
	return kernel.Product(x.N(), m.projections[d].T())
}

// ompCodes returns the codes that matching pursuit gives the rows of z.
func (m *Model) ompCodes(z kernel.Matrix[float64]) kernel.Matrix[float64] {
	p := newOMP(kernel.Product(m.dictionary.N(), m.dictionary.T()), m.params.Sparsity)
	codes := kernel.Product(z.N(), m.dictionary.T()) // each row holds the correlations until it is coded
	c := make([]float64, codes.Cols)
	for i := range codes.Rows {
		copy(c, codes.Row(i))
		p.code(codes.Row(i), c)
	}
	return codes
}

func sddlEncoder(m *Model) (encoder, error) {
	return func(d Domain, x kernel.Matrix[float64]) (kernel.Matrix[float64], int, error) {
		return m.ompCodes(m.project(d, x)), 0, nil
	}, nil
}

// nearestClass gives each sample the class whose atoms alone, with their part of its code, come
// nearest to its projection. A class's probability is in inverse proportion to that squared
// distance, and 0 if it has no atoms.
func (m *Model) nearestClass(d Domain, x, codes kernel.Matrix[float64]) (Prediction, error) {
	z := m.project(d, x)
	p := kernel.New[float64](x.Rows, m.classes)
	residual := make([]float64, z.Cols)
	for class := range m.classes {
		own := m.classAtoms.Row(class)
		absent := maxAbs(own) == 0
		for i := range z.Rows {
			if absent {
				p.Row(i)[class] = math.Inf(-1)
				continue
			}
			copy(residual, z.Row(i))
			for k, s := range codes.Row(i) {
				if s != 0 && own[k] != 0 {
					kernel.AddScaled(residual, -s, m.dictionary.Row(k))
				}
			}
			p.Row(i)[class] = -math.Log(kernel.Dot(residual, residual) + math.SmallestNonzeroFloat64)
		}
	}
	for i := range p.Rows {
		softmax(p.Row(i))
	}
	return predictionOf(p)
}

func sddlArrays(m *Model) []slot {
	dim, atoms := sddlShape(m.params, m.features[Source], m.features[Target], m.classes)
	slots := []slot{{"dictionary", atoms, dim, &m.dictionary}, {"members", m.classes, atoms, &m.classAtoms}}
	for _, d := range domains {
		slots = append(slots, slot{d.String() + "_projection", dim, m.features[d], &m.projections[d]})
	}
	return slots
}

func sddlMemory(s Sizes, p Params) int64 {
	dim, atoms := sddlShape(p, s.SourceFeatures, s.TargetFeatures, s.Classes)
	n, d, k, c := float64(s.Source+s.Target), float64(dim), float64(atoms), float64(s.Classes)
	features, most := float64(s.SourceFeatures+s.TargetFeatures), float64(max(s.SourceFeatures, s.TargetFeatures))
	// The principal axes; the matrices with a row for each sample; and those of atoms and projections.
	return bytesOf(16*s.values() + 80*most*most + 8*n*(4*k+3*d+c) + 8*k*(3*k+4*d+c) + 48*d*features)
}
