package gpu

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tweetner/embeddings"
	"tweetner/models"
	"tweetner/preprocess"
	"tweetner/tagger"
	"tweetner/tagger/conformance"
	"tweetner/tagger/cpu"
)

// The shared memory that a block may have on two cards.
const (
	turingShared = 64 << 10
	hopperShared = 227 << 10
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// opener gives back ends on fresh devices. A small chunk makes short test posts cross chunks.
func opener(open func() (device, error), chunk int) conformance.Open {
	return func(net *tagger.Network, hot []int8) (tagger.Backend, error) {
		d, err := open()
		if err != nil {
			return nil, err
		}
		return newBackend(d, net, hot, chunk)
	}
}

// scoresOf runs one batch on a back end, and closes it.
func scoresOf(t *testing.T, backend tagger.Backend, net *tagger.Network, batch *tagger.Batch) []float32 {
	t.Helper()
	scores := make([]float32, len(batch.Rows)*net.Outputs())
	if err := errors.Join(must(backend.NewRunner())(t).Forward(batch, scores), backend.Close()); err != nil {
		t.Fatal(err)
	}
	return scores
}

func sameAsCPU(t *testing.T, open conformance.Open, net *tagger.Network, hot []int8, batch *tagger.Batch) {
	t.Helper()
	got, want := scoresOf(t, must(open(net, hot))(t), net, batch), scoresOf(t, must(cpu.New(net, hot))(t), net, batch)
	for i, tags := 0, net.Outputs(); i < len(want); i++ {
		if got[i] != want[i] {
			t.Fatalf("token %d of %d, tag %d: score %v, but %v on the CPU", i/tags, len(batch.Rows), i%tags, got[i], want[i])
		}
	}
}

// testEmbeddedModel compares the devices on the trained model and real words.
func testEmbeddedModel(t *testing.T, open conformance.Open) {
	ctx := context.Background()
	model := must(tagger.Decode(models.Default()))(t)
	store := must(embeddings.NewStore(ctx, model.Table, embeddings.StoreOptions{}))(t)
	defer store.Close()
	posts := []string{
		"Flying from Lisbon to New York tonight with @sam 🎉", "", "AT&amp;T and Zorblatt Labs sign in #Chicago",
		"WATCHING STAR WARS AGAIN lol https://example.com/a", "東京",
	}
	var tokens preprocess.Tokens
	for _, post := range append(posts, strings.Repeat(strings.Join(posts, " ")+" ", 10)) {
		tokens.AddText(post)
	}
	sameAsCPU(t, open, &model.Network, store.Hot(), must(tagger.NewLookup(model, store).Batch(ctx, &tokens))(t))
}

// testShapes compares the devices on networks at the edges of what a tile holds,
// and on generated ones.
func testShapes(t *testing.T, open conformance.Open, generated int) {
	rng := rand.New(rand.NewPCG(2, 0))
	layer := func(in, out, width, dilation int) tagger.Layer {
		return tagger.Layer{In: in, Out: out, Width: width, Dilation: dilation}
	}
	shapes := [][]tagger.Layer{
		{layer(1, 1, 1, 1)},
		{layer(9, 2, 3, fusibleReach)},
		{layer(9, 2, 3, fusibleReach+1)},
		{layer(9, 2, 3, tagger.MaxReach)},
		{layer(3, 130, 1, 1)},
	}
	for range generated {
		var shape []tagger.Layer
		in := 1 + rng.IntN(140)
		for range rng.IntN(4) {
			l := layer(in, 1+rng.IntN(140), 1+2*rng.IntN(3), 1+rng.IntN(12))
			if l.Activation, l.Residual = tagger.Activation(rng.IntN(4)), rng.IntN(2) == 0; l.Residual {
				l.Out = in
			}
			shape, in = append(shape, l), l.Out
		}
		shapes = append(shapes, append(shape, layer(in, 1+rng.IntN(45), 1+2*rng.IntN(2), 1)))
	}
	for i, shape := range shapes {
		t.Logf("shape %d: %+v", i, shape)
		net := must(conformance.RandomNetwork(rng, shape))(t)
		const hotRows = 20
		posts := []int{rng.IntN(40), 0, 100 + 2*net.Reach() + rng.IntN(100), rng.IntN(3)}
		sameAsCPU(t, open, net, conformance.RandomRows(rng, hotRows, net.Dim()), conformance.RandomBatch(rng, hotRows, net.Dim(), posts...))
	}
}

// TestKernelsOnHost runs the kernels' own source, and all of the Go side but cuda.go, with no card.
func TestKernelsOnHost(t *testing.T) {
	program := buildEmulator(t)
	emulated := func(shared, chunk int) conformance.Open {
		return opener(func() (device, error) { return startEmulator(program, shared) }, chunk)
	}
	t.Run("fused", func(t *testing.T) { conformance.Test(t, emulated(hopperShared, 700)) })
	t.Run("layer by layer", func(t *testing.T) { conformance.Test(t, emulated(0, 700)) })
	t.Run("embedded model", func(t *testing.T) { testEmbeddedModel(t, emulated(hopperShared, 200)) })
	t.Run("shapes", func(t *testing.T) { testShapes(t, emulated(turingShared, 150), 12) })

	rng := rand.New(rand.NewPCG(3, 0))
	net := must(conformance.RandomNetwork(rng, conformance.DefaultShape(13)))(t)
	batch, scores := conformance.RandomBatch(rng, 0, net.Dim(), 5), make([]float32, 5*13)
	start := func(t *testing.T) (*emulator, *Backend, tagger.Runner) {
		card := must(startEmulator(program, turingShared))(t)
		backend := must(newBackend(card, net, nil, 100))(t)
		return card, backend, must(backend.NewRunner())(t)
	}

	t.Run("the default network is one launch on the smallest card", func(t *testing.T) {
		card, backend, _ := start(t)
		scoresOf(t, backend, net, batch)
		if want := []int{fusedKernel: 1, layerKernel: 0}; !slices.Equal(card.launches[:], want) {
			t.Errorf("launches by kernel: %v, want %v", card.launches, want)
		}
	})
	t.Run("a closed back end refuses work", func(t *testing.T) {
		_, backend, runner := start(t)
		if err := errors.Join(backend.Close(), backend.Close()); err != nil {
			t.Fatal(err)
		}
		_, err := backend.NewRunner()
		if forward := runner.Forward(batch, scores); !errors.Is(err, errClosed) || !errors.Is(forward, errClosed) {
			t.Errorf("NewRunner: %v; Forward: %v; want %v from both", err, forward, errClosed)
		}
	})
	t.Run("a dead card is an error that names it", func(t *testing.T) {
		card, backend, runner := start(t)
		if err := card.process.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		for _, b := range []*tagger.Batch{batch, {}} {
			if err := runner.Forward(b, scores); err == nil || !strings.Contains(err.Error(), backend.Card()) {
				t.Errorf("Forward: %v, want an error that names the card", err)
			}
		}
		if backend.Close() == nil {
			t.Error("Close reported nothing")
		}
	})
}
