//go:build !gpu

package gpu_test

import (
	"errors"
	"fmt"

	"tweetner/tagger"
	"tweetner/tagger/gpu"
)

// In a build without the gpu tag, New says how to get one that has it.
func ExampleNew() {
	net := &tagger.Network{
		InputScale: []float32{1},
		Layers:     []tagger.Layer{{In: 1, Out: 1, Width: 1, Dilation: 1, W: []float32{1}, B: []float32{0}}},
	}
	backend, err := gpu.New(net, nil)
	if err != nil {
		fmt.Println(errors.Is(err, gpu.ErrNotBuilt), err)
		return
	}
	defer backend.Close()
	fmt.Println("running on", backend.Card())
	// Output: true this build has no GPU back end; use the linux_amd64_gpu release archive, or build one with scripts/gpu.sh build
}
