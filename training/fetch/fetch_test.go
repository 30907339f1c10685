package fetch

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tweetner/internal/corpora"
	"tweetner/training/corpus"
)

const published = "a\tO\n\nb\tO\nc\tB-x\n\nd\tO\n\n"

func sample() Corpus {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(published)))
	return Corpus{Name: "sample", Repository: "owner/name", Commit: "abc", Files: []File{
		{Path: "x/all", Size: int64(len(published)), SHA256: sum, Parts: []string{"s/train", "s/dev.gz"}, FirstPosts: 2},
	}}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestFetchCutsKeepsAndNeverOverwrites(t *testing.T) {
	var requests atomic.Int32
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/owner/name/abc/x/all" {
			fmt.Fprint(w, published)
		}
	})
	dir := t.TempDir()
	for range 2 {
		if paths, err := sample().Fetch(t.Context(), mirror, dir); err != nil || len(paths) != 2 {
			t.Fatal(paths, err)
		}
	}
	train := filepath.Join(dir, "s", "train")
	first, _ := os.ReadFile(train)
	rest, _ := read(filepath.Join(dir, "s", "dev.gz"))
	if string(first) != "a\tO\n\nb\tO\nc\tB-x\n\n" || string(rest) != "d\tO\n\n" || requests.Load() != 1 {
		t.Errorf("got %q and %q in %d requests", first, rest, requests.Load())
	}

	if err := os.WriteFile(train, []byte("edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := sample().Fetch(t.Context(), mirror, dir)
	if kept, _ := os.ReadFile(train); err == nil || !strings.Contains(err.Error(), "differs") || string(kept) != "edited" {
		t.Errorf("got %v, and the file holds %q", err, kept)
	}
}

func TestABadAnswerLeavesNothing(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":          http.NotFound,
		"is not the pinned file": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.ToUpper(published)) },
		"SHA-256":                func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, published+"more") },
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "20")
			fmt.Fprint(w, "a")
		},
	} {
		dir := t.TempDir()
		mirror := strings.Replace(serve(t, handler), "://", "://me:secret@", 1)
		_, err := sample().Fetch(t.Context(), mirror, dir)
		left, _ := os.ReadDir(dir)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || len(left) > 0 {
			t.Errorf("got %v and %v, want %s", err, left, want)
		}
	}
}

func TestEveryPinMatchesThePublicData(t *testing.T) {
	shared, dir := corpora.Shared(t, "data"), t.TempDir()
	files := map[string]File{}
	for _, c := range Corpora() {
		for _, f := range c.Files {
			files["/"+c.Repository+"/"+c.Commit+"/"+f.Path] = f
		}
	}
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(files[r.URL.Path].local(shared)) })
	for _, c := range Corpora() {
		if _, err := c.Fetch(t.Context(), mirror, dir); err != nil {
			t.Error(err)
		}
	}
	for name, want := range map[string]int{"wnut15/train": 1795, "wnut15/dev": 599, "btc/h-dev.conll": 1000, "btc/h-test.conll": 1001} {
		if posts, err := corpus.Read(filepath.Join(dir, name)); err != nil || len(posts) != want {
			t.Errorf("%s: %d posts, %v; want %d", name, len(posts), err, want)
		}
	}
}
