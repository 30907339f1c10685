package embeddings

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
)

// Format is a layout of word2vec file.
type Format int

// The two layouts. Both open with a line that gives the number of words and of dimensions.
const (
	Binary Format = iota
	Text
)

// FormatFor returns Text for a name that ends in .txt or .vec, and Binary for any other.
func FormatFor(name string) Format {
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".txt" || ext == ".vec" {
		return Text
	}
	return Binary
}

// Writable reports whether every reader of word2vec files would read word back as it is.
func Writable(word string) bool {
	return word != "" && len(word) <= longestBinaryWord && !strings.ContainsAny(word, " \t\r\n\x00")
}

// Write writes a word2vec file. Either format keeps every bit of every value.
func (v *Vectors) Write(w io.Writer, format Format) error {
	out := bufio.NewWriterSize(w, 1<<20)
	fmt.Fprintf(out, "%d %d\n", len(v.Words), v.Dim)
	var line []byte
	for i, word := range v.Words {
		if !Writable(word) {
			return fmt.Errorf("word %d is empty, too long or holds white space, which a word2vec file cannot", i+1)
		}
		line = append(line[:0], word...)
		for j, x := range v.Row(i) {
			if !finite(x) {
				return fmt.Errorf("the vector of word %d holds %v", i+1, x)
			}
			if format == Text || j == 0 {
				line = append(line, ' ')
			}
			if format == Text {
				line = strconv.AppendFloat(line, float64(x), 'g', -1, 32)
			} else {
				line = binary.LittleEndian.AppendUint32(line, math.Float32bits(x))
			}
		}
		line = append(line, '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}
