//go:build !gpu

package gpu

func openDevice() (device, error) { return nil, ErrNotBuilt }
