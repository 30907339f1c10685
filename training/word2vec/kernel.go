package word2vec

import "unsafe"

//go:generate go run generate.go -out kernel_amd64.s -pkg word2vec

const (
	// stepRows is how many output rows a kernel holds at once: a word and the usual five negatives.
	stepRows = 6
	// lineFloats fill a cache line. A row is a whole number of lines.
	lineFloats = 16
)

// A step is one input row against some output rows. generate.go depends on its layout.
type step struct {
	in       *float32
	out      [stepRows]*float32
	values   [stepRows]float32 // the dot products, then the gains made from them
	positive bool              // out[0] is the word that was seen
}

// A kernel works on rows of n floats, and starts to fetch the rows of next meanwhile.
type kernel struct {
	name string
	// dots sets values[i] to in·out[i].
	dots func(s, next *step, n int)
	// update adds values[i]*in to each out[i], and values[i]*out[i], as it was, to in.
	update func(s, next *step, n int)
}

// kernels lists those that this processor runs, fastest first.
func kernels() []kernel { return append(simdKernels(), kernel{"portable", dotsGo, updateGo}) }

func (s *step) rows(n int) (a, b, c, d, e, f []float32) {
	return unsafe.Slice(s.out[0], n), unsafe.Slice(s.out[1], n), unsafe.Slice(s.out[2], n),
		unsafe.Slice(s.out[3], n), unsafe.Slice(s.out[4], n), unsafe.Slice(s.out[5], n)
}

//go:norace
func dotsGo(s, _ *step, n int) {
	a, b, c, d, e, f := s.rows(n)
	var va, vb, vc, vd, ve, vf float32
	for i, x := range unsafe.Slice(s.in, n) {
		va, vb, vc, vd, ve, vf = va+x*a[i], vb+x*b[i], vc+x*c[i], vd+x*d[i], ve+x*e[i], vf+x*f[i]
	}
	s.values = [stepRows]float32{va, vb, vc, vd, ve, vf}
}

//go:norace
func updateGo(s, _ *step, n int) {
	a, b, c, d, e, f := s.rows(n)
	in, g := unsafe.Slice(s.in, n), s.values
	for i, x := range in {
		in[i] += g[0]*a[i] + g[1]*b[i] + g[2]*c[i] + g[3]*d[i] + g[4]*e[i] + g[5]*f[i]
		a[i] += g[0] * x
		b[i] += g[1] * x
		c[i] += g[2] * x
		d[i] += g[3] * x
		e[i] += g[4] * x
		f[i] += g[5] * x
	}
}
