package worker

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

// every calls f now, and then d after each call, until ctx is done.
func every(ctx context.Context, d time.Duration, f func()) {
	for {
		f()
		if pause.For(ctx, d) != nil {
			return
		}
	}
}
