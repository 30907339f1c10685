package graph

import (
	"math"
	"slices"

	"tweetner/internal/simd"
)

// SoftmaxLoss adds the mean cross-entropy between each token's targets and the
// softmax of its scores. A row of targets that sums to other than one weights
// its token by that sum.
func (g *Graph) SoftmaxLoss(scores, targets *Node) *Node {
	tags := Width(scores)
	errors := make([]float32, g.Capacity*tags)
	return g.Apply(Function{
		Name: "softmax loss", Rows: 1, Columns: 1,
		Forward: func(x [][]float32, loss []float32) {
			if !g.Training {
				return
			}
			var total float64
			for t := range g.Tokens() {
				s, q, p := x[0][t*tags:][:tags], x[1][t*tags:][:tags], errors[t*tags:][:tags]
				peak := exponentials(p, s)
				all, weight := sum(p), sum(q)
				total += float64(weight)*(float64(peak)+math.Log(float64(all))) - float64(simd.Dot(q, s))
				for j := range p {
					p[j] = weight*p[j]/all - q[j]
				}
			}
			loss[0] = float32(total / float64(g.Tokens()))
		},
		Backward: func(_ [][]float32, _, dLoss []float32, dX [][]float32) {
			scale(dX[0], dLoss[0]/float32(g.Tokens()), errors[:g.Tokens()*tags])
		},
	}, scores, targets)
}

// exponentials sets dst to exp(s - peak), where peak is the largest of s. The
// floor keeps products of them clear of zero and of slow denormal numbers.
func exponentials(dst, s []float32) (peak float32) {
	peak = slices.Max(s)
	for j, v := range s {
		dst[j] = float32(math.Exp(float64(max(v-peak, -30))))
	}
	return peak
}

func sum(values []float32) (total float32) {
	for _, v := range values {
		total += v
	}
	return total
}

// scale sets the start of dst to a*x.
func scale(dst []float32, a float32, x []float32) {
	for i, v := range x {
		dst[i] = a * v
	}
}
