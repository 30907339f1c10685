package environ

import (
	"slices"
	"testing"
)

func TestUntuned(t *testing.T) {
	t.Setenv("OPENBLAS_CORETYPE", "Haswell")
	t.Setenv("TWEETNER_WORKERS", "1")
	t.Setenv("HF_HOME", "models")
	got := Untuned("OPENBLAS_NUM_THREADS=1")
	for setting, want := range map[string]bool{
		"OPENBLAS_CORETYPE=Haswell": false, "TWEETNER_WORKERS=1": false, "HF_HOME=models": true, "OPENBLAS_NUM_THREADS=1": true,
	} {
		if slices.Contains(got, setting) != want {
			t.Errorf("has %s: %v, want %v", setting, !want, want)
		}
	}
}
