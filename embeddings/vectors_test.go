package embeddings

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func decode(file string) (*Vectors, error) {
	return decodeVectors(strings.NewReader(file), int64(len(file)))
}

func randomVectors(words []string, dim int, seed uint64) *Vectors {
	random := rand.New(rand.NewPCG(seed, 0))
	v := &Vectors{Words: words, Dim: dim, Data: make([]float32, len(words)*dim)}
	for i := range v.Data {
		v.Data[i] = float32(random.NormFloat64())
	}
	return v
}

// asBinary and asText write files as other programs do, with words that ours refuses.
func asBinary(v *Vectors, rowEnd string) string {
	file := fmt.Appendf(nil, "%d %d\n", len(v.Words), v.Dim)
	for i, word := range v.Words {
		file, _ = binary.Append(append(file, word+" "...), binary.LittleEndian, v.Row(i))
		file = append(file, rowEnd...)
	}
	return string(file)
}

func asText(v *Vectors, separator, rowEnd string) string {
	var file strings.Builder
	for i, word := range v.Words {
		file.WriteString(word)
		for _, x := range v.Row(i) {
			fmt.Fprint(&file, separator, x)
		}
		file.WriteString(rowEnd)
	}
	return file.String()
}

func gzipped(file string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, file) // a buffer never fails
	w.Close()
	return packed.String()
}

var awkwardWords = []string{
	"Route 66", "2015", "\u0085", "a\u0085b", "New York", "Sao Rio de", ". . .", "caf\xc3", "\xf0\x9f\x98", "no\u00a0break", "#tag", "nan", "to infinity", "0.5", " ", `"`,
}

func TestEveryLayoutGivesTheSameVectors(t *testing.T) {
	for first := range awkwardWords {
		want := randomVectors(slices.Concat(awkwardWords[first:], awkwardWords[:first]), 20, uint64(first))
		header := fmt.Sprintf("%d 20", len(want.Words))
		for name, file := range map[string]string{
			"binary":                asBinary(want, "\n"),
			"binary, no newlines":   asBinary(want, ""),
			"binary, gzipped":       gzipped(asBinary(want, "\n")),
			"text":                  header + "\n" + asText(want, " ", " \n"),
			"text, BOM and CRLF":    "\ufeff" + header + "\r\n" + asText(want, " ", "\r\n"),
			"text, CR":              header + "\r" + asText(want, " ", "\r"),
			"GloVe":                 asText(want, " ", "\n"),
			"GloVe, no final end":   strings.TrimSuffix(asText(want, " ", "\n"), "\n"),
			"GloVe, tabs and gaps":  "\n" + asText(want, "\t", "\n\n"),
			"GloVe, gzipped, a BOM": gzipped("\ufeff" + asText(want, " ", "\n")),
		} {
			if got, err := decode(file); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, opening with %q: %v, %v", name, want.Words[0], err, got)
			}
		}
	}
}

func TestUTF16(t *testing.T) {
	file, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("1 2\r\nTromsø 0.5 -1\r\n")
	if got, err := decode(file); err != nil || got.Words[0] != "Tromsø" || !slices.Equal(got.Data, []float32{0.5, -1}) {
		t.Fatal(got, err)
	}
}

func TestARepeatedWordKeepsItsFirstRowAndIsCounted(t *testing.T) {
	got, err := decode("3 2\na 1 2\na 3 4\nb 5 6\n")
	if want := (&Vectors{Words: []string{"a", "b"}, Dim: 2, Data: []float32{1, 2, 5, 6}, Repeated: 1}); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatal(got, err)
	}
}

