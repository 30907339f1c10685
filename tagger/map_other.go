//go:build !unix

package tagger

import "io"

// mapCopy reads r into ordinary memory.
func mapCopy(r io.Reader, size int64) (data []byte, release func() error, err error) {
	data, err = readAll(r, size)
	return data, nil, err
}
