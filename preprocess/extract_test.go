package preprocess

import (
	"maps"
	"os"
	"slices"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"tweetner/internal/corpora"
)

// extract returns the tokens of the given kinds, without their sign if they have one.
func extract(text string, kinds []kind) (found []string) {
	for i := 0; i < len(text); {
		end, k := scan(text, i)
		if slices.Contains(kinds, k) {
			if _, sign := utf8.DecodeRuneInString(text[i:]); k != kindURL && k != kindDomain {
				i += sign
			}
			found = append(found, text[i:end])
		}
		i = end
	}
	return found
}

// TestTwitterText runs X's own conformance cases. It fails on a disagreement that is not listed, and on
// a listed one that is gone, so the list in docs/input.md stays true.
func TestTwitterText(t *testing.T) {
	data, err := os.ReadFile(corpora.Shared(t, "data/twitter-text/extract.yml"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Tests map[string][]struct {
			Text     string
			Expected any
		}
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	delete(file.Tests, "replies") // which mention a post replies to is no matter of tokens
	total, agreed := 0, 0
	for _, section := range slices.Sorted(maps.Keys(file.Tests)) {
		kinds, field := []kind{kindURL, kindDomain}, "url"
		switch section[:4] {
		case "ment":
			kinds, field = []kind{kindMention}, "screen_name"
		case "hash":
			kinds, field = []kind{kindHashtag}, "hashtag"
		case "cash":
			kinds, field = []kind{kindCashtag}, "cashtag"
		}
		for i, c := range file.Tests[section] {
			var want []string
			for _, item := range c.Expected.([]any) {
				if indexed, ok := item.(map[string]any); ok {
					item = indexed[field]
				}
				want = append(want, item.(string))
			}
			got := extract(c.Text, kinds)
			agrees := slices.Equal(got, want)
			if agrees == slices.Contains(disagreements[section], i) {
				t.Errorf("%s %d: %q gives %q; X has %q", section, i, c.Text, got, want)
			}
			if total++; agrees {
				agreed++
			}
		}
	}
	t.Logf("%d of %d cases agree", agreed, total)
}

// disagreements holds the positions of the cases in each section.
var disagreements = map[string][]int{
	"cashtags": {6},  // after punctuation
	"hashtags": {32}, // straight after a letter
	"mentions": {9},  // a Mastodon handle
	"urls": {
		22, 23, 26, 29, 35, 40, 42, 43, 47, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 84, // a scheme or www, but not valid
		79, 87, // straight after #, @ or $
		41, 86, // a bare domain that ends in an everyday word
		85, // or in a top-level domain that is not on the short list
		16, // a symbol in the host
	},
}
