package jsonindex

import "bytes"

// walkFast does what walk does, in assembly, and reports whether it could. It
// leaves to walk a broken document, a rare one, and one with more values than there is room for.
func (x *Index) walkFast() bool {
	// Ending in a brace, the document stops every loop over digits or white space by itself.
	data := bytes.TrimRight(x.data, " \t\r\n")
	if at(data, len(data)-1) != '}' {
		return false
	}
	room := x.nodes[:cap(x.nodes)]
	x.nodes = room[:walkUsual(room, data, x.stops)]
	return len(x.nodes) > 0
}

// walkUsual returns how many nodes it filled, or 0. It declines an exponent and an escape in a key.
//
//go:noescape
func walkUsual(room []node, data []byte, stops []int32) int
