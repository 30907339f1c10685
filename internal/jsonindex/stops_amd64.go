package jsonindex

import (
	"slices"

	"golang.org/x/sys/cpu"
)

func appendStops(stops []int32, data []byte, offset int) []int32 {
	stops = slices.Grow(stops, len(data))
	switch room := stops[len(stops):cap(stops)]; {
	case cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2:
		return stops[:len(stops)+stopsAVX512(room, data, offset)]
	case cpu.X86.HasAVX2:
		return stops[:len(stops)+stopsAVX2(room, data, offset)]
	}
	return appendStopsPortable(stops, data, offset)
}

// The kernels are appendStopsPortable, into room for a stop at every byte. They return how many they found.

//go:noescape
func stopsAVX512(room []int32, data []byte, offset int) int

//go:noescape
func stopsAVX2(room []int32, data []byte, offset int) int
