package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/internal/links"
)

// Call is a tool call in progress, as tools, approval rules and hooks see it.
type Call struct {
	ID, Name string
	Input    json.RawMessage
	Turn     int
	// RunID and Agent are those of the sub-agent, if one made the call.
	RunID, Agent, Owner string
	// IdempotencyKey is the same each time that this call is run. Pass it to a
	// service that can use it to ignore a repeat.
	IdempotencyKey string
	// Approved is set once a person has approved the call.
	Approved bool
	// AfterPrivate is set if Claude could have seen an attachment, or the result
	// of a [Private] tool, when it wrote the call.
	AfterPrivate bool

	// privateFrom is where the private text came from, as in [exposure].
	privateFrom []string
	team        *team
}

// AfterPrivateBesides is [Call.AfterPrivate], but does not count the results of the
// named tools. It suits a tool that sends text back to the service that gave those.
func (c *Call) AfterPrivateBesides(tools ...string) bool {
	return slices.ContainsFunc(c.privateFrom, func(origin string) bool { return !slices.Contains(tools, origin) })
}

type (
	callKey struct{}
	teamKey struct{}
)

// CallFrom returns the call that ctx was made for. Outside a run it returns an
// empty one, which knows no URL.
func CallFrom(ctx context.Context) *Call {
	if c, ok := ctx.Value(callKey{}).(*Call); ok {
		return c
	}
	return new(Call)
}

// KnownURL returns a URL as the user, a search result or a source on the web
// spelled it, in this run or its sub-agents, or "" if none of them gave it. Any
// other was written by a model or a file, and could carry data out. So could
// Claude's own spelling of a known one: request the URL that is returned.
func (c *Call) KnownURL(url string) string {
	if c.team == nil {
		return ""
	}
	return c.team.exposure.urls.Spelling(url)
}

var errNoRun = errors.New("shirabe: this context does not belong to a run")

// Data returns what was given to [WithData], for the run that ctx belongs to.
func Data[T any](ctx context.Context) (data T, err error) {
	t, ok := ctx.Value(teamKey{}).(*team)
	if !ok {
		return data, errNoRun
	}
	if t.data == nil {
		return data, errors.New("shirabe: this run has no data; start it with WithData")
	}
	if err := json.Unmarshal(t.data, &data); err != nil {
		return data, fmt.Errorf("shirabe: the run's data is not a %T: %w", data, err)
	}
	return data, nil
}

// SoFar returns the run that ctx belongs to as it now stands, from the top
// agent down. It reads the journal, so it survives a resume and is not cheap.
func SoFar(ctx context.Context) (*Result, error) {
	t, ok := ctx.Value(teamKey{}).(*team)
	if !ok {
		return nil, errNoRun
	}
	return ReadResult(ctx, t.journal, t.rootID)
}

// Shared returns the one T that the tools, checks and sub-agents of a run
// share, calling create the first time. It suits a cache: it is not stored, and
// is dropped when the run stops. Outside a run it returns a new one.
func Shared[T any](ctx context.Context, create func() T) T {
	t, ok := ctx.Value(teamKey{}).(*team)
	if !ok {
		return create()
	}
	get, _ := t.shared.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(create))
	return get.(func() T)()
}

// exposure is what a run and its sub-agents have seen that bears on the web tools.
type exposure struct {
	urls links.Set

	mu sync.Mutex
	// origins names each tool that has given private text, and [fromElsewhere]. It only grows.
	origins []string
}

// fromElsewhere is the origin of attachments, and of what is carried over from
// another run. No tool has that name.
const fromElsewhere = ""

func (e *exposure) seePrivate(origin string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(e.origins, origin) {
		e.origins = append(e.origins, origin)
	}
}

// privateFrom returns the origins so far. The caller must not change them.
func (e *exposure) privateFrom() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.origins
}

// see takes in the result of a call of a tool.
func (e *exposure) see(tool string, f *answered) {
	if f.Private {
		e.seePrivate(tool)
	}
	onWeb := func(s Source) bool { return links.Canonical(s.Location) != "" }
	if !slices.ContainsFunc(f.Sources, onWeb) {
		return
	}
	_, sources := readResult(f.blocks, f.Sources)
	for _, s := range sources {
		if onWeb(s) {
			e.urls.Add(s.Location)
			for _, p := range s.Passages {
				e.urls.AddFrom(p)
			}
		}
	}
}

// fromUser notes the URLs in text, unless a model wrote it for a sub-agent.
func (s *state) fromUser(text string) {
	if s.exposure != nil && s.head.Parent == "" {
		s.exposure.urls.AddFrom(text)
	}
}

// toolGrace is how long a tool gets to return once its context is done. After that
// its goroutine is left to end on its own.
const toolGrace = 2 * time.Second

var errToolTimeout = errors.New("the tool ran out of time")

// invocation is a tool call on its way through screening and running.
type invocation struct {
	call *openCall
	info *Call
	// tool is nil if there is none of that name.
	tool *Tool
	// respelled is the input as the schema spells it, if Claude did not.
	respelled string

	// Screening sets one of these if the call may not start.
	refusal *answered
	hold    *held
	// cancel is nil until the call starts.
	cancel context.CancelFunc

	// These belong to the call's goroutine until it has finished.
	result      ToolResult
	err         error
	outOfBudget bool
	took        time.Duration
	// outcomeUnknown is set if it ran out of time, or returned [ErrOutcomeUnknown].
	outcomeUnknown bool
	// unfinished is set if it was interrupted, or is a sub-agent that waits.
	unfinished bool
}

// started is false of a nil invocation.
func (v *invocation) started() bool { return v != nil && v.cancel != nil }

func (v *invocation) context(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, v.info)
}

func (v *invocation) startEvent() ToolStart {
	return ToolStart{ID: v.call.id, Name: v.call.name, Input: json.RawMessage(cmp.Or(v.respelled, v.call.input))}
}

func (v *invocation) held(reason string) *held {
	return &held{Call: v.call.id, Why: WhyApproval, Reason: reason, Respelled: v.respelled}
}

func (v *invocation) errorType() string {
	if v.err == nil || errors.Is(v.err, ErrWaiting) {
		return ""
	}
	return "tool_error"
}

// callTool runs the tool until its own time limit, or until latest if that is
// earlier and not zero.
func (v *invocation) callTool(ctx context.Context, latest time.Time) {
	deadline := time.Now().Add(cmp.Or(v.tool.timeout, DefaultToolTimeout))
	if !latest.IsZero() && latest.Before(deadline) {
		deadline = latest
	}
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errToolTimeout)
	defer cancel()
	var result ToolResult
	done := make(chan error, 1)
	go func() {
		err := errors.New("the tool ended its goroutine")
		defer func() { done <- err }()
		err = protect(func() (err error) {
			result, err = v.tool.call(ctx, v.info.Input)
			return err
		})
	}()
	select {
	case v.err = <-done:
	case <-ctx.Done():
		select {
		case v.err = <-done:
		case <-time.After(toolGrace):
			v.err = ctx.Err()
		}
	}
	if v.err == nil {
		v.result = result
		return
	}
	timedOut := errors.Is(context.Cause(ctx), errToolTimeout)
	if timedOut {
		v.err = errToolTimeout
	}
	v.outcomeUnknown = timedOut || errors.Is(v.err, ErrOutcomeUnknown)
}
