package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/telemetry"
)

// ErrNeedsApproval is how [Hooks.BeforeTool] holds a call for a decision. Wrap it
// to give the reason.
var ErrNeedsApproval = errors.New("needs approval")

// Hooks are called around every request and tool call of an agent and its
// sub-agents, from many goroutines at once. Any may be nil. A panic in one counts
// as its error; that of AfterRequest is only logged.
type Hooks struct {
	// BeforeRequest can stop the run with an error, before anything is sent.
	BeforeRequest func(context.Context, Request) error
	// AfterRequest gets the bill for each attempt, and its error if it failed.
	AfterRequest func(context.Context, Request, Spend, error)
	// BeforeTool is called for each valid call before the tool's own approval
	// rule, and again once a held call is approved. An error denies the call, and
	// Claude is told its text; but see [ErrNeedsApproval].
	BeforeTool func(context.Context, *Call) error
	// AfterTool gets what a tool returned, and returns what is to be stored and
	// sent in its place.
	AfterTool func(context.Context, *Call, ToolResult, error) (ToolResult, error)
}

// Request is one attempt at a request to the API.
type Request struct {
	RunID, Agent, Model string
	// Kind is [StepReply], [StepCompaction] or [StepKeepAlive].
	Kind          StepKind
	Turn, Attempt int
	MaxTokens     int
	// Reserved is the most that it can cost, in dollars.
	Reserved float64
	// Body returns the JSON that is sent.
	Body func() io.Reader
}

// observer tells all who watch a run: its listener, its hooks and those of its
// parents, the log and the metrics.
type observer struct {
	emit      func(Event)
	hooks     []Hooks
	log       *slog.Logger
	telemetry *telemetry.Recorder
	runID     string
}

// warn tells of something that the loop had to do about a failure.
func (o *observer) warn(ctx context.Context, text string) {
	o.log.WarnContext(ctx, text, "run", o.runID)
	o.emit(Notice{text})
}

func (o *observer) beforeRequest(ctx context.Context, info Request) error {
	for _, h := range o.hooks {
		if h.BeforeRequest == nil {
			continue
		}
		if err := protect(func() error { return h.BeforeRequest(ctx, info) }); err != nil {
			return fmt.Errorf("shirabe: a hook stopped the request: %w", err)
		}
	}
	return nil
}

func (o *observer) afterRequest(ctx context.Context, info Request, a attempt, failure error) {
	usage, took := a.spend.Usage, time.Since(a.sent)
	o.log.DebugContext(ctx, "request", "run", info.RunID, "model", info.Model, "kind", info.Kind, "attempt", info.Attempt,
		"stop", a.reply.Stop, "error_type", errorType(failure), "input_tokens", usage.PromptTokens(), "output_tokens", usage.OutputTokens,
		"cost_usd", a.spend.Cost, "ms", took.Milliseconds())
	o.telemetry.Record(ctx, telemetry.Attempt{Model: info.Model, Took: took, Usage: &a.reply.Usage, Cost: a.spend.Cost, ErrorType: errorType(failure)})
	for _, h := range o.hooks {
		if h.AfterRequest == nil {
			continue
		}
		err := protect(func() error {
			h.AfterRequest(ctx, info, a.spend, failure)
			return nil
		})
		if err != nil {
			// The reply is paid for, so the run keeps it and goes on.
			o.log.ErrorContext(ctx, "an AfterRequest hook panicked", "run", info.RunID)
		}
	}
}

// beforeTool returns the first denial, or else the last request for approval.
func (o *observer) beforeTool(ctx context.Context, call *Call) (verdict error) {
	for _, h := range o.hooks {
		if h.BeforeTool == nil {
			continue
		}
		err := protect(func() error { return h.BeforeTool(ctx, call) })
		if errors.Is(err, ErrNeedsApproval) {
			verdict = err
		} else if err != nil {
			return err
		}
	}
	return verdict
}

// afterTool passes what a tool returned through each hook.
func (o *observer) afterTool(ctx context.Context, call *Call, result ToolResult, failure error) (ToolResult, error) {
	for _, h := range o.hooks {
		if h.AfterTool == nil {
			continue
		}
		// If the hook panics, next stays empty, and what it was to redact is not sent.
		var next ToolResult
		shown := passagesByLayout(result.Sources)
		failure = protect(func() (err error) {
			next, err = h.AfterTool(ctx, call, result, failure)
			return err
		})
		result = next
		result.Sources = withoutStaleLayouts(next.Sources, shown)
	}
	return result, failure
}

// protect turns a panic in users' code into an error.
func protect(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}

// errorType names an error for logs and telemetry, which must not have its text.
func errorType(err error) string {
	if err == nil {
		return ""
	}
	if refused, ok := errors.AsType[*APIError](err); ok {
		return cmp.Or(refused.Type, "api_error")
	}
	if api.Broken(err) {
		return "connection_error"
	}
	return cmp.Or(reasonOf(err), string(endingOf(err).Status))
}
