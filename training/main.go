// Command training builds, scores and publishes tweetner's models.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"tweetner/internal/exit"
)

func main() { os.Exit(exit.Run(newRoot())) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "training",
		Short: "Build, score and publish tweetner's models",
	}
	for _, command := range []func() *cobra.Command{
		// commands
		newEmbed,
		newFit,
		newPublish,
		newLabel,
		newPredict,
		newEval,
		newRetokenize,
		newSweep,
		newData,
	} {
		root.AddCommand(command())
	}
	return root
}
