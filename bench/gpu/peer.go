package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	_ "embed" // for peer.py

	"tweetner/tagger"
	"tweetner/tagger/quant"
)

//go:embed peer.py
var peerScript []byte

// peerStreams is how many batches PyTorch keeps in flight.
const peerStreams = 8

// peerBatch is a batch in the fixed shape that a CUDA graph needs.
type peerBatch struct {
	Packed []byte // int32 rows and int32 post numbers, both padded, then the cold rows
	Tags   []byte // int32: tweetner's answer
}

func (w *workload) measurePeer(python string) (results []result, err error) {
	dir, err := os.MkdirTemp("", "tweetner-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	script, work := filepath.Join(dir, "peer.py"), filepath.Join(dir, "workload.json")
	if err := os.WriteFile(script, peerScript, 0o600); err != nil {
		return nil, err
	}
	if err := w.export(work); err != nil {
		return nil, err
	}
	peer := exec.Command(python, script, work)
	var log bytes.Buffer // long, and of use only after a failure
	peer.Stderr = &log
	out, err := peer.Output()
	if err != nil {
		return nil, fmt.Errorf("running PyTorch with %s: %w\n%s", python, err, &log)
	}
	for line := range bytes.Lines(out) {
		var r result
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("reading PyTorch's results: %w", err)
		}
		results = append(results, r)
	}
	return results, nil
}

// export writes the weights, the hot rows and a few batches of each size as JSON.
func (w *workload) export(path string) error {
	int8Network, err := quant.New(w.network)
	if err != nil {
		return err
	}
	batches := map[int][]peerBatch{}
	for size, all := range w.batches {
		cold := w.network.Dim()
		for _, b := range all[:peerStreams] {
			cold = max(cold, len(b.Cold))
		}
		for _, b := range all[:peerStreams] {
			batches[size] = append(batches[size], peerBatch{pack(b, size, cold), bytesOf(w.tags[b])})
		}
	}
	data, err := json.Marshal(map[string]any{
		"Float": w.network, "Int8": int8Network, "Hot": bytesOf(w.hot), "Batches": batches,
		"Runs": runs, "Seconds": runSeconds,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func pack(b *tagger.Batch, size, coldBytes int) []byte {
	numbers := make([]int32, 2*size) // the padding is post 0
	copy(numbers, b.Rows)
	for p := 1; p < len(b.Bounds); p++ {
		for t := b.Bounds[p-1]; t < b.Bounds[p]; t++ {
			numbers[size+int(t)] = int32(p)
		}
	}
	cold := make([]int8, coldBytes)
	copy(cold, b.Cold)
	return append(bytesOf(numbers), bytesOf(cold)...)
}

func bytesOf[T int8 | int32](values []T) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, values) // fails only for types of no fixed size
	return data
}
