package subword

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// unknownPenalty is how far below the rarest piece SentencePiece scores an unknown character.
const unknownPenalty = 10

// unigram finds the likeliest segmentation of a word. (sugarme/tokenizer's adds
// a bonus for length, and so disagrees with the models' training.)
type unigram struct {
	ids          map[string]int32
	scores       []float64 // log probabilities by id
	longest      int       // bytes
	unknown      int32
	unknownScore float64
}

func (m *modelSpec) unigram() (cutter, error) {
	if m.ByteFallback {
		return nil, unsupported("model", "Unigram with byte_fallback")
	}
	var pieces []pair[string, float64]
	if err := json.Unmarshal(m.Vocab, &pieces); err != nil {
		return nil, fmt.Errorf("the model's vocab: %w", err)
	}
	u := &unigram{ids: make(map[string]int32, len(pieces)), unknown: m.UnknownID}
	for id, piece := range pieces {
		u.ids[piece.first] = int32(id)
		u.scores = append(u.scores, piece.second)
		u.longest = max(u.longest, len(piece.first))
		u.unknownScore = min(u.unknownScore, piece.second-unknownPenalty)
	}
	return u.cut, nil
}

func (u *unigram) cut(dst []int32, part string) []int32 {
	type path struct {
		score   float64
		start   int // of the last piece
		id      int32
		reached bool
	}
	best := make([]path, len(part)+1) // by end
	offer := func(start, end int, id int32, score float64) {
		if score += best[start].score; !best[end].reached || score > best[end].score {
			best[end] = path{score, start, id, true}
		}
	}
	for start, r := range part {
		next := start + utf8.RuneLen(r)
		if _, known := u.ids[part[start:next]]; !known {
			offer(start, next, u.unknown, u.unknownScore)
		}
		for end := next; end <= min(len(part), start+u.longest); end++ {
			if id, known := u.ids[part[start:end]]; known {
				offer(start, end, id, u.scores[id])
			}
		}
	}
	first := len(dst)
	for end := len(part); end > 0; end = best[end].start {
		// A run of unknown characters is one piece.
		if id := best[end].id; id != u.unknown || len(dst) == first || dst[len(dst)-1] != id {
			dst = append(dst, id)
		}
	}
	slices.Reverse(dst[first:])
	return dst
}
