package onnx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tweetner/preprocess"
	"tweetner/tagger/onnx/onnxtest"
	"tweetner/tagger/onnx/ort"
)

func open(t *testing.T, o onnxtest.Options) *Model {
	t.Helper()
	m, err := Open(onnxtest.Write(t, o), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func score(t rapid.TB, s *Scorer, posts ...[]string) []float32 {
	t.Helper()
	var tokens preprocess.Tokens
	for _, words := range posts {
		tokens.AddWords(words)
	}
	scores, err := s.Score(context.Background(), &tokens)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Clone(scores)
}

func best(m *Model, scores []float32) (tags []string) {
	for row := range slices.Chunk(scores, len(m.tags)) {
		tags = append(tags, m.tags[slices.Index(row, slices.Max(row))])
	}
	return tags
}

func TestAWordIsScoredByItsFirstPiece(t *testing.T) {
	for _, o := range []onnxtest.Options{{}, {Half: true}} {
		m := open(t, o)
		scores := score(t, m.NewScorer(), nil, []string{"aaa", "\u200b", "Adas", "Byron"}, []string{"\u200b"})
		if got, want := best(m, scores), []string{"O", "O", "B-person", "I-person", "O"}; !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", o, got, want)
		}
		// [CLS] a ##a ##a Ada ##s Byron [SEP] scores 1+9+9+1 for O.
		if math.Abs(float64(scores[0])-9.02) > 0.005 {
			t.Errorf("%+v: the first score is %v, want 9.02", o, scores[0])
		}
	}
}

func TestALongPostIsTaggedToItsEnd(t *testing.T) {
	m := open(t, onnxtest.Options{})
	words := slices.Repeat([]string{"aa", "Ada", "Byron", strings.Repeat("a", 99), "Widgets"}, 200)
	want := slices.Repeat([]string{"O", "B-person", "I-person", "O", "B-product"}, 200)
	if got := best(m, score(t, m.NewScorer(), words)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestNeighboursDoNotChangeAPostsScores(t *testing.T) {
	plain, padded := open(t, onnxtest.Options{}), open(t, onnxtest.Options{})
	padded.batching, padded.card = batching{budget: 256, rounded: 8}, make(chan struct{}, 1) // as on a GPU
	quantised, packed := open(t, onnxtest.Options{Quantised: true}), open(t, onnxtest.Options{Packed: true})
	both := open(t, onnxtest.Options{Quantised: true, Packed: true})
	word := rapid.SampledFrom([]string{"a", "aaaa", "Ada", "Acme", "loud", "\u200b", "unknown", ""})
	for name, pair := range map[string][2]*Model{
		"plain": {plain, plain}, "padded": {padded, plain}, "packed": {packed, plain}, "quantised": {quantised, quantised}, "both": {both, both},
	} {
		together, alone := pair[0].NewScorer(), pair[1].NewScorer()
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			posts := rapid.SliceOfN(rapid.SliceOfN(word, 0, 80), 1, 12).Draw(t, "posts")
			var want []float32
			for _, post := range posts {
				want = append(want, score(t, alone, post)...)
			}
			// The runtime may sum a padded sequence in another order.
			if got := score(t, together, posts...); !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }) {
				t.Fatalf("together %v\nalone %v", got, want)
			}
		}))
	}
}

func TestOnlyAPackedGraphTakesUnequalPostsInOneCall(t *testing.T) {
	for o, want := range map[onnxtest.Options]int{{}: 5, {Packed: true}: 2 * 5} {
		s := open(t, o).NewScorer()
		score(t, s, []string{"a", "Ada", "Byron"}, []string{"a"})
		if got := len(s.inputs[0]); got != want {
			t.Errorf("%+v: the last call had %d places, want %d", o, got, want)
		}
	}
}

