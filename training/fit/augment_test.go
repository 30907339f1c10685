package fit

import (
	"slices"
	"strings"
	"testing"

	"tweetner/training/corpus"
)

func TestAugmentKeepsTagsWithTheirWords(t *testing.T) {
	post := corpus.Post{
		Words: []string{"@ann", "met", "Karo", "and", "luma", "zuri", "at", "#Tevi"},
		Tags:  []string{"O", "O", "B-person", "O", "B-person", "I-person", "O", "B-person"},
	}
	posts := []Source{Memory("posts", slices.Repeat([]corpus.Post{post}, 5))}
	for _, c := range []struct {
		how  Augment
		room int
		want string
	}{
		{Augment{}, 8, "<mention> met Karo/B and luma/B zuri/I at #Tevi/B"},
		{Augment{Upper: 1}, 8, "<mention> MET KARO/B AND LUMA/B ZURI/I AT #TEVI/B"},
		{Augment{SwapName: 1}, 99, "<mention> met Ada/B van/I Roo/I and ada/B van/I roo/I at #Tevi/B"},
		{Augment{SwapName: 1}, 8, "<mention> met Karo/B and luma/B zuri/I at #Tevi/B"},
	} {
		recipe := smallRecipe(t, "default", nil)
		recipe.Augment = c.how
		r, err := prepare(t.Context(), recipe, &Data{Train: posts, Dev: posts, Names: []Names{{"person", [][]string{{"Ada", "van", "Roo"}}}}})
		if err != nil {
			t.Fatal(err)
		}
		tokens, entries := r.augmenter.vary(r.data.tokens[:8], c.room)
		var got []string
		for i, token := range tokens {
			form := r.data.forms.texts[token.form]
			if c.how.Upper == 1 && form[0] != '<' {
				form = strings.ToUpper(form)
			}
			if !slices.Equal(entries[i].rows, r.learner.lexicon.entry(form).rows) {
				t.Errorf("%+v: token %d is not read as %q", c.how, i, form)
			}
			got = append(got, form+[]string{"", "/B", "/I"}[token.tag])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v gave %s, want %s", c.how, got, c.want)
		}
	}
}
