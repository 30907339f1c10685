package tagger

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"tweetner/internal/atomicfile"
)

// largeFile is the size from which a model is mapped instead of read, so that
// the system can page out the rows that are seldom used.
const largeFile = 256 << 20

// Open checks and reads a model's file. The model does not depend on the file
// afterwards, so it may be replaced or overwritten while the model is served.
func Open(path string) (*Model, error) { return open(path, largeFile) }

func open(path string, mapFrom int64) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, release, err := load(f, mapFrom)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m, err := Decode(data)
	if err != nil {
		if release != nil {
			err = errors.Join(err, release())
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m.release = release
	return m, nil
}

func load(f *os.File, mapFrom int64) (data []byte, release func() error, err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	r := bufio.NewReader(f)
	header, err := r.Peek(headerSize)
	if err != nil && err != io.EOF {
		return nil, nil, err
	}
	if _, err := checkHeader(header); err != nil { // before reading gigabytes of something else
		return nil, nil, err
	}
	if info.Size() >= mapFrom {
		return mapCopy(r, info.Size())
	}
	data, err = readAll(r, info.Size())
	return data, nil, err
}

func readAll(r io.Reader, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(r)
	return buffer.Bytes(), err
}

// Save writes the model's file, so that path holds either its former content or
// the whole model. To leave out the table's rows, save m.WithoutRows().
func (m *Model) Save(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		if err := m.Encode(w); err != nil {
			return fmt.Errorf("saving %s: %w", path, err)
		}
		return nil
	})
}
