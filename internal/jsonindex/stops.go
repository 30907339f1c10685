package jsonindex

import (
	"encoding/binary"
	"math/bits"
)

// blockBytes is the unit in which stops are found. A block's last byte depends on the next.
const blockBytes = 64

// findStops returns the offsets at which a string needs a closer look: each quote, control character
// and backslash, and the end. X writes every slash as \/, which is always a good escape, so a
// backslash before a slash is no stop.
func findStops(stops []int32, data []byte) []int32 {
	const stride = 64 * blockBytes // so that the room asked for follows the stops found
	stops = stops[:0]
	whole := max(len(data)-1, 0) / blockBytes * blockBytes
	for from := 0; from < whole; from += stride {
		stops = appendStops(stops, data[from:min(from+stride, whole)+1], from)
	}
	var tail [blockBytes + 1]byte
	copy(tail[:], "                                                                 ")
	copy(tail[:], data[whole:])
	return append(appendStops(stops, tail[:], whole), int32(len(data)))
}

// appendStopsPortable appends the stops of some blocks, which lie at offset. One more byte follows them.
func appendStopsPortable(stops []int32, data []byte, offset int) []int32 {
	const (
		ones = 0x0101010101010101
		low  = 0x7f * ones
	)
	// Each term has a byte's top bit clear where the byte matches, if the byte is ASCII.
	for ; len(data) > 8; data, offset = data[8:], offset+8 {
		word, next := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[1:])
		ascii := word & low
		quote, backslash := (ascii^'"'*ones)+low, (ascii^'\\'*ones)+low
		control := ascii + (0x80-' ')*ones
		slash := ((next&low ^ '/'*ones) + low) | next
		for found := ^(quote&control&(backslash|^slash) | word) &^ low; found != 0; found &= found - 1 {
			stops = append(stops, int32(offset+bits.TrailingZeros64(found)/8))
		}
	}
	return stops
}
