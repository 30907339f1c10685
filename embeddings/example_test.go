package embeddings_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/alicebob/miniredis/v2"

	"tweetner/embeddings"
)

func ExampleVocabulary() {
	vocabulary, err := embeddings.NewVocabulary([]string{"the", "Oslo"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(vocabulary.Lookup("Oslo"))
	fmt.Println(vocabulary.Lookup("oslo"))
	// Output:
	// 1 true
	// 0 false
}

func ExampleVectors_Write() {
	vectors := embeddings.Vectors{Words: []string{"the", "Oslo"}, Dim: 2, Data: []float32{0.5, 1, -2, 0.25}}
	if err := vectors.Write(os.Stdout, "vectors.txt"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 2
	// the 0.5 1
	// Oslo -2 0.25
}

// A replica with no copy of the table reads what was published.
func ExampleStore() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	server, err := miniredis.Run()
	check(err)
	defer server.Close()
	client, err := embeddings.Dial(embeddings.DialOptions{URL: "redis://" + server.Addr()})
	check(err)
	defer client.Close()

	table, err := embeddings.NewTable(2, []int8{1, 2, 3, 4, 5, 6})
	check(err)
	check(embeddings.Publish(ctx, client, table, func(int) {}))

	table.Data = nil
	store, err := embeddings.NewStore(ctx, table, embeddings.StoreOptions{Redis: client, HotRows: 1})
	check(err)
	defer store.Close()
	cold := make([]int8, 4)
	check(store.Fetch(ctx, []int32{2, 1}, cold))
	fmt.Println(store.Hot(), cold)
	// Output: [1 2] [5 6 3 4]
}
