package conformance

import (
	"math"
	"math/rand/v2"

	"tweetner/tagger"
)

// DefaultShape is the embedded model's stack of layers, with no weights.
func DefaultShape(tags int) []tagger.Layer {
	var layers []tagger.Layer
	for _, dilation := range []int{1, 1, 2, 4} {
		layers = append(layers, tagger.Layer{In: 128, Out: 128, Width: 3, Dilation: dilation, Activation: tagger.ReLU, Residual: true})
	}
	return append(layers, output(128, tags))
}

func output(in, tags int) tagger.Layer {
	return tagger.Layer{In: in, Out: tags, Width: 1, Dilation: 1}
}

// RandomRows returns n rows of dim values, spread as a trained table's are.
func RandomRows(rng *rand.Rand, n, dim int) []int8 {
	rows := make([]int8, n*dim)
	for i := range rows {
		rows[i] = int8(min(max(rng.NormFloat64()*36, math.MinInt8), math.MaxInt8))
	}
	return rows
}

// RandomNetwork gives the layers random weights, and ranges measured on random rows.
func RandomNetwork(rng *rand.Rand, shape []tagger.Layer) (*tagger.Network, error) {
	normal := func(n int, deviation float64) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(rng.NormFloat64() * deviation)
		}
		return values
	}
	net := &tagger.Network{InputScale: make([]float32, shape[0].In)}
	for i := range net.InputScale {
		net.InputScale[i] = (1 + rng.Float32()) / 54
	}
	for i, l := range shape {
		l.W, l.B = normal(l.Width*l.In*l.Out, 1/math.Sqrt(float64(l.Width*l.In))), normal(l.Out, 0.2)
		if i%2 == 0 {
			l.Border = normal(l.In, 0.4)
		}
		net.Layers = append(net.Layers, l)
	}
	return net, net.MeasureRanges(nil, RandomBatch(rng, 0, net.Dim(), 1, 2, 7, 90, 200))
}

// RandomBatch returns posts of the given lengths. A fifth of their rows are
// cold, or all of them when there are no hot rows.
func RandomBatch(rng *rand.Rand, hotRows, dim int, lengths ...int) *tagger.Batch {
	b := &tagger.Batch{Bounds: []int32{0}}
	cold := int32(0)
	for _, length := range lengths {
		for range length {
			if hotRows > 0 && rng.IntN(5) > 0 {
				b.Rows = append(b.Rows, rng.Int32N(int32(hotRows)))
			} else {
				b.Rows = append(b.Rows, ^cold)
				cold++
			}
		}
		b.Bounds = append(b.Bounds, int32(len(b.Rows)))
	}
	b.Cold = RandomRows(rng, int(cold), dim)
	return b
}
