package display

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestHighlightsEntities(t *testing.T) {
	var out strings.Builder
	events := `{"op":"update","text":"🎉 in Oslo\nnow","entities":[{"type":"location","byte_start":8,"byte_end":12}]}
{"op":"delete","post_id":"7"}
`
	if err := (&Printer{w: &out, pretty: true}).Print([]byte(events)); err != nil {
		t.Fatal(err)
	}
	if want := "(edited) 🎉 in [Oslo · location] now\n(deleted 7)\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestAPostCannotDriveTheTerminal(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b[2J", "\x1b]0;title\a", "\u009b31m", "\r", "\b", "\u202e", "\x7f", "é", "a"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		line, _ := json.Marshal(map[string]any{
			"op": "delete", "post_id": text, "text": text + text, "tokens": []any{map[string]string{"text": text, "tag": text}},
			"entities": []any{map[string]any{"type": text, "byte_end": len(text)}},
		})
		var out strings.Builder
		if err := (&Printer{w: &out, pretty: true}).Print(line); err != nil {
			t.Fatal(err)
		}
		if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
			t.Fatalf("printed %q", out.String())
		}
	})
}
