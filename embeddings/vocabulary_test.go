package embeddings

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestVocabularyAgreesWithAMap(t *testing.T) {
	// Few letters, zero among them, so that words of every length differ in one byte or in padding.
	word := rapid.StringOfN(rapid.RuneFrom([]rune("\x00aé")), 0, 16, -1)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfDistinct(word, rapid.ID).Draw(t, "words")
		built, err := NewVocabulary(words)
		if err != nil {
			t.Fatal(err)
		}
		v, err := OpenVocabulary(append([]byte{0}, built.Bytes()...)[1:]) // not aligned
		if err != nil || v.Len() != len(words) {
			t.Fatal(v, err)
		}
		rows := map[string]int32{}
		for i, w := range words {
			rows[w] = int32(i)
			if v.Word(i) != w {
				t.Fatalf("word %d is %q, not %q", i, v.Word(i), w)
			}
		}
		for _, w := range append(rapid.SliceOf(word).Draw(t, "others"), words...) {
			for _, form := range []string{w, w + "\x00", w[:len(w)/2]} {
				want, known := rows[form]
				if got, found := v.Lookup(form); found != known || got != want {
					t.Fatalf("%q: got %d %v, want %d %v", form, got, found, want, known)
				}
			}
		}
	})
}

func numbered(n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint(strings.Repeat("w", i%9), i)
	}
	return words
}

func TestALargeVocabularyIsCompactRepeatableAndAllocatesNothing(t *testing.T) {
	words := numbered(200_000)
	v, err := NewVocabulary(words)
	if err != nil {
		t.Fatal(err)
	}
	for i, word := range words {
		if row, ok := v.Lookup(word); !ok || int(row) != i {
			t.Fatalf("%q: %d %v", word, row, ok)
		}
	}
	if again, _ := NewVocabulary(words); !bytes.Equal(again.Bytes(), v.Bytes()) {
		t.Error("the same words gave other bytes")
	}
	if perWord := len(v.Bytes()) / len(words); perWord > 32 {
		t.Errorf("%d bytes a word", perWord)
	}
	if n := testing.AllocsPerRun(10, func() { v.Lookup("w1"); v.Lookup(words[199_997]) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestVocabularyRefusesARepeatedWord(t *testing.T) {
	for _, word := range []string{"Oslo", "a word too long for its slot"} {
		_, err := NewVocabulary([]string{word, "x", word})
		wantError(t, err, "both word 1 and word 3")
	}
}

func FuzzOpenVocabulary(f *testing.F) {
	v, _ := NewVocabulary([]string{"the", "Reykjavík", "#averyverylonghashtag"})
	f.Add(v.Bytes(), "#averyverylonghashtag")
	f.Add(append(v.Bytes()[:headerSize:headerSize], bytes.Repeat([]byte{0xFF}, 200)...), "no free slot")
	f.Fuzz(func(t *testing.T, data []byte, form string) {
		v, err := OpenVocabulary(data)
		if err != nil {
			return
		}
		forms := []string{form}
		for i := range v.Len() {
			forms = append(forms, v.Word(i))
		}
		for _, form := range forms {
			if row, ok := v.Lookup(form); ok && (row < 0 || int(row) >= v.Len()) {
				t.Fatalf("row %d of %d", row, v.Len())
			}
		}
	})
}

func BenchmarkLookup(b *testing.B) {
	words := numbered(200_000)
	v, _ := NewVocabulary(words)
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.05, 1, uint64(len(words)-1))
	text := make([]string, 1<<18)
	for i := range text {
		text[i] = strings.Clone(words[zipf.Uint64()])
	}
	for i := 0; b.Loop(); i++ {
		v.Lookup(text[i%len(text)])
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v; want one with %q", err, part)
		}
	}
}
