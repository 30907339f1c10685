package preprocess

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestXTimesAreReadAsTheStandardLibraryReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "seconds"), 0).UTC().Format(time.RubyDate))
		if _, ok := parseXTime(string(text)); !ok {
			t.Fatalf("%s is not read quickly", text)
		}
		for range 2 {
			want, _ := time.Parse(time.RubyDate, string(text))
			if got := parseTime(string(text)); !got.Equal(writable(want)) {
				t.Fatalf("%s is read as %v, want %v", text, got, want)
			}
			text[rapid.IntRange(0, len(text)-1).Draw(t, "place")] = rapid.SampledFrom([]byte("0369 :+a")).Draw(t, "damage")
		}
	})
}
