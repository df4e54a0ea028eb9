package cloud

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"
)

// Advice says what to do about the errors that only the user can put right.
type Advice struct {
	// Denied is for a credential that is wrong or not allowed.
	Denied string
	// NotFound is for a model or an endpoint that does not exist.
	NotFound string
	// Policy is for a feature that Google Cloud's organisation policy forbids.
	Policy string
}

// maxErrorBytes is as much of an error as is read.
const maxErrorBytes = 64 << 10

// Errors returns a middleware that rewrites a cloud's errors, in a stream too,
// as the Claude API's, which the loop knows whether to retry.
func Errors(advice Advice) option.Middleware {
	return func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		res, err := next(r)
		if err != nil {
			return res, err
		}
		h := res.Header
		if id := cmp.Or(h.Get("Request-Id"), h.Get("X-Amzn-Requestid"), h.Get("Apim-Request-Id")); id != "" {
			h.Set("Request-Id", id)
		}
		t := translator{advice, r.Header}
		if res.StatusCode >= http.StatusBadRequest {
			t.rewrite(res)
		} else if strings.HasPrefix(h.Get("Content-Type"), "text/event-stream") {
			res.Body = &stream{Closer: res.Body, lines: bufio.NewReaderSize(res.Body, 16<<10), translator: t}
		}
		return res, nil
	}
}

type translator struct {
	advice Advice
	sent   http.Header
}

func (t translator) rewrite(res *http.Response) {
	// If the body breaks off, the status still says what to do.
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes))
	res.Body.Close()
	code, _, _ := strings.Cut(res.Header.Get("X-Amzn-Errortype"), ":")
	body, res.StatusCode = t.translate(body, code, res.StatusCode)
	res.Body, res.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	res.Header.Set("Content-Type", "application/json")
	res.Header.Del("Content-Length")
}

// apiError is an error as the Claude API writes it.
type apiError struct {
	Type  string `json:"type"`
	Error struct {
		Type    string `json:"type"`
		Message string `json:"message"`
		Details struct {
			Code string `json:"error_code,omitempty"`
		} `json:"details"`
	} `json:"error"`
	RequestID string `json:"request_id,omitempty"`
}

// translate returns the body and the status that the Claude API would give.
func (t translator) translate(body []byte, code string, status int) ([]byte, int) {
	in := gjson.ParseBytes(body)
	if in.IsArray() {
		in = in.Get("0") // Google's form for a request that streams
	}
	field := func(path string) string { return in.Get(path).String() }
	code = cmp.Or(code, field("error.type"), field("error.status"), field("error.code"))

	out := apiError{Type: "error", RequestID: field("request_id")}
	e := &out.Error
	e.Message = t.redact(cmp.Or(field("error.message"), field("message"), field("Message"), string(body), "no reason given"))
	if strings.HasSuffix(field("error.type"), "_error") {
		e.Type, e.Details.Code = field("error.type"), field("error.details.error_code")
	} else {
		status = cmp.Or(statusOf(code), status)
		e.Type, e.Details.Code = typeOf(status), code
	}

	advise := func(advice string) { e.Message = strings.TrimSuffix(e.Message, ".") + "; " + advice }
	switch {
	case t.advice.Policy != "" && strings.Contains(e.Message, "allowedPartnerModelFeatures"):
		advise(t.advice.Policy)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		advise(t.advice.Denied)
	case status == http.StatusNotFound:
		advise(t.advice.NotFound)
	case strings.Contains(e.Message, "Input is too long"):
		e.Message = "prompt is too long: " + e.Message // the words on which the loop makes room
	case strings.Contains(e.Message, "model identifier is invalid"), strings.Contains(e.Message, "on-demand throughput"):
		advise(t.advice.NotFound) // Bedrock answers these with a 400
	}
	body, _ = json.Marshal(out) // it holds only strings
	return body, status
}

// redact removes the credentials that were sent. AWS quotes them when it turns
// down a signature.
func (t translator) redact(message string) string {
	for _, name := range []string{"Authorization", "X-Api-Key", "X-Amz-Security-Token"} {
		if secret := strings.TrimPrefix(t.sent.Get(name), "Bearer "); len(secret) >= 8 {
			message = strings.ReplaceAll(message, secret, "[credential]")
		}
	}
	return message
}

// statusOf returns the status that a cloud's name for an error stands for, or
// zero. An error in a stream has only its name.
func statusOf(code string) int {
	switch strings.TrimSuffix(strings.ToLower(code), "exception") {
	case "throttling", "servicequotaexceeded", "resource_exhausted", "ratelimitreached", "429":
		return http.StatusTooManyRequests
	case "serviceunavailable", "modelnotready", "unavailable":
		return http.StatusServiceUnavailable
	case "modelerror", "modelstreamerror":
		return http.StatusInternalServerError
	case "validation", "invalid_argument":
		return http.StatusBadRequest
	case "accessdenied", "permission_denied":
		return http.StatusForbidden
	}
	return 0
}

func typeOf(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return "timeout_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusServiceUnavailable:
		return "overloaded_error"
	}
	if status >= http.StatusInternalServerError {
		return "api_error"
	}
	return "invalid_request_error"
}

// stream passes server-sent events on line by line, and rewrites the errors.
type stream struct {
	io.Closer
	translator
	lines   *bufio.Reader
	pending []byte
	midLine bool
	err     error
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.nextLine()
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *stream) nextLine() {
	line, err := s.lines.ReadSlice('\n')
	whole := !s.midLine && err == nil
	s.midLine = errors.Is(err, bufio.ErrBufferFull)
	if !s.midLine {
		s.err = err
	}
	s.pending = line
	data, ok := bytes.CutPrefix(line, []byte("data:"))
	if !whole || !ok || !bytes.Contains(data, []byte(`"error"`)) || !gjson.GetBytes(data, "error").IsObject() {
		return
	}
	// An error of no known kind is taken for the server's, and is retried.
	data, _ = s.translate(data, "", http.StatusInternalServerError)
	s.pending = []byte("event: error\ndata: " + string(data) + "\n")
}
