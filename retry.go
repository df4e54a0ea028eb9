package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

const (
	defaultRetries = 8
	defaultBackoff = 500 * time.Millisecond
	maxBackoff     = 30 * time.Second
	// maxRetryAfter is the longest that a run waits when the API says to.
	maxRetryAfter = 10 * time.Minute
	// fewRetries is for an API that has never answered, which is more likely a
	// wrong address than an outage, and for a model that has a fallback.
	fewRetries = 2
)

// retry is the one retry loop, for messages and batches on every platform. It
// calls try until that succeeds, says that a repeat is not safe, or meets an
// error that is not worth one. It tells waiting, if given, of each wait.
func (r *run) retry(ctx context.Context, kind StepKind, try func(attempt int) (safe bool, err error), waiting func(Retry)) error {
	for attempt := 1; ; attempt++ {
		safe, err := try(attempt)
		if err == nil || !safe || ctx.Err() != nil {
			return err
		}
		wait, again := r.retryDelay(kind, err, attempt)
		if !again {
			return err
		}
		if !r.deadline.IsZero() && time.Until(r.deadline) < wait {
			return fmt.Errorf("%w, with no time to try again after: %s", ErrTimeout, endingOf(err).Reason)
		}
		if waiting != nil {
			waiting(Retry{Err: err, Wait: wait})
		}
		if pause.For(ctx, wait) != nil {
			return context.Cause(ctx)
		}
	}
}

func (r *run) retryDelay(kind StepKind, err error, attempt int) (wait time.Duration, again bool) {
	retries := cmp.Or(r.client.cfg.MaxRetries, defaultRetries)
	if refused, ok := errors.AsType[*APIError](err); ok {
		again, wait = refused.retryable() && refused.retryAfter <= maxRetryAfter, refused.retryAfter
		if refused.overloaded() && len(r.laterModels()) > 0 {
			retries = min(retries, fewRetries)
		}
	} else if broken, ok := errors.AsType[*connectionError](err); ok {
		again = !broken.hopeless
		if broken.unsent && !r.client.reached.Load() {
			retries = min(retries, fewRetries)
		}
	}
	if kind != StepReply {
		retries = min(retries, fewRetries) // the run can do without it
	}
	if wait == 0 {
		longest := min(maxBackoff, cmp.Or(r.client.cfg.Backoff, defaultBackoff)<<min(attempt-1, 16))
		wait = longest - rand.N(longest/2+1)
	}
	return wait, again && attempt <= retries && r.broken == nil
}
