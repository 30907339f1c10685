//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"tweetner/embeddings"
	"tweetner/internal/engine"
	"tweetner/preprocess"
	"tweetner/tagger"
	"tweetner/tagger/cpu"
)

// kernels is the network alone, from row numbers to scores, beside ONNX Runtime and the processor's limit.
func (b *bench) kernels() error {
	model, err := engine.LoadModel("default")
	if err != nil {
		return err
	}
	backend, err := cpu.New(&model.Network, model.Table.Data)
	if err != nil {
		return err
	}
	runner, err := backend.NewRunner()
	if err != nil {
		return err
	}
	const ours, peer, limit = "tweetner, ns a token", "ONNX Runtime, ns a token", "VPDPBUSD limit, ns a token"
	for _, size := range []int{20, 256, 2048} {
		name := strconv.Itoa(size) + " tokens a call"
		batches, err := b.batches(model, size)
		if err != nil {
			return err
		}
		scores := make([]float32, size*len(model.Tags))
		for range b.runs {
			next := 0
			b.table.add(name, ours, b.nanoseconds(func() float64 {
				next++
				err = runner.Forward(batches[next%len(batches)], scores)
				return float64(size)
			}))
			if err != nil {
				return err
			}
			if cpu.Kernels() == "avx512-vnni" {
				b.table.add(name, limit, b.nanoseconds(func() float64 { return multiplyOnly() / float64(model.Network.Multiplications()) }))
			}
		}
		runs, err := b.onnxRuntime(model, runner, batches[0])
		if err != nil {
			return err
		}
		for _, r := range runs {
			b.table.add(name, peer, r.CPU*1e9/r.Count)
			b.table.row(name).Note = r.Name + ", " + r.Setting
		}
		b.table.add(name, "Times ONNX Runtime", b.table.median(name, peer)/b.table.median(name, ours))
		if slices.Contains(b.table.Columns, limit) {
			b.table.add(name, "% of the limit", 100*b.table.median(name, limit)/b.table.median(name, ours))
		}
	}
	return nil
}

// nanoseconds repeats work, which returns how many tokens it did, and gives its CPU time a token.
func (b *bench) nanoseconds(work func() float64) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tokens, began := 0.0, clock(unix.CLOCK_THREAD_CPUTIME_ID)
	for end := time.Now().Add(b.duration(300 * time.Millisecond)); tokens == 0 || time.Now().Before(end); {
		tokens += work()
	}
	return (clock(unix.CLOCK_THREAD_CPUTIME_ID) - began) * 1e9 / tokens
}

// batches looks up real posts in batches of exactly size tokens, cutting each one's last post.
func (b *bench) batches(model *tagger.Model, size int) ([]*tagger.Batch, error) {
	store, err := embeddings.NewStore(b.ctx, model.Table, embeddings.StoreOptions{})
	if err != nil {
		return nil, err
	}
	defer store.Close()
	var batches []*tagger.Batch
	for post := 0; post < b.size(50_000); {
		var tokens preprocess.Tokens
		for ; len(tokens.Tokens) < size; post++ {
			tokens.AddText(b.post(post))
		}
		tokens.Tokens, tokens.Bounds[tokens.Posts()] = tokens.Tokens[:size], int32(size)
		batch, err := tagger.NewLookup(model, store).Batch(b.ctx, &tokens)
		if err != nil {
			return nil, err
		}
		batches = append(batches, batch)
	}
	return batches, nil
}

// onnxRuntime gives the peer the weights, and a batch as one post with the scores that it should find.
func (b *bench) onnxRuntime(model *tagger.Model, runner tagger.Runner, batch *tagger.Batch) ([]peerRun, error) {
	post := tagger.Batch{Bounds: []int32{0, int32(len(batch.Rows))}, Rows: batch.Rows, Cold: batch.Cold}
	scores := make([]float32, len(post.Rows)*len(model.Tags))
	if err := runner.Forward(&post, scores); err != nil {
		return nil, err
	}
	var rows [][]int8
	for t := range post.Rows {
		rows = append(rows, post.Row(t, model.Table.Data, model.Table.Dim))
	}
	work, err := json.Marshal(map[string]any{"Network": model.Network, "Rows": rows, "Scores": scores})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(b.path("network.json"), work, 0o600); err != nil {
		return nil, err
	}
	return b.peer(b.torchPython, "onnxruntime_int8.py", b.path("network.json"), fmt.Sprint(b.duration(300*time.Millisecond).Seconds()))
}
