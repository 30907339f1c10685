package graph

import (
	"tweetner/internal/simd"
	"tweetner/tagger"
)

// Window adds a window layer over x, with dropout on what enters its window.
// The layer gives the shape and the first weights. Its W, and its B and Border
// unless nil, become parameters: afterwards they are the live weights.
func (g *Graph) Window(x *Node, layer *tagger.Layer, dropout float64) *Node {
	inputs := []*Node{x}
	adopt := func(weights *[]float32, columns int) int {
		if *weights == nil {
			return -1
		}
		v := g.Param(len(*weights)/columns, columns, 0)
		copy(v.Data, *weights)
		*weights, inputs = v.Data, append(inputs, v.Node)
		return len(inputs) - 1
	}
	adopt(&layer.W, layer.Out)
	w := &window{
		Layer: layer, graph: g, dropout: g.NewDropout(dropout, layer.In),
		bias: adopt(&layer.B, layer.Out), border: adopt(&layer.Border, layer.In),
		x:       make([]float32, (g.Capacity+1)*layer.In),
		dZ:      make([]float32, (g.Capacity+layer.Width+1)*layer.Out),
		sources: make([]int32, layer.Width*g.Capacity),
		readers: make([]int32, g.Capacity+1),
	}
	if layer.Residual {
		w.z = make([]float32, g.Capacity*layer.Out)
	}
	return g.Apply(Function{Name: "window", Rows: g.Capacity, Columns: layer.Out, Forward: w.forward, Backward: w.backward}, inputs...)
}

// window never joins a token's neighbours in memory. It takes one product for
// each position of the window, whose rows are picked by number, and treats the
// border as one more token after the batch's n.
type window struct {
	*tagger.Layer
	graph        *Graph
	dropout      *Dropout
	bias, border int // among the inputs, or -1

	x       []float32 // [n+1][In]: the input after dropout, then the border
	z       []float32 // [n][Out]: the activation, where the result is more than that
	dZ      []float32 // [n+Width+1][Out]: each token's, then the border's at each position, then zeros
	sources []int32   // [Width][n]: the row of x at each position of each token's window
	readers []int32   // [n+1]: for one position, the row of dZ that each row of x went into
}

func (w *window) forward(in [][]float32, y []float32) {
	n := w.graph.Tokens()
	w.dropout.Forward(w.x, in[0])
	clear(w.x[n*w.In:][:w.In])
	copy(w.x[n*w.In:], w.Border)

	z := w.activations(y)[:n*w.Out]
	for t := 0; w.B != nil && t < n; t++ {
		copy(z[t*w.Out:], w.B)
	}
	for k := range w.Width {
		x := simd.Matrix{Data: w.x, Stride: w.In, Rows: w.findSources(k)}
		w.graph.Product.Sgemm(n, w.Out, w.In, x, simd.Matrix{Data: w.W[k*w.In*w.Out:], Stride: w.Out}, z, w.Out, k > 0 || w.B != nil)
	}
	switch w.Activation {
	case tagger.Linear:
	case tagger.Tanh:
		for i, v := range z {
			z[i] = tagger.Tanh.Apply(v)
		}
	default:
		simd.Leaky(z, z, z, -w.Activation.Apply(-1))
	}
	if w.Residual {
		copy(y, z)
		simd.Axpy(y[:len(z)], 1, in[0])
	}
}

func (w *window) activations(y []float32) []float32 {
	if w.Residual {
		return w.z
	}
	return y
}

func (w *window) findSources(k int) []int32 {
	n, bounds := w.graph.Tokens(), w.graph.Bounds
	sources, offset := w.sources[k*n:][:n], int32((k-w.Width/2)*w.Dilation)
	for p := 1; p < len(bounds); p++ {
		for t := bounds[p-1]; t < bounds[p]; t++ {
			if sources[t] = t + offset; sources[t] < bounds[p-1] || sources[t] >= bounds[p] {
				sources[t] = int32(n)
			}
		}
	}
	return sources
}

func (w *window) backward(_ [][]float32, y, dY []float32, dIn [][]float32) {
	n, dX, dW := w.graph.Tokens(), dIn[0], dIn[1]
	z, dZ := w.activations(y), w.dZ[:n*w.Out]
	switch w.Activation {
	case tagger.Linear:
		copy(dZ, dY)
	case tagger.Tanh:
		for i := range dZ {
			dZ[i] = dY[i] * (1 - z[i]*z[i])
		}
	default:
		simd.Leaky(dZ, dY, z, -w.Activation.Apply(-1))
	}
	clear(w.dZ[n*w.Out:][:(w.Width+1)*w.Out])
	if w.bias >= 0 {
		clear(dIn[w.bias])
		for t := range n {
			simd.Axpy(dIn[w.bias], 1, dZ[t*w.Out:])
		}
	}

	product := w.graph.Product
	for k := range w.Width {
		read := simd.Matrix{Data: w.dZ, Stride: w.Out, Rows: w.findReaders(k)}
		product.Sgemm(w.In, w.Out, n+1, simd.Matrix{Data: w.x, Stride: w.In, Transposed: true}, read, dW[k*w.In*w.Out:], w.Out, false)
		weights := simd.Matrix{Data: w.W[k*w.In*w.Out:], Stride: w.Out, Transposed: true}
		if dX != nil {
			product.Sgemm(n, w.In, w.Out, read, weights, dX, w.In, k > 0)
		}
		if read.Rows = read.Rows[n:]; w.border >= 0 {
			product.Sgemm(1, w.In, w.Out, read, weights, dIn[w.border], w.In, k > 0)
		}
	}
	if dX != nil {
		w.dropout.Backward(dX, dX)
		if w.Residual {
			simd.Axpy(dX[:n*w.In], 1, dY)
		}
	}
}

// findReaders inverts position k's sources, and sums the rows of dZ that read the border there.
func (w *window) findReaders(k int) []int32 {
	n := w.graph.Tokens()
	readers := w.readers[:n+1]
	for j := range readers {
		readers[j] = int32(n + w.Width)
	}
	for t, source := range w.sources[k*n:][:n] {
		readers[source] = int32(t)
		if int(source) == n && w.border >= 0 {
			simd.Axpy(w.dZ[(n+k)*w.Out:][:w.Out], 1, w.dZ[t*w.Out:])
		}
	}
	readers[n] = int32(n + k)
	return readers
}
