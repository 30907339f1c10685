//go:build linux

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// python returns the given interpreter, or else one with every pinned peer, which it installs once.
func (b *bench) python(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	const conda, pip = "bench/peers/conda.txt", "bench/peers/requirements.txt"
	pins := sha256.New()
	for _, name := range []string{conda, pip} {
		data, err := os.ReadFile(name)
		if err != nil {
			return "", err
		}
		pins.Write(data)
	}
	prefix := filepath.Join(b.cache, fmt.Sprintf("python-%x", pins.Sum(nil)[:4]))
	python, finished := filepath.Join(prefix, "bin", "python"), filepath.Join(prefix, "installed")
	if _, err := os.Stat(finished); err == nil {
		return python, nil
	}
	log.Printf("installing the peers in %s", prefix)
	if _, err := b.output("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "-f", conda); err != nil {
		return "", fmt.Errorf("installing spaCy needs micromamba; or pass -spacy-python and -torch-python: %w", err)
	}
	if _, err := b.output(python, "-m", "pip", "install", "-r", pip); err != nil {
		return "", err
	}
	return python, os.WriteFile(finished, nil, 0o600)
}

// peerRun is a line that a peer's script prints: one timed run at its best setting.
type peerRun struct {
	usage
	Name    string // with its version
	Setting string
	Count   float64 // posts or tokens
}

// peer runs a script of bench/peers on one core. Its first argument is the number of runs.
func (b *bench) peer(interpreter, script string, args ...string) ([]peerRun, error) {
	python, err := b.python(interpreter)
	if err != nil {
		return nil, err
	}
	log.Print(script, " ", strings.Join(args, " "))
	// glibc would otherwise return each large temporary array to the system, and fault it in again.
	const keepMemory = "GLIBC_TUNABLES=glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=1073741824"
	argv := append([]string{"env", keepMemory, python, filepath.Join("bench", "peers", script), strconv.Itoa(b.runs)}, args...)
	out, err := b.output(onCores(1, argv...)...)
	if err != nil {
		return nil, err
	}
	var runs []peerRun
	for line := range bytes.Lines(out) {
		var r peerRun
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s printed %q: %w", script, line, err)
		}
		runs = append(runs, r)
	}
	if len(runs) != b.runs {
		return nil, fmt.Errorf("%s reported %d runs of %d", script, len(runs), b.runs)
	}
	return runs, nil
}

// saveJSON writes what a peer is to work on, and returns the file's path.
func (b *bench) saveJSON(work map[string]any) (string, error) {
	data, err := json.Marshal(work)
	if err != nil {
		return "", err
	}
	return b.path("work.json"), os.WriteFile(b.path("work.json"), data, 0o600)
}

// peerRow records a peer's count a CPU second.
func (b *bench) peerRow(row, column, interpreter, script string, args ...string) error {
	runs, err := b.peer(interpreter, script, args...)
	for _, r := range runs {
		b.table.add(row, column, r.Count/r.CPU)
		b.table.row(row).Note = r.Name + ", " + r.Setting
	}
	return err
}

// transformers returns the flags that make tweetner or training serve the transformer, in float32 and in int8.
func (b *bench) transformers() (float, quantised []string, err error) {
	python, err := b.python(b.torchPython)
	if err != nil {
		return nil, nil, err
	}
	if b.exported == "" {
		dir := b.path("float32")
		if _, err := b.output(python, "training/teacher/teacher.py", "export", "--base", b.encoder, "--out", dir); err != nil {
			return nil, nil, err
		}
		b.exported = dir
	}
	if _, err := os.Stat(b.path("int8")); err != nil {
		if _, err := b.output(python, "training/teacher/quantize.py", b.exported, b.path("int8")); err != nil {
			return nil, nil, err
		}
	}
	library, err := b.output(python, "-c",
		"import onnxruntime as o, pathlib; print(*pathlib.Path(o.__file__).parent.glob('capi/libonnxruntime.so*'), end='')")
	flags := func(dir string) []string {
		return []string{"--model", dir, "--device", "cpu", "--onnxruntime", string(library)}
	}
	return flags(b.exported), flags(b.path("int8")), err
}
