package tagger

import (
	"context"

	"tweetner/embeddings"
	"tweetner/preprocess"
	"tweetner/tagger/internal/rowsum"
)

// Lookup turns tokens into input rows. Each worker has its own.
type Lookup struct {
	model   *Model
	store   *embeddings.Store
	hotRows int32
	batch   Batch
	unknown int

	fetch    []int32         // the table rows that open batch.Cold
	fetched  map[int32]int32 // where each is in fetch
	sums     []sum           // the rows that follow them
	features []int32         // of the sums, end to end
	reading  Reading
}

// sum is a token that the vocabulary lacks, whose row is added up after the fetch.
type sum struct {
	token    int32 // its entry in Batch.Rows names the word that it borrows from, if any
	features int32
	borrows  bool
}

// NewLookup returns a Lookup of m's words in store, which holds m.Table.
func NewLookup(m *Model, store *embeddings.Store) *Lookup {
	return &Lookup{model: m, store: store, hotRows: int32(len(store.Hot()) / m.Table.Dim), fetched: map[int32]int32{}}
}

// Batch returns the tokens' rows, valid until the next call. Rows that are not
// hot are fetched from the store at once, each only once.
func (l *Lookup) Batch(ctx context.Context, tokens *preprocess.Tokens) (*Batch, error) {
	b, dim := &l.batch, l.model.Table.Dim
	b.Bounds, b.Rows = tokens.Bounds, resize(b.Rows, len(tokens.Tokens))
	l.fetch, l.sums, l.features, l.unknown = l.fetch[:0], l.sums[:0], l.features[:0], 0
	clear(l.fetched)
	for t := range tokens.Tokens {
		form := tokens.Tokens[t].Form
		row, known := l.model.Vocabulary.Lookup(form)
		if !known {
			row = l.read(t, form)
		}
		if row >= l.hotRows {
			row = l.cold(row)
		}
		b.Rows[t] = row
	}

	b.Cold = resize(b.Cold, (len(l.fetch)+len(l.sums))*dim)
	if len(l.fetch) > 0 {
		if err := l.store.Fetch(ctx, l.fetch, b.Cold[:len(l.fetch)*dim]); err != nil {
			return nil, err
		}
	}
	hot, features := l.store.Hot(), l.features
	for i, s := range l.sums {
		var word []int8
		if s.borrows {
			word = b.Row(int(s.token), hot, dim)
		}
		slot := len(l.fetch) + i
		rowsum.Sum(b.Cold[slot*dim:][:dim], word, l.model.Features.Rows, features[:s.features])
		b.Rows[s.token], features = ^int32(slot), features[s.features:]
	}
	return b, nil
}

// read plans the row of a form that the vocabulary lacks. It returns the word
// that the form borrows from, or -1.
func (l *Lookup) read(token int, form string) int32 {
	r := &l.reading
	l.model.Features.Read(form, l.model.Vocabulary, r)
	l.features = append(l.features, r.Features...)
	l.sums = append(l.sums, sum{int32(token), int32(len(r.Features)), r.Word >= 0})
	if r.Word < 0 {
		l.unknown++
	}
	return r.Word
}

// cold plans to fetch a table row, and returns its number in the batch.
func (l *Lookup) cold(row int32) int32 {
	slot, planned := l.fetched[row]
	if !planned {
		slot = int32(len(l.fetch))
		l.fetched[row], l.fetch = slot, append(l.fetch, row)
	}
	return ^slot
}

// Unknown is how many tokens of the last batch had no word in the vocabulary,
// in any casing that the model tries.
func (l *Lookup) Unknown() int { return l.unknown }

// RowScorer is the Scorer of a model that reads table rows.
type RowScorer struct {
	*Lookup
	runner Runner
	scores []float32
}

// NewScorer returns one worker's scorer. store holds m.Table, and runner comes
// from a back end that was given m's network and store.Hot().
func NewScorer(m *Model, store *embeddings.Store, runner Runner) *RowScorer {
	return &RowScorer{Lookup: NewLookup(m, store), runner: runner}
}

// Score returns [tokens][tags], valid until the next call.
func (s *RowScorer) Score(ctx context.Context, tokens *preprocess.Tokens) ([]float32, error) {
	b, err := s.Batch(ctx, tokens)
	if err != nil {
		return nil, err
	}
	s.scores = resize(s.scores, len(b.Rows)*len(s.model.Tags))
	if err := s.runner.Forward(b, s.scores); err != nil {
		return nil, err
	}
	return s.scores, nil
}
