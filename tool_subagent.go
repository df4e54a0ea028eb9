package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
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

const webSearchName = "web_search"

// SearchOptions narrow [WebSearch].
type SearchOptions struct {
	// MaxUses caps the searches in one request, each of which is reserved for.
	// Zero means 3.
	MaxUses int
	// Sites and ExcludeSites are domains. The API takes only one of the lists.
	Sites, ExcludeSites []string
}

type searchQuery struct {
	Query string `json:"query" jsonschema:"what to search the web for"`
}

// WebSearch is Claude's server-side search, which needs no other key. The pages
// that it reads are encrypted, so its sources are [Source.Opaque], and their
// length is the one cost that the cap cannot bound in advance.
//
// A server-side call cannot be held. So in a run that can see private text it is
// made by a sub-agent, which is told only the query and, once private text has
// been seen, starts only on approval.
func WebSearch(o SearchOptions) Tool {
	t := Tool{name: webSearchName, search: &o, description: "Search the web. Returns excerpts that you can cite, and the URLs of the results."}
	t.input, t.err = schema.For(reflect.TypeFor[searchQuery]())
	if o.MaxUses < 0 || len(o.Sites) > 0 && len(o.ExcludeSites) > 0 {
		t.err = errors.New("server-side search takes sites to keep or sites to exclude, not both, and MaxUses cannot be negative")
	}
	return t.With(NeedsApprovalIf(func(ctx context.Context, _ searchQuery) bool { return CallFrom(ctx).AfterPrivate }))
}

func (o *SearchOptions) definition() definition {
	uses := cmp.Or(o.MaxUses, 3)
	// This version runs on every model and platform that has the tool, and puts
	// no code execution between the search and its citations.
	text, _ := json.Marshal(struct {
		Type    string   `json:"type"`
		Name    string   `json:"name"`
		MaxUses int      `json:"max_uses"`
		Allowed []string `json:"allowed_domains,omitempty"`
		Blocked []string `json:"blocked_domains,omitempty"`
	}{"web_search_20250305", webSearchName, uses, o.Sites, o.ExcludeSites})
	return definition{Name: webSearchName, JSON: string(text), Searches: uses}
}

const searcherPrompt = "The user's message is a web search query. Search for it, once unless that finds nothing. " +
	"Report what the results say that bears on it, citing each point. Add nothing from memory, and if nothing relevant is found, say so."

// searcher returns the sub-agent that searches on behalf of another.
func (o *SearchOptions) searcher() *Agent {
	own := *o
	own.MaxUses = min(2, cmp.Or(o.MaxUses, 2))
	// The options were checked with the parent's tools.
	a, _ := New(Config{Name: webSearchName, System: searcherPrompt, Tools: []Tool{WebSearch(own)}, MaxTurns: 4})
	a.searcher = true
	return a
}

// subAgentTokens is the room that is held for the answer of each sub-agent.
const subAgentTokens = 24_000

// holdRoomForSubAgents keeps them from spending the money that it will take to
// read their answers.
func (t *toolRunner) holdRoomForSubAgents(ctx context.Context, calls []*openCall) error {
	var tokens int
	for _, c := range calls {
		if tool := t.find(c.name); tool != nil && tool.delegates() && c.unanswered() {
			tokens += subAgentTokens
		}
	}
	if tokens == 0 {
		return nil
	}
	most := t.budget.wrapUpPrice(0) + t.state.limits.MaxCost/10
	return t.budget.holdForWrapUp(ctx, min(t.budget.wrapUpPrice(tokens), most), true)
}

// delegate stores the id of a call's sub-run, unless it has one from before, and
// returns the work of driving it. A sub-agent keeps to the deadline itself, and
// always reports back.
func (t *toolRunner) delegate(ctx context.Context, v *invocation) (work func(context.Context), err error) {
	c := v.call
	agent, task := v.tool.agent, gjson.Get(c.input, "task").Str
	if v.tool.search != nil {
		agent, task = v.tool.search.searcher(), gjson.Get(c.input, "query").Str
	}
	if c.subRun == "" {
		if err := t.writer.commit(ctx, &intended{Call: c.id, SubRun: newRunID()}); err != nil {
			return nil, err
		}
		if v.tool.agent != nil {
			t.lineage.team.subAgents.Add(1)
		}
	}
	id, parent := c.subRun, t.lineageBelow(t.deadlines.wrapUp)
	emit := func(ev Event) { t.events <- SubEvent{Name: c.name, CallID: c.id, Event: ev} }
	return func(ctx context.Context) {
		res, err := agent.runBelow(ctx, parent, id, input{message: task}, emit)
		v.outOfBudget = res != nil && res.OutOfBudget
		v.result, v.err = subAgentResult(res, err, agent.searcher)
		v.unfinished = errors.Is(v.err, ErrWaiting)
	}, nil
}

// lineageBelow is what a sub-agent that must end by deadline inherits.
func (t *toolRunner) lineageBelow(deadline time.Time) *lineage {
	l := *t.lineage
	l.depth++
	l.parentID = t.state.id
	l.parentModel = t.state.settings.Model
	l.budget = t.budget.caps
	l.parentReservation = t.budget.reservation
	l.deadline = deadline
	return &l
}

// runBelow starts or resumes the sub-run with that id.
func (a *Agent) runBelow(ctx context.Context, parent *lineage, id string, in input, emit func(Event)) (*Result, error) {
	sub := &Conversation{agent: a, id: id, journal: parent.team.journal, tools: a.tools}
	sub.oneShot.Store(true)
	return sub.drive(ctx, in, parent, emit)
}

// subAgentResult turns what a sub-agent did into its parent's tool result.
func subAgentResult(res *Result, err error, listSources bool) (ToolResult, error) {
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
		// The layout stays with the sub-agent's own source, which the parent's result has too.
		s.Passages, s.Layout = nil, nil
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
