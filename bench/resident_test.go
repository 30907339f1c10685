//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestResidentAnswersUntilDismissed(t *testing.T) {
	b := &bench{ctx: t.Context()}
	r, err := b.startResident("cat")
	if err != nil {
		t.Fatal(err)
	}
	for _, lines := range []int{1, 100_000} { // more than both pipes hold
		var got int
		if err := r.ask(strings.Repeat("1\n", lines-1)+"7\n", lines, &got); err != nil || got != 7 {
			t.Errorf("the last of %d replies is %d, with the error %v", lines, got, err)
		}
	}
	if err := b.dismissResidents(); err != nil {
		t.Error(err)
	}
}

func TestResidentThatFailsIsQuoted(t *testing.T) {
	b := &bench{ctx: t.Context()}
	r, err := b.startResident("sh", "-c", `echo "no $0" >&2; exit 1`, "model")
	if err != nil {
		t.Fatal(err)
	}
	if err := r.ask("1\n", 1, new(int)); err == nil {
		t.Error("a process that has ended gave an answer")
	}
	if err := b.dismissResidents(); err == nil || !strings.Contains(err.Error(), "no model") {
		t.Errorf("the error is %v", err)
	}
}
