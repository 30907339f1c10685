package subword

import (
	"fmt"
	"strings"

	"github.com/dlclark/regexp2"
)

// Patterns of the pre-tokenizers that have one built in.
const (
	gpt2Pattern    = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	wholePattern   = `[\s\S]+`
	punctuation    = "[\\p{P}$+<=>^`|~]"
	wordCharacters = `[\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\u200c\u200d]+`
)

// splitterSpec is a pre-tokenizer.
type splitterSpec struct {
	Type             string
	PreTokenizers    []*splitterSpec
	UseRegex         *bool  `json:"use_regex"`        // nil: true
	AddPrefixSpace   *bool  `json:"add_prefix_space"` // nil: true
	PrependScheme    string `json:"prepend_scheme"`
	Replacement      string
	Split            *bool // nil: true
	Pattern          patternSpec
	Behavior         string
	Invert           bool
	IndividualDigits bool `json:"individual_digits"`
}

func on(option *bool) bool { return option == nil || *option }

func (t *Tokenizer) addSplitter(spec *splitterSpec) error {
	if spec == nil {
		return nil
	}
	if t.byteRule != "" {
		return unsupported("a pre-tokenizer after ByteLevel,", spec.Type)
	}
	if spec.Invert || spec.Behavior != "" && spec.Behavior != "Isolated" {
		return unsupported("pre-tokenizer", spec.Type+" "+spec.Behavior)
	}
	switch spec.Type {
	case "Sequence":
		return each(spec.PreTokenizers, t.addSplitter)
	case "WhitespaceSplit":
		t.steps = append(t.steps, strings.Fields)
	case "Whitespace":
		t.steps = append(t.steps, strings.Fields)
		return t.isolate(patternSpec{Regex: wordCharacters})
	case "BertPreTokenizer":
		t.steps = append(t.steps, strings.Fields)
		return t.isolate(patternSpec{Regex: punctuation})
	case "Punctuation":
		return t.isolate(patternSpec{Regex: punctuation})
	case "Digits":
		if spec.IndividualDigits {
			return t.isolate(patternSpec{Regex: `\p{N}`})
		}
		return t.isolate(patternSpec{Regex: `\p{N}+`})
	case "Split":
		return t.isolate(spec.Pattern)
	case "Metaspace":
		t.steps = append(t.steps, spec.metaspace)
	case "ByteLevel":
		// Words given one by one have lost the space before them, which the model
		// saw in training. Python refuses them without add_prefix_space=True, so
		// the space is added whatever the file says, unless an earlier step splits.
		t.byteRule = wholePattern
		if on(spec.UseRegex) {
			t.byteRule = gpt2Pattern
		}
		t.rewrite(on(spec.UseRegex) || on(spec.AddPrefixSpace), func(s string) string { return " " + strings.TrimPrefix(s, " ") })
	default:
		return unsupported("pre-tokenizer", spec.Type)
	}
	return nil
}

// isolate adds a step that makes each match of a pattern a part of its own.
func (t *Tokenizer) isolate(spec patternSpec) error {
	pattern, err := spec.compile()
	if err != nil {
		return fmt.Errorf("pre-tokenizer: %w", err)
	}
	t.steps = append(t.steps, func(part string) []string { return splitAround(pattern, []rune(part)) })
	return nil
}

func splitAround(pattern *regexp2.Regexp, text []rune) []string {
	var parts []string
	end := 0
	// Matching fails only on a timeout, and none is set.
	for match, _ := pattern.FindRunesMatch(text); match != nil; match, _ = pattern.FindNextMatch(match) {
		parts = append(parts, string(text[end:match.Index]), match.String())
		end = match.Index + match.Length
	}
	return append(parts, string(text[end:]))
}

// metaspace marks the start of each word as SentencePiece does.
func (spec *splitterSpec) metaspace(part string) []string {
	mark := spec.Replacement
	part = strings.ReplaceAll(part, " ", mark)
	if on(spec.AddPrefixSpace) && spec.PrependScheme != "never" {
		part = mark + strings.TrimPrefix(part, mark)
	}
	if !on(spec.Split) {
		return []string{part}
	}
	parts := strings.Split(part, mark)
	for i := 1; i < len(parts); i++ {
		parts[i] = mark + parts[i]
	}
	return parts
}
