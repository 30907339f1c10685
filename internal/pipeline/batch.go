package pipeline

import (
	"time"

	"tweetner/internal/event"
	"tweetner/preprocess"
)

// Record is one message or line as it arrived.
type Record struct {
	Value   []byte
	Source  event.Source
	Time    time.Time // the broker's timestamp; zero for a file
	Problem string    // why a file's reader could not read it; such a record is rejected
}

// Result is what became of one record. Its strings and slices last until the batch is processed
// again or its records' bytes change.
type Result struct {
	Verdict  preprocess.Verdict
	Post     preprocess.Post
	Entities []event.Entity
	Event    []byte // nil when the record gives none
}

// Stats counts the work that one batch took.
type Stats struct {
	Tokens, Unknown int
	Repairs         [2]int
	// Preprocess covers payloads and tokens, Score rows and the network, Postproc tags and events.
	Preprocess, Score, Postproc time.Duration
}

// Batch is records and, once processed, a result for each. Reusing one reuses its memory.
type Batch struct {
	Records []Record
	Results []Result
	Stats   Stats

	parser    *preprocess.Parser
	parserFor *served // whose languages the parser filters by
	ids       []byte  // the post ids made from sources
	entities  []event.Entity
	lines     []byte
	values    []byte // the bytes of records read from a file
}

// Work makes a bare batch a Job.
func (b *Batch) Work() *Batch { return b }

// Lines returns the batch's events in order, each with a line end.
func (b *Batch) Lines() []byte { return b.lines }
