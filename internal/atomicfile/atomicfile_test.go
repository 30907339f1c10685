package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteLeavesTheFormerFileAndNoOther(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	for _, step := range []struct {
		text string
		err  error
	}{{"whole", nil}, {"half", io.ErrUnexpectedEOF}} {
		err := Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(got) != "whole" || len(files) != 1 {
			t.Fatalf("writing %q: error %v, content %q, %d files", step.text, err, got, len(files))
		}
	}
	if !Same(path, dir+"/./out") || Same(path, dir) {
		t.Error("Same is wrong")
	}
}

func TestAnUnusablePathFailsBeforeTheWork(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"", dir, filepath.Join(dir, "absent", "out")} {
		if err := Write(path, func(io.Writer) error { t.Error("write ran for", path); return nil }); err == nil {
			t.Error("no error for", path)
		}
	}
}
