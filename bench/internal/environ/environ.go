// Package environ gives the benchmarks' programs an environment that leaves each at its own defaults.
package environ

import (
	"os"
	"regexp"
	"slices"
)

// tuning matches tweetner's settings, and those that choose a numerical library's kernels, threads or allocator.
var tuning = regexp.MustCompile(`^(TWEETNER|OPENBLAS|GOTO|BLIS|MKL|OMP|GOMP|KMP|ONEDNN|DNNL|ATEN|NPY|MALLOC|GLIBC)_`)

// Untuned returns this process's environment without such settings, and with the given ones.
func Untuned(settings ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), tuning.MatchString), settings...)
}
