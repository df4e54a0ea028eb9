package shirabe

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/schema"
)

type delegation struct {
	Task string `json:"task" jsonschema:"the whole task; the agent sees nothing else of this conversation"`
}

// AsTool makes the agent a sub-agent: a tool that takes a task and returns the
// answer, with the passages that it cited as sources.
//
// Calls run in parallel. Each is a run of its own in the parent's journal, and
// draws on the parent's cap as well as its own. Its events, sources and cost
// appear in the parent's. If it waits for a decision, so does the parent, and
// they resume together. If it stops at a limit, the parent gets the work so far;
// if that was the parent's cap, the parent too ends with [ErrMaxCost].
func (a *Agent) AsTool(name, description string, options ...ToolOption) Tool {
	t := Tool{name: name, description: description, agent: a}
	t.input, t.err = schema.For(reflect.TypeFor[delegation]())
	return t.With(options...)
}

// subAgentTokens is the room that is held for the answer of each sub-agent.
const subAgentTokens = 24_000

// holdRoomForSubAgents keeps them from spending the money that it will take to
// read their answers.
func (r *run) holdRoomForSubAgents(ctx context.Context, calls []*openCall) error {
	var tokens int
	for _, c := range calls {
		if t := r.tool(c.name); t != nil && t.delegates() && c.result == nil {
			tokens += subAgentTokens
		}
	}
	if tokens == 0 {
		return nil
	}
	return r.holdFor(ctx, min(r.wrapUpPrice(tokens), r.wrapUpPrice(0)+r.state.limits.MaxCost/10), true)
}

// delegate stores the id of a job's sub-run, unless it has one from before, and
// returns the work of driving it.
func (r *run) delegate(ctx context.Context, j *job) (func(context.Context) (ToolResult, error), error) {
	agent, task := j.tool.agent, gjson.Get(j.call.input, "task").Str
	if j.tool.search != nil {
		agent, task = j.tool.search.searcher(), gjson.Get(j.call.input, "query").Str
	}
	if j.call.subRun == "" {
		if err := r.commit(ctx, &intended{Call: j.call.id, SubRun: newRunID()}); err != nil {
			return nil, err
		}
		if j.tool.agent != nil {
			r.team.subAgents.Add(1)
		}
	}
	id, parent := j.call.subRun, r.bequest(r.wrapUpAt)
	return func(ctx context.Context) (ToolResult, error) {
		res, err := agent.runBelow(ctx, &parent, id, task, func(ev Event) {
			r.inbox <- delivery{event: SubEvent{Name: j.call.name, CallID: j.call.id, Event: ev}}
		})
		j.starved = res != nil && res.OutOfBudget
		return handOver(res, err, agent.searcher)
	}, nil
}

// bequest is what a sub-agent that must end by deadline inherits.
func (r *run) bequest(deadline time.Time) lineage {
	l := r.lineage
	l.depth, l.parentID, l.parentModel, l.deadline = r.depth+1, r.state.id, r.state.settings.Model, deadline
	l.parentPurse = &r.purse
	return l
}

// runBelow starts or resumes the sub-run with that id.
func (a *Agent) runBelow(ctx context.Context, parent *lineage, id, task string, emit func(Event)) (*Result, error) {
	sub := &Conversation{agent: a, id: id, journal: parent.team.journal, tools: a.tools, oneShot: true}
	return sub.drive(ctx, input{message: task}, parent, emit)
}

// handOver turns what a sub-agent did into its parent's tool result.
func handOver(res *Result, err error, listSources bool) (ToolResult, error) {
	if errors.Is(err, ErrWaiting) || errors.Is(err, ErrJournal) {
		return ToolResult{}, err
	}
	if errors.Is(err, ErrBusy) {
		return ToolResult{}, &journalError{err} // its last lease has yet to run out
	}
	if err != nil && (res == nil || res.Status != StatusLimit || res.Text == "") {
		return ToolResult{}, fmt.Errorf("the sub-agent gave no answer, so this part of the work is missing: %s", strings.TrimPrefix(err.Error(), "shirabe: "))
	}
	out := ToolResult{Text: res.Text, Sources: citedSources(res)}
	if res.Output != nil {
		out.Text = string(res.Output)
	}
	if listSources {
		for _, s := range res.Sources {
			out.Text += fmt.Sprintf("\n- %s: %s", s.Title, s.Location)
		}
	}
	if err != nil {
		out.Text = "[The sub-agent stopped at " + limitOf(err).name + ", so this may be incomplete.]\n" + out.Text
	}
	return out, nil
}

// citedSources returns the stored passages that an answer cites, so that the
// parent can cite the originals. What a citation claims to quote is passed on
// only where the source's text cannot be known, and is marked so.
func citedSources(res *Result) (cited []Source) {
	for _, c := range res.Citations {
		quote := squeeze(c.Quote)
		for _, s := range res.Sources {
			if s.Location != c.Location || s.Page != c.Page && s.Page != 0 || quote == "" {
				continue
			}
			passages := slices.DeleteFunc(slices.Clone(s.Passages), func(p string) bool {
				p = squeeze(p)
				return !strings.Contains(quote, p) && !strings.Contains(p, quote)
			})
			if s.Opaque && len(s.Passages) == 0 {
				s.Page, passages = c.Page, []string{c.Quote}
			}
			cited = addPassages(cited, s, passages)
		}
	}
	return cited
}

func addPassages(sources []Source, s Source, passages []string) []Source {
	if len(passages) == 0 {
		return sources
	}
	i := slices.IndexFunc(sources, func(t Source) bool { return t.Location == s.Location && t.Page == s.Page && t.Opaque == s.Opaque })
	if i < 0 {
		s.Passages = nil
		i, sources = len(sources), append(sources, s)
	}
	for _, p := range passages {
		if !slices.Contains(sources[i].Passages, p) {
			sources[i].Passages = append(sources[i].Passages, p)
		}
	}
	return sources
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }
