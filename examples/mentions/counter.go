package main

import (
	"cmp"
	"maps"
	"strings"
	"time"
)

// event is the part of a tweetner event that counting needs.
type event struct {
	Op, Platform, Revision string
	PostID                 string `json:"post_id"`
	Time                   time.Time
	Entities               []struct{ Key, Type string }
}

// mention is an entity in one minute.
type mention struct {
	Minute    time.Time
	Type, Key string
}

// counter keeps the newest version of each post and counts from those. Adding up events instead
// would count a replay twice, and an edited or deleted post for ever.
type counter map[[2]string]event

func (c counter) apply(e event) {
	id := [2]string{e.Platform, e.PostID}
	if old, seen := c[id]; seen {
		// A replay can bring a post's earlier events back after its later ones.
		if old.Op == "delete" || e.Op != "delete" && older(e.Revision, old.Revision) {
			return
		}
		if e.Op != "delete" && old.Time.Before(e.Time) {
			e.Time = old.Time // an edit stays in the minute of the post
		}
	}
	c[id] = e
}

// older orders revisions: X's are numbers, and Bluesky's and Mastodon's sort as text.
func older(a, b string) bool { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) < 0 }

// forget drops the posts from before a time, which keeps memory bounded.
func (c counter) forget(before time.Time) {
	maps.DeleteFunc(c, func(_ [2]string, e event) bool { return e.Time.Before(before) })
}

func (c counter) counts() map[mention]int {
	counts := map[mention]int{}
	for _, e := range c {
		for _, entity := range e.Entities {
			counts[mention{e.Time.Truncate(time.Minute), entity.Type, entity.Key}]++
		}
	}
	return counts
}
