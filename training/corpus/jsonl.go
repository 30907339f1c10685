package corpus

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// record is one line of a doccano or Prodigy export.
type record struct {
	Text   *string `json:"text"`
	Data   *string `json:"data"`   // the text, in some doccano versions
	Answer string  `json:"answer"` // Prodigy: accept, reject or ignore

	Spans    json.RawMessage `json:"spans"`
	Entities json.RawMessage `json:"entities"`
	Label    json.RawMessage `json:"label"`
	Labels   json.RawMessage `json:"labels"`
}

// charSpan is [start, end, type], or an object that names them. Offsets count code points;
// a table library may have written them as 3.0.
type charSpan struct {
	Start       *float64 `json:"start"`
	End         *float64 `json:"end"`
	StartOffset *float64 `json:"start_offset,omitempty"`
	EndOffset   *float64 `json:"end_offset,omitempty"`
	Label       string   `json:"label"`
	Type        string   `json:"type,omitempty"` // the label, in tweetner's own events
}

// isJSON looks at the first line that is not blank. A CoNLL word may open with a brace too, but a tag ends its line.
func isJSON(head [][]byte) bool {
	for _, line := range head {
		cells := splitCells(nil, line)
		if len(cells) == 0 {
			continue
		}
		line = bytes.TrimSpace(line)
		object, ok := bytes.CutPrefix(bytes.TrimLeft(line, "[ "), []byte("{"))
		return ok && bytes.HasPrefix(bytes.TrimSpace(object), []byte(`"`)) && (json.Valid(line) || !isTag(cells[len(cells)-1]))
	}
	return false
}

func (r Reader) readJSON(src *lines, visit func(Post) error) error {
	var refused, blank, widened int
	labelled := r.Unlabelled || r.Predictions
	for {
		line, ok := src.next()
		if !ok {
			break
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var rec record
		if err := json.Unmarshal(line, &rec); err != nil {
			return src.fault(fmt.Errorf(`want one JSON object a line, with "text" and its spans: %w`, err))
		}
		if rec.Answer == "reject" || rec.Answer == "ignore" {
			refused++
			continue
		}
		text, err := r.parseRecord(rec)
		if err != nil {
			return src.fault(err)
		}
		labelled = labelled || rec.spanList() != nil
		post, inexact := text.tokenize()
		if len(post.Words) == 0 {
			blank++
			continue
		}
		widened += inexact
		post.Line, post.text = src.number, &text
		if err := visit(post); err != nil {
			return err
		}
	}
	if src.err != nil {
		return src.err
	}
	if !labelled {
		return fmt.Errorf(`%s: no line has a list of spans under "spans", "entities", "label" or "labels"`, src.name)
	}
	if refused > 0 {
		r.note(`%s: posts left out because their "answer" is reject or ignore: %d`, src.name, refused)
	}
	if blank > 0 {
		r.note("%s: posts left out because their text is blank: %d", src.name, blank)
	}
	if widened > 0 && !r.Predictions {
		r.note("%s: spans widened to whole tokens: %d", src.name, widened)
	}
	return nil
}

// spanList returns the first field that holds spans, or failing that an empty list, or nil.
func (rec record) spanList() (list json.RawMessage) {
	for _, field := range []json.RawMessage{rec.Spans, rec.Entities, rec.Label, rec.Labels} {
		if bytes.HasPrefix(field, []byte("[")) {
			if list = field; len(bytes.Trim(field, "[] \t")) > 0 {
				break
			}
		}
	}
	return list
}

func (r Reader) parseRecord(rec record) (Text, error) {
	body := cmp.Or(rec.Text, rec.Data)
	if body == nil {
		return Text{}, errors.New(`the object has no "text"`)
	}
	text := Text{Text: *body}
	list := rec.spanList()
	if other := string(slices.Concat(rec.Spans, rec.Entities, rec.Label, rec.Labels)); list == nil && strings.ContainsAny(other, "[{") {
		return text, errors.New("the spans are not a JSON list")
	}
	if list == nil {
		return text, nil // Prodigy leaves the field out of a post with no entity
	}
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return text, err
	}

	offsets := make([]int, 0, len(text.Text)+1) // code point to byte
	for i := range text.Text {
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(text.Text))
	for i, item := range items {
		span, err := parseSpan(item, text.Text, offsets)
		if err == nil && !r.Predictions && (cutsWord(text.Text, span.Start) || cutsWord(text.Text, span.End)) {
			err = fmt.Errorf("%.40q cuts a word; %s", text.Text[span.Start:span.End], countCodePoints)
		}
		if err != nil {
			return text, fmt.Errorf("span %d: %w", i+1, err)
		}
		text.Spans = append(text.Spans, span)
	}

	slices.SortStableFunc(text.Spans, func(a, b Span) int { return a.Start - b.Start })
	text.Spans = slices.Compact(text.Spans)
	for i := 1; i < len(text.Spans); i++ {
		if a, b := text.Spans[i-1], text.Spans[i]; b.Start < a.End {
			return text, fmt.Errorf("the spans %.40q and %.40q overlap, and a word takes one tag; keep one",
				text.Text[a.Start:a.End], text.Text[b.Start:b.End])
		}
	}
	return text, nil
}