func TestABadFileIsRefusedWithItsPlaceAndCause(t *testing.T) {
	good := randomVectors([]string{"one", "two", "three"}, 8, 1)
	whole := asBinary(good, "\n")
	packed := gzipped(asText(randomVectors(numbered(40), 8, 1), " ", "\n"))
	good.Data[9] = float32(math.NaN())
	for file, want := range map[string]string{
		"":                                    "no vectors",
		"just some words\n":                   "line 1: expected a word and 1 to",
		"a,0.1,0.2\n":                         "line 1: expected a word and 1 to",
		"a 0.1 0.2\nb 0.1\nc 0.1 0.2\n":       "line 2: expected a word and 2 values but found 2 fields",
		"a 0.1\nb 0.1 0.2\nc 0.1 0.2\n":       "line 1: expected a word and 2 values",
		"a 0.1 0.2\nb 0.1 0.2 0.3\nc 1 2\n":   "line 2: expected a word and 2 values but found more",
		"a 1 2\nb 1 2 3\nc 1 2\n":             "line 2: expected a word and 2 values but found more",
		"a 0.1 0.2\nb 0.1 0.2c 0.1 0.2\n":     "line 2: ",
		"2 2\na 0.1 0,2\nb 0.1 0.2\n":         `line 2: expected a word and 2 values but "0,2"`,
		"2 2\na 0.1 0.2\nb NaN 0.2\n":         `line 3: value 1 of "b" is NaN`,
		"1 2\na 0.1 1e99\n":                   "line 2: ",
		"3 2\na 0.1 0.2\nb 0.1 0.2\n":         "promises 3 words but the file ends after 2",
		"1 2\na 0.1 0.2\nb 0.1 0.2\n":         "line 3: more than the 1 words",
		"1 4\ncaf\xc3 0.1 0.2 0.3\n":          "line 2: expected a word and 4 values",
		"999999999 16000\na 0.1\n":            "line 2: ",
		"99999999999999999999 300\n":          "line 1: the header gives",
		"a 1\n" + strings.Repeat("b", 2<<20):  "line 2: longer than",
		whole[:len(whole)-9]:                  "binary row 3: the file ends in the middle",
		whole[4:] + "\x00":                    "line 1: not a text file",
		"2" + whole[1:]:                       "binary row 3: more than the 2 words",
		"3 7" + whole[3:]:                     "binary row 2: ",
		"3 9" + whole[3:]:                     "binary row ",
		asBinary(good, ""):                    `binary row 2: value 2 of "two" is NaN`,
		packed[:len(packed)-20]:               "unexpected EOF",
		"PK\x03\x04 glove.twitter.27B.25d.tx": "zip archive",
	} {
		path := filepath.Join(t.TempDir(), "vectors")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadVectors(path); err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfNDistinct(rapid.String().Filter(Writable), 2, 20, rapid.ID).Draw(t, "words")
		want := randomVectors(words, rapid.IntRange(3, 40).Draw(t, "dim"), rapid.Uint64().Draw(t, "seed"))
		name := rapid.SampledFrom([]string{"v.bin", "v", "v.txt", "V.VEC", "v.bin.gz", "v.txt.gz"}).Draw(t, "name")
		var file bytes.Buffer
		if err := want.Write(&file, name); err != nil {
			t.Fatal(err)
		}
		if got, err := decode(file.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatal(got, err)
		}
	})
}

func TestTheNameChoosesTheFormat(t *testing.T) {
	v := &Vectors{Words: []string{"a"}, Dim: 1, Data: []float32{0.5}}
	for name, want := range map[string]string{"v.vec": "1 1\na 0.5\n", "v.txt": "1 1\na 0.5\n", "txt.w2v": "1 1\na \x00\x00\x00\x3f\n"} {
		var file strings.Builder
		if err := v.Write(&file, name); err != nil || file.String() != want {
			t.Errorf("%s: %q, %v", name, file.String(), err)
		}
	}
	v.Words[0] = "a b"
	wantError(t, v.Write(io.Discard, "v.bin"), "word 1", "white space")
}

// Rows of raw floats are full of spaces and newlines, and must never be mistaken for part of a word.
func TestALongBinaryFileWithPhrasesStaysInStep(t *testing.T) {
	words := numbered(5000)
	for i := 0; i < len(words); i += 3 {
		words[i] += " " + []string{"of", "the", "1", "ABC", "é", "1984", "x y"}[i%7]
	}
	want := randomVectors(words, 50, 7)
	for _, rowEnd := range []string{"", "\n"} {
		if got, err := decode(asBinary(want, rowEnd)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("rows ending in %q: error %v", rowEnd, err)
		}
	}
}

func FuzzReadVectors(f *testing.F) {
	v := randomVectors(awkwardWords[:6], 3, 1)
	for _, file := range []string{asBinary(v, ""), asBinary(v, "\n"), asText(v, " ", "\n"), "6 3\r\n" + asText(v, "\t", "\r\n"), gzipped("a 1 2\n"), "\x93 1"} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		v, err := decode(file)
		if err != nil {
			return
		}
		if v.Dim < 1 || len(v.Words) == 0 || len(v.Data) != len(v.Words)*v.Dim || slices.Contains(v.Words, "") {
			t.Fatalf("%q of %d in %d values", v.Words, v.Dim, len(v.Data))
		}
		if _, err := NewVocabulary(v.Words); err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if v.Write(&text, "v.txt") == nil {
			if again, err := decode(text.String()); err != nil || !slices.Equal(again.Words, v.Words) || !slices.Equal(again.Data, v.Data) {
				t.Fatalf("%q was read back as %v, %v", text.String(), again, err)
			}
		}
	})
}
