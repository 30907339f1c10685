package tagger_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"tweetner/embeddings"
	"tweetner/preprocess"
	"tweetner/tagger"
	"tweetner/tagger/cpu"
)

func mixedTokens() *preprocess.Tokens {
	var tokens preprocess.Tokens
	tokens.AddText("Lena Okafor lands in LISBON , é é #Lisbon IN")
	tokens.AddText("")
	tokens.AddText("Supercalifragilisticexpialidocious lisbon")
	for range 40 { // past one stretch
		tokens.AddText("in lands LISBON lisbon IN é in")
	}
	return &tokens
}

// wantRow is a form's row by the rule in docs/models.md.
func wantRow(m *tagger.Model, form string) []int8 {
	if row, known := m.Vocabulary.Lookup(form); known {
		return m.Table.Row(row)
	}
	var r tagger.Reading
	m.Features.Read(form, m.Vocabulary, &r)
	row := make([]int8, m.Table.Dim)
	for i := range row {
		total := 0
		if r.Word >= 0 {
			total = int(m.Table.Row(r.Word)[i])
		}
		for _, f := range r.Features {
			total += int(m.Features.Rows[int(f)*len(row)+i])
		}
		row[i] = int8(max(-127, min(total, 127)))
	}
	return row
}

func TestLookupGivesTheSameRowsFromEverySource(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
	defer client.Close()
	plain := sampleModel(7)
	plain.Features = tagger.Features{}
	for m, unknown := range map[*tagger.Model]int{sampleModel(7): 3, sampleModel(300): 3, plain: 86} {
		for _, o := range []embeddings.StoreOptions{{}, {Redis: client}, {Redis: client, HotRows: 2}} {
			store := must(embeddings.NewStore(t.Context(), m.Table, o))
			lookup, tokens := tagger.NewLookup(m, store), mixedTokens()
			for range 2 { // the second time in used scratch
				b := must(lookup.Batch(t.Context(), tokens))
				for i, token := range tokens.Tokens {
					if got, want := b.Row(i, store.Hot(), m.Table.Dim), wantRow(m, token.Form); !slices.Equal(got, want) {
						t.Errorf("%q with %d hot values: row %v, want %v", token.Form, len(store.Hot()), got, want)
					}
				}
				if lookup.Unknown() != unknown {
					t.Errorf("%d unknown tokens, want %d", lookup.Unknown(), unknown)
				}
				slices.Reverse(tokens.Tokens)
			}
			store.Close()
		}
	}
}

func TestABatchOutlivesItsTokens(t *testing.T) {
	m, tokens := sampleModel(7), mixedTokens()
	store := must(embeddings.NewStore(t.Context(), m.Table, embeddings.StoreOptions{}))
	defer store.Close()
	b, want := must(tagger.NewLookup(m, store).Batch(t.Context(), tokens)), slices.Clone(tokens.Bounds)
	tokens.Reset()
	tokens.AddText("in")
	if !slices.Equal(b.Bounds, want) {
		t.Errorf("bounds %v, want %v", b.Bounds, want)
	}
}

func TestScoreDoesNotAllocate(t *testing.T) {
	m, tokens := sampleModel(64), mixedTokens()
	store := must(embeddings.NewStore(t.Context(), m.Table, embeddings.StoreOptions{}))
	defer store.Close()
	scorer := tagger.NewScorer(m, store, must(must(cpu.New(&m.Network, store.Hot())).NewRunner()))
	if n := testing.AllocsPerRun(5, func() { must(scorer.Score(t.Context(), tokens)) }); n != 0 {
		t.Errorf("%v allocations a batch", n)
	}
}

func ExampleNewScorer() {
	ctx := context.Background()
	model := must(tagger.Open("testdata/format1.model"))
	store := must(embeddings.NewStore(ctx, model.Table, embeddings.StoreOptions{}))
	defer store.Close()
	backend := must(cpu.New(&model.Network, store.Hot()))
	scorer := tagger.NewScorer(model, store, must(backend.NewRunner()))

	var tokens preprocess.Tokens
	tokens.AddText("Lena Okafor lands in Lisbon")
	scores := must(scorer.Score(ctx, &tokens))
	fmt.Println(len(scores)/len(model.Tags), "tokens scored,", scorer.Unknown(), "unknown")
	// Output: 5 tokens scored, 1 unknown
}

// The network adds each token's left neighbour, two away, to ten times its right one.
func ExampleNewReference() {
	net := &tagger.Network{
		InputScale: []float32{0.5},
		Layers:     []tagger.Layer{{In: 1, Out: 1, Width: 3, Dilation: 2, W: []float32{1, 0, 10}, B: []float32{0}, Border: []float32{9}}},
	}
	runner := must(must(tagger.NewReference(net, []int8{2, 4, 6})).NewRunner())
	scores := make([]float32, 4)
	err := runner.Forward(&tagger.Batch{Bounds: []int32{0, 3, 4}, Rows: []int32{0, 1, 2, 0}}, scores)
	fmt.Println(scores, err)
	// Output: [39 99 91 99] <nil>
}
