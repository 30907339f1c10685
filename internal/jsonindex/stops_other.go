//go:build !amd64

package jsonindex

func markBlocks(stops, data []byte) { markBlocksPortable(stops, data) }
