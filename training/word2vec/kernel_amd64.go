package word2vec

import "golang.org/x/sys/cpu"

func simdKernels() (list []kernel) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		list = append(list, kernel{"AVX-512", dotsAVX512, updateAVX512})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		list = append(list, kernel{"AVX2", dotsAVX2, updateAVX2})
	}
	return list
}

func dotsAVX2(s, next *step, n int)
func updateAVX2(s, next *step, n int)
func dotsAVX512(s, next *step, n int)
func updateAVX512(s, next *step, n int)
