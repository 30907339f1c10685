//go:build !amd64

package simd

// These let the package compile where hasAVX2 is false. Nothing calls them.

func tileAVX512(_, _ *[6]*float32, _ int, _ *float32, _, _ int, _ bool) {}
func tileAVX2(_, _ *[6]*float32, _ int, _ *float32, _, _ int, _ bool)   {}
func transposeAVX2(_ *float32, _ int, _ *float32, _ int)                {}
func axpyAVX2(_, _ *float32, _ int, _ float32)                          {}
func mulAVX2(_, _, _ *float32, _ int)                                   {}
func leakyAVX2(_, _, _ *float32, _ int, _, _ float32)                   {}
func momentumAVX2(_, _, _ *float32, _ int, _, _ float32)                {}
func adamAVX2(_, _, _, _ *float32, _ int, _, _, _, _, _ float32)        {}
func dotAVX2(_ *[8]float32, _, _ *float32, _ int)                       {}
func tileBF16(_, _ *[6]*float32, _ int, _ *float32, _, _ int, _ bool)   {}
func pairAVX512(_, _, _ *float32, _ int)                                {}
