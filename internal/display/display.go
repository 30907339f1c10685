// Package display prints events for whoever is reading: one JSON event a line for a program, or
// each post with its entities highlighted for a person at a terminal.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Printer writes events to one stream.
type Printer struct {
	w               io.Writer
	pretty, colours bool
}

// New returns a printer that highlights if w is a terminal, unless asJSON is set.
func New(w io.Writer, asJSON bool) *Printer {
	f, isFile := w.(*os.File)
	return &Printer{w: w, pretty: !asJSON && isFile && term.IsTerminal(int(f.Fd())), colours: os.Getenv("NO_COLOR") == ""}
}

// Print writes events, each of which ends in a line feed.
func (p *Printer) Print(events []byte) error {
	if p.pretty {
		var out strings.Builder
		for line := range bytes.Lines(events) {
			if err := p.highlight(&out, line); err != nil {
				return err
			}
		}
		events = []byte(out.String())
	}
	_, err := p.w.Write(events)
	return err
}

// shown is the part of an event that a person sees.
type shown struct {
	Op, Text string
	PostID   string `json:"post_id"`
	Entities []struct {
		Type  string
		Start int `json:"byte_start"`
		End   int `json:"byte_end"`
	}
	Tokens []struct{ Text, Tag string }
}

const dim = "2"

func (p *Printer) highlight(out *strings.Builder, line []byte) error {
	var e shown
	if err := json.Unmarshal(line, &e); err != nil {
		return fmt.Errorf("showing an event: %w", err)
	}
	switch e.Op {
	case "delete":
		p.write(out, dim, "(deleted "+e.PostID+")")
	case "update":
		p.write(out, dim, "(edited) ")
	}
	at := 0
	for _, entity := range e.Entities {
		if entity.Start < at || entity.End < entity.Start || entity.End > len(e.Text) {
			return fmt.Errorf("showing an event: an entity of post %q lies outside its text", e.PostID)
		}
		out.WriteString(Harmless(e.Text[at:entity.Start]))
		colour := colourOf(entity.Type)
		p.write(out, colour, "[")
		p.write(out, "1;"+colour, e.Text[entity.Start:entity.End])
		p.write(out, colour, " · "+entity.Type+"]")
		at = entity.End
	}
	out.WriteString(Harmless(e.Text[at:]) + "\n")
	for _, token := range e.Tokens {
		p.write(out, dim, "  "+token.Text+"/"+token.Tag)
	}
	if len(e.Tokens) > 0 {
		out.WriteString("\n")
	}
	return nil
}

func (p *Printer) write(out *strings.Builder, style, text string) {
	if p.colours {
		fmt.Fprintf(out, "\x1b[%sm%s\x1b[0m", style, Harmless(text))
	} else {
		out.WriteString(Harmless(text))
	}
}

var colours = map[string]string{
	"person": "36", "location": "32", "corporation": "33", "group": "35", "product": "34", "creative-work": "31",
}

func colourOf(entityType string) string {
	if colour, ok := colours[entityType]; ok {
		return colour
	}
	return fmt.Sprint(31 + crc32.ChecksumIEEE([]byte(entityType))%6)
}

// Harmless returns text on one line, with nothing in it that a terminal would obey.
func Harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
