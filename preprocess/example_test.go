package preprocess_test

import (
	"fmt"

	"tweetner/preprocess"
)

func ExampleParser_Parse() {
	parser, _ := preprocess.NewParser(preprocess.Options{})
	var post preprocess.Post
	verdict := parser.Parse([]byte(`{"data":{"id":"17","edit_history_tweet_ids":["16","17"],"text":"Moved to Friday"}}`), &post)
	fmt.Println(verdict.Outcome, post.Platform, post.Op, post.ID, post.Text)
	// Output: tagged x update 16 Moved to Friday
}

func ExampleTokens_AddText() {
	var batch preprocess.Tokens
	batch.AddText("🎉 AT&amp;T’s 2 shops https://example.com/a.")
	for _, token := range batch.Post(0) {
		fmt.Println(token.Start, token.End, token.Text, token.Form)
	}
	// Output:
	// 0 1 🎉 🎉
	// 2 10 AT&amp;T AT&T
	// 10 12 ’s 's
	// 13 14 2 <number>
	// 15 20 shops shops
	// 21 42 https://example.com/a <url>
	// 42 43 . .
}

func ExampleAppendKey() {
	fmt.Printf("%s\n", preprocess.AppendKey(nil, "#𝐁𝐞𝐧  &amp; Jürgen"))
	// Output: ben & jürgen
}
