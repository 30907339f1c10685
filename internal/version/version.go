// Package version says which release of tweetner is running.
package version

import "runtime/debug"

// Version is the release, such as "v1.2.0". A release build sets it with
// -ldflags "-X tweetner/internal/version.Version=..."; any other build takes
// the module version that the go command derived from the checkout.
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		Version = info.Main.Version
	}
}
