package tagger

import (
	"bytes"
	"errors"
	"fmt"
)

// LSTM is one bidirectional layer. Each direction, forward first, has the gates
// input, forget, output and candidate, in that order, of Units values each.
type LSTM struct {
	In, Units int
	W         []float32 // [In][2][4*Units]
	U         []float32 // [2][Units][4*Units], on the state before
	B         []float32 // [2][4*Units]
}

// BiLSTM is the network of Zhao (2021), which a model may have in place of window
// layers: a token's table row, joined by a row for its part of speech if there
// is a UPOS model, then an LSTM, then the scores.
type BiLSTM struct {
	InputScale []float32 // [Dim]: a table row's value is its int8 times this
	UPOS       *Model    // a window network whose best score names the part of speech, or nil
	UPOSRows   []float32 // [len(UPOS.Tags)][LSTM.In-Dim]
	LSTM       LSTM
	W          []float32 // [2*Units][tags]
	B          []float32 // [tags]
}

type lstmShape struct {
	In    int `json:"in"`
	Units int `json:"units"`
}

func (n *BiLSTM) validate(dim, tags int) error {
	l, uposValues := &n.LSTM, 0
	if l.In < dim || l.In > MaxUnits || l.Units < 1 || l.Units > MaxUnits || (l.In > dim) != (n.UPOS != nil) {
		return fmt.Errorf("a BiLSTM of %d inputs and %d units does not fit rows of %d", l.In, l.Units, dim)
	}
	if n.UPOS != nil {
		if n.UPOS.BiLSTM != nil || n.UPOS.Table.Data == nil {
			return errors.New("the UPOS model must be a window network that holds its own rows")
		}
		if err := n.UPOS.Validate(); err != nil {
			return fmt.Errorf("the UPOS model: %w", err)
		}
		uposValues = len(n.UPOS.Tags) * (l.In - dim)
	}
	for _, w := range []struct {
		name   string
		values []float32
		want   int
	}{
		{"input scale", n.InputScale, dim}, {"UPOS rows", n.UPOSRows, uposValues},
		{"input weights", l.W, l.In * 8 * l.Units}, {"recurrent weights", l.U, l.Units * 8 * l.Units}, {"bias", l.B, 8 * l.Units},
		{"output weights", n.W, 2 * l.Units * tags}, {"output bias", n.B, tags},
	} {
		if len(w.values) != w.want || !finite(w.values) {
			return fmt.Errorf("the BiLSTM's %s must be %d finite values", w.name, w.want)
		}
	}
	return nil
}

// arrays lists the network's sections. One of them is the UPOS model's whole file.
func (n *BiLSTM) arrays() []array {
	upos := array{"bilstm.upos", func() []byte {
		var file bytes.Buffer
		if n.UPOS != nil {
			_ = writeSections(&file, n.UPOS.sections()) // a buffer never fails
		}
		return file.Bytes()
	}, func(data []byte) error {
		// Refused before it is decoded, so that a file cannot nest models without end.
		if sections, err := readSections(data); err != nil || sections["bilstm.upos"] != nil {
			return errors.Join(err, errors.New("not a UPOS model"))
		}
		var err error
		n.UPOS, err = Decode(data)
		return err
	}}
	return []array{
		floats("bilstm.scale", &n.InputScale), floats("bilstm.upos.rows", &n.UPOSRows),
		floats("bilstm.input", &n.LSTM.W), floats("bilstm.recurrent", &n.LSTM.U), floats("bilstm.bias", &n.LSTM.B),
		floats("bilstm.output", &n.W), floats("bilstm.output.bias", &n.B), upos,
	}
}
