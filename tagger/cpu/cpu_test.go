package cpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tweetner/tagger"
	"tweetner/tagger/conformance"
	"tweetner/tagger/quant"
)

func TestConformance(t *testing.T) {
	for _, k := range available() {
		t.Run(k.name, func(t *testing.T) {
			conformance.Test(t, func(net *tagger.Network, hot []int8) (tagger.Backend, error) { return newBackend(k, net, hot) })
		})
	}
}

func TestAnyShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		units := rapid.IntRange(1, 70)
		shape, in := make([]tagger.Layer, rapid.IntRange(1, 3).Draw(t, "layers")), units.Draw(t, "dim")
		for i := range shape {
			l := tagger.Layer{In: in, Out: units.Draw(t, "out"), Width: 1 + 2*rapid.IntRange(0, 2).Draw(t, "sides"), Dilation: rapid.IntRange(1, 9).Draw(t, "dilation")}
			if i < len(shape)-1 {
				l.Activation = tagger.Activation(rapid.IntRange(0, int(tagger.Tanh)).Draw(t, "activation"))
				if l.Residual = rapid.Bool().Draw(t, "residual"); l.Residual {
					l.Out = l.In
				}
			}
			shape[i], in = l, l.Out
		}
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		rng, hotRows := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.SampledFrom([]int{0, 1, 700}).Draw(t, "hot rows")
		net, err := conformance.RandomNetwork(rng, shape)
		check(err)
		hot := conformance.RandomRows(rng, hotRows, net.Dim())
		batch := conformance.RandomBatch(rng, hotRows, net.Dim(), rapid.SliceOfN(rapid.IntRange(0, 30), 0, 5).Draw(t, "posts")...)
		want := make([]float32, len(batch.Rows)*net.Outputs())
		q, err := quant.New(net)
		check(err)
		check(q.Forward(batch, hot, want))
		if rapid.Bool().Draw(t, "screened") {
			batch.Wanted = rapid.SliceOfN(rapid.SampledFrom([]bool{false, false, false, true}), len(batch.Rows), len(batch.Rows)).Draw(t, "wanted")
		}
		ofWanted := func(scores []float32) []float32 {
			for token, wanted := range batch.Wanted {
				if !wanted {
					clear(scores[token*net.Outputs():][:net.Outputs()])
				}
			}
			return scores
		}
		for _, k := range available() {
			backend, err := newBackend(k, net, hot)
			check(err)
			runner, err := backend.NewRunner()
			check(err)
			got := make([]float32, len(want))
			if check(runner.Forward(batch, got)); !slices.Equal(ofWanted(got), ofWanted(want)) {
				t.Fatalf("%s scores %v, want %v", k.name, got, want)
			}
		}
	})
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
