package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/worker"
)

// statusGone is for the log only: the caller left before the answer.
const statusGone = 499

// problemFor turns an error into a response. One that is not the caller's doing
// may name a path or a host, so its text goes only to the log.
func problemFor(ctx context.Context, err error) error {
	if _, ready := errors.AsType[huma.StatusError](err); ready {
		return err
	}
	switch {
	case errors.Is(err, shirabe.ErrNoRun):
		return huma.Error404NotFound("there is no such run")
	case errors.Is(err, shirabe.ErrBusy):
		return huma.Error409Conflict("the run is still being worked on; wait for it to stop, or cancel it")
	case errors.Is(err, shirabe.ErrWaiting):
		return huma.Error409Conflict("the run waits for a decision; approve or deny the call, or cancel the run")
	case errors.Is(err, worker.ErrFull):
		return huma.ErrorWithHeaders(huma.Error429TooManyRequests(withoutPrefixes(err)), http.Header{"Retry-After": {"5"}})
	case errors.Is(err, shirabe.ErrMaxCost):
		return huma.NewError(http.StatusPaymentRequired, withoutPrefixes(err))
	case errors.Is(err, storage.ErrNoRoom):
		return huma.NewError(http.StatusRequestEntityTooLarge, withoutPrefixes(err))
	case errors.Is(err, shirabe.ErrInvalid):
		return huma.Error422UnprocessableEntity(withoutPrefixes(err))
	case ctx.Err() != nil:
		return huma.NewError(statusGone, "the request was cancelled")
	}
	return loggedProblem(ctx, http.StatusInternalServerError, "the server failed", err)
}

// loggedProblem returns a response that points to the log for the text of err.
func loggedProblem(ctx context.Context, status int, what string, err error) huma.StatusError {
	v := visitOf(ctx)
	v.err = err
	return huma.NewError(status, what+"; its log has the cause under request "+v.id)
}

// errRevoked ends a long request whose token was revoked meanwhile.
func errRevoked() error { return huma.Error401Unauthorized("the token was revoked") }

// conflict marks a mistake as one about the state of a run.
func conflict(err error) error {
	if errors.Is(err, shirabe.ErrInvalid) {
		return huma.Error409Conflict(withoutPrefixes(err))
	}
	return err
}

// withoutPrefixes returns an error's text without the names of packages.
func withoutPrefixes(err error) string {
	text := err.Error()
	for _, prefix := range []string{"shirabe: ", "store: ", "worker: ", "invalid input: "} {
		text = strings.TrimPrefix(text, prefix)
	}
	return text
}

// nameCause puts what a validation found into the detail of its response, and
// keeps the response from repeating the request.
func nameCause(_ huma.Context, _ string, v any) (any, error) {
	const mostCauses = 5
	p, ok := v.(*huma.ErrorModel)
	if !ok || len(p.Errors) == 0 {
		return v, nil
	}
	p.Errors = p.Errors[:min(len(p.Errors), mostCauses)]
	var causes []string
	for _, e := range p.Errors {
		e.Value = nil
		causes = append(causes, strings.TrimPrefix(e.Location+": "+e.Message, ": "))
	}
	p.Detail = strings.Join(causes, "; ")
	switch p.Status {
	case http.StatusBadRequest:
		p.Detail = "malformed JSON in the " + p.Detail
	case http.StatusUnsupportedMediaType:
		p.Detail += "; send Content-Type: application/json"
	}
	return p, nil
}

// withProblems answers in the API's own form for a path or a method that it lacks.
func withProblems(api *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, route := api.Handler(r); route == "" {
			w = &noRoute{w}
		}
		api.ServeHTTP(w, r)
	})
}

// noRoute keeps the status and the Allow header of a mux's refusal, and not its text.
type noRoute struct{ http.ResponseWriter }

func (w *noRoute) WriteHeader(status int) {
	writeProblem(w.ResponseWriter, status, "the API has no such path, or not with this method; openapi.json lists its routes")
}

func (w *noRoute) Write(p []byte) (int, error) { return len(p), nil }

// writeProblem is for a refusal that comes before any route.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // the caller has gone
}