const countCodePoints = "offsets count code points from 0, and the end is exclusive"

func parseSpan(item json.RawMessage, text string, offsets []int) (Span, error) {
	var s charSpan
	var target any = &s
	if item[0] == '[' {
		target = &[]any{&s.Start, &s.End, &s.Label}
	}
	err := json.Unmarshal(item, target)
	start, end := cmp.Or(s.Start, s.StartOffset), cmp.Or(s.End, s.EndOffset)
	if err != nil || start == nil || end == nil {
		return Span{}, errors.New(`want [start, end, "type"] or {"start": 0, "end": 5, "label": "type"}`)
	}
	kind := strings.TrimSpace(cmp.Or(s.Label, s.Type))
	if !isType([]byte(kind)) {
		return Span{}, fmt.Errorf("%.40q cannot be the name of a type", kind)
	}
	if *start < 0 || *start >= *end || *end >= float64(len(offsets)) || *start != math.Trunc(*start) || *end != math.Trunc(*end) {
		return Span{}, fmt.Errorf("%v to %v is not a part of a text of %d characters; %s", *start, *end, len(offsets)-1, countCodePoints)
	}
	// A selection made with the mouse often takes in a space.
	from, to := offsets[int(*start)], offsets[int(*end)]
	from = to - len(strings.TrimLeftFunc(text[from:to], unicode.IsSpace))
	to = from + len(strings.TrimRightFunc(text[from:to], unicode.IsSpace))
	if from == to {
		return Span{}, fmt.Errorf("%v to %v holds only white space", *start, *end)
	}
	return Span{Start: from, End: to, Type: kind}, nil
}

// cutsWord reports whether at lies between two letters of a word that is not a hashtag or a mention.
// Scripts without case are let through, since many of them do not put spaces between words.
func cutsWord(text string, at int) bool {
	cased := func(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) }
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	if !cased(before) || !cased(after) {
		return false
	}
	const longestHashtag = 280
	rest := strings.TrimRightFunc(text[max(0, at-longestHashtag):at], isWordRune)
	return !strings.HasSuffix(rest, "#") && !strings.HasSuffix(rest, "@")
}

// MarshalJSON gives the text as Prodigy does, with offsets in code points, which a Reader reads back.
func (t Text) MarshalJSON() ([]byte, error) {
	spans := make([]charSpan, len(t.Spans))
	at, count := 0, 0
	for i, s := range t.Spans {
		start := count + utf8.RuneCountInString(t.Text[at:s.Start])
		end := start + utf8.RuneCountInString(t.Text[s.Start:s.End])
		spans[i] = charSpan{Start: new(float64(start)), End: new(float64(end)), Label: s.Type}
		at, count = s.End, end
	}
	return json.Marshal(struct {
		Text  string     `json:"text"`
		Spans []charSpan `json:"spans"`
	}{t.Text, spans})
}
