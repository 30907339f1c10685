package tagger

import (
	"context"
	"fmt"

	"tweetner/preprocess"
)

// Backend runs one network on one kind of device. It holds the weights and the
// hot rows, which never change, and is safe for concurrent use.
type Backend interface {
	NewRunner() (Runner, error)
	Close() error
}

// Runner is one worker's scratch space on a Backend.
type Runner interface {
	// Forward writes the batch's scores, [tokens][tags].
	Forward(b *Batch, scores []float32) error
}

// Scorer gives tokens their tag scores. Each worker has its own.
type Scorer interface {
	// Score returns [tokens][tags], valid until the next call.
	Score(ctx context.Context, tokens *preprocess.Tokens) ([]float32, error)
}

// Batch is a ragged batch of input rows.
type Batch struct {
	Bounds []int32 // post i is tokens Bounds[i] to Bounds[i+1], and may be empty
	Rows   []int32 // [tokens]: r >= 0 is hot row r, and r < 0 is row ^r of Cold
	Cold   []int8  // [cold rows][Dim]
	// Wanted is nil, or [tokens]. A back end may give any finite scores to a token that is not wanted.
	Wanted []bool
}

// Row returns the input row of token t.
func (b *Batch) Row(t int, hot []int8, dim int) []int8 {
	r := int(b.Rows[t])
	if r < 0 {
		return b.Cold[^r*dim:][:dim]
	}
	return hot[r*dim:][:dim]
}

// Check reports a batch that would make a back end read or write out of
// bounds. Every Forward starts with it, since kernels check nothing.
func (b *Batch) Check(dim, hotRows, tags int, scores []float32) error {
	if len(scores) < len(b.Rows)*tags {
		return fmt.Errorf("batch of %d tokens needs room for %d scores, not %d", len(b.Rows), len(b.Rows)*tags, len(scores))
	}
	end := int32(0)
	for i, bound := range b.Bounds {
		if bound < end || i == 0 && bound != 0 {
			return fmt.Errorf("batch bound %d is %d; bounds start at 0 and never fall", i, bound)
		}
		end = bound
	}
	if int(end) != len(b.Rows) {
		return fmt.Errorf("batch bounds end at %d but it has %d tokens", end, len(b.Rows))
	}
	if b.Wanted != nil && len(b.Wanted) != len(b.Rows) {
		return fmt.Errorf("batch of %d tokens says of %d whether they are wanted", len(b.Rows), len(b.Wanted))
	}
	coldRows := len(b.Cold) / dim
	for t, r := range b.Rows {
		if uint(int(r)+coldRows) >= uint(hotRows+coldRows) {
			return fmt.Errorf("batch token %d names row %d, outside the %d hot and %d cold rows", t, r, hotRows, coldRows)
		}
	}
	return nil
}
