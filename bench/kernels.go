//go:build linux

package main

import (
	"fmt"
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

const kernelRun = 300 * time.Millisecond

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
		if b.table.row(name).Note, err = b.onnxRuntime(name, peer, model, runner, batches[0]); err != nil {
			return err
		}
		onePost := *batches[0]
		onePost.Bounds = []int32{0, int32(size)}
		if _, err := b.onnxRuntime(name, "The same, ignoring posts' edges", model, runner, &onePost); err != nil {
			return err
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
	for end := time.Now().Add(b.duration(kernelRun)); tokens == 0 || time.Now().Before(end); {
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

// onnxRuntime gives the peer the weights, and a batch with the scores that it must find. It returns the peer's setting.
func (b *bench) onnxRuntime(row, column string, model *tagger.Model, runner tagger.Runner, batch *tagger.Batch) (setting string, err error) {
	scores := make([]float32, len(batch.Rows)*len(model.Tags))
	if err := runner.Forward(batch, scores); err != nil {
		return "", err
	}
	var rows [][]int8
	for t := range batch.Rows {
		rows = append(rows, batch.Row(t, model.Table.Data, model.Table.Dim))
	}
	work, err := b.saveJSON(map[string]any{"Network": model.Network, "Rows": rows, "Bounds": batch.Bounds, "Scores": scores})
	if err != nil {
		return "", err
	}
	runs, err := b.peer(b.torchPython, "onnxruntime_int8.py", work, fmt.Sprint(b.duration(kernelRun).Seconds()))
	for _, r := range runs {
		b.table.add(row, column, r.CPU*1e9/r.Count)
		setting = r.Name + ", " + r.Setting
	}
	return setting, err
}
