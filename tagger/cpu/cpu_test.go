package cpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"tweetner/tagger"
	"tweetner/tagger/conformance"
)

func TestConformance(t *testing.T) {
	for _, k := range available() {
		t.Run(k.name, func(t *testing.T) {
			conformance.Test(t, func(net *tagger.Network, hot []int8) (tagger.Backend, error) { return newBackend(k, net, hot) })
		})
	}
}

// forward returns a function that runs the default shape on posts of 17 tokens.
func forward(tb testing.TB, k kernels, posts int) func() {
	rng := rand.New(rand.NewPCG(1, 2))
	net, err := conformance.RandomNetwork(rng, conformance.DefaultShape(13))
	if err != nil {
		tb.Fatal(err)
	}
	backend, err := newBackend(k, net, conformance.RandomRows(rng, 1000, net.Dim()))
	if err != nil {
		tb.Fatal(err)
	}
	runner, err := backend.NewRunner()
	if err != nil {
		tb.Fatal(err)
	}
	batch := conformance.RandomBatch(rng, 1000, net.Dim(), slices.Repeat([]int{17}, posts)...)
	scores := make([]float32, len(batch.Rows)*net.Outputs())
	return func() {
		if err := runner.Forward(batch, scores); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestForwardDoesNotAllocate(t *testing.T) {
	for _, k := range available() {
		if n := testing.AllocsPerRun(2, forward(t, k, 40)); n != 0 {
			t.Errorf("%s allocates %v times a batch", k.name, n)
		}
	}
}

func BenchmarkForward(b *testing.B) {
	for _, k := range available() {
		for _, posts := range []int{1, 15, 240} {
			b.Run(fmt.Sprintf("%s/%d", k.name, posts), func(b *testing.B) {
				run := forward(b, k, posts)
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*posts*17), "ns/token")
			})
		}
	}
}
