package claudetest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
)

// An apiError is an error response.
type apiError struct {
	status  int
	kind    string // empty means the usual type for status
	message string
	code    string
	header  http.Header
	// scripted is set if the script caused the error, and the client did not.
	scripted bool
}

func invalid(format string, args ...any) *apiError {
	return &apiError{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func tooLarge() *apiError {
	return &apiError{status: http.StatusRequestEntityTooLarge, message: "Request exceeds the maximum allowed number of bytes."}
}

func notPermitted(path string) *apiError { return invalid("%s: Extra inputs are not permitted", path) }

func (e *apiError) withCode(code string) *apiError { e.code = code; return e }

// scriptError reports a mistake in the test, in a way that no client retries.
func scriptError(err error) *apiError {
	e := invalid("claudetest: %v", err)
	e.scripted, e.header = true, http.Header{"X-Should-Retry": {"false"}}
	return e
}

// failure is the error that a reply scripts, as a status or as an event.
func (r Reply) failure() *apiError {
	e := &apiError{status: r.Status, kind: r.errorType, message: r.Message, code: r.ErrorCode, header: r.Header, scripted: true}
	for _, t := range errorTypes {
		if e.status == 0 && t.kind == e.kind {
			e.status = t.status
		}
	}
	e.status = cmp.Or(e.status, http.StatusInternalServerError)
	e.message = cmp.Or(e.message, http.StatusText(e.status), "Overloaded")
	return e
}

const statusOverloaded = 529

var errorTypes = [...]struct {
	status int
	kind   string
}{
	{http.StatusBadRequest, "invalid_request_error"},
	{http.StatusUnauthorized, "authentication_error"},
	{http.StatusPaymentRequired, "billing_error"},
	{http.StatusForbidden, "permission_error"},
	{http.StatusNotFound, "not_found_error"},
	{http.StatusConflict, "conflict_error"},
	{http.StatusRequestEntityTooLarge, "request_too_large"},
	{http.StatusTooManyRequests, "rate_limit_error"},
	{http.StatusGatewayTimeout, "timeout_error"},
	{statusOverloaded, "overloaded_error"},
	{http.StatusServiceUnavailable, "overloaded_error"},
}

func (e *apiError) body(requestID string) string {
	kind, details := e.kind, ""
	for _, t := range errorTypes {
		if kind == "" && t.status == e.status {
			kind = t.kind
		}
	}
	if e.code != "" {
		details = `,"details":{"error_code":` + quote(e.code) + `}`
	}
	return fmt.Sprintf(`{"type":"error","error":{"type":%s,"message":%s%s},"request_id":%s}`,
		quote(cmp.Or(kind, "api_error")), quote(e.message), details, quote(requestID))
}

func (e *apiError) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), e.header)
	writeJSON(w, e.status, e.body(w.Header().Get("request-id")))
}

func writeJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // a client that has left needs no answer
}
