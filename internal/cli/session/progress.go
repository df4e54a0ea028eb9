package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// progress tells of a run on standard error: what has happened in the log, and
// what is happening in a live view.
//
// The text of a reply appears only in the view, which leaves no trace. A retry,
// a tool call or a repair may yet show that it was not the answer.
type progress struct {
	log      *term.Screen
	indexing *host.IndexProgress
	opts     *flags.Options
	began    time.Time
	// drafts is whether the view shows text as it is written.
	drafts bool
	// reached is whether the API has been heard from.
	reached bool

	mu        sync.Mutex
	cost, cap float64
	top       activity
}

// activity is what an agent is doing.
type activity struct {
	doing   string
	thought strings.Builder
	draft   strings.Builder
	calls   []*runningCall
}

type runningCall struct {
	id, label string
	sub       activity
}

// newProgress takes the run as it stands, or nil for a new one.
func newProgress(h *host.Host, o *flags.Options, run *shirabe.Result) *progress {
	p := &progress{log: h.Log, indexing: &h.Indexing, opts: o, began: time.Now()}
	p.drafts = !o.JSON && !o.Quiet && term.IsTerminal(os.Stdout)
	p.top.doing = "Starting"
	if run != nil {
		p.cost = run.Cost
	}
	return p
}

// A logLine waits to be printed until the lock is free, since printing redraws the
// view, which takes that lock.
type logLine struct {
	style term.Style
	text  string
}

func (p *progress) note(ev shirabe.Event) {
	p.mu.Lock()
	lines := p.apply(&p.top, "", ev)
	p.mu.Unlock()
	for _, line := range lines {
		p.log.Print(line.style, line.text)
	}
}

// apply updates the activity of the agent that an event is from, and returns what
// to log of it.
func (p *progress) apply(a *activity, indent string, ev shirabe.Event) (lines []logLine) {
	say := func(style term.Style, text string) {
		if !p.opts.Quiet {
			lines = append(lines, logLine{style, indent + term.Clip(text, cmp.Or(p.log.Format().Width, 200)-len(indent))})
		}
	}
	endThought := func() {
		if thought := strings.TrimSpace(a.thought.String()); p.opts.ShowThinking && thought != "" {
			wrapped := p.log.Format().Wrap(0, indent+"┊ ", thought)
			lines = append(lines, logLine{term.Dim, strings.Join(wrapped, "\n")})
		}
		a.thought.Reset()
	}

	switch ev := ev.(type) {
	case shirabe.Start:
		if a == &p.top {
			p.cap = ev.Limits.MaxCost
		}
	case shirabe.TurnStart:
		a.draft.Reset()
		a.doing = "Waiting for " + ev.Model
	case shirabe.ThinkingDelta:
		if ev.Text == "" {
			endThought()
		}
		a.thought.WriteString(ev.Text)
		a.doing = "Thinking"
		p.reached = true
	case shirabe.TextDelta:
		endThought()
		if p.drafts && a == &p.top {
			a.draft.WriteString(ev.Text)
		}
		a.doing = "Writing"
		p.reached = true
	case shirabe.ToolStart:
		endThought()
		a.calls = append(a.calls, &runningCall{id: ev.ID, label: output.CallLabel(ev.Name, ev.Input)})
		a.doing = "Using tools"
		p.reached = true
	case shirabe.ToolEnd:
		a.calls = slices.DeleteFunc(a.calls, func(c *runningCall) bool { return c.id == ev.ID })
		if label := output.CallLabel(ev.Name, ev.Input); ev.IsError {
			say(term.Yellow, "✗ "+term.Clip(label, 60)+": "+ev.Result)
		} else {
			say(term.Dim, "✓ "+label)
		}
	case shirabe.Spend:
		p.cost += ev.Cost
	case shirabe.Retry:
		*a = activity{doing: fmt.Sprintf("Trying again in %s: %s", output.Elapsed(ev.Wait.Milliseconds()), exit.Message(ev.Err))}
		// An API that cannot be reached at all ends in one line, not one for each try.
		if _, answered := errors.AsType[*shirabe.APIError](ev.Err); answered || p.reached {
			say(term.Yellow, a.doing)
		}
	case shirabe.Notice:
		endThought()
		say(term.Yellow, ev.Text)
	case shirabe.Done:
		endThought()
	case shirabe.SubEvent:
		return p.apply(a.subAgent(ev), indent+"  ", ev.Event)
	}
	return lines
}

func (a *activity) subAgent(ev shirabe.SubEvent) *activity {
	i := slices.IndexFunc(a.calls, func(c *runningCall) bool { return c.id == ev.CallID })
	if i < 0 {
		i = len(a.calls)
		a.calls = append(a.calls, &runningCall{id: ev.CallID, label: ev.Name})
	}
	return &a.calls[i].sub
}

func (p *progress) view(f term.Format, height int) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := p.top.callLines(f, "")
	if most := max(height/2, 1); len(status) > most {
		status = append(status[:most-1], f.Paint(term.Dim, fmt.Sprintf("  and %d more", len(status)-most+1)))
	}
	status = append(status, p.indexing.View(f, height)...)

	since := time.Since(p.began)
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := spinner[int(since.Milliseconds()/100)%len(spinner)]
	meter := fmt.Sprintf("%c %s of $%g%s%v ", frame, output.Dollars(p.cost), p.cap, output.Separator, since.Truncate(time.Second))
	status = append(status, f.Paint(term.Cyan, meter)+f.Paint(term.Dim, " "+term.Clip(p.top.summary(), f.Width-term.Width(meter)-2)))
	if draft := f.MarkdownTail(p.top.draft.String(), height-len(status)-1); len(draft) > 0 {
		return slices.Concat(draft, []string{""}, status)
	}
	return status
}

func (a *activity) callLines(f term.Format, indent string) (lines []string) {
	for _, c := range a.calls {
		label := c.label
		if c.sub.doing != "" {
			label = term.Clip(label, f.Width/2) + output.Separator + c.sub.summary()
		}
		lines = append(lines, f.Paint(term.Dim, indent+"… "+term.Clip(label, f.Width-len(indent)-3)))
		lines = append(lines, c.sub.callLines(f, indent+"  ")...)
	}
	return lines
}

// summary says what the agent is doing, with the latest sentence of a thought.
func (a *activity) summary() string {
	thought := strings.TrimRight(a.thought.String(), " \n.。")
	for _, end := range []string{"\n", ". ", "。"} {
		if i := strings.LastIndex(thought, end); i >= 0 {
			thought = thought[i+len(end):]
		}
	}
	if thought == "" {
		return a.doing
	}
	return a.doing + ": " + thought
}
