package tagger_test

import (
	"slices"
	"strings"
	"testing"

	"tweetner/tagger"
)

type wordList []string

func (w wordList) Lookup(form string) (int32, bool) {
	i := slices.Index(w, form)
	return int32(i), i >= 0
}

func readForm(form string) tagger.Reading {
	var r tagger.Reading
	(&tagger.Features{Buckets: 4096}).Read(form, wordList{"paris", "#tbt", "tbt", "école"}, &r)
	return r
}

func TestFeaturesBorrowAKnownWord(t *testing.T) {
	for form, want := range map[string]int32{"Paris": 0, "PARIS": 0, "#paris": 0, "#Paris": 0, "#TBT": 1, "ÉCOLE": 3, "Parisian": -1, "#": -1, "": -1} {
		if r := readForm(form); r.Word != want || want >= 0 && len(r.Features) != 1 {
			t.Errorf("%q reads as word %d with %d features, want word %d", form, r.Word, len(r.Features), want)
		}
	}
	seen := map[int32]string{}
	for _, form := range []string{"Paris", "PARIS", "#paris", "#Paris", "#PARIS", "pAris"} {
		feature := readForm(form).Features[0]
		if other, twice := seen[feature]; twice {
			t.Errorf("%q and %q read alike", form, other)
		}
		seen[feature] = form
	}
}

// Saved models hold rows for these numbers, so a change needs a new file format.
func TestFeatureNumbersAreFixed(t *testing.T) {
	want := []int32{869, 932, 51, 3083, 2908, 3983, 3017, 3564, 3835}
	if got := slices.Concat(readForm("#PARIS").Features, readForm("McZed2").Features); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestFeaturesDoNotAllocate(t *testing.T) {
	var r tagger.Reading
	var words tagger.Words = wordList{"paris"}
	features, long := tagger.Features{Buckets: 4096}, strings.Repeat("Ⱥ", 500)
	if n := testing.AllocsPerRun(10, func() {
		for _, form := range [...]string{"#Paris", "Qwertyuiop", long} {
			features.Read(form, words, &r)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzFeatures(f *testing.F) {
	for _, form := range []string{"", "#", "Paris", "#PrayForTheWholeWideWorld", "\xff\xfe", "東京", strings.Repeat("İ", 80)} {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, form string) {
		r := readForm(form)
		if len(r.Features) == 0 || len(r.Features) > tagger.MaxFeatures || slices.Min(r.Features) < 0 || slices.Max(r.Features) >= 4096 {
			t.Errorf("%q has features %v", form, r.Features)
		}
	})
}
