// Package preprocess turns a record into a post, and a post's text into tokens.
//
// A [Parser] recognises the payload (plain text, any JSON, X, Bluesky or Mastodon) and gives each
// record one outcome. [Tokens] splits text in one linear pass, and gives each token its offsets in
// the original text and the form under which a model looks it up.
package preprocess

import "unicode/utf8"

// The forms that stand for every URL or e-mail address, every mention and every number.
const (
	FormURL     = "<url>"
	FormMention = "<mention>"
	FormNumber  = "<number>"
)

// A Token is one word, mark or emoji of a post.
type Token struct {
	Text string // exactly the slice of the post that the offsets name
	Form string // for lookup: cased, unescaped and NFKC, or one of the Form constants

	Start, End         int32 // in code points
	ByteStart, ByteEnd int32 // in UTF-8 bytes
	StartsLine         bool  // a line break lies between this token and the one before
}

// Tokens is a ragged batch: post i is Tokens[Bounds[i]:Bounds[i+1]], which may be empty.
// The zero value is an empty batch. A token's strings stay valid as long as the text they came from.
type Tokens struct {
	Tokens    []Token
	Bounds    []int32
	Tokenizer Tokenizer // the rules that AddText follows

	forms formStore
}

// Reset empties the batch and keeps its memory.
func (t *Tokens) Reset() {
	t.Tokens = t.Tokens[:0]
	t.Bounds = append(t.Bounds[:0], 0)
}

// Posts returns the number of posts in the batch.
func (t *Tokens) Posts() int { return max(len(t.Bounds)-1, 0) }

// Post returns the tokens of post i.
func (t *Tokens) Post(i int) []Token { return t.Tokens[t.Bounds[i]:t.Bounds[i+1]] }

// AddText splits text into tokens and adds them as one post.
func (t *Tokens) AddText(text string) {
	tokens := t.Tokens
	surplus := 0 // bytes minus code points, so far
	limit := 0   // no token runs past this
	startsLine := false
	for i := 0; i < len(text); {
		if text[i] == ' ' {
			i++
			continue
		}
		start, first := i, i-surplus
		var form string
		if end, accented := plainToken(text, start); end > start {
			i, form, surplus = end, text[start:end], surplus+accented
		} else {
			var k kind
			if start >= limit {
				limit = nextPictureLink(text, start+1)
			}
			if i, k = scan(text[:limit], start); k == kindWord && t.Tokenizer == SixLanguages {
				i = start + firstPart(text[start:i])
			}
			surplus += i - start - utf8.RuneCountInString(text[start:i])
			if k == kindSpace {
				r, _ := charAt(text, start)
				startsLine = startsLine || isLineBreak(r)
				continue
			}
			form = t.forms.of(text[start:i], k)
		}
		// Filling the slot in place is much faster than copying a Token into it.
		tokens = append(tokens, Token{})
		token := &tokens[len(tokens)-1]
		token.Text, token.Form = text[start:i], form
		token.Start, token.End = int32(first), int32(i-surplus)
		token.ByteStart, token.ByteEnd = int32(start), int32(i)
		token.StartsLine, startsLine = startsLine, false
	}
	t.Tokens = tokens
	t.endPost()
}

// AddWords adds one post that is already split, as a corpus's are. Each word gets the form that
// AddText would give it, and the offsets it would have if the words were joined by single spaces.
func (t *Tokens) AddWords(words []string) {
	var points, bytes int32
	for _, word := range words {
		token := Token{
			Text: word, Form: t.forms.of(word, kindOfWord(word)),
			Start: points, End: points + int32(utf8.RuneCountInString(word)),
			ByteStart: bytes, ByteEnd: bytes + int32(len(word)),
		}
		t.Tokens = append(t.Tokens, token)
		points, bytes = token.End+1, token.ByteEnd+1
	}
	t.endPost()
}

func (t *Tokens) endPost() {
	if len(t.Bounds) == 0 {
		t.Bounds = append(t.Bounds, 0)
	}
	t.Bounds = append(t.Bounds, int32(len(t.Tokens)))
}

// kindOfWord classifies a token from another tokenizer. A URL or mention may have punctuation attached.
func kindOfWord(word string) kind {
	if word == "" {
		return kindWord
	}
	if end, k := scan(word, 0); end == len(word) || k == kindURL || k == kindEmail || k == kindMention {
		return k
	}
	return kindWord
}
