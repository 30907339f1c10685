// Package onnxtest writes a tiny transformer's folder, for tests that run the real ONNX Runtime.
package onnxtest

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"tweetner/tagger/onnx/ort"
)

// Options varies the model.
type Options struct {
	Quantised bool // with one scale for a whole call
	Half      bool // with float16 output
	Packed    bool // with a scored_mask input, and zeros for the other pieces
}

// Tags are the model's labels.
func Tags() []string {
	return []string{"O", "B-person", "I-person", "B-corporation", "I-corporation", "B-group", "I-group", "B-product", "I-product"}
}

// pieces is the WordPiece vocabulary, with each piece's score for each tag.
func pieces() ([]string, [][9]float32) {
	return []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "##a", "Ada", "Byron", "Acme", "Widget", "##s", "@", "loud"},
		[][9]float32{{0, 90}, {9}, {1}, {1}, {9}, {0, 9}, {0, 9}, {0, 0, 9}, {3, 0, 0, 2, 0, 1}, {1, 0, 0, 0, 0, 0, 0, 4}, {9}, {1, 0, 0, 0, 0, 0, 0, 9}, {500}}
}

// Write makes the folder, and skips the test if ONNX Runtime is not installed.
//
// The model has 64 positions. A piece scores its row of a table plus a
// thousandth of the sum of its sequence's rows, so that context counts and
// unmasked padding would show. "Ada Byron" is a person and "Widget" a product;
// "Acme" leans to O, then corporation, then group.
func Write(t testing.TB, o Options) string {
	t.Helper()
	dir := t.TempDir()
	spellings, table := pieces()
	vocabulary, labels := map[string]int{}, map[int]string{}
	for id, spelling := range spellings {
		vocabulary[spelling] = id
	}
	for id, tag := range Tags() {
		labels[id] = tag
	}
	type object = map[string]any
	config, err1 := json.Marshal(object{"id2label": labels, "max_position_embeddings": 64})
	tokenizer, err2 := json.Marshal(object{
		"normalizer":     object{"type": "BertNormalizer", "clean_text": true},
		"pre_tokenizer":  object{"type": "BertPreTokenizer"},
		"post_processor": object{"type": "BertProcessing", "cls": []any{"[CLS]", 2}, "sep": []any{"[SEP]", 3}},
		"model":          object{"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": vocabulary},
	})
	weights, err3 := binary.Append(nil, binary.LittleEndian, table)
	graph := filepath.Join(dir, "model.onnx")
	err := errors.Join(err1, err2, err3,
		os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600),
		os.WriteFile(filepath.Join(dir, "tokenizer.json"), tokenizer, 0o600),
		os.WriteFile(graph, model(weights, len(table), o), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	session, err := ort.Open(graph, ort.Options{Threads: 1})
	if errors.Is(err, ort.ErrMissing) && os.Getenv(ort.LibraryVariable) == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	session.Close()
	return dir
}

// Element types of onnx.proto. The field numbers below are that file's too.
const (
	float32Type = 1
	int64Type   = 7
	float16Type = 10
)

func model(weights []byte, rows int, o Options) []byte {
	thousandth, _ := binary.Append(nil, binary.LittleEndian, float32(0.001))
	graph := slices.Concat(
		text(2, "tiny"),
		constant("table", float32Type, weights, rows, len(Tags())),
		constant("thousandth", float32Type, thousandth),
		constant("one", int64Type, binary.LittleEndian.AppendUint64(nil, 1), 1),
		constant("two", int64Type, binary.LittleEndian.AppendUint64(nil, 2), 1),
		value(11, "input_ids", int64Type), value(11, "token_type_ids", int64Type), value(11, "attention_mask", int64Type),
		node("Add", []string{"input_ids", "token_type_ids"}, []string{"ids"}),
		node("Gather", []string{"table", "ids"}, []string{"rows"}),
		node("Cast", []string{"attention_mask"}, []string{"flat"}, castTo(float32Type)),
		node("Unsqueeze", []string{"flat", "two"}, []string{"mask"}),
		node("Mul", []string{"rows", "mask"}, []string{"masked"}),
		node("ReduceSum", []string{"masked", "one"}, []string{"sum"}),
		node("Mul", []string{"sum", "thousandth"}, []string{"context"}),
		node("Add", []string{"rows", "context"}, []string{"scores"}),
	)
	last, element := "scores", float32Type
	if o.Packed {
		graph = slices.Concat(graph, value(11, "scored_mask", int64Type),
			node("Cast", []string{"scored_mask"}, []string{"marks"}, castTo(float32Type)),
			node("Unsqueeze", []string{"marks", "two"}, []string{"scored"}),
			node("Mul", []string{last, "scored"}, []string{"wanted"}))
		last = "wanted"
	}
	if o.Quantised {
		parts := []string{"bytes", "scale", "zero"}
		graph = slices.Concat(graph, node("DynamicQuantizeLinear", []string{last}, parts), node("DequantizeLinear", parts, []string{"rounded"}))
		last = "rounded"
	}
	if o.Half {
		element = float16Type
	}
	graph = slices.Concat(graph, node("Cast", []string{last}, []string{"logits"}, castTo(element)), value(12, "logits", element))
	return slices.Concat(number(1, 8), message(7, graph), message(8, number(2, 13))) // IR version 8, operator set 13
}

func node(operator string, inputs, outputs []string, attributes ...[]byte) []byte {
	fields := append(attributes, text(4, operator))
	for _, name := range inputs {
		fields = append(fields, text(1, name))
	}
	for _, name := range outputs {
		fields = append(fields, text(2, name))
	}
	return message(1, fields...)
}

func castTo(element int) []byte { return message(5, text(1, "to"), number(3, element), number(20, 2)) }

func constant(name string, element int, data []byte, shape ...int) []byte {
	fields := [][]byte{text(8, name), number(2, element), message(9, data)}
	for _, size := range shape {
		fields = append(fields, number(1, size))
	}
	return message(5, fields...)
}

func value(field protowire.Number, name string, element int) []byte {
	return message(field, text(1, name), message(2, message(1, number(1, element))))
}

func message(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

func text(field protowire.Number, s string) []byte { return message(field, []byte(s)) }

func number(field protowire.Number, n int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(n))
}
