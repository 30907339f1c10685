package corpus

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// A Writer writes posts as CoNLL: a word, a tab and its tag on each line, and a blank line after each post.
// A post with Soft gets a middle column, "p=O:0.62|B-person:0.35", or "_" where the tag is certain.
// One file takes either kind of post, not both.
type Writer struct {
	out  *bufio.Writer
	post []byte
}

// NewWriter returns a Writer that must be flushed.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(w, 64<<10)} }

// Write writes a whole post or none of it. A post with no word has no CoNLL form and writes nothing.
func (w *Writer) Write(p Post) error {
	if len(p.Tags) != len(p.Words) || p.Soft != nil && len(p.Soft) != len(p.Words) {
		return fmt.Errorf("a post has %d words, %d tags and %d lists of probabilities", len(p.Words), len(p.Tags), len(p.Soft))
	}
	if len(p.Words) == 0 {
		return nil
	}
	b := w.post[:0]
	for i, word := range p.Words {
		if strings.ContainsAny(word, "\t\r\n") {
			return fmt.Errorf("word %d of a post holds a tab or a line end, which CoNLL cannot", i+1)
		}
		b = append(append(b, word...), '\t')
		if p.Soft != nil {
			b = append(appendProbs(b, p.Soft[i]), '\t')
		}
		b = append(append(b, p.Tags[i]...), '\n')
	}
	w.post = append(b, '\n')
	_, err := w.out.Write(w.post)
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func appendProbs(b []byte, probs []Prob) []byte {
	if len(probs) == 0 {
		return append(b, '_')
	}
	b = append(b, "p="...)
	for i, p := range probs {
		if i > 0 {
			b = append(b, '|')
		}
		b = append(append(b, p.Tag...), ':')
		b = strconv.AppendFloat(b, math.Round(float64(p.P)*1000)/1000, 'f', -1, 32)
	}
	return b
}
