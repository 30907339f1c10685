package pipeline

import (
	"slices"

	"tweetner/names"
	"tweetner/ner/engine"
	"tweetner/postproc"
	"tweetner/preprocess"
)

// Names says which known names are applied to a model's entities. The zero value is the catalogue alone.
type Names struct {
	NoCatalogue bool
	Watchlist   *names.Watchlist // may be nil
}

// Refiner is the step between the model and a post's result. Whatever adds, changes or drops
// entities belongs here, because training eval runs this step too and so scores what is served.
// It holds scratch, so each goroutine has its own. The zero value applies no names.
type Refiner struct {
	MinConfidence float64 // compared with the confidence as an event shows it

	resolver names.Resolver
	found    []postproc.Entity
}

// Use makes the refiner apply n to the entities of e's model.
func (r *Refiner) Use(n Names, e *engine.Engine) {
	r.resolver.Catalogue, r.resolver.Find, r.resolver.Watchlist = nil, e.WantsCatalogue(), n.Watchlist
	if !n.NoCatalogue {
		r.resolver.Catalogue = names.Builtin()
	}
}

// AddsEntities reports whether the refiner may find entities that the model did not.
func (r *Refiner) AddsEntities() bool {
	return r.resolver.Watchlist != nil || r.resolver.Catalogue != nil && r.resolver.Find
}

// Append appends the entities of post i of a decoded batch, whose text is given, in order.
func (r *Refiner) Append(dst []postproc.Entity, text string, tokens *preprocess.Tokens, spans *postproc.Result, i int) []postproc.Entity {
	if i == 0 {
		r.resolver.Prepare(len(tokens.Tokens))
		r.resolver.Prefetch(tokens.Tokens, spans.Spans)
	}
	start := len(dst)
	r.found = postproc.AppendEntities(r.found[:0], text, tokens.Tokens, spans.Post(i))
	dst = r.resolver.Append(dst, text, tokens.Post(i), r.found)
	return dst[:start+len(r.confident(dst[start:]))]
}

func (r *Refiner) confident(entities []postproc.Entity) []postproc.Entity {
	if r.MinConfidence == 0 {
		return entities
	}
	return slices.DeleteFunc(entities, func(e postproc.Entity) bool { return float64(e.Thousandths())/1000 < r.MinConfidence })
}
