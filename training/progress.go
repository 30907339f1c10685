package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// showProgress draws a bar of total units, or a spinner if total is -1, until done is called.
// add is safe for concurrent use. Away from a terminal the bar is drawn seldom, to keep logs short.
func showProgress(stderr io.Writer, doing, units string, total int64) (add func(int), done func()) {
	every := 10 * time.Second
	if f, isFile := stderr.(*os.File); isFile && term.IsTerminal(int(f.Fd())) {
		every = 200 * time.Millisecond
	}
	bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription(doing),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString(units), progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(every), progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetSpinnerChangeInterval(0))
	add = func(n int) { _ = bar.Add(n) } // a bar that cannot be drawn must not stop the work
	return add, func() {
		if bar.String() != "" {
			fmt.Fprintln(stderr)
		}
	}
}
