package jsonindex

// markBlocks is markBlocksPortable in SSE2, which every amd64 processor has.
//
//go:noescape
func markBlocks(stops, data []byte)
