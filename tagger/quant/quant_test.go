package quant_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tweetner/tagger"
	"tweetner/tagger/conformance"
	"tweetner/tagger/quant"
)

func TestTanhIsClose(t *testing.T) {
	for v := -8.0; v < 8; v += 0.001 {
		if got := float64(quant.Tanh(float32(v))); math.Abs(got-math.Tanh(v)) > 0.0014 {
			t.Fatalf("Tanh(%v) = %v, want %v", v, got, math.Tanh(v))
		}
	}
}

// The kernels rely on these bounds for any weights at all.
func TestNoInstructionCanOverflow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := rapid.IntRange(1, 5).Draw(t, "in")
		values := func(name string, n int) []float32 {
			return rapid.SliceOfN(rapid.Float32Range(-1e6, 1e6), n, n).Draw(t, name)
		}
		q, err := quant.New(&tagger.Network{InputScale: values("scale", in), Layers: []tagger.Layer{
			{
				In: in, Out: in, Width: 3, Dilation: 1, Residual: rapid.Bool().Draw(t, "residual"),
				Activation: tagger.Activation(rapid.IntRange(0, int(tagger.Tanh)).Draw(t, "activation")),
				W:          values("w", 3*in*in), B: values("b", in), Range: values("range", in),
			},
			{In: in, Out: 1, Width: 1, Dilation: 1, W: make([]float32, in), B: []float32{0}},
		}})
		if err != nil {
			t.Fatal(err)
		}
		l := &q.Layers[0]
		for o := range in {
			largest := math.Abs(float64(l.Bias[o]))
			for k := range 3 * in {
				w := int(l.W[k*in+o])
				largest += 128 * math.Abs(float64(w))
				if k%in%2 == 1 {
					if pair := 255 * (w + int(l.W[(k-1)*in+o])); pair != int(int16(pair)) {
						t.Fatalf("output %d: inputs %d and %d can sum to %d", o, k-1, k, pair)
					}
				}
			}
			if largest *= float64(l.Scale[o]); l.Activation == tagger.Tanh {
				largest = float64(l.Gain[o])
			}
			if l.Residual {
				largest += 128 * math.Abs(float64(l.Keep[o]))
			}
			if largest += math.Abs(float64(l.Shift[o])); !(largest < math.MaxInt32) {
				t.Fatalf("output %d can reach %v", o, largest)
			}
		}
	})
}

func TestRangesAreRequired(t *testing.T) {
	net, err := conformance.RandomNetwork(rand.New(rand.NewPCG(1, 2)), conformance.DefaultShape(3))
	if err != nil {
		t.Fatal(err)
	}
	net.Layers[2].Range = nil
	if _, err := quant.New(net); err == nil || !strings.Contains(err.Error(), "layer 3 has no output ranges") {
		t.Errorf("got %v", err)
	}
}
