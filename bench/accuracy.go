//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// accuracy scores every system through `training eval`. It times nothing, so it needs no quiet machine.
func (b *bench) accuracy() error {
	b.table.Turns = 1 // whatever -runs says
	python, err := b.python(b.spacyPython)
	if err != nil {
		return err
	}
	float, quantised, err := b.transformers()
	if err != nil {
		return err
	}
	training, wnut := b.path("training"), filepath.Join(b.data, "wnut17", "emerging.test.annotated")
	btc, err := b.btcTestHalf()
	if err != nil {
		return err
	}
	btcText, err := b.outputTo("btc.jsonl", training, "retokenize", "--jsonl", btc)
	if err != nil {
		return err
	}
	for _, set := range []struct {
		column, spacyInput string
		eval               []string
	}{
		{streamF1, btcText, []string{"--gold", btc, "--running-text", "--coarse"}},
		{"F1, W-NUT 2017 test", wnut, []string{"--gold", wnut}},
	} {
		systems := [][]string{
			{defaultModel, "--model", "default"},
			{"Default model, float32 reference", "--model", "default", "--reference"},
			append([]string{floatTransformer}, float...),
			append([]string{int8Transformer}, quantised...),
		}
		for _, model := range spacyModels {
			predicted, err := b.outputTo(model[1], python, "bench/peers/spacy_predict.py", model[1], set.spacyInput)
			if err != nil {
				return err
			}
			systems = append(systems, []string{model[0], "--predictions", predicted})
		}
		for _, system := range systems {
			out, err := b.output(slices.Concat([]string{training, "eval", "--json"}, set.eval, system[1:])...)
			if err != nil {
				return err
			}
			var report struct{ F1 float64 }
			if err := json.Unmarshal(out, &report); err != nil {
				return err
			}
			if report.F1 > 0 { // a model with other types than the corpus has no score on it
				b.table.add(system[0], set.column, report.F1)
			}
		}
	}
	for _, row := range []string{floatTransformer, int8Transformer} {
		b.table.row(row).Note = filepath.Base(b.encoder)
	}
	return nil
}

// btcTestHalf writes section h of the corpus, less the posts that serve as dev.
func (b *bench) btcTestHalf() (string, error) {
	const devPosts = 1000
	text, err := os.ReadFile(filepath.Join(b.data, "btc", "h.conll"))
	if err != nil {
		return "", err
	}
	parts := strings.SplitN(string(text), "\n\n", devPosts+1)
	return b.lines("btc.conll", 1, func(int) string { return parts[len(parts)-1] })
}
