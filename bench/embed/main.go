// Command embed runs `training embed` and gensim on the same posts with the same settings, one
// thread each, and prints words per CPU second. Run it from the repository's root, through run.sh.
package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"tweetner/bench/internal/environ"
	"tweetner/internal/atomicfile"
	"tweetner/preprocess"
	"tweetner/training/word2vec"
)

type settings struct{ python, keep, dim, window, passes string }

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.python, "python", "python3", "an interpreter that has gensim")
	flag.StringVar(&s.keep, "keep", "", "leave tweetner.bin and gensim.bin in this directory")
	flag.StringVar(&s.dim, "dim", "300", "values in a vector")
	flag.StringVar(&s.window, "window", "5", "context words on each side")
	flag.StringVar(&s.passes, "passes", "2", "passes over the posts")
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: bench/embed/run.sh [FLAGS] POSTS...")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := compare(ctx, s, flag.Args())
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, s settings, files []string) error {
	var passes float64
	if _, err := fmt.Sscan(s.passes, &passes); err != nil {
		return fmt.Errorf("-passes: %w", err)
	}
	dir, err := os.MkdirTemp("", "tweetner-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Stderr, cmd.Env = os.Stderr, environ.Untuned("OPENBLAS_NUM_THREADS=1")
		return cmd
	}
	training, tokens := filepath.Join(dir, "training"), filepath.Join(dir, "tokens.txt")
	ours, theirs := filepath.Join(cmp.Or(s.keep, dir), "tweetner.bin"), filepath.Join(cmp.Or(s.keep, dir), "gensim.bin")
	if err := command("go", "build", "-o", training, "./training").Run(); err != nil {
		return err
	}
	words, err := tokenize(ctx, files, tokens)
	if err != nil {
		return err
	}

	embed := command(training, append([]string{"embed", "--workers=1", "--dim", s.dim, "--window", s.window, "--passes", s.passes, "--out", ours}, files...)...)
	if err := embed.Run(); err != nil {
		return err
	}
	var peer struct {
		Counting, Training    float64
		Words, Loaded, Shared int
	}
	report, err := command(s.python, "bench/embed/peer.py", tokens, ours, theirs, s.dim, s.window, s.passes).Output()
	if err := errors.Join(err, json.Unmarshal(report, &peer)); err != nil {
		return fmt.Errorf("gensim: %w", err)
	}

	fmt.Printf("%d words, %s passes, %s dimensions, window %s\n\n", words, s.passes, s.dim, s.window)
	fmt.Println("| Trainer | Timed | CPU seconds | Words per CPU second | Against gensim's passes |\n|---|---|--:|--:|--:|")
	row := func(trainer, timed string, seconds float64) {
		fmt.Printf("| %s | %s | %.1f | %.0f | %.2f |\n", trainer, timed, seconds, float64(words)*passes/seconds, peer.Training/seconds)
	}
	row("`training embed`", "the whole process, from raw posts", (embed.ProcessState.UserTime() + embed.ProcessState.SystemTime()).Seconds())
	row("gensim", "the passes alone, on tokenised text", peer.Training)
	row("gensim", "counting and the passes", peer.Counting+peer.Training)
	fmt.Printf("\ngensim loaded our %d vectors; %d of those words are among its own %d.\n", peer.Loaded, peer.Shared, peer.Words)
	return nil
}

// tokenize writes the lookup forms that embed trains on, a post a line, and counts them.
func tokenize(ctx context.Context, files []string, path string) (words int, err error) {
	err = atomicfile.Write(path, func(w io.Writer) error {
		out := bufio.NewWriter(w)
		err := word2vec.Corpus{Files: files}.Stream(ctx, 1, func(_ int, tokens *preprocess.Tokens) {
			words += len(tokens.Tokens)
			for p := range tokens.Posts() {
				for _, token := range tokens.Post(p) {
					fmt.Fprint(out, token.Form, " ")
				}
				fmt.Fprintln(out)
			}
		})
		return errors.Join(err, out.Flush())
	})
	return words, err
}
