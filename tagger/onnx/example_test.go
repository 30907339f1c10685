package onnx_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"tweetner/preprocess"
	"tweetner/tagger/onnx"
)

// This needs ONNX Runtime and an exported model, so it is compiled but not run.
func Example() {
	model, err := onnx.Open("bert-base-NER", onnx.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	var tokens preprocess.Tokens
	tokens.AddText("Lena Okafor lands in Lisbon")
	scores, err := model.NewScorer().Score(context.Background(), &tokens)
	if err != nil {
		log.Fatal(err)
	}
	tags := model.Tags()
	for i, token := range tokens.Tokens {
		row := scores[i*len(tags):][:len(tags)]
		fmt.Println(token.Text, tags[slices.Index(row, slices.Max(row))])
	}
}
