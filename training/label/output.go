package label

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"tweetner/internal/atomicfile"
)

// A job is what must stay the same for a run to be resumed.
type job struct {
	Model  string `json:"model"`
	Source string `json:"source"`
}

// progress is kept beside the labels. It is replaced only after the bytes that
// it counts are on disk, so whatever follows them can be cut off.
type progress struct {
	job
	Posts    int   `json:"posts"`
	Bytes    int64 `json:"bytes"`
	Finished bool  `json:"finished"`
}

type output struct {
	progress
	file         *os.File
	progressPath string
	gzipped      bool
}

func openOutput(path string, j job) (*output, error) {
	out := &output{progress: progress{job: j}, progressPath: path + ".progress", gzipped: strings.HasSuffix(path, ".gz")}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0:
		err = out.save()
	case err == nil:
		err = out.resume(path, info.Size())
	}
	if err != nil {
		return nil, err
	}
	if out.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	return out, nil
}

func (out *output) resume(path string, size int64) error {
	wanted := out.job
	data, err := os.ReadFile(out.progressPath)
	if err == nil {
		err = json.Unmarshal(data, &out.progress)
	}
	var problem string
	switch {
	case err != nil:
		problem = fmt.Sprintf("exists, with no record of a run to resume (%v)", err)
	case out.Model != wanted.Model:
		problem = fmt.Sprintf("was begun with the model %s, not %s", out.Model, wanted.Model)
	case out.Source != wanted.Source:
		problem = "was begun with other input files or input options"
	case size < out.Bytes || out.Finished && size != out.Bytes:
		problem = "has been changed since it was written"
	default:
		return os.Truncate(path, out.Bytes)
	}
	return fmt.Errorf("%s %s; remove it or choose another --out", path, problem)
}

func (out *output) append(data []byte, posts int) error {
	if _, err := out.file.WriteAt(data, out.Bytes); err != nil {
		return err
	}
	if err := out.file.Sync(); err != nil {
		return err
	}
	out.Bytes += int64(len(data))
	out.Posts += posts
	return out.save()
}

func (out *output) finish() error {
	if out.Posts == 0 {
		return errors.New("the input holds no post to label")
	}
	out.Finished = true
	return out.save()
}

func (out *output) save() error {
	return atomicfile.Write(out.progressPath, func(w io.Writer) error { return json.NewEncoder(w).Encode(out.progress) })
}

// encode gives what write writes. Gzipped, it is a whole member, so the file is valid after every chunk.
func encode(gzipped bool, write func(io.Writer) error) ([]byte, error) {
	var buffer bytes.Buffer
	if !gzipped {
		err := write(&buffer)
		return buffer.Bytes(), err
	}
	zip := gzip.NewWriter(&buffer)
	err := errors.Join(write(zip), zip.Close())
	return buffer.Bytes(), err
}
