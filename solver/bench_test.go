package solver

import (
	"fmt"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// BenchmarkDefaultTrial trains ptdsc from USPS to MNIST on a fresh Data, so with its graph and
// statistics, and classifies the test set before and after the supervised phase.
func BenchmarkDefaultTrial(b *testing.B) {
	task := digitTask(b, "usps", "mnist", 2000, 0)
	b.ReportAllocs()
	var accuracy float64
	for b.Loop() {
		_, accuracy = testAccuracies(b, task, Defaults(PTDSC), 0)
	}
	b.ReportMetric(100*accuracy, "%test")
}

// BenchmarkGrowth times the neighbour graph, which is quadratic, apart from the rest of a trial.
func BenchmarkGrowth(b *testing.B) {
	for _, n := range []int{2000, 20000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			task := digitTask(b, "mnist-train", "mnist-train", n, 0)
			withGraph := func(b *testing.B) *Data {
				r, err := newRun(b.Context(), taskData(b, task), Defaults(PTDSC), Options{})
				if err == nil {
					_, err = neighborGraph(r)
				}
				if err != nil {
					b.Fatal(err)
				}
				return r.data
			}
			b.Run("graph", func(b *testing.B) {
				for b.Loop() {
					withGraph(b)
				}
			})
			b.Run("trial", func(b *testing.B) {
				data := withGraph(b)
				b.ReportAllocs()
				for b.Loop() {
					mustTrain(b, data, Defaults(PTDSC), Options{})
				}
			})
		})
	}
}

// BenchmarkAdjointPass times the gradients of the dictionary and the projections from that of the
// codes, at d = K = 256, for a batch of 32 source and 32 target samples.
func BenchmarkAdjointPass(b *testing.B) {
	p := Defaults(PTDSC)
	d := startedTrainer[float32](b, taskData(b, digitTask(b, "usps", "mnist", 2000, 0)), p)
	if err := d.unsupervised(); err != nil {
		b.Fatal(err)
	}
	fit, err := d.fit()
	if err != nil {
		b.Fatal(err)
	}
	u, batch := newFineTuner(d), d.random(Supervised).Perm(2000)[:32]
	u.load(batch, batch)
	if _, err := u.gradient(fit.Model.classifier); err != nil {
		b.Fatal(err)
	}
	z := kernel.Clone[float32](u.z)
	for b.Loop() {
		kernel.Copy(u.z, z)
		u.crossEntropy(fit.Model.classifier)
		if err := u.backward(p.Mu * 32 / 2000); err != nil || u.stopReason != "" {
			b.Fatal(err, u.stopReason)
		}
	}
}

func BenchmarkTrivialTrial(b *testing.B) {
	x, labels := blobs(1, 20, 2, 2, 0)
	b.ReportAllocs()
	for b.Loop() {
		mustTrain(b, mustData(b, x, x, labels, nil, 2), Defaults(Logistic), Options{})
	}
}
