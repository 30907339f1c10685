package preprocess

import (
	"math/bits"
	"unicode/utf8"
)

// plainToken is the fast path, for most tokens: Western European letters or one ASCII mark, with nothing after
// them that any rule could continue. It returns the end of such a token at s[i], which is then its own form,
// and how many of its letters take two bytes. For any other token it returns i.
func plainToken(s string, i int) (end, accented int) {
	end = lettersEnd(s, i)
	for ; isAccentedAt(s, end); accented++ {
		end = lettersEnd(s, end+2)
	}
	if end == len(s) || s[end] == ' ' {
		return end, accented
	}
	b, alone := s[end], end+1 == len(s) || s[end+1] == ' '
	switch {
	case end == i:
		if alone && b > ' ' && b < 0x7f && !isDigit(b) {
			return i + 1, 0
		}
	case b == ',' || b == '!' || b == '?' || b == ')' || b == '"',
		alone && (b == ':' || b == '.' && !isAbbreviation(s[i:end])):
		return end, accented
	}
	return i, 0
}

// isAccentedAt reports whether a letter from À to ÿ starts at s[i]. That range also holds × and ÷.
func isAccentedAt(s string, i int) bool {
	return i+1 < len(s) && s[i] == 0xc3 && !utf8.RuneStart(s[i+1]) && s[i+1] != "×"[1] && s[i+1] != "÷"[1]
}

// lettersEnd looks at eight bytes at a time, so that the processor need not guess each word's length.
func lettersEnd(s string, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		lower := word&^tops | 0x20*ones
		fromA, pastZ := lower+(0x80-'a')*ones, lower+(0x7f-'z')*ones // in each byte's top bit
		if others := (^fromA | pastZ | word) & tops; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	for i < len(s) && isLetter(s[i]) {
		i++
	}
	return i
}
