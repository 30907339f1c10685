package corpus

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// habits are the ways of a corpus's tokenizer that one post is too little to show:
// "@ home" is a mention in a corpus that splits them, and means "at home" in any other.
type habits struct {
	splitsMentions bool // also where the @ is tagged O
	splitsHashtags bool
}

// postsPerSign is the rarest that a lone sign can be and still be a habit rather than a word.
const postsPerSign = 50

func detectHabits(head [][]byte, l layout) habits {
	var posts, loneAt, otherAt, loneHash, wholeHash int
	var cells [][]byte
	var before, beforeTag string
	for _, line := range head {
		cells = splitCells(cells, line)
		if len(cells) != l.columns || l.columns == 0 {
			before = ""
			continue
		}
		word, tag := string(cells[l.word]), "O"
		if l.tag > 0 && !l.universal {
			tag = string(cells[l.tag])
		}
		switch {
		case before == "":
			posts++
		case before == "@" && isName(word) && beforeTag == "O":
			loneAt++
		case before == "@" && isName(word):
			otherAt++
		case before == "#" && isName(word):
			loneHash++
		}
		if word[0] == '@' && isName(word[1:]) {
			otherAt++
		} else if word[0] == '#' && isName(word[1:]) {
			wholeHash++
		}
		before, beforeTag = word, tag
	}
	return habits{
		splitsMentions: loneAt > otherAt && loneAt*postsPerSign >= posts,
		splitsHashtags: loneHash > wholeHash,
	}
}

// isName reports whether word could follow the sign of a mention or a hashtag, and is not a number or a URL.
func isName(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return isWordRune(first) && !strings.Contains(word, "://") &&
		strings.ContainsFunc(word, func(r rune) bool { return r == '_' || unicode.IsLetter(r) })
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
