package gpu

import (
	"unsafe"

	"tweetner/tagger"
	"tweetner/tagger/quant"
)

// The constants and structures of kernels/network.cu, which explains them.
const (
	tileTokens   = 128
	blockThreads = 256
	warpOutputs  = 32
	stepInputs   = 64
	stepBytes    = warpOutputs * stepInputs // of weights
)

type cardToken struct {
	row           int32
	before, after uint16
}

type cardOutputs struct {
	bias                     [4]int32
	scale, gain, keep, shift [4]float32
}

type cardLayer struct {
	weights, outputs, border          address
	steps, out, width, dilation, tanh int32
	slope                             float32
}

type cardNetwork struct {
	hot, layers                    address
	depth, reach, rowBytes, stride int32
}

const tokenBytes = int(unsafe.Sizeof(cardToken{}))

// shape is what the host needs to know of a network to size buffers and launches.
type shape struct {
	dim, tags, depth, reach int
	rowBytes, stride        int
}

func shapeOf(net *tagger.Network) shape {
	widest := 4 * roundUp(net.Outputs(), 4) // the scores, as float32
	for i := range net.Layers {
		widest = max(widest, roundUp(net.Layers[i].In, stepInputs))
	}
	return shape{
		dim: net.Dim(), tags: net.Outputs(), depth: len(net.Layers), reach: net.Reach(),
		rowBytes: roundUp(net.Dim(), 16), stride: roundUp(widest, stepInputs) + 32,
	}
}

// workspaceBytes is the size of a Workspace for so many tokens.
func (s shape) workspaceBytes(tokens int) int {
	rows := roundUp(tokens, tileTokens)
	return rows*tokenBytes + 2*(rows+1)*s.stride
}

// describe fills in all of a cardLayer but its addresses.
func describe(l *quant.Layer) cardLayer {
	c := cardLayer{
		steps: int32(divideUp(l.In, stepInputs)), out: int32(l.Out),
		width: int32(l.Width), dilation: int32(l.Dilation),
	}
	switch l.Activation {
	case tagger.Linear:
		c.slope = 1
	case tagger.ReLU:
		c.slope = 0
	case tagger.LeakyReLU:
		c.slope = tagger.LeakySlope
	case tagger.Tanh:
		c.tanh = 1
	}
	return c
}

// packWeights orders the weights as the lanes' mma fragments, so that a warp
// loads a fragment in one read. Lane 4g+t has outputs 4g to 4g+3 of its group,
// and inputs 16t to 16t+15 of each step.
func packWeights(l *quant.Layer) []int8 {
	steps := divideUp(l.In, stepInputs)
	packed := make([]int8, divideUp(l.Out, warpOutputs)*l.Width*steps*stepBytes)
	for row := range l.Width * l.In {
		k, i := row/l.In, row%l.In
		for o, w := range l.W[row*l.Out:][:l.Out] {
			step := (o/warpOutputs*l.Width+k)*steps + i/stepInputs
			fragment := i/8%2*2 + o/2%2
			lane := o%warpOutputs/4*4 + i%stepInputs/16
			register := i/4%2*2 + o%2
			packed[step*stepBytes+(fragment*32+lane)*16+register*4+i%4] = w
		}
	}
	return packed
}

func packOutputs(l *quant.Layer) []cardOutputs {
	packed := make([]cardOutputs, roundUp(l.Out, warpOutputs)/4)
	for o := range l.Out {
		four := &packed[o/4]
		four.bias[o%4], four.scale[o%4], four.shift[o%4] = l.Bias[o], l.Scale[o], l.Shift[o]
		if l.Gain != nil {
			four.gain[o%4] = l.Gain[o]
		}
		if l.Residual {
			four.keep[o%4] = l.Keep[o]
		}
	}
	return packed
}

// padRows widens each row of dim values to size, with zeros.
func padRows(rows []int8, dim, size int) []int8 {
	if dim == size {
		return rows
	}
	padded := make([]int8, len(rows)/dim*size)
	for r := range len(rows) / dim {
		copy(padded[r*size:], rows[r*dim:][:dim])
	}
	return padded
}

// view reinterprets a slice's memory, which must be aligned for To.
func view[To, From any](s []From) []To {
	var from From
	var to To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

func divideUp(n, unit int) int { return (n + unit - 1) / unit }
func roundUp(n, unit int) int  { return divideUp(n, unit) * unit }
