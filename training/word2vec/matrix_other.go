//go:build !linux

package word2vec

func newMatrix(n int) []float32 { return make([]float32, n) }
