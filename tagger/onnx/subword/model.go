package subword

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pkoukk/tiktoken-go"
	"github.com/sugarme/tokenizer/model"
	"github.com/sugarme/tokenizer/model/wordpiece"
)

type modelSpec struct {
	Type         string // absent from old files
	Vocab        json.RawMessage
	Merges       []merge
	UnknownToken string `json:"unk_token"`
	UnknownID    int32  `json:"unk_id"`
	Continuation string `json:"continuing_subword_prefix"`
	EndOfWord    string `json:"end_of_word_suffix"`
	MaxChars     int    `json:"max_input_chars_per_word"`
	ByteFallback bool   `json:"byte_fallback"`
}

// A merge is the piece that joining two others gives. Files write it as "a b" or ["a","b"].
type merge string

func (m *merge) UnmarshalJSON(data []byte) error {
	var halves [2]string
	var into any = &halves
	if data[0] == '"' {
		into = &halves[0]
	}
	err := json.Unmarshal(data, into)
	*m = merge(strings.Replace(halves[0], " ", "", 1) + halves[1])
	return err
}

func (m *modelSpec) cutter(byteRule string) (cutter, error) {
	if bytes.HasPrefix(m.Vocab, []byte("[")) {
		return m.unigram()
	}
	var vocabulary model.Vocab
	if err := json.Unmarshal(m.Vocab, &vocabulary); err != nil {
		return nil, fmt.Errorf("the model's vocab: %w", err)
	}
	switch {
	case m.Merges != nil && byteRule != "" && m.Continuation+m.EndOfWord == "":
		return m.byteBPE(vocabulary, byteRule)
	case m.Merges != nil:
		return nil, unsupported("model", "BPE over characters")
	case m.Type == "WordPiece" || m.Type == "":
		return m.wordPiece(vocabulary)
	}
	return nil, unsupported("model", m.Type)
}

func (m *modelSpec) wordPiece(vocabulary model.Vocab) (cutter, error) {
	if _, found := vocabulary[m.UnknownToken]; !found {
		return nil, fmt.Errorf("the model's vocab lacks its unk_token %q", m.UnknownToken)
	}
	pieces := wordpiece.NewWordPieceBuilder().Vocab(&vocabulary).UnkToken(m.UnknownToken).
		ContinuingSubwordPrefix(m.Continuation).MaxInputCharsPerWord(cmp.Or(m.MaxChars, 100)).Build()
	return func(dst []int32, part string) []int32 {
		tokens, _ := pieces.Tokenize(part) // fails only for want of the unknown token
		for _, token := range tokens {
			dst = append(dst, int32(token.Id))
		}
		return dst
	}, nil
}

// byteBPE gives the merges to tiktoken, which joins the pair of lowest rank
// first, and turns its ranks back into ids.
func (m *modelSpec) byteBPE(vocabulary model.Vocab, pattern string) (cutter, error) {
	ranks := make(map[string]int, 256+len(m.Merges))
	var ids []int32 // by rank; -1 for a byte that the vocabulary lacks
	add := func(spelling, raw string) {
		if _, seen := ranks[raw]; seen {
			return
		}
		id, found := vocabulary[spelling]
		if !found {
			id = -1
		}
		ranks[raw] = len(ids)
		ids = append(ids, int32(id))
	}
	// The file spells each byte as a visible character: itself, or else the next from U+0100.
	byteOf := make(map[rune]byte, 256)
	for b, spare := rune(0), rune(0x100); b < 0x100; b++ {
		letter := b
		if b <= ' ' || 0x7F <= b && b <= 0xA0 || b == 0xAD {
			letter = spare
			spare++
		}
		byteOf[letter] = byte(b)
		add(string(letter), string([]byte{byte(b)}))
	}
	for _, piece := range m.Merges {
		var raw []byte
		for _, letter := range piece {
			raw = append(raw, byteOf[letter])
		}
		add(string(piece), string(raw))
	}
	core, err := tiktoken.NewCoreBPE(ranks, nil, pattern)
	if err != nil {
		return nil, err
	}
	encoder := tiktoken.NewTiktoken(core, nil, nil)
	return func(dst []int32, part string) []int32 {
		for _, rank := range encoder.EncodeOrdinary(part) {
			if ids[rank] >= 0 {
				dst = append(dst, ids[rank])
			}
		}
		return dst
	}, nil
}
