//go:build linux

package main

// multiplyOnly runs nothing but VPDPBUSD, on registers alone, and returns how many products that made.
func multiplyOnly() float64 {
	const rounds, instructions, products = 10_000, 24, 64
	dotProducts(rounds)
	return rounds * instructions * products
}

func dotProducts(rounds int)
