package graph

import (
	"math/rand/v2"
	"testing"

	"tweetner/tagger"
)

func TestLSTMGradientsMatchFiniteDifferences(t *testing.T) {
	const in, units, tags = 4, 3, 3
	rng := rand.New(rand.NewPCG(3, 3))
	weights := func(n int) []float32 { // large enough that every gradient is far above the check's tolerance
		w := fill(rng, make([]float32, n))
		scale(w, 3, w)
		return w
	}
	g := New(9, rng)
	x, targets := g.Input(in, true), g.Input(tags, false)
	copy(x.Data, weights(len(x.Data)))
	for token := range 9 {
		targets.Data[token*tags+rng.IntN(tags)] = 5
	}
	h := g.LSTM(x.Node, &tagger.LSTM{In: in, Units: units, W: weights(in * 8 * units), U: weights(units * 8 * units), B: fill(rng, make([]float32, 8*units))})
	output := &tagger.Layer{In: 2 * units, Out: tags, Width: 1, Dilation: 1, W: weights(2 * units * tags), B: weights(tags)}
	loss := g.SoftmaxLoss(g.Window(h, output, 0.5), targets.Node)
	if err := g.Compile(loss); err != nil {
		t.Fatal(err)
	}
	if err := g.CheckGradients(loss, []int32{0, 1, 1, 4, 9}); err != nil {
		t.Error(err)
	}
}
