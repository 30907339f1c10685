//go:build linux

package main

import (
	"path/filepath"
	"slices"
)

const (
	floatTransformer = "tweetner, float32 transformer"
	int8Transformer  = "tweetner, int8 transformer"
)

// transformer is the ONNX back end beside the Hugging Face pipeline, each on one core and without its start-up.
func (b *bench) transformer() error {
	float, quantised, err := b.transformers()
	if err != nil {
		return err
	}
	n := b.size(96)
	for run := 1; run <= b.runs; run++ { // the peer's trials take the first n posts
		if err := b.tagWith(floatTransformer, float, run*n, n); err != nil {
			return err
		}
		if err := b.tagWith(int8Transformer, quantised, run*n, n); err != nil {
			return err
		}
	}
	file, err := b.lines("transformer.txt", n*(b.runs+1), b.post)
	if err != nil {
		return err
	}
	for _, precision := range []string{"float32", "bfloat16"} {
		name := "Hugging Face pipeline, " + precision
		if err := b.peerRow(name, postsPerCPU, b.torchPython, "huggingface_pipeline.py", b.encoder, precision, file); err != nil {
			return err
		}
		b.table.compare(postsPerCPU, "Times the "+precision+" pipeline", name, floatTransformer, int8Transformer)
	}
	return nil
}

// tagWith records the cost of n posts as the difference between tagging one post and those as well.
func (b *bench) tagWith(row string, flags []string, first, n int) error {
	var cpu [2]float64
	for i, posts := range []int{1, n + 1} {
		file, err := b.lines("transformer.txt", posts, func(i int) string { return b.post(first - 1 + i) })
		if err != nil {
			return err
		}
		u, err := b.measure(onCores(1, slices.Concat([]string{b.path("tweetner"), "tag", file}, flags)...)...)
		if err != nil {
			return err
		}
		cpu[i] = u.CPU
	}
	b.table.add(row, postsPerCPU, float64(n)/(cpu[1]-cpu[0]))
	b.table.row(row).Note = filepath.Base(b.encoder)
	return nil
}
