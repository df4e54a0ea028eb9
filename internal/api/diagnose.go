package api

import (
	"errors"
	"net/http"
)

// refusal returns the [Error] in err, or an empty one, of which nothing is true.
func refusal(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return new(Error)
}

// Answered reports whether err is the API's own answer.
func Answered(err error) bool { return refusal(err).Status != 0 }

// Broken reports whether err is a failure on the way to or from the API.
func Broken(err error) bool {
	_, ok := errors.AsType[*connectionError](err)
	return ok
}

// Retryable reports whether the API says that the same request may work later.
func Retryable(err error) bool { return refusal(err).retryable() }

// Overloaded reports whether the API says that the model is too busy.
func Overloaded(err error) bool { return refusal(err).overloaded() }

// Throttled reports whether the API says that a rate limit was reached.
func Throttled(err error) bool { return refusal(err).throttled() }

// Rejected reports whether the API says that the fault lies in what was sent.
func Rejected(err error) bool { return refusal(err).rejectsRequest() }

// RejectedFor is [Rejected] for a reason that has any of the phrases, which must
// be in lower case.
func RejectedFor(err error, phrases ...string) bool {
	return Rejected(err) && refusal(err).mentions(phrases...)
}

// TooLarge reports whether the request was more than the API or the model takes.
func TooLarge(err error) bool {
	return refusal(err).tooLarge() || RejectedFor(err, "prompt is too long")
}

// RefusesSchemas reports whether the request might pass if it did not ask for its
// schemas to be enforced. The feature may be missing or forbidden, or a schema may
// be more than the API can compile.
func RefusesSchemas(err error) bool {
	e := refusal(err)
	return e.Status == http.StatusBadRequest && !e.throttled() &&
		e.mentions("structured_output", "structured output", "output_config.format", ".strict", "schema is too complex", "invalid schema", "grammar")
}

// Unsent reports whether a request failed before it can have arrived.
func Unsent(err error) bool {
	broken, ok := errors.AsType[*connectionError](err)
	return ok && broken.unsent
}
