//go:build linux

package main

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"tweetner/training/corpus"
	"tweetner/training/fit"
)

// fit is the trainer beside PyTorch: the default network with learned word rows, an epoch a run.
func (b *bench) fit() error {
	posts, err := corpus.Read(filepath.Join(b.data, "wnut17", "wnut17train.conll"))
	if err != nil {
		return err
	}
	posts = posts[:min(b.size(len(posts)), len(posts))]
	data := fit.Data{Train: []fit.Source{fit.Memory("train", posts)}, Dev: []fit.Source{fit.Memory("dev", posts[:2])}}
	const column = "Tokens a CPU second"
	for _, output := range []string{"crf", "softmax"} {
		recipe, err := fit.LoadRecipe("default", map[string]any{
			"network.output": output, "posts.retokenize": false, "training.calibrate": false, "training.epochs": b.runs + 1,
		})
		if err != nil {
			return err
		}
		ours, peer, began := "`training fit`, "+output, "PyTorch, "+output, 0.0
		_, err = fit.Fit(b.ctx, recipe, data, fit.Options{Epoch: func(e fit.Epoch) {
			now := clock(unix.CLOCK_PROCESS_CPUTIME_ID)
			if e.Number > 1 {
				b.table.add(ours, column, float64(e.Tokens)/(now-began))
			}
			began = now
		}})
		if err != nil {
			return err
		}
		work, err := b.saveJSON(map[string]any{"Posts": posts, "Network": recipe.Network, "BatchTokens": recipe.Training.BatchTokens})
		if err != nil {
			return err
		}
		if err := b.peerRow(peer, column, b.torchPython, "torch_fit.py", work); err != nil {
			return err
		}
		b.table.compare(column, "Times PyTorch", peer, ours)
	}
	return nil
}
