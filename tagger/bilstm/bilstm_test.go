package bilstm_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tweetner/embeddings"
	"tweetner/preprocess"
	"tweetner/tagger"
	"tweetner/tagger/bilstm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const dim, uposDim, units = 4, 2, 19

func words() []string { return []string{"we", "saw", "Oslo"} }

// newModel has random weights, and a UPOS model that calls "Oslo" a proper noun and all else X.
func newModel() *tagger.Model {
	rng := rand.New(rand.NewPCG(1, 1))
	random := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = rng.Float32() - 0.5
		}
		return values
	}
	vocabulary := must(embeddings.NewVocabulary(words()))
	upos := &tagger.Model{
		Name: "upos", Tags: []string{"X", "PROPN"}, Vocabulary: vocabulary, Table: must(embeddings.NewTable(1, []int8{0, 0, 100})),
		Network: tagger.Network{InputScale: []float32{0.01}, Layers: []tagger.Layer{
			{In: 1, Out: 2, Width: 1, Dilation: 1, W: []float32{-1, 1}, B: []float32{1, 0}},
		}},
	}
	return &tagger.Model{
		Name: "bilstm", Tags: []string{"O", "B", "I"}, Vocabulary: vocabulary,
		Table: must(embeddings.NewTable(dim, []int8{1, -9, 4, 0, 7, 7, -3, 2, -8, 0, 5, 6})),
		BiLSTM: &tagger.BiLSTM{
			InputScale: random(dim), UPOS: upos, UPOSRows: random(2 * uposDim), W: random(2 * units * 3), B: random(3),
			LSTM: tagger.LSTM{In: dim + uposDim, Units: units, W: random((dim + uposDim) * 8 * units), U: random(units * 8 * units), B: random(8 * units)},
		},
	}
}

func serve(m *tagger.Model) func(posts ...[]string) []float32 {
	store := must(embeddings.NewStore(context.Background(), m.Table, embeddings.StoreOptions{}))
	scorer := must(must(bilstm.New(m, store)).NewScorer())
	return func(posts ...[]string) []float32 {
		var tokens preprocess.Tokens
		for _, post := range posts {
			tokens.AddWords(post)
		}
		return slices.Clone(must(scorer.Score(context.Background(), &tokens)))
	}
}

// textbook scores one post by the equations, in float64.
func textbook(m *tagger.Model, post []string) []float64 {
	n, l := m.BiLSTM, &m.BiLSTM.LSTM
	scores := make([]float64, 3*len(post))
	for i := range scores {
		scores[i] = float64(n.B[i%3])
	}
	logistic := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	for direction := range 2 {
		var state, cell [units]float64
		for step := range post {
			t := []int{step, len(post) - 1 - step}[direction]
			word, x := slices.Index(words(), post[t]), make([]float32, dim)
			for j := 0; word >= 0 && j < dim; j++ {
				x[j] = float32(m.Table.Data[word*dim+j]) * n.InputScale[j]
			}
			x = append(x, n.UPOSRows[word/2*uposDim:][:uposDim]...)
			var z [4 * units]float64
			for g := range z {
				z[g] = float64(l.B[direction*len(z)+g])
				for j, v := range x {
					z[g] += float64(v) * float64(l.W[(2*j+direction)*len(z)+g])
				}
				for j, v := range state {
					z[g] += v * float64(l.U[(direction*units+j)*len(z)+g])
				}
			}
			for j := range state {
				cell[j] = logistic(z[units+j])*cell[j] + logistic(z[j])*math.Tanh(z[3*units+j])
				state[j] = logistic(z[2*units+j]) * math.Tanh(cell[j])
				for tag := range 3 {
					scores[3*t+tag] += state[j] * float64(n.W[(direction*units+j)*3+tag])
				}
			}
		}
	}
	return scores
}

func TestASavedModelFollowsTheEquationsWhateverItsBatch(t *testing.T) {
	m := newModel()
	var file bytes.Buffer
	if err := m.Encode(&file); err != nil {
		t.Fatal(err)
	}
	score := serve(must(tagger.Decode(file.Bytes())))
	rapid.Check(t, func(t *rapid.T) {
		posts := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(append(words(), "unseen")), 0, 20), 0, 50).Draw(t, "posts")
		var alone []float32
		var want []float64
		for _, post := range posts {
			alone, want = append(alone, score(post)...), append(want, textbook(m, post)...)
		}
		got := score(posts...)
		if !slices.Equal(got, alone) {
			t.Fatalf("together %v\nalone %v", got, alone)
		}
		if !slices.EqualFunc(got, want, func(a float32, b float64) bool { return math.Abs(float64(a)-b) < 1e-4 }) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}

func TestPartsThatDoNotFitAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*tagger.BiLSTM){
		"recurrent weights": func(n *tagger.BiLSTM) { n.LSTM.U = n.LSTM.U[1:] },
		"output bias":       func(n *tagger.BiLSTM) { n.B[0] = float32(math.NaN()) },
		"does not fit":      func(n *tagger.BiLSTM) { n.UPOS = nil },
		"window network":    func(n *tagger.BiLSTM) { n.UPOS = newModel() },
		"its own rows":      func(n *tagger.BiLSTM) { n.UPOS = n.UPOS.WithoutRows() },
	} {
		m := newModel()
		spoil(m.BiLSTM)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTanh(t *testing.T) {
	for x := float32(-20); x < 20; x += 1.0 / 512 {
		if got, want := bilstm.Tanh(x), math.Tanh(float64(x)); math.Abs(float64(got)-want) > 1e-6 {
			t.Fatalf("Tanh(%v) = %v, want %v", x, got, want)
		}
	}
}

func ExamplePass() {
	// One unit each way, whose gates are all but open and whose candidate is tanh(x).
	layer := tagger.LSTM{In: 1, Units: 1, W: []float32{0, 0, 0, 1, 0, 0, 0, 1}, U: make([]float32, 8), B: []float32{9, 9, 9, 0, 9, 9, 9, 0}}
	h := make([]float32, 3*2)
	bilstm.NewPass().Forward(&layer, h, []float32{0, 1, 0}, []int32{0, 3})
	fmt.Printf("%.2f\n", h) // the middle token reaches the last going forward, and the first going back
	// Output: [0.00 0.64 0.64 0.64 0.64 0.00]
}
