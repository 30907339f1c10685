package names

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"tweetner/preprocess"
)

// A post is a text in the form in which names are compared: its letters and digits, in lower case,
// without accents, and with nothing between them. A name may start and end at the edge of any word.
type post struct {
	text    string
	tokens  []preprocess.Token
	letters []byte // followed by at least 8 bytes of spare capacity, so that it can be read in blocks
	words   []word
	style   style // measured when it is first needed

	probes, passed []probe
}

// A word is a token, or a part of a compound or hashtag.
type word struct {
	start, end int32 // in post.letters
	from, to   int32 // in post.text
	token      int32
	role       role
}

type role uint8

const (
	plainWord   role = iota
	suffix           // 's, or the + of Disney+; no name starts here
	hashtagPart      // marked off by a capital, a digit or an underscore
	hashtagChar      // of a hashtag that marks no parts, so that a name may start at any letter
	sign             // the @ of a mention or the $ of a cashtag
	signed           // what follows a sign
)

// barrier stands in post.letters for a link or an emoji. No name has it, so no match crosses it.
const barrier = 0xff

// A hashtag with no capital inside it is searched letter by letter if its length is in this range.
const shortestUnmarkedHashtag, longestUnmarkedHashtag = 7, 40

// read folds a tokenised text.
func (p *post) read(text string, tokens []preprocess.Token) {
	p.text, p.tokens, p.letters, p.words, p.style = text, tokens, p.letters[:0], p.words[:0], unmeasured
	p.probes = p.probes[:0]
	for i := range tokens {
		t := &tokens[i]
		switch first := text[t.ByteStart:min(t.ByteStart+1, t.ByteEnd)]; {
		case first == "":
		case t.Form == preprocess.FormURL:
			p.letters = append(p.letters, barrier)
		case t.Form == preprocess.FormMention, first == "$" && len(t.Text) > 1 && isLetter(t.Text[1]):
			p.addSigned(i)
		case p.addSimple(i):
		case len(t.Text) > 1 || first == "+" || first == "#" || first[0]-'0' < 10:
			p.addCompound(i)
		}
	}
	p.letters = slices.Grow(p.letters, 8)
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// addSimple adds a token of ASCII letters, eight at a time, and reports false for any other token.
func (p *post) addSimple(token int) bool {
	const each = 0x0101010101010101
	t := &p.tokens[token]
	start, size := len(p.letters), len(t.Text)
	letters := slices.Grow(p.letters, size+8)[:start+size+8]
	for i := 0; i < size; i += 8 {
		block := load(p.text, int(t.ByteStart)+i) | 0x20*each
		others := block | (block + (0x7f-'z')*each) | ^(block + (0x80-'a')*each)
		if firstBytes(others, min(size-i, 8))&(0x80*each) != 0 {
			return false
		}
		binary.LittleEndian.PutUint64(letters[start+i:], block)
	}
	p.letters = letters[:start+size]
	p.addWord(start, t.ByteStart, t.ByteEnd, token, plainWord)
	return true
}

// load returns the 8 bytes at s[i], with zeros for those past its end.
func load(s string, i int) uint64 {
	if i+8 <= len(s) {
		return binary.LittleEndian.Uint64([]byte(s[i : i+8]))
	}
	var block [8]byte
	copy(block[:], s[i:])
	return binary.LittleEndian.Uint64(block[:])
}

// firstBytes keeps the first n bytes of a block, for n from 1 to 8.
func firstBytes(block uint64, n int) uint64 { return block & (^uint64(0) >> ((64 - 8*n) & 63)) }

// addWord makes a word of the letters from start on.
func (p *post) addWord(start int, from, to int32, token int, r role) {
	p.words = append(p.words, word{})
	w := &p.words[len(p.words)-1]
	w.start, w.end, w.from, w.to, w.token, w.role = int32(start), int32(len(p.letters)), from, to, int32(token), r
}

// addSigned adds a mention or a cashtag. Its punctuation counts: @nike_ is not @nike.
func (p *post) addSigned(token int) {
	t := &p.tokens[token]
	mark, size := utf8.DecodeRuneInString(t.Text)
	if mark != '$' {
		mark = '@'
	}
	start := len(p.letters)
	p.letters = append(p.letters, byte(mark))
	p.addWord(start, t.ByteStart, t.ByteStart+int32(size), token, sign)
	for i := size; i < len(t.Text); i++ {
		p.letters = append(p.letters, t.Text[i]|0x20)
	}
	p.addWord(start+1, t.ByteStart+int32(size), t.ByteEnd, token, signed)
	p.letters = append(p.letters, barrier)
}

// addCompound adds any other token, a word for each of its parts.
func (p *post) addCompound(token int) {
	t := &p.tokens[token]
	start, first := len(p.letters), len(p.words)
	attached := first > 0 && p.words[first-1].to == t.ByteStart
	switch {
	case t.Text == "#" && attached:
		p.letters = append(p.letters, "sharp"...)
		p.addWord(start, t.ByteStart, t.ByteEnd, token, suffix)
	case (t.Text == "+" || t.Text == "++") && attached:
		p.letters = append(p.letters, "plusplus"[:4*len(t.Text)]...)
		p.addWord(start, t.ByteStart, t.ByteEnd, token, suffix)
	case strings.Contains(t.Text, "&") && t.Form != t.Text: // it has an HTML escape, which Form has decoded
		for _, r := range t.Form {
			p.letters = appendFolded(p.letters, r)
		}
		if len(p.letters) > start {
			p.addWord(start, t.ByteStart, t.ByteEnd, token, plainWord)
		}
	case strings.HasPrefix(t.Form, "#"):
		p.addParts(token, hashtagPart)
		p.splitUnmarked(first)
	case strings.HasPrefix(t.Form, "'") && attached:
		p.addParts(token, suffix)
	default:
		p.addParts(token, plainWord)
	}
}

// addParts cuts a token at its punctuation, and a hashtag also where its case or its digits mark a part.
func (p *post) addParts(token int, r role) {
	t := &p.tokens[token]
	start, from, to := len(p.letters), t.ByteStart, t.ByteStart
	endPart := func() {
		if len(p.letters) > start {
			p.addWord(start, from, to, token, r)
		}
		start = len(p.letters)
	}
	var previous rune
	for i, c := range t.Text {
		next := i + utf8.RuneLen(c)
		if r == hashtagPart && startsPart(previous, c, t.Text[min(next, len(t.Text)):]) {
			endPart()
		}
		before := len(p.letters)
		switch p.letters = appendFolded(p.letters, c); {
		case len(p.letters) > before:
			if before == start {
				from = t.ByteStart + int32(i)
			}
			to, previous = t.ByteStart+int32(next), c
		case c >= firstEmoji && c != '™' && len(t.Text) == next-i || c >= 0x1f000:
			endPart()
			p.letters = append(p.letters, barrier)
			return
		case isAccent(c):
			to = t.ByteStart + int32(next)
		case (c == '\'' || c == '’') && len(t.Text)-next <= 2: // don't has no name Don
		case c < utf8.RuneSelf || unicode.IsPunct(c):
			endPart()
		}
	}
	endPart()
}

const firstEmoji = 0x2600

// startsPart reports whether c opens a part of a hashtag, as in #Pray|For|NYC|Today|2|Go.
func startsPart(previous, c rune, rest string) bool {
	if unicode.IsUpper(c) {
		return !unicode.IsUpper(previous) || len(rest) > 0 && rest[0]-'a' < 26
	}
	return unicode.IsDigit(c) != unicode.IsDigit(previous) && !isAccent(c)
}

// splitUnmarked makes a word of each letter of the hashtag whose words start at first, if it is all one part.
func (p *post) splitUnmarked(first int) {
	if len(p.words) != first+1 {
		return
	}
	w := p.words[first]
	size := w.end - w.start
	if size != w.to-w.from || size < shortestUnmarkedHashtag || size > longestUnmarkedHashtag {
		return
	}
	for i := range size {
		if p.text[w.from+i] >= utf8.RuneSelf {
			return
		}
	}
	p.words = p.words[:first]
	for i := range size {
		p.words = append(p.words, word{w.start + i, w.start + i + 1, w.from + i, w.from + i + 1, w.token, hashtagChar})
	}
}

func isAccent(r rune) bool { return r >= 0x300 && r <= 0x36f }

// appendFolded appends a letter or digit in lower case and without accents, and nothing for anything else.
func appendFolded(dst []byte, r rune) []byte {
	switch {
	case r < utf8.RuneSelf:
		if b := byte(r); isLetter(b) || b-'0' < 10 {
			return append(dst, b|0x20)
		}
		return dst
	case int(r) < len(foldedLatin):
		return append(dst, foldedLatin[r]...)
	case r >= 0x2000 && r < 0x2bff && (r < 'Ⓐ' || r > 'ⓩ'), r >= 0x1f1e6 && r < 0x20000, r >= 0xfe00 && r <= 0xfe0f:
		return dst // punctuation, signs such as ™, and emoji
	}
	var encoded [utf8.UTFMax]byte
	if parts := norm.NFKD.Properties(utf8.AppendRune(encoded[:0], r)).Decomposition(); parts != nil {
		for len(parts) > 0 {
			part, size := utf8.DecodeRune(parts)
			dst, parts = appendFolded(dst, part), parts[size:]
		}
		return dst
	}
	if isAccent(r) || !unicode.In(r, unicode.L, unicode.Nd, unicode.M) || r == 'ʼ' || r == 'ʻ' {
		return dst
	}
	r = unicode.ToLower(r)
	if plain := plainLetters(r); plain != "" {
		return append(dst, plain...)
	}
	return utf8.AppendRune(dst, r)
}

// foldedLatin holds appendFolded's answers for the characters of European languages, to save searching Unicode's tables.
var foldedLatin []string

func init() {
	for r := range rune(0x180) {
		foldedLatin = append(foldedLatin, string(appendFolded(nil, r)))
	}
}

// plainLetters gives what people type for the lower-case letters that Unicode does not decompose.
func plainLetters(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ', 'ð':
		return "d"
	case 'ı':
		return "i"
	case 'ς':
		return "σ"
	}
	return ""
}

// A speller folds the names of a table as posts are folded.
type speller struct {
	tokens preprocess.Tokens
	post   post
}

// spell returns a name as a post, which is valid until the next call.
func (s *speller) spell(name string) *post {
	s.tokens.Reset()
	s.tokens.AddText(strings.TrimPrefix(name, "#"))
	s.post.read(strings.TrimPrefix(name, "#"), s.tokens.Tokens)
	return &s.post
}
