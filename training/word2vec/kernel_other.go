//go:build !amd64

package word2vec

func simdKernels() []kernel { return nil }
