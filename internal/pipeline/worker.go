package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unsafe"

	"tweetner/internal/engine"
	"tweetner/internal/event"
	"tweetner/postproc"
	"tweetner/preprocess"
)

// worker is the scratch for one batch at a time.
type worker struct {
	served  *served
	options *Options

	tagger  *engine.Worker
	tokens  preprocess.Tokens
	spans   postproc.Result
	tagged  []event.TaggedToken
	encoder event.Encoder
}

// process runs the stages over b, a token budget at a time.
func (w *worker) process(ctx context.Context, b *Batch) error {
	if err := w.reset(b); err != nil {
		return err
	}
	budget := w.served.engine.BatchTokens()
	for first := 0; first < len(b.Records); {
		began := time.Now()
		next := w.preprocess(b, first, budget)
		read := time.Now()
		scores, err := w.tagger.Score(ctx, &w.tokens)
		if err != nil {
			return err
		}
		scored := time.Now()
		w.tagger.Decode(scores, &w.tokens, &w.spans)
		w.writeEvents(b, first, next)

		w.count(&b.Stats, read.Sub(began), scored.Sub(read), time.Since(scored))
		first = next
	}
	return nil
}

func (w *worker) reset(b *Batch) error {
	if b.parserFor != w.served {
		input := w.options.Input
		input.ModelLanguages = w.served.engine.Languages()
		parser, err := preprocess.NewParser(input)
		if err != nil {
			return err
		}
		b.parser, b.parserFor = parser, w.served
	}
	b.parser.Reset()
	b.Results = slices.Grow(b.Results[:0], len(b.Records))[:len(b.Records)]
	clear(b.Results)
	b.Stats, b.ids, b.entities, b.lines = Stats{}, b.ids[:0], b.entities[:0], b.lines[:0]
	return nil
}

// preprocess parses and tokenises records from first until the budget is spent, and returns where it stopped.
func (w *worker) preprocess(b *Batch, first, budget int) int {
	w.tokens.Reset()
	i := first
	for ; i < len(b.Records) && len(w.tokens.Tokens) < budget; i++ {
		record, r := &b.Records[i], &b.Results[i]
		if record.Problem != "" {
			r.Verdict = preprocess.Verdict{Outcome: preprocess.Rejected, Reason: "unreadable", Detail: record.Problem}
			continue
		}
		r.Verdict = b.parser.Parse(record.Value, &r.Post)
		if r.Verdict.Outcome == preprocess.Tagged {
			w.tokens.AddText(r.Post.Text)
		}
	}
	return i
}

// writeEvents gives records first to next, whose tagged posts are the decoded batch, their entities
// and events. Growing one of b's buffers leaves earlier results pointing at the old one, which is sound.
func (w *worker) writeEvents(b *Batch, first, next int) {
	post := 0
	for i := first; i < next; i++ {
		record, r := &b.Records[i], &b.Results[i]
		e := event.Event{Post: &r.Post, Model: w.served.engine.ID(), Source: record.Source}
		switch r.Verdict.Outcome {
		case preprocess.Tagged:
			spans := w.confident(w.spans.Post(post))
			start := len(b.entities)
			b.entities = w.appendEntities(b.entities, r.Post.Text, spans)
			r.Entities = slices.Clip(b.entities[start:])
			e.Entities = r.Entities
			if w.options.tokens {
				e.Tokens = w.tagTokens(post, spans)
			}
			post++
		case preprocess.Deleted:
		default:
			continue
		}
		if r.Post.ID == "" {
			start := len(b.ids)
			b.ids = record.Source.AppendID(b.ids)
			r.Post.ID = unsafe.String(&b.ids[start], len(b.ids)-start)
		}
		if r.Post.Time.IsZero() {
			r.Post.Time = record.Time
		}
		if w.options.EmitAll || len(r.Entities) > 0 || r.Post.Op != preprocess.Create {
			start := len(b.lines)
			b.lines = append(w.encoder.Append(b.lines, &e), '\n')
			r.Event = slices.Clip(b.lines[start : len(b.lines)-1])
		}
	}
}

// confident drops the spans whose confidence, as an event would show it, is under the minimum.
func (w *worker) confident(spans []postproc.Span) []postproc.Span {
	if w.options.MinConfidence == 0 {
		return spans
	}
	return slices.DeleteFunc(spans, func(s postproc.Span) bool {
		return float64(event.Round(s.Confidence))/1000 < w.options.MinConfidence
	})
}

func (w *worker) appendEntities(dst []event.Entity, text string, spans []postproc.Span) []event.Entity {
	for _, s := range spans {
		head, tail := &w.tokens.Tokens[s.Start], &w.tokens.Tokens[s.End-1]
		dst = append(dst, event.Entity{
			Text: text[head.ByteStart:tail.ByteEnd], Type: cmp.Or(s.Type, "entity"), Confidence: s.Confidence,
			Start: head.Start, End: tail.End, ByteStart: head.ByteStart, ByteEnd: tail.ByteEnd,
		})
	}
	return dst
}

func (w *worker) tagTokens(post int, spans []postproc.Span) []event.TaggedToken {
	w.tagged = slices.Grow(w.tagged[:0], 1) // never nil, so a post with no tokens still has the field
	for _, token := range w.tokens.Post(post) {
		w.tagged = append(w.tagged, event.TaggedToken{Token: token, Prefix: "O"})
	}
	for _, s := range spans {
		for t := s.Start; t < s.End; t++ {
			tagged := &w.tagged[t-w.tokens.Bounds[post]]
			tagged.Prefix, tagged.Type = w.spans.Prefix(s, t), s.Type
		}
	}
	return w.tagged
}

func (w *worker) count(s *Stats, preprocess, score, postproc time.Duration) {
	if n := len(w.tokens.Tokens); n > 0 {
		s.Tokens += n
		s.Unknown += w.tagger.Unknown()
	}
	s.Repairs[0] += w.spans.Repairs[0]
	s.Repairs[1] += w.spans.Repairs[1]
	s.Preprocess += preprocess
	s.Score += score
	s.Postproc += postproc
}
