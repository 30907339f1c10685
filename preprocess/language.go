package preprocess

import (
	"fmt"
	"slices"
	"strings"

	"tweetner/internal/jsonindex"
)

// A languageFilter holds the primary subtags that are tagged; an empty list allows all.
type languageFilter struct {
	declared []string // by the author, who is often wrong
	detected []string // by X
}

func newLanguageFilter(chosen, model []string) (languageFilter, error) {
	subtags := func(tags []string) (list []string) {
		for _, tag := range tags {
			list = append(list, primarySubtag(strings.TrimSpace(tag)))
		}
		if slices.Contains(list, "any") {
			return nil
		}
		return list
	}
	if len(chosen) == 0 {
		return languageFilter{detected: subtags(model)}, nil
	}
	list := subtags(chosen)
	for i, subtag := range list {
		if len(subtag) < 2 || len(subtag) > 3 || skip(subtag, 0, isLetter) < len(subtag) {
			return languageFilter{}, fmt.Errorf("language %q is not a language code; use codes such as en,pt-BR, or any", chosen[i])
		}
	}
	return languageFilter{declared: list, detected: list}, nil
}

// wantsLanguage reports whether any of a post's languages is wanted, or it declares none.
func (p *Parser) wantsLanguage(r reading) bool {
	wanted := p.languages.declared
	if r.detected {
		wanted = p.languages.detected
	}
	if len(wanted) == 0 {
		return true
	}
	passes := func(tag value) bool {
		subtag := primarySubtag(p.text(tag))
		return isUndeclared(subtag) || slices.Contains(wanted, subtag)
	}
	for tag := range r.lang.Items() {
		if passes(tag) {
			return true
		}
	}
	if r.lang.Kind() == jsonindex.Array {
		return !r.lang.At(0).Exists()
	}
	return passes(r.lang)
}

func primarySubtag(tag string) string {
	if i := strings.IndexAny(tag, "-_"); i >= 0 {
		tag = tag[:i]
	}
	switch tag = strings.ToLower(tag); tag { // X still uses two withdrawn codes
	case "in":
		return "id"
	case "iw":
		return "he"
	}
	return tag
}

func isUndeclared(subtag string) bool {
	return subtag == "" || subtag == "und" || subtag == "zxx" || len(subtag) == 3 && subtag >= "qaa" && subtag <= "qtz"
}
