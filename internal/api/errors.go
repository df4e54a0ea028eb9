package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/sdk"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// ErrIdle is matched by the error of a request during which the API went silent.
var ErrIdle = errors.New("the API went silent")

// Error is an error that the API answered with. Users know it as
// shirabe.APIError, so it has no exported method but Error.
type Error struct {
	// Status is the HTTP status: 200 for an error in the middle of a stream.
	Status int
	// Type is such as "rate_limit_error". Code, if any, narrows it down.
	Type, Code string
	Message    string
	RequestID  string

	model string
	// onPlatform is set for a cloud, which puts its own advice in the message.
	onPlatform  bool
	retryAfter  time.Duration
	shouldRetry string
}

func (e *Error) Error() string {
	var advice string
	switch {
	case e.onPlatform && !e.retryable():
	case e.aboutWorkspace():
		advice = "; set ANTHROPIC_WORKSPACE_ID to the id of a workspace that this key may use, which the Claude Console shows under Settings, Workspaces"
	case e.aboutGeography():
		advice = "; set SHIRABE_INFERENCE_GEO (in Go, ClientConfig.InferenceGeo) to a geography that the workspace and the model allow, such as us"
	case e.Status == http.StatusUnauthorized:
		advice = "; check the API key (ANTHROPIC_API_KEY)"
	case e.Status == http.StatusNotFound && strings.Contains(e.Message, "model"):
		advice = fmt.Sprintf("; there is no model %q for this account, and `shirabe models` lists the current ones", e.model)
	case e.Status == http.StatusNotFound && e.Code == "":
		advice = "; check the base URL (ANTHROPIC_BASE_URL)"
	case e.overSpendLimit():
		advice = "; raise the account's spend limit first"
	case e.retryable():
		advice = "; try again later"
	}
	return fmt.Sprintf("shirabe: the API answered %d %s: %s%s", e.Status, cmp.Or(e.Type, http.StatusText(e.Status)), strings.TrimSuffix(e.Message, "."), advice)
}

func (e *Error) overSpendLimit() bool {
	return strings.HasSuffix(e.Code, "spend_limit_reached") || strings.HasPrefix(e.Message, "You have reached your specified")
}

// mentions reports whether the code or the message has any of the phrases, which
// must be in lower case.
func (e *Error) mentions(phrases ...string) bool {
	text := strings.ToLower(e.Code + " " + e.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (e *Error) aboutWorkspace() bool {
	return e.mentions(workspaceHeader) || e.Status == http.StatusNotFound && e.mentions("workspace")
}

func (e *Error) aboutGeography() bool { return e.mentions("inference_geo") }

// aboutAccount reports whether a setting of the client or of the account is at
// fault, so that the same message can be sent once that has been changed.
func (e *Error) aboutAccount() bool {
	return e.overSpendLimit() || e.aboutWorkspace() || e.aboutGeography() || e.mentions("organization policy", "credit balance")
}

func (e *Error) overloaded() bool {
	return e.Type == "overloaded_error" || e.Status == 529 || e.Status == http.StatusServiceUnavailable
}

func (e *Error) throttled() bool {
	return e.Type == "rate_limit_error" || e.Status == http.StatusTooManyRequests || e.Code == "schema_compilation_rate_limit_exceeded"
}

func (e *Error) retryable() bool {
	switch {
	case e.overSpendLimit() || e.rejectsContent():
		return false
	case e.shouldRetry != "":
		return e.shouldRetry == "true"
	}
	return e.overloaded() || e.throttled() || e.Type == "api_error" || e.Type == "timeout_error" ||
		e.Status == http.StatusRequestTimeout || e.Status == http.StatusConflict || e.Status >= 500
}

// rejectsRequest reports whether the fault lies in what was sent.
func (e *Error) rejectsRequest() bool {
	return e.rejectsContent() || e.Status == http.StatusBadRequest && !e.aboutAccount() && !e.throttled()
}

// rejectsContent reports whether the same content would fail again, whatever the
// status says.
func (e *Error) rejectsContent() bool {
	return e.tooLarge() || strings.HasPrefix(e.Code, "media_") || e.Code == "image_dimensions_too_large" || e.Code == "document_text_limit_exceeded"
}

func (e *Error) tooLarge() bool {
	return e.Status == http.StatusRequestEntityTooLarge || e.Code == "request_json_values_limit_exceeded"
}

// retryAfter returns the wait that the API asked for, or zero.
func retryAfter(h http.Header) time.Duration {
	for _, header := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(h.Get(header.name), 64); err == nil && n > 0 {
			return time.Duration(min(n, 1e9) * float64(header.unit))
		}
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// newError reads an error from the body of a response, or of an error event.
func (c *Client) newError(body, model string, res *http.Response) *Error {
	parsed := gjson.Parse(body)
	message := cmp.Or(parsed.Get("error.message").Str, parsed.Get("message").Str, wire.Clip(body, 200), "no reason given")
	if req := res.Request; req != nil {
		// A gateway may quote the key that it turned down.
		bearer := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
		for _, key := range []string{bearer, req.Header.Get("X-Api-Key")} {
			if len(key) >= 8 {
				message = strings.ReplaceAll(message, key, "[key]")
			}
		}
	}
	e := &Error{
		Status:     res.StatusCode,
		Type:       parsed.Get("error.type").Str,
		Code:       parsed.Get("error.details.error_code").Str,
		Message:    strings.Join(strings.Fields(wire.Clip(message, 2000)), " "),
		RequestID:  cmp.Or(res.Header.Get("Request-Id"), parsed.Get("request_id").Str),
		model:      model,
		onPlatform: c.onPlatform,
	}
	if res.StatusCode != http.StatusOK {
		e.shouldRetry = res.Header.Get("X-Should-Retry")
		e.retryAfter = retryAfter(res.Header)
	}
	return e
}

// connectionError is a failure on the way to or from the API.
type connectionError struct {
	cause error
	// unsent is set when no request can have arrived, so none was billed.
	unsent bool
	// hopeless is set when trying again would change nothing.
	hopeless   bool
	onPlatform bool
}

func (e *connectionError) Unwrap() error { return e.cause }

func (e *connectionError) Error() string {
	if !e.unsent {
		return fmt.Sprintf("shirabe: the request broke off: %v", e.cause)
	}
	setting := "ANTHROPIC_BASE_URL"
	if e.onPlatform {
		setting = "the platform's region and credentials"
	}
	return fmt.Sprintf("shirabe: cannot reach the API: %v; check the network, HTTPS_PROXY and %s", e.cause, setting)
}

// explain turns the error of a request into an [Error], a connectionError, or
// the reason why ctx was cancelled.
func (c *Client) explain(ctx context.Context, err error, model string, res *http.Response) error {
	if event, ok := errors.AsType[wire.ErrorEvent](err); ok {
		return c.newError(string(event), model, res)
	}
	if refused, body := sdk.Refusal(err); refused != nil {
		return c.newError(body, model, refused)
	}
	if cause := context.Cause(ctx); errors.Is(cause, ErrIdle) {
		return &connectionError{cause: cause}
	} else if cause != nil {
		return cause
	}
	if res != nil {
		return &connectionError{cause: err, hopeless: errors.Is(err, wire.ErrMalformed)}
	}
	transport, ok := errors.AsType[*url.Error](err)
	if !ok {
		// The SDK or a middleware gave up before dialling, as over a credential.
		return &connectionError{cause: err, unsent: true, hopeless: true, onPlatform: c.onPlatform}
	}
	// net/http has no error value for this. Its text names the header and not the value.
	if strings.HasPrefix(transport.Err.Error(), "net/http: invalid header") {
		cause := fmt.Errorf("%w: a credential has a line break or a control character in it", transport.Err)
		return &connectionError{cause: cause, unsent: true, hopeless: true, onPlatform: c.onPlatform}
	}
	op, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	unsent := untrusted || op != nil && (op.Op == "dial" || op.Op == "proxyconnect")
	return &connectionError{cause: transport.Err, unsent: unsent, hopeless: untrusted, onPlatform: c.onPlatform}
}
