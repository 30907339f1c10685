package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"tweetner/tagger"
)

// O, B-a, I-a, B-b, I-b
func openers() []int { return []int{-1, -1, 1, -1, 3} }

func fill(rng *rand.Rand, values []float32) []float32 {
	for i := range values {
		values[i] = rng.Float32() - 0.5
	}
	return values
}

func layer(rng *rand.Rand, l tagger.Layer) *tagger.Layer {
	l.W, l.B = fill(rng, make([]float32, l.Width*l.In*l.Out)), fill(rng, make([]float32, l.Out))
	if l.Dilation == 2 {
		l.Border = fill(rng, make([]float32, l.In))
	}
	return &l
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	bounds := []int32{0, 1, 1, 6, 9}
	for _, activation := range []tagger.Activation{tagger.ReLU, tagger.LeakyReLU, tagger.Tanh} {
		for _, crf := range []bool{false, true} {
			rng := rand.New(rand.NewPCG(1, uint64(activation)))
			g := New(9, rng)
			fixed, free, targets := g.Input(3, false), g.Input(9, true), g.Input(5, false)
			fill(rng, fixed.Data)
			fill(rng, free.Data)
			for t := range 9 {
				targets.Data[t*5+rng.IntN(5)] += 0.7
				targets.Data[t*5+rng.IntN(5)] += 0.3
			}
			x := g.Window(fixed.Node, layer(rng, tagger.Layer{In: 3, Out: 9, Width: 5, Dilation: 2, Activation: activation}), 0.2)
			x = g.Add(x, free.Node)
			x = g.Window(x, layer(rng, tagger.Layer{In: 9, Out: 9, Width: 3, Dilation: 1, Activation: activation, Residual: true}), 0.3)
			x = g.Window(x, layer(rng, tagger.Layer{In: 9, Out: 5, Width: 3, Dilation: 2}), 0)
			var loss *Node
			if crf {
				loss = g.CRFLoss(x, g.Param(5, 5, 1).Node, targets.Node, openers())
			} else {
				targets.Data[0] += 2
				loss = g.SoftmaxLoss(x, targets.Node)
			}
			if err := g.Compile(loss); err != nil {
				t.Fatal(err)
			}
			if err := g.CheckGradients(loss, bounds); err != nil {
				t.Errorf("activation %d, crf %t: %v", activation, crf, err)
			}
		}
	}
}

func TestCheckGradientsSeesAWrongOne(t *testing.T) {
	g := New(1, rand.New(rand.NewPCG(1, 1)))
	loss := g.Apply(Function{
		Name: "double", Rows: 1, Columns: 1,
		Forward:  func(x [][]float32, y []float32) { y[0] = 2 * x[0][0] },
		Backward: func(_ [][]float32, _, dY []float32, dX [][]float32) { dX[0][0] = 2.01 * dY[0] },
	}, g.Param(1, 1, 1).Node)
	if err := g.Compile(loss); err != nil {
		t.Fatal(err)
	}
	if g.CheckGradients(loss, []int32{0, 1}) == nil {
		t.Error("a gradient that is 0.5% too large passed")
	}
}

// With certain targets the loss is minus the log of their path's probability,
// so over all valid paths those probabilities sum to one.
func TestCRFIsADistributionOverValidPaths(t *testing.T) {
	rng, opener := rand.New(rand.NewPCG(2, 2)), openers()
	g := New(3, rng)
	scores, targets := g.Input(5, true), g.Input(5, false)
	fill(rng, scores.Data)
	loss := g.CRFLoss(scores.Node, g.Param(5, 5, 1).Node, targets.Node, opener)
	if err := g.Compile(loss); err != nil {
		t.Fatal(err)
	}
	follows := func(a, b int) bool { return opener[b] < 0 || a == b || a == opener[b] }
	var total float64
	for path := range 125 {
		a, b, c := path/25, path/5%5, path%5
		if !follows(0, a) || !follows(a, b) || !follows(b, c) {
			continue
		}
		clear(targets.Data)
		targets.Data[a], targets.Data[5+b], targets.Data[10+c] = 1, 1, 1
		if err := g.Run([]int32{0, 3}, true); err != nil {
			t.Fatal(err)
		}
		total += math.Exp(-3 * float64(Values(loss)[0]))
	}
	if math.Abs(total-1) > 1e-4 {
		t.Errorf("the paths' probabilities sum to %g", total)
	}
}

func Example() {
	g := New(2, rand.New(rand.NewPCG(1, 1)))
	scores, targets := g.Input(2, true), g.Input(2, false)
	loss := g.SoftmaxLoss(scores.Node, targets.Node)
	if err := g.Compile(loss); err != nil {
		panic(err)
	}
	copy(targets.Data, []float32{1, 0, 0, 1})
	if err := g.Run([]int32{0, 2}, true); err != nil {
		panic(err)
	}
	fmt.Printf("%.3f %v\n", Values(loss)[0], scores.Grad())
	// Output: 0.693 [-0.25 0.25 0.25 -0.25]
}
