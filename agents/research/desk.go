package research

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/inherit"
	"github.com/shirabe-agent/shirabe/tools/calc"
)

// A desk is one place to look, with the tools for it. Its name is also that of
// its part of the prompt.
type desk struct {
	name, place string
	tools       []shirabe.Tool
}

const (
	webDesk   = "web"
	filesDesk = "files"
)

// desks returns the web, if it is to be used, and then the files.
func (c Config) desks() (desks []desk) {
	if c.Web != nil || c.Search != nil {
		search := shirabe.WebSearch(shirabe.SearchOptions{})
		if c.Search != nil {
			// A search tool of the caller's own may not have this rule.
			search = c.Search.With(shirabe.NeedsApprovalIf(afterPrivate))
		}
		d := desk{webDesk, "on the web", []shirabe.Tool{search}}
		if c.Web != nil {
			d.tools = append(d.tools, c.Web.Tool())
		}
		desks = append(desks, d)
	}
	if c.Docs != nil {
		desks = append(desks, desk{filesDesk, "in the user's files", c.Docs.Tools()})
	}
	return desks
}

func afterPrivate(ctx context.Context, _ struct{}) bool { return shirabe.CallFrom(ctx).AfterPrivate }

func (d desk) has(tool string) bool {
	return slices.ContainsFunc(d.tools, func(t shirabe.Tool) bool { return t.Name() == tool })
}

// delegate is the name of the tool that hands a task to a desk's assistant.
func delegate(desk string) string { return "research_" + desk }

// assistantTurns is enough to search, read and search again a few times over.
const assistantTurns = 12

// assistant returns the sub-agent for a desk. Its tools and prompt do not depend
// on the task, so all its runs share one cached prefix.
func (d desk) assistant(lead shirabe.Config) (shirabe.Tool, error) {
	cfg := inherit.From(lead)
	cfg.Name = delegate(d.name)
	cfg.System = prompt("assistant", "evidence", d.name)
	cfg.Tools = append([]shirabe.Tool{calc.Tool()}, d.tools...)
	cfg.MaxTurns = min(assistantTurns, cmp.Or(lead.MaxTurns, assistantTurns))
	agent, err := shirabe.New(cfg)
	if err != nil {
		return shirabe.Tool{}, err
	}
	tool := agent.AsTool(delegate(d.name), "Have an assistant research one part of the question "+d.place+". Returns its notes and the passages that it cited.")
	if d.name == webDesk && lead.Approve == nil && !slices.ContainsFunc(lead.AllowTools, d.has) {
		// Its calls would be denied one by one, so spare the cost of starting it.
		tool = tool.With(shirabe.NeedsApprovalIf(afterPrivate))
	}
	return tool, nil
}

const webClosed = "The web is closed once private text has been read, since a query or a link could carry it out, and nobody is here to approve this call. " +
	"Finish with what you have, and say what remains to be checked on the web."

// denyLate is the approver of a run that has none. The web tools' own rules hold
// a call that comes after private text, and to wait for a person would leave the
// user with no report. Any other held call waits as usual.
func denyLate(web desk) func(context.Context, shirabe.Pending) (shirabe.Decision, error) {
	return func(_ context.Context, p shirabe.Pending) (shirabe.Decision, error) {
		if p.Why == shirabe.WhyApproval && p.Reason == "" && (web.has(p.Name) || p.Name == delegate(webDesk)) {
			return shirabe.Decision{Reason: webClosed, By: "research policy"}, nil
		}
		return shirabe.Decision{}, shirabe.ErrWaiting
	}
}

var errWebUnfinished = errors.New("reading the files now would close the web to the assistants that are using it; hand out this task again once they have reported")

// webFirst adds to a hook the rule that assistants do not start on the files in
// the same turn as others start on the web.
func webFirst(next func(context.Context, *shirabe.Call) error) func(context.Context, *shirabe.Call) error {
	return func(ctx context.Context, call *shirabe.Call) error {
		if call.Name == delegate(filesDesk) && !call.AfterPrivate {
			run, err := shirabe.SoFar(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(run.ToolCalls, func(c shirabe.ToolCall) bool { return c.Turn == call.Turn && c.Name == delegate(webDesk) }) {
				return errWebUnfinished
			}
		}
		if next == nil {
			return nil
		}
		return next(ctx, call)
	}
}
