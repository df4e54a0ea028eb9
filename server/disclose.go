package server

import (
	"context"
	"crypto/tls"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/disclose"
)

// A tenant is told that something failed, and the operator's log says where and
// why. Reasons and failed requests are stored whole, and cut on their way out. A
// tool's error is cut before it is stored, since Claude reads it and could repeat it.

// readResult is [shirabe.ReadResult] for a tenant.
func readResult(ctx context.Context, j shirabe.Journal, id string) (*shirabe.Result, error) {
	res, err := shirabe.ReadResult(ctx, j, id)
	if err == nil {
		discloseResult(res)
	}
	return res, err
}

// discloseResult cuts the failures in a run and its sub-runs.
func discloseResult(res *shirabe.Result) {
	res.Reason = disclose.Reason(res.Status, res.Reason)
	for i := range res.Steps {
		discloseStep(&res.Steps[i])
	}
	for _, sub := range res.SubRuns {
		discloseResult(sub)
	}
}

// readUpdate is [shirabe.ReadUpdate] for a tenant.
func readUpdate(e shirabe.Entry) (shirabe.Update, error) {
	u, err := shirabe.ReadUpdate(e)
	u.Reason = disclose.Reason(u.Status, u.Reason)
	discloseStep(&u.Step)
	return u, err
}

// reasonCodeOf returns the code of an end or of a failed request, and otherwise "".
func reasonCodeOf(u shirabe.Update) string {
	if u.Kind == shirabe.StepFailed {
		return disclose.FailureCode(u.Text)
	}
	return disclose.ReasonCode(u.Status, u.Reason, u.OutOfBudget)
}

func discloseStep(s *shirabe.Step) {
	switch {
	case s.Kind == shirabe.StepFailed:
		s.Text = disclose.Failure(s.Text)
	case s.Kind == shirabe.StepNote && strings.HasPrefix(s.Text, "Withdrew "):
		// The rest repeats a failure, which has a step of its own.
		s.Text, _, _ = strings.Cut(s.Text, ":")
	}
}

// withFailuresCut adds to hooks the logging of failed requests and the cutting of tools'
// errors. The hooks that are given still get each error whole.
func withFailuresCut(given shirabe.Hooks, log *slog.Logger) shirabe.Hooks {
	hooks := given
	hooks.AfterRequest = func(ctx context.Context, r shirabe.Request, s shirabe.Spend, err error) {
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "a request to Claude failed", "run", r.RunID, "model", r.Model, "attempt", r.Attempt, "error", err)
		}
		if given.AfterRequest != nil {
			given.AfterRequest(ctx, r, s, err)
		}
	}
	hooks.AfterTool = func(ctx context.Context, call *shirabe.Call, result shirabe.ToolResult, err error) (shirabe.ToolResult, error) {
		if given.AfterTool != nil {
			result, err = given.AfterTool(ctx, call, result, err)
		}
		if err == nil {
			return result, nil
		}
		public := publicToolError(err)
		if public != err.Error() {
			log.WarnContext(ctx, "a tool failed", "run", call.RunID, "tool", call.Name, "call", call.ID, "error", err)
		}
		return result, &cutError{public, err}
	}
	return hooks
}

// cutError is an error under a shorter text.
type cutError struct {
	text  string
	cause error
}

func (e *cutError) Error() string { return e.text }
func (e *cutError) Unwrap() error { return e.cause }

// publicToolError keeps what a tool wrote for Claude, and drops what it passed on
// from the system or from a service of the operator's.
func publicToolError(err error) string {
	text := err.Error()
	if m := passedOn().FindStringSubmatch(text); m != nil {
		if m[1] != "" {
			return m[1] + disclose.Failure(text[len(m[1]):])
		}
		return m[2] + ": the server's log has the cause"
	}
	cause := systemCause(err)
	if cause == nil {
		return text
	}
	before, _, found := strings.Cut(text, cause.Error())
	if !found {
		before = ""
	}
	return before + "a connection or a file failed; the server's log has the cause"
}

// passedOn matches the errors that quote their cause and do not wrap it: a
// sub-agent's, and then those of a panic, an MCP server and a search provider.
var passedOn = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(the sub-agent gave no answer[^:]*: )|(panic|MCP server ".*?" (?:cannot|did not|failed)[^:]*|Brave|SearXNG|SerpAPI|Tavily): )`)
})

// systemCause returns the outermost error in err's tree that names an address, a
// path or a program, or nil.
func systemCause(err error) error {
	switch e := err.(type) { //nolint:errorlint // this walks the tree
	case *url.Error, *net.OpError, *net.DNSError, *tls.CertificateVerificationError, *fs.PathError, *os.LinkError, *exec.Error:
		return err
	case interface{ Unwrap() error }:
		return systemCause(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			if cause := systemCause(part); cause != nil {
				return cause
			}
		}
	}
	return nil
}
