package subword

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/dlclark/regexp2"
	"github.com/rivo/uniseg"
	"github.com/sugarme/tokenizer/spm"
	"golang.org/x/text/unicode/norm"
)

type normalizerSpec struct {
	Type         string
	Normalizers  []*normalizerSpec
	CleanText    bool  `json:"clean_text"`
	ChineseChars bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"` // nil: as Lowercase
	Lowercase    bool
	StripLeft    bool `json:"strip_left"`
	StripRight   bool `json:"strip_right"`
	Pattern      patternSpec
	Content      string
	Prepend      string
	Charsmap     []byte `json:"precompiled_charsmap"`
}

type patternSpec struct{ String, Regex string }

func (p patternSpec) compile() (*regexp2.Regexp, error) {
	return regexp2.Compile(p.Regex+regexp2.Escape(p.String), regexp2.None)
}

// rewrite adds a step that does not split, if it is wanted.
func (t *Tokenizer) rewrite(wanted bool, f func(string) string) {
	if wanted {
		t.steps = append(t.steps, func(part string) []string { return []string{f(part)} })
	}
}

func (t *Tokenizer) addNormalizer(spec *normalizerSpec) error {
	if spec == nil {
		return nil
	}
	switch spec.Type {
	case "Sequence":
		return each(spec.Normalizers, t.addNormalizer)
	case "BertNormalizer":
		t.rewrite(spec.CleanText, clean)
		t.rewrite(spec.ChineseChars, spaceIdeographs)
		t.rewrite(spec.StripAccents == nil && spec.Lowercase || spec.StripAccents != nil && *spec.StripAccents,
			func(s string) string { return without(norm.NFD.String(s), unicode.Mn) })
		t.rewrite(spec.Lowercase, lower)
	case "NFC", "NFD", "NFKC", "NFKD":
		t.rewrite(true, map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}[spec.Type].String)
	case "Lowercase":
		t.rewrite(true, lower)
	case "StripAccents":
		t.rewrite(true, func(s string) string { return without(s, unicode.M) })
	case "Strip":
		t.rewrite(spec.StripLeft, func(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) })
		t.rewrite(spec.StripRight, func(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) })
	case "Prepend":
		t.rewrite(true, func(s string) string { return spec.Prepend + s })
	case "Replace":
		pattern, err := spec.Pattern.compile()
		if err != nil {
			return fmt.Errorf("normalizer Replace: %w", err)
		}
		t.rewrite(true, func(s string) string {
			s, _ = pattern.ReplaceFunc(s, func(regexp2.Match) string { return spec.Content }, -1, -1) // fails only on a timeout, and none is set
			return s
		})
	case "Precompiled":
		table, err := parseCharsmap(spec.Charsmap)
		if err != nil {
			return err
		}
		t.rewrite(true, table.normalize)
	default:
		return unsupported("normalizer", spec.Type)
	}
	return nil
}

// lower maps each character on its own, with no rule for a final sigma.
func lower(s string) string { return strings.ToLower(strings.ReplaceAll(s, "İ", "i\u0307")) }

func without(s string, class *unicode.RangeTable) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(class, r) {
			return -1
		}
		return r
	}, s)
}

func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, s)
}

// spaceIdeographs sets apart each character of the blocks that BERT counts as Chinese.
func spaceIdeographs(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case 0x3400 <= r && r <= 0x4DBF, 0x4E00 <= r && r <= 0x9FFF, 0xF900 <= r && r <= 0xFAFF, 0x20000 <= r && r <= 0x2A6DF,
			0x2A700 <= r && r <= 0x2B81F, 0x2B920 <= r && r <= 0x2CEAF, 0x2F800 <= r && r <= 0x2FA1F:
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// charsmap is SentencePiece's table of replacements.
type charsmap struct{ *spm.Precompiled }

func parseCharsmap(data []byte) (charsmap, error) {
	damaged := errors.New("normalizer Precompiled: its table is damaged")
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return charsmap{}, damaged
	}
	table, err := spm.NewPrecompiledFrom(data)
	if err != nil || len(table.Trie.Array) == 0 {
		return charsmap{}, damaged
	}
	// A search follows offsets unchecked, to anywhere in the block of 256 units that each names.
	for i, unit := range table.Trie.Array {
		if (i == 0 || unit.Label() <= 0xFF) && (uint(i)^unit.Offset())|0xFF >= uint(len(table.Trie.Array)) {
			return charsmap{}, damaged
		}
	}
	return charsmap{table}, nil
}

// normalize replaces short graphemes whole, and others character by character.
func (c charsmap) normalize(s string) string {
	var out strings.Builder
	for state := -1; s != ""; {
		var grapheme string
		grapheme, s, _, state = uniseg.FirstGraphemeClusterInString(s, state)
		if replacement, found := c.replace(grapheme); found && len(grapheme) < 6 {
			out.WriteString(replacement)
			continue
		}
		for _, r := range grapheme {
			replacement, _ := c.replace(string(r))
			out.WriteString(replacement)
		}
	}
	return out.String()
}

func (c charsmap) replace(s string) (string, bool) {
	starts := c.Trie.CommonPrefixSearch([]byte(s))
	if len(starts) == 0 || starts[0] > len(c.Normalized) {
		return s, false
	}
	replacement, _, _ := strings.Cut(c.Normalized[starts[0]:], "\x00")
	return replacement, true
}
