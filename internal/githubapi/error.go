package githubapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxRetries = 3
	// maxWait covers the search and secondary limits. The hourly one is reported.
	maxWait = 5 * time.Minute
)

// A statusError is an answer from GitHub that is not a success.
type statusError struct {
	status    int
	message   string
	anonymous bool
	// limited marks a rate limit, and reset is its length if GitHub gave one.
	limited bool
	reset   time.Duration
}

func (c *Client) newError(res *http.Response, body []byte) *statusError {
	words := []string{cmp.Or(gjson.GetBytes(body, "message").Str, http.StatusText(res.StatusCode))}
	for _, detail := range gjson.GetBytes(body, "errors").Array() {
		words = append(words, cmp.Or(detail.Str, detail.Get("message").Str, detail.Get("code").Str))
	}
	e := &statusError{status: res.StatusCode, message: fmt.Sprintf("%.300s", strings.Join(words, ": ")), anonymous: c.token == ""}
	// GitHub gives this status both for bad input and for writes that come too fast.
	throttled := e.status == http.StatusUnprocessableEntity &&
		(e.mentions("submitted too quickly") || gjson.GetBytes(body, `errors.#(code=="abuse")`).Exists())
	if !throttled && e.status != http.StatusForbidden && e.status != http.StatusTooManyRequests {
		return e
	}
	if seconds, err := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 31); err == nil {
		e.reset = max(time.Duration(seconds)*time.Second, time.Millisecond)
	} else if epoch, err := strconv.ParseInt(res.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && res.Header.Get("X-Ratelimit-Remaining") == "0" {
		now, err := http.ParseTime(res.Header.Get("Date")) // the clock that the limit runs on
		if err != nil {
			now = time.Now()
		}
		e.reset = max(time.Unix(epoch, 0).Sub(now), time.Second)
	}
	e.limited = throttled || e.reset > 0 || e.status == http.StatusTooManyRequests || e.mentions("rate limit")
	return e
}

func (e *statusError) mentions(words string) bool {
	return strings.Contains(strings.ToLower(e.message), words)
}

// retryAfter says whether to try again, and when. A write that failed on the
// server may have taken effect, so it is not repeated.
func (e *statusError) retryAfter(method string, attempt int) (pause time.Duration, again bool) {
	switch {
	case e.limited:
		pause = cmp.Or(e.reset, time.Minute<<attempt)
	case e.status >= http.StatusInternalServerError && method == http.MethodGet:
		pause = time.Second / 4 << attempt
	default:
		return 0, false
	}
	return pause, attempt < maxRetries && pause <= maxWait
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("GitHub answered %d (%s)", e.status, e.message)
	switch {
	case e.limited:
		text += "; its rate limit is used up, so try again in " + max(e.reset, time.Minute).Round(time.Minute).String()
		if e.anonymous {
			text += ", or set GITHUB_TOKEN for a higher one"
		}
	case e.status == http.StatusUnauthorized:
		text += "; set GITHUB_TOKEN to a valid token"
	case e.status == http.StatusForbidden:
		text += "; GITHUB_TOKEN lacks the permission"
	case e.status == http.StatusNotFound:
		text += "; check the name and number, and that GITHUB_TOKEN can see the repository"
	}
	return text
}

// HasStatus reports whether GitHub answered with one of these statuses, for a
// reason other than a rate limit.
func HasStatus(err error, statuses ...int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && !e.limited && slices.Contains(statuses, e.status)
}
