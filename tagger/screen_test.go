package tagger_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tweetner/postproc"
	"tweetner/tagger"
	"tweetner/tagger/conformance"
	"tweetner/tagger/cpu"
)

func screenedModel() *tagger.Model {
	m := sampleModel(4)
	m.Screen = must(conformance.RandomNetwork(rand.New(rand.NewPCG(5, 6)), []tagger.Layer{
		{In: 4, Out: 8, Width: 3, Dilation: 1, Activation: tagger.Tanh},
		{In: 8, Out: 1, Width: 1, Dilation: 1},
	}))
	return m
}

func TestScreenSettlesOnlyTheTokensBelowZero(t *testing.T) {
	m := screenedModel()
	batch := conformance.RandomBatch(rand.New(rand.NewPCG(7, 8)), m.Table.Rows, 4, 9, 0, 1, 700, 30)
	forward := func(backend tagger.Backend, outputs int) []float32 {
		scores := make([]float32, len(batch.Rows)*outputs)
		if err := must(backend.NewRunner()).Forward(batch, scores); err != nil {
			t.Fatal(err)
		}
		return scores
	}
	network, screen := must(cpu.New(&m.Network, m.Table.Data)), must(cpu.New(m.Screen, m.Table.Data))
	whole, got, settled := forward(network, 3), forward(tagger.Screened(m, network, screen), 3), 0
	for token, verdict := range forward(screen, 1) {
		got, want := got[3*token:][:3], whole[3*token:][:3]
		if verdict < 0 {
			got, want, settled = got[:1], []float32{postproc.Certain}, settled+1
		}
		if !slices.Equal(got, want) {
			t.Fatalf("token %d, which the screen gives %v, scores %v, want %v", token, verdict, got, want)
		}
	}
	if settled == 0 || settled == len(batch.Rows) {
		t.Fatalf("the screen settles %d of %d tokens, which tests nothing", settled, len(batch.Rows))
	}
}

func TestScreenIsSavedAndIsPartOfTheID(t *testing.T) {
	m := screenedModel()
	if got := must(tagger.Decode(encode(t, m))); !reflect.DeepEqual(got, m) {
		t.Errorf("opened %+v, want %+v", got, m)
	}
	if plain := sampleModel(4).ID(); m.ID() == plain || m.WithoutScreen().ID() != plain {
		t.Errorf("the IDs are %s with a screen and %s with it taken off, and %s with none", m.ID(), m.WithoutScreen().ID(), plain)
	}
}

func TestScreenMustFitItsModel(t *testing.T) {
	for cause, spoil := range map[string]func(*tagger.Model){
		"the tag O":   func(m *tagger.Model) { m.Tags[0] = "B-other" },
		"to 3 scores": func(m *tagger.Model) { m.Screen = &m.Network },
		"layer 2":     func(m *tagger.Model) { m.Screen.Layers[1].W = nil },
	} {
		m := screenedModel()
		spoil(m)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), "the screen") || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about the screen and %q", err, cause)
		}
	}
}
