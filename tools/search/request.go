package search

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	maxTries = 3
	// maxTurns is for throttling with a stated wait. A key that allows one search
	// a second lets only one of several parallel searches through at each try.
	maxTurns      = 10
	maxWait       = 20 * time.Second
	tryTimeout    = 30 * time.Second
	maxTime       = time.Minute // after which no further try begins
	maxReplyBytes = 8 << 20
)

// The failures that trying again cannot mend.
var (
	ErrKey   = errors.New("the key was refused")
	ErrQuota = errors.New("the plan's searches are used up")
)

var errThrottled = errors.New("throttled")

// A request is one search on a provider's API, whose reply is a T.
type request[T any] struct {
	provider string
	key      string // kept out of errors
	url      string
	header   http.Header
	body     []byte // nil for a GET
	// explain reads a reply that is not a success. It returns the provider's own
	// words, and the cause if it is one that will last.
	explain func(status int, reply T) (message string, cause error)
}

func endpoint(base, fallback, path string, query url.Values) string {
	address := strings.TrimRight(cmp.Or(base, fallback), "/") + path
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	return address
}

// send retries throttling, server errors and lost connections.
func (r request[T]) send(ctx context.Context) (T, error) {
	tries := 0
	reply, err := backoff.Retry(ctx, func() (T, error) {
		reply, err := r.try(ctx)
		if err == nil || errors.Is(err, errThrottled) {
			return reply, err
		}
		tries++
		if tries == maxTries {
			err = backoff.Permanent(err)
		}
		return reply, err
	}, backoff.WithMaxTries(maxTurns), backoff.WithMaxElapsedTime(maxTime))
	if err == nil {
		return reply, nil
	}
	return reply, fmt.Errorf("%s: %w", r.provider, cmp.Or(context.Cause(ctx), backoff.AsRetryError(err).LastErr))
}

func (r request[T]) try(ctx context.Context) (reply T, err error) {
	res, body, err := r.exchange(ctx)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// Its URL is left out, since it can hold the key.
		err = errors.New(r.redact(failed.Err.Error()))
		if failed.Op == "parse" || failed.Timeout() {
			err = backoff.Permanent(err)
		}
	}
	if err != nil {
		return reply, err
	}
	malformed := json.Unmarshal(body, &reply)
	switch {
	case res.StatusCode == http.StatusOK && malformed != nil:
		return reply, backoff.Permanent(errors.New("the reply is not a search result; check the base URL"))
	case res.StatusCode == http.StatusOK:
		return reply, nil
	case res.StatusCode/100 == 3:
		return reply, backoff.Permanent(fmt.Errorf("HTTP %d: redirects are not followed; set the base URL to the final address", res.StatusCode))
	}

	message, cause := r.explain(res.StatusCode, reply)
	err = fmt.Errorf("HTTP %d: %s", res.StatusCode, cmp.Or(r.redact(message), http.StatusText(res.StatusCode)))
	wait, told := retryAfter(res.Header)
	switch {
	case cause != nil:
		return reply, backoff.Permanent(fmt.Errorf("%w (%w)", cause, err))
	case res.StatusCode != http.StatusTooManyRequests && res.StatusCode < http.StatusInternalServerError:
		return reply, backoff.Permanent(err)
	case wait > maxWait:
		return reply, backoff.Permanent(fmt.Errorf("%w; try again in %v", err, wait.Round(time.Second)))
	case told && res.StatusCode == http.StatusTooManyRequests:
		return reply, backoff.RetryAfter(wait, fmt.Errorf("%w (%w)", errThrottled, err))
	case told:
		return reply, backoff.RetryAfter(wait, err)
	}
	return reply, err
}

func (r request[T]) exchange(ctx context.Context) (*http.Response, []byte, error) {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	if r.header != nil {
		req.Header = r.header.Clone()
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "shirabe")
	// A redirect would take the key along, in a header or in the Referer.
	client := http.Client{Timeout: tryTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		err = backoff.Permanent(fmt.Errorf("the reply is over %d MiB", maxReplyBytes>>20))
	}
	return res, body, err
}

// redact makes text from outside fit for an error.
func (r request[T]) redact(text string) string {
	if r.key != "" {
		text = strings.NewReplacer(r.key, "[key]", url.QueryEscape(r.key), "[key]").Replace(text)
	}
	return clip(oneLine(text), 300)
}

// retryAfter reads Retry-After or, failing that, the reset of the shortest
// window, which is all that Brave sends.
func retryAfter(h http.Header) (wait time.Duration, ok bool) {
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0), true
	}
	reset, _, _ := strings.Cut(h.Get("X-RateLimit-Reset"), ",")
	seconds, err := strconv.ParseFloat(cmp.Or(h.Get("Retry-After"), reset), 64)
	if err != nil || !(seconds >= 0) {
		return 0, false
	}
	return time.Duration(min(seconds, 1e9) * float64(time.Second)), true
}
