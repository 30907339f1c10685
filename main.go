// Command tweetner finds the named entities in a stream of microposts.
package main

import (
	"os"

	"tweetner/internal/cli"
	"tweetner/internal/exit"
)

func main() { os.Exit(exit.Run(cli.New())) }
