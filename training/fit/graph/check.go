package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// CheckGradients compares every gradient of a compiled graph, on the batch in
// its inputs, with a central difference of loss. It is for the tests of operations.
func (g *Graph) CheckGradients(loss *Node, bounds []int32) error {
	const step, tolerance = 2e-3, 1e-3
	run := func() (float64, error) {
		g.Rand = rand.New(rand.NewPCG(0, 0)) // the same dropout each time
		if err := g.Run(bounds, true); err != nil {
			return 0, err
		}
		return float64(Values(loss)[0]), nil
	}
	for _, v := range g.variables {
		for i, w := range v.Data {
			var at [3]float64
			for j, shift := range [3]float32{step, -step, 0} {
				v.Data[i] = w + shift
				var err error
				if at[j], err = run(); err != nil {
					return err
				}
			}
			// Across a ReLU's kink the two one-sided slopes differ, and the gradient lies between them.
			want, kink := (at[0]-at[1])/(2*step), math.Abs(at[0]+at[1]-2*at[2])/step
			if got := float64(v.Grad()[i]); !(math.Abs(got-want) <= tolerance+kink) {
				return fmt.Errorf("%s, value %d: the gradient is %g but the loss's slope is %g", v.Node.Name(), i, got, want)
			}
		}
	}
	return nil
}
