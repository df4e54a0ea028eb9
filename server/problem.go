package server

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

// statusGone is for the log only: the caller left before the answer.
const statusGone = 499

// A problem is the body of every refusal.
type problem struct {
	huma.ErrorModel
	Code string `json:"code" doc:"A stable name for the cause. The detail is for people, and its words may change."`
	figures
}

// figures are what it takes to put a problem into other words. Each is left out
// unless its code has it.
type figures struct {
	Right      store.Right `json:"right,omitempty" doc:"The right that the token lacks."`
	Cap        float64     `json:"cap_usd,omitempty" doc:"The run's cap."`
	Spent      float64     `json:"spent_usd,omitempty" doc:"What counts against the run's cap."`
	Needed     float64     `json:"needed_usd,omitempty" doc:"A cap with which the run could go on."`
	HighestCap float64     `json:"highest_cap_usd,omitempty" doc:"The highest cap that the agent may have."`
	Month      string      `json:"month,omitempty" doc:"Such as 2027-01, in UTC."`
	MonthlyCap float64     `json:"monthly_cap_usd,omitempty"`
	Left       float64     `json:"left_usd,omitempty" doc:"What is left of the monthly cap."`
	LimitBytes int64       `json:"limit_bytes,omitempty"`
	RequestID  string      `json:"request_id,omitempty" doc:"Under this id, the server's log has the cause."`
}

// monthLayout is how a month is written for programs.
const monthLayout = "2006-01"

// refuse returns a problem with a code of its own.
func refuse(status int, code, detail string) *problem {
	return &problem{ErrorModel: huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}, Code: code}
}

// with adds figures to a problem.
func (p *problem) with(f figures) *problem {
	p.figures = f
	return p
}

// codeOf returns the code of a problem about which only the status is known.
func codeOf(status int) string {
	switch status {
	case http.StatusBadRequest, http.StatusUnsupportedMediaType, http.StatusNotAcceptable, http.StatusRequestTimeout:
		return "malformed"
	case http.StatusUnauthorized:
		return "unauthorized"
	case http.StatusForbidden:
		return "forbidden"
	case http.StatusNotFound:
		return "not_found"
	case http.StatusConflict:
		return "conflict"
	case http.StatusGone:
		return "gone"
	case http.StatusRequestEntityTooLarge:
		return "too_large"
	case http.StatusUnprocessableEntity:
		return "invalid"
	case http.StatusServiceUnavailable:
		return "unavailable"
	}
	return "server_failed"
}

// problemFor turns an error into a response. One that is not the caller's doing
// may name a path or a host, so its text goes only to the log.
func problemFor(ctx context.Context, err error) error {
	if _, ready := errors.AsType[huma.StatusError](err); ready {
		return err
	}
	detail := withoutPrefixes(err)
	if month, ok := errors.AsType[*allowance.Refusal](err); ok {
		f := figures{Month: time.Now().UTC().Format(monthLayout), MonthlyCap: month.Tenant.MonthlyCap, Left: month.Left()}
		return refuse(http.StatusPaymentRequired, "monthly_cap", detail).with(f)
	}
	switch {
	case errors.Is(err, shirabe.ErrNoRun):
		return refuse(http.StatusNotFound, "no_run", "there is no such run")
	case errors.Is(err, shirabe.ErrBusy):
		return refuse(http.StatusConflict, "busy", "the run is still being worked on; wait for it to stop, or cancel it")
	case errors.Is(err, shirabe.ErrWaiting):
		return refuse(http.StatusConflict, "waiting", "the run waits for a decision; approve or deny the call, or cancel the run")
	case errors.Is(err, shirabe.ErrNothingToResume):
		return refuse(http.StatusConflict, "nothing_to_resume", detail+"; send a follow-up instead")
	case errors.Is(err, shirabe.ErrSearchesWeb):
		return refuse(http.StatusUnprocessableEntity, "needs_new_run", detail+", with this one as continues")
	case errors.Is(err, worker.ErrFull):
		return huma.ErrorWithHeaders(refuse(http.StatusTooManyRequests, "queue_full", detail), http.Header{"Retry-After": {"5"}})
	case errors.Is(err, shirabe.ErrMaxCost):
		return refuse(http.StatusPaymentRequired, "cap_used", detail)
	case errors.Is(err, storage.ErrNoRoom):
		return refuse(http.StatusRequestEntityTooLarge, "quota", detail)
	case errors.Is(err, storage.ErrKeyReused):
		return refuse(http.StatusUnprocessableEntity, "key_reused", detail)
	case errors.Is(err, shirabe.ErrInvalid):
		return refuse(http.StatusUnprocessableEntity, "invalid", detail)
	}
	return loggedProblem(ctx, http.StatusInternalServerError, "the server failed", err)
}

// loggedProblem returns a response that points to the log for the text of err. If the
// caller has left, that is the cause, and no failure to log.
func loggedProblem(ctx context.Context, status int, what string, err error) *problem {
	if ctx.Err() != nil {
		return refuse(statusGone, "canceled", "the request was cancelled")
	}
	v := visitOf(ctx)
	v.err = err
	return refuse(status, codeOf(status), what+"; its log has the cause under request "+v.id).with(figures{RequestID: v.id})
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

// completeProblem gives a code to a refusal of huma's making.
func completeProblem(_ huma.Context, _ string, v any) (any, error) {
	plain, ok := v.(*huma.ErrorModel)
	if !ok {
		return v, nil
	}
	p := &problem{ErrorModel: *plain, Code: codeOf(plain.Status)}
	if len(p.Errors) > 0 {
		p.nameCause()
	}
	return p, nil
}

// describeProblems has the OpenAPI document show the fields that huma does not know of.
func describeProblems(api huma.API) {
	schemas := api.OpenAPI().Components.Schemas
	schema := huma.SchemaFromType(schemas, reflect.TypeFor[problem]())
	maps.Copy(schema.Properties, huma.SchemaFromType(schemas, reflect.TypeFor[figures]()).Properties)
	schemas.Map()["ErrorModel"] = schema
}

// nameCause puts what a validation found into the detail, and keeps the response
// from repeating the request.
func (p *problem) nameCause() {
	const mostCauses = 5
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
	writeProblem(w.ResponseWriter, refuse(status, "no_route", "the API has no such path, or not with this method; openapi.json lists its routes"))
}

func (w *noRoute) Write(p []byte) (int, error) { return len(p), nil }

// writeProblem is for a refusal that comes before any route.
func writeProblem(w http.ResponseWriter, p *problem) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the caller has gone
}
