package postproc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// role is a tag's place in an entity.
type role uint8

const (
	outside role = iota
	begin
	inside
	end    // E or L
	single // S or U
)

// label is a parsed tag. kind indexes tagset.types and is unused outside an entity.
type label struct {
	role role
	kind int32
}

// tagset is a model's tags, whatever their scheme: IO, IOB1, IOB2, BIOES or BILOU.
type tagset struct {
	labels []label
	types  []string
	// plain is set for tags such as parts of speech, which have no O and no prefixes:
	// each token is then a span by itself.
	plain bool
}

var prefixes = map[string]role{"B": begin, "I": inside, "E": end, "L": end, "S": single, "U": single}

func parseTags(tags []string) (tagset, error) {
	if len(tags) == 0 {
		return tagset{}, errors.New("the model has no tags")
	}
	set := tagset{plain: !slices.Contains(tags, "O")}
	for i, tag := range tags {
		if slices.Contains(tags[:i], tag) {
			return tagset{}, fmt.Errorf("the model lists the tag %q twice", tag)
		}
		if _, _, prefixed := splitTag(tag); prefixed && len(tag) > 1 {
			set.plain = false
		}
	}
	for _, tag := range tags {
		role, name, _ := splitTag(tag)
		switch {
		case set.plain:
			role, name = single, tag
		case tag == "O":
			set.labels = append(set.labels, label{})
			continue
		}
		set.labels = append(set.labels, label{role, intern(&set.types, name)})
	}
	return set, nil
}

// intern returns the index of name in types, adding it if it is new.
func intern(types *[]string, name string) int32 {
	if !slices.Contains(*types, name) {
		*types = append(*types, name)
	}
	return int32(slices.Index(*types, name))
}

// prefix is what comes before the type in an IOB2 tag: B- or I-, or B or I alone if there is no type.
func prefix(first bool, entityType string) string {
	prefix := "I-"
	if first {
		prefix = "B-"
	}
	if entityType == "" {
		return prefix[:1]
	}
	return prefix
}

// splitTag reads B-type and its like, or a bare B or I. Any other tag is a type in the IO scheme.
func splitTag(tag string) (r role, name string, prefixed bool) {
	if tag == "B" || tag == "I" {
		return prefixes[tag], "", true
	}
	if len(tag) > 2 && strings.ContainsRune("-_", rune(tag[1])) {
		if r, ok := prefixes[tag[:1]]; ok {
			return r, tag[2:], true
		}
	}
	return inside, tag, false
}

// continues reports whether next carries on the entity that prev is part of.
func continues(prev, next label) bool {
	return (prev.role == begin || prev.role == inside) && (next.role == inside || next.role == end) && prev.kind == next.kind
}
