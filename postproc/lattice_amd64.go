package postproc

import "golang.org/x/sys/cpu"

func hasVectors() bool { return cpu.X86.HasAVX2 }

//go:noescape
func forwardAVX2(best, scores, move *float32, steps, n, width, anchor int)

//go:noescape
func advanceAVX2(next, sums, weight *float32, n, width int)
