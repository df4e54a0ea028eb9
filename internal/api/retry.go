package api

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

const (
	defaultRetries = 8
	defaultBackoff = 500 * time.Millisecond
	maxBackoff     = 30 * time.Second
	// maxRetryAfter is the longest wait that the API may ask for.
	maxRetryAfter = 10 * time.Minute
	// fewRetries is for a request that has a way out, and for an API that has never
	// answered, which is more likely a wrong address than an outage.
	fewRetries = 2
)

// Retries adjusts how a request is tried again. The zero value is the usual way.
type Retries struct {
	// Optional is set if the caller can do without the request, and HasFallback if
	// another model can take over from one that is overloaded.
	Optional, HasFallback bool
	// BeforeWait, unless nil, is told of each failure that will be tried again. An
	// error from it ends the retries, and is returned.
	BeforeWait func(cause error, wait time.Duration) error
}

// finalError marks a failure after which it is not safe to try again.
type finalError struct{ error }

// Retry is the one retry loop, for messages and batches on every platform. It
// calls try, counting from 1, until that succeeds or fails for good.
func (c *Client) Retry(ctx context.Context, rules Retries, try func(attempt int) error) error {
	for attempt := 1; ; attempt++ {
		err := try(attempt)
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if err == nil || ctx.Err() != nil || attempt > c.allowedRetries(rules, err) {
			return err
		}
		wait := c.waitAfter(err, attempt)
		if rules.BeforeWait != nil {
			if err := rules.BeforeWait(err, wait); err != nil {
				return err
			}
		}
		if pause.For(ctx, wait) != nil {
			return context.Cause(ctx)
		}
	}
}

// allowedRetries is how often a request that failed with err may be tried again.
func (c *Client) allowedRetries(rules Retries, err error) int {
	broken, isBroken := errors.AsType[*connectionError](err)
	passing := isBroken && !broken.hopeless || Retryable(err) && refusal(err).retryAfter <= maxRetryAfter
	switch {
	case !passing:
		return 0
	case rules.Optional, rules.HasFallback && Overloaded(err), Unsent(err) && !c.reached.Load():
		return min(c.maxRetries, fewRetries)
	}
	return c.maxRetries
}

// waitAfter is the wait that the API asked for, or else one that doubles each time.
func (c *Client) waitAfter(err error, attempt int) time.Duration {
	if asked := refusal(err).retryAfter; asked > 0 {
		return asked
	}
	longest := min(maxBackoff, c.backoff<<min(attempt-1, 16))
	return longest - rand.N(longest/2+1)
}
