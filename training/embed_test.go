package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tweetner/embeddings"
)

func TestEmbedWritesVectorsAndNamesARejectedRecord(t *testing.T) {
	dir := t.TempDir()
	posts, out := filepath.Join(dir, "posts.jsonl"), filepath.Join(dir, "vectors.vec")
	if err := os.WriteFile(posts, []byte(`{"body":"snow in Oslo"}`+"\n"+`{"id":2}`+"\n"+`{"body":"sun in Oslo"}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantExit(t, 2, "--corpus must", "embed", "--out", out)
	wantExit(t, 2, "overwrite the corpus", "embed", "--corpus", posts, "--out", posts)
	wantExit(t, 2, "--window: 0", "embed", "--corpus", posts, "--out", out, "--window", "0")
	wantExit(t, 1, posts+":2: ", "embed", "--corpus", posts, "--out", out, "--text-path", "body", "--min-count", "2", "--dim", "7")
	if v, err := embeddings.ReadVectors(out); err != nil || v.Dim != 7 || !slices.Equal(v.Words, []string{"Oslo", "in"}) {
		t.Fatal(v, err)
	}
}
