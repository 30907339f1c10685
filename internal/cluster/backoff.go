package cluster

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff spaces out retries: about 50 ms at first, doubling to a second. The zero value is ready.
type Backoff struct{ last time.Duration }

// Next returns the pause before the next try. Jitter keeps replicas from retrying in step.
func (b *Backoff) Next() time.Duration {
	b.last = min(max(2*b.last, 50*time.Millisecond), time.Second)
	return b.last*3/4 + rand.N(b.last/4)
}

// Wait pauses for Next, or returns ctx's error.
func (b *Backoff) Wait(ctx context.Context) error {
	select {
	case <-time.After(b.Next()):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Long reports whether the failures have lasted over a second, and so are more than a blip.
func (b *Backoff) Long() bool { return b.last == time.Second }
