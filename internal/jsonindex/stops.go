package jsonindex

import (
	"encoding/binary"
	"slices"
)

// blockBytes is the unit in which stops are marked. A block's last bit depends on the next byte.
const blockBytes = 32

// markStops returns a bit for each byte of data, set where a string needs a closer look: at a quote,
// a control character, a backslash, and past the end. X writes every slash as \/, which is always
// a good escape, so a backslash before a slash is no stop.
func markStops(stops, data []byte) []byte {
	const slack = 16 // for a load of eight bytes at the very end
	whole := max(len(data)-1, 0) / blockBytes * blockBytes
	size := (whole+2*blockBytes)/8 + slack
	stops = slices.Grow(stops[:0], size)[:size]
	markBlocks(stops[:whole/8], data)
	var tail [2*blockBytes + 1]byte
	copy(tail[:], data[whole:])
	markBlocks(stops[whole/8:][:2*blockBytes/8], tail[:])
	return stops
}

// markBlocksPortable fills stops from eight times as many bytes of data, and one more.
func markBlocksPortable(stops, data []byte) {
	const (
		ones   = 0x0101010101010101
		low    = 0x7f * ones
		gather = 0x0002040810204081 // multiplies each byte's top bit into the top byte
	)
	// Each term has a byte's top bit clear where the byte matches, if the byte is ASCII.
	for i := range stops {
		window := data[8*i:][:9]
		word, next := binary.LittleEndian.Uint64(window), binary.LittleEndian.Uint64(window[1:])
		ascii := word & low
		quote, backslash := (ascii^'"'*ones)+low, (ascii^'\\'*ones)+low
		control := ascii + (0x80-' ')*ones
		slash := ((next&low ^ '/'*ones) + low) | next
		stops[i] = byte((^(quote&control&(backslash|^slash) | word) &^ low) * gather >> 56)
	}
}
