// Package corpora finds the public data that some tests read and that the repository does not hold.
package corpora

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of name in the folder "shared" beside the checkout, or skips the test.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("needs public data that is not here: %v", err)
	}
	return path
}
