package bilstm

import (
	"context"
	"fmt"
	"slices"

	"tweetner/embeddings"
	"tweetner/preprocess"
	"tweetner/tagger"
	"tweetner/tagger/cpu"
)

// UPOS is a part-of-speech model on the CPU kernels. Training reads parts of
// speech through it too, so a BiLSTM learns from those that it will be served.
type UPOS struct {
	model   *tagger.Model
	store   *embeddings.Store
	backend tagger.Backend
}

// OpenUPOS readies a window network that holds its own rows.
func OpenUPOS(model *tagger.Model) (*UPOS, error) {
	store, err := embeddings.NewStore(context.Background(), model.Table, embeddings.StoreOptions{}) // a local store never waits
	if err != nil {
		return nil, fmt.Errorf("the UPOS model: %w", err)
	}
	backend, err := cpu.New(&model.Network, store.Hot())
	if err != nil {
		store.Close()
		return nil, fmt.Errorf("the UPOS model: %w", err)
	}
	return &UPOS{model, store, backend}, nil
}

// Close frees the back end.
func (u *UPOS) Close() error {
	u.store.Close()
	return u.backend.Close()
}

// A PartTagger gives parts of speech, for one goroutine.
type PartTagger struct {
	scorer tagger.Scorer
	tags   int
	parts  []int32
}

// NewTagger returns a PartTagger.
func (u *UPOS) NewTagger() (*PartTagger, error) {
	runner, err := u.backend.NewRunner()
	if err != nil {
		return nil, err
	}
	return &PartTagger{scorer: tagger.NewScorer(u.model, u.store, runner), tags: len(u.model.Tags)}, nil
}

// Tag gives the number of each token's best tag, valid until the next call.
func (p *PartTagger) Tag(ctx context.Context, tokens *preprocess.Tokens) ([]int32, error) {
	scores, err := p.scorer.Score(ctx, tokens)
	p.parts = p.parts[:0]
	for row := range slices.Chunk(scores, p.tags) {
		p.parts = append(p.parts, int32(max(slices.Index(row, slices.Max(row)), 0)))
	}
	return p.parts, err
}
