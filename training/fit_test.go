package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const medicines = "took\tO\nZorbatol\tB-drug\nin\tO\nOslo\tB-location\n\nno\tO\nmore\tO\nZorbatol\tB-drug\nPlus\tI-drug\ntoday\tO\n\n"

func TestFitAdaptsTheEmbeddedModelToANewType(t *testing.T) {
	posts, out := labelledFile(t, strings.Repeat(medicines, 40)), filepath.Join(t.TempDir(), "mine.model")
	if _, stderr, status := runScoring("fit", "--init", "default", "--set", "training.epochs=15", "--set", "training.batch_tokens=32",
		"--train", posts, "--dev", posts, "--out", out); status != 0 {
		t.Fatalf("exit %d: %s", status, stderr)
	}
	stdout, stderr, _ := runScoring("predict", "--model", out, labelledFile(t, medicines))
	if strings.TrimSpace(stdout) != strings.TrimSpace(medicines) {
		t.Errorf("predicted\n%s%s", stdout, stderr)
	}
}

// Three posts, with names of one word only, cannot teach this: it has to come from the embedded model.
func TestFitKeepsWhatTheEmbeddedModelKnowsUnderOtherNames(t *testing.T) {
	posts := labelledFile(t, "Maria\tB-PERSON\nsang\tO\n\nrain\tO\nin\tO\nOslo\tB-GPE\n\nsued\tO\nby\tO\nNokia\tB-ORG\n\n")
	out := filepath.Join(t.TempDir(), "mine.model")
	if _, stderr, status := runScoring("fit", "--init", "default", "--set", "training.epochs=1", "--train", posts, "--dev", posts, "--out", out); status != 0 {
		t.Fatalf("exit %d: %s", status, stderr)
	}
	const want = "Angela\tB-PERSON\nMerkel\tI-PERSON\nvisited\tO\nMicrosoft\tB-ORG\nin\tO\nNew\tB-GPE\nYork\tI-GPE"
	if stdout, stderr, _ := runScoring("predict", "--model", out, labelledFile(t, want)); strings.TrimSpace(stdout) != want {
		t.Errorf("predicted\n%s%s", stdout, stderr)
	}
}

func TestFitRefusesAndKeepsTheOldModel(t *testing.T) {
	posts, out := labelledFile(t, medicines), labelledFile(t, "an earlier model")
	base := []string{"fit", "--train", posts, "--dev", posts, "--out", out}
	wantExit(t, 2, "training.epoch", append(base, "--set", "training.epoch=3")...)
	wantExit(t, 2, "want KEY=VALUE", append(base, "--set", "seed")...)
	wantExit(t, 2, "want TYPE=FILE", append(base, "--names", "people.txt")...)
	wantExit(t, 2, "godin2015", append(base, "--recipe", "godin")...)
	wantExit(t, 2, "would replace the input", append(base, "--train", out)...)
	wantExit(t, 2, "needs --vectors", append(base, "--recipe", "godin2015")...)
	wantExit(t, 1, "missing.conll", append(base, "--train", "missing.conll")...)
	if kept, _ := os.ReadFile(out); string(kept) != "an earlier model" {
		t.Errorf("--out now holds %q", kept)
	}
}
