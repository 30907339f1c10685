//go:build !amd64

package postproc

func hasVectors() bool { return false }

func forwardAVX2(_, _, _ *float32, _, _, _, _ int) { panic("no AVX2") }

func advanceAVX2(_, _, _ *float32, _, _ int) { panic("no AVX2") }
