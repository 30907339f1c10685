// Package postfile reads files of posts, as people have them, into records.
package postfile

import (
	"bufio"
	"bytes"
	"io"

	"tweetner/preprocess"
)

// Options are the parser's: a reader needs the format and the field paths.
type Options = preprocess.Options

// A Record is one record of a file.
type Record struct {
	Value   []byte // valid until the next call of Next
	Line    int
	Item    int    // from 1 when several records share a line, else 0
	Problem string // if not empty, why the record cannot be read
}

// A Reader reads one file.
type Reader struct {
	in   *bufio.Reader
	line int
}

// NewReader reads r, whose name tells a CSV or TSV file.
func NewReader(r io.Reader, name string, o Options) (*Reader, error) {
	return &Reader{in: bufio.NewReaderSize(r, 1<<16)}, nil
}

// Next returns the next record, or io.EOF.
func (r *Reader) Next() (Record, error) {
	line, err := r.in.ReadBytes('\n')
	if len(line) == 0 {
		return Record{}, err
	}
	r.line++
	return Record{Value: bytes.TrimRight(line, "\r\n"), Line: r.line}, nil
}

// Buffered reports that Next will not wait for input.
func (r *Reader) Buffered() bool { return r.in.Buffered() > 0 }