func TestSequencesKeepEachWordOnceAndWithContext(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := rapid.Int32Range(minWindow, 70).Draw(t, "room")
		starts := []int32{0, 1}
		for _, pieces := range rapid.SliceOfN(rapid.Int32Range(0, room/4), 0, 300).Draw(t, "pieces") {
			starts = append(starts, starts[len(starts)-1]+pieces)
		}
		last := int32(len(starts) - 1)
		var next, read int32
		for _, q := range appendSequences(nil, starts, 0, last, room) {
			if q.keepStart != next || q.start > q.keepStart || q.keepStart >= q.keepEnd || q.keepEnd > q.end || starts[q.end]-starts[q.start] > room {
				t.Fatalf("%+v follows word %d", q, next)
			}
			if q.start > 0 && starts[q.keepStart]-starts[q.start-1] <= room/8 || q.end < last && starts[q.end]-starts[q.keepEnd-1] <= room/8 {
				t.Fatalf("%+v has too little context", q)
			}
			next, read = q.keepEnd, read+starts[q.end]-starts[q.start]
		}
		if next != last || read > 2*starts[last] {
			t.Fatalf("kept %d of %d words, reading %d pieces for %d", next, last, read, starts[last])
		}
	})
}

func TestTheWordCacheIsBounded(t *testing.T) {
	s := open(t, onnxtest.Options{}).NewScorer()
	for i := range 3 * cacheBytes / 100_000 {
		s.cut(fmt.Sprint(i, strings.Repeat("b", 100_000)))
	}
	if len(s.cache) > cacheBytes/100_000 {
		t.Errorf("the cache holds %d words of 100 kB", len(s.cache))
	}
}

func TestTheHubsLayoutAndTheID(t *testing.T) {
	dir := onnxtest.Write(t, onnxtest.Options{})
	graph := filepath.Join(dir, "onnx", "model.onnx")
	id := func(change error) string {
		f, err := readFolder(dir)
		if err = errors.Join(change, err); err != nil {
			t.Fatal(err)
		}
		return f.id
	}
	first := id(nil)
	if moved := id(errors.Join(os.Mkdir(filepath.Dir(graph), 0o700), os.Rename(filepath.Join(dir, "model.onnx"), graph))); moved != first {
		t.Errorf("moving the graph changed the ID from %s to %s", first, moved)
	}
	if id(os.WriteFile(graph+".data", []byte("weights"), 0o600)) == first {
		t.Error("weights kept apart are not in the ID")
	}
}

func TestAFaultyFolderIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"model.onnx", "", "holds no model.onnx"},
		{"model.onnx", "not a graph", "model.onnx"},
		{"tokenizer.json", "", "holds no tokenizer.json"},
		{"tokenizer.json", `{"normalizer":{"type":"Nmt"}}`, `tokenizer.json: normalizer "Nmt" is not supported`},
		{"config.json", "{}", "config.json: no id2label"},
		{"config.json", `{"id2label":{"0":"O","2":"B-x"}}`, "no label for 1"},
		{"config.json", `{"id2label":{"0":"O","1":"B-x"}}`, "config.json names 2 labels"},
		{"config.json", `{"id2label":{"0":"O"},"max_position_embeddings":5}`, "max_position_embeddings"},
	} {
		dir := onnxtest.Write(t, onnxtest.Options{})
		path := filepath.Join(dir, c.file)
		err := os.Remove(path)
		if c.content != "" {
			err = os.WriteFile(path, []byte(c.content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %q: got %v, want %q", c.file, c.content, err, c.want)
		}
	}
}

func TestAMissingRuntimeSaysHowToGetIt(t *testing.T) {
	_, err := ort.Open("model.onnx", ort.Options{Library: filepath.Join(t.TempDir(), "absent")})
	if !errors.Is(err, ort.ErrMissing) || !strings.Contains(err.Error(), "pip install onnxruntime") {
		t.Errorf("got %v", err)
	}
}

func TestAGPUIsUsedOrRefused(t *testing.T) {
	m, err := Open(onnxtest.Write(t, onnxtest.Options{}), Options{GPU: true})
	if err != nil {
		if !errors.Is(err, ort.ErrNoCUDA) || !strings.Contains(err.Error(), "onnxruntime-gpu") {
			t.Errorf("got %v", err)
		}
		return
	}
	defer m.Close()
	if got := best(m, score(t, m.NewScorer(), []string{"a", "Ada"})); !slices.Equal(got, []string{"O", "B-person"}) {
		t.Errorf("got %v", got)
	}
}
