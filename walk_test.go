package shirabe_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// TestARandomWalkCanAlwaysBeFinished mixes the ordinary events of a run's life.
// Whatever their order, no request is rejected, no call spins, no side effect
// runs unasked, the cap holds, and the run can still be brought to an answer.
func TestARandomWalkCanAlwaysBeFinished(t *testing.T) {
	walks := 150
	if testing.Short() {
		walks = 30
	}
	for seed := range walks {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			w := newWalk(t, uint64(seed))
			for range 10 {
				w.step()
			}
			w.finish()
		})
	}
}

// mortalJournal stops taking commits after so many, as if the process had died.
type mortalJournal struct {
	shirabe.Journal
	left atomic.Int64
}

func newMortalJournal() *mortalJournal {
	j := &mortalJournal{Journal: shirabe.NewMemoryJournal()}
	j.revive()
	return j
}

func (j *mortalJournal) revive() { j.left.Store(1 << 60) }

func (j *mortalJournal) Create(ctx context.Context, c shirabe.Commit) (shirabe.Lease, error) {
	l, err := j.Journal.Create(ctx, c)
	return mortalLease{l, j}, err
}

func (j *mortalJournal) Claim(ctx context.Context, id string) (shirabe.Lease, error) {
	l, err := j.Journal.Claim(ctx, id)
	return mortalLease{l, j}, err
}

type mortalLease struct {
	shirabe.Lease
	journal *mortalJournal
}

func (l mortalLease) Append(ctx context.Context, c shirabe.Commit) error {
	if l.journal.left.Add(-1) < 0 {
		return errors.New("the process died")
	}
	return l.Lease.Append(ctx, c)
}

type walk struct {
	t       *testing.T
	rng     *rand.Rand
	srv     *ct.Server
	journal *mortalJournal
	chat    *shirabe.Conversation
	limits  shirabe.Limits
	longest int         // tokens in a result
	calm    atomic.Bool // Claude only answers

	mu     sync.Mutex // for the rest, which the API and the tools use too
	script *rand.Rand
	trail  []string
	// leave is how many more times each call may run: once unasked if it needs no
	// approval, and once for each approval.
	leave map[string]int
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func newWalk(t *testing.T, seed uint64) *walk {
	w := &walk{t: t, rng: rand.New(rand.NewPCG(seed, 1)), script: rand.New(rand.NewPCG(seed, 2)), journal: newMortalJournal(), leave: map[string]int{}, longest: 1500}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(strings.Join(w.trail, "\n"))
		}
	})
	w.srv = serveFunc(t, w.reply)
	w.limits = shirabe.Limits{MaxCost: pick(w.rng, 0.5, 2, 20), MaxTurns: pick(w.rng, 2, 4, 8), MaxToolCalls: pick(w.rng, 2, 50)}
	own := tools(
		echo.With(shirabe.StartEarly()),
		tool("read", func(context.Context, word) (string, error) { return prose(w.longest), nil }, shirabe.ReadOnly()),
		w.effect("write", 1), w.effect("pay", 0).With(shirabe.NeedsApproval()),
	)
	helper := newAgent(t, w.srv, shirabe.Config{Tools: own, MaxTurns: 3})
	cfg := shirabe.Config{
		System: "Work.", Tools: append(slices.Clip(own), helper.AsTool("helper", "Help.")), Journal: w.journal,
		MaxCost: w.limits.MaxCost, MaxTurns: w.limits.MaxTurns, MaxToolCalls: w.limits.MaxToolCalls,
		CompactAt: pick(w.rng, 0, 2000), Fallbacks: pick(w.rng, nil, []string{"claude-opus-5-6"}, []string{"claude-sonnet-5"}),
		Threads: w.rng.IntN(5) == 0,
	}
	if w.rng.IntN(2) == 0 {
		cfg.Tools = append(cfg.Tools, shirabe.WebSearch(shirabe.SearchOptions{MaxUses: 1}))
	}
	if w.rng.IntN(3) == 0 {
		cfg.Check = func(context.Context, *shirabe.Result) (shirabe.Verdict, error) {
			return shirabe.Verdict{Repair: "Mend it."}, nil
		}
	}
	if w.rng.IntN(4) == 0 {
		// Typed output compacts within a request, and not below 50,000 tokens.
		cfg.Output, w.longest = shirabe.OutputOf[word](), pick(w.rng, 1500, 20_000)
	}
	w.chat = newAgent(t, w.srv, cfg).NewConversation()
	w.drive("first message", w.chat.Stream(t.Context(), "Begin."))
	return w
}

func (w *walk) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trail = append(w.trail, fmt.Sprintf(format, args...))
}

// effect is a tool with a side effect, each call of which may run so often unasked.
func (w *walk) effect(name string, unasked int) shirabe.Tool {
	return tool(name, func(ctx context.Context, _ word) (string, error) {
		id := shirabe.CallFrom(ctx).ID
		w.mu.Lock()
		defer w.mu.Unlock()
		w.leave[id]--
		if w.leave[id]+unasked < 0 {
			w.t.Errorf("%s ran once more than was approved", name)
		}
		return "Done.", ctx.Err()
	})
}

func (w *walk) reply(req *ct.Request) ct.Reply {
	if w.calm.Load() {
		return think(ct.Text(input("end")))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	call := func() ct.Block {
		name := pick(w.script, "echo", "read", "write", "pay", "helper")
		if name == "helper" {
			return ct.ToolUse(name, `{"task":"Help."}`)
		}
		return ct.ToolUse(name, input(pick(w.script, "a", "b")))
	}
	type named struct {
		name  string
		reply ct.Reply
	}
	replies := []named{
		{"answer", think(ct.Text(input("answer")))},
		{"call", think(call())},
		{"calls", think(ct.Text("Working."), call(), call(), call())},
		{"calls", think(call(), call())},
		{"empty", ct.Turn()},
		{"cut text", think(ct.Text("Half of")).StopWith("max_tokens").UseAllTokens()},
		{"cut call", think(call()).StopWith("max_tokens")},
		{"refusal", ct.Refuse("cyber")},
		pick(w.script,
			named{"late refusal", ct.Refuse("cyber", ct.Text("Well"), call())},
			named{"dropped", think(call(), ct.Text("Lost words.")).Cut()},
			named{"overloaded", ct.Fail(529)},
			named{"forbidden", ct.Fail(403)},
			named{"window", think(ct.Text("No room")).StopWith("model_context_window_exceeded")},
			named{"schema", think(call()).StopWith("schema_enforcement_failed")},
			named{"too long", ct.Fail(400).WithMessage("prompt is too long: 2 tokens > 1 maximum")},
		),
	}
	if slices.Contains(req.Tools, "web_search") {
		replies = append(replies,
			named{"pause", think(ct.WebSearchCall("q"))},
			named{"pause after a result", think(ct.WebSearch("q"), ct.Text("So far")).StopWith("pause_turn")},
			named{"search and call", think(ct.WebSearchCall("q"), call())},
		)
	}
	next := pick(w.script, replies...)
	w.trail = append(w.trail, fmt.Sprintf("    %s (%.6s): %s", req.Model, req.Task(), next.name))
	return next.reply
}

func (w *walk) steer() {
	s := pick(w.rng,
		shirabe.Steering{Message: "Also this."},
		shirabe.Steering{Instructions: "Be brief."},
		shirabe.Steering{Effort: pick(w.rng, shirabe.EffortLow, shirabe.EffortHigh)},
		shirabe.Steering{Model: pick(w.rng, "claude-sonnet-5-6", "claude-opus-5-6", "claude-sonnet-5", "claude-haiku-4-5")},
		shirabe.Steering{RemoveTools: []string{pick(w.rng, "read", "extra", "web_search")}},
		shirabe.Steering{AddTools: tools(w.effect("extra", 1))},
	)
	w.note("  steer %q %q %s %s -%v +%d", s.Message, s.Instructions, s.Effort, s.Model, s.RemoveTools, len(s.AddTools))
	if err := w.chat.Steer(s); err != nil {
		w.t.Fatal(err)
	}
}

func (w *walk) step() {
	ctx := w.t.Context()
	switch w.rng.IntN(11) {
	case 0, 1, 2:
		w.drive("message", w.chat.Stream(ctx, "Next.", shirabe.WithContextText(pick(w.rng, "", "", "Monday", "Tuesday"))))
	case 3, 4:
		w.drive("resume", w.chat.StreamResume(ctx))
	case 5:
		w.limits.MaxCost, w.limits.MaxTurns, w.limits.MaxToolCalls = w.limits.MaxCost+1, w.limits.MaxTurns+2, w.limits.MaxToolCalls+2
		w.drive("resume with more", w.chat.StreamResume(ctx, shirabe.WithLimits(w.limits)))
	case 6, 7:
		w.decide(w.rng.IntN(4) > 0)
		w.drive("resume", w.chat.StreamResume(ctx))
	case 8:
		w.steer()
	case 10:
		w.note("submit: %v", w.chat.Submit(ctx, "Queued."))
	case 9:
		w.note("cancel the stored run: %v", shirabe.Cancel(ctx, w.journal, w.chat.ID()))
	}
}

func (w *walk) decide(approve bool) {
	for _, p := range must(w.chat.Result(w.t.Context())).Pending {
		w.note("decide %s (%s): %v", p.Name, p.Why, approve)
		if err := w.chat.Decide(w.t.Context(), shirabe.Decision{CallID: p.ID, Approve: approve}); err != nil {
			w.t.Fatal(err)
		}
		if approve {
			w.leave[p.ID]++
		}
	}
}

// drive works through one call, which may crash, be left or be steered.
func (w *walk) drive(what string, events iter.Seq2[shirabe.Event, error]) {
	w.note("%s", what)
	leaveAt, steerAt := w.rng.IntN(40), w.rng.IntN(30)
	if w.rng.IntN(4) == 0 {
		w.journal.left.Store(w.rng.Int64N(8))
	}
	defer w.journal.revive()
	before, seen := len(w.srv.Requests()), 0
	for ev, err := range events {
		if err != nil {
			w.note("  %v", err)
		}
		switch ev.(type) {
		case shirabe.TextDelta, shirabe.ThinkingDelta:
			if w.rng.IntN(4) > 0 {
				continue
			}
		}
		seen++
		if seen == steerAt {
			w.steer()
		}
		if seen == leaveAt {
			w.note("  left at %T", ev)
			break
		}
		if len(w.srv.Requests())-before > 10*w.limits.MaxTurns+10 {
			w.t.Fatal("the loop spins")
		}
	}
	if rejected := w.srv.Rejected(); len(rejected) > 0 {
		w.t.FailNow() // the server's clean-up says why
	}
	if drift := must(w.chat.Drift(w.t.Context())); drift != "" {
		w.t.Fatalf("the conversation's state is not the journal's:\n%s", drift)
	}
	if bill := w.srv.Bill().Dollars; bill > w.limits.MaxCost {
		w.t.Fatalf("the bill is $%g, over the cap of $%g", bill, w.limits.MaxCost)
	}
}

// finish resumes the run until it needs a new message, if it does, and sends one.
func (w *walk) finish() {
	w.calm.Store(true)
	ctx := w.t.Context()
	for round := range 20 {
		plenty := shirabe.WithLimits(shirabe.Limits{MaxCost: float64(1000 + round), MaxTurns: 1000, MaxToolCalls: 1000})
		w.decide(true)
		res, err := w.chat.Resume(ctx, plenty)
		w.note("finish: %v", err)
		switch {
		case errors.Is(err, shirabe.ErrWaiting), errors.Is(err, shirabe.ErrInvalid):
			continue // a further call waits, or a queued steering did not fit
		case errors.Is(err, shirabe.ErrRefused), errors.Is(err, shirabe.ErrBadOutput):
			res, err = w.chat.Run(ctx, "Something else.", plenty)
			if errors.Is(err, shirabe.ErrInvalid) {
				continue
			}
		case err != nil && round < 5:
			continue // an ending that was due before the limits rose
		}
		if err != nil || res.Status != shirabe.StatusDone {
			w.t.Fatalf("the run cannot be finished: %v", err)
		}
		for err = shirabe.ErrInvalid; errors.Is(err, shirabe.ErrInvalid); {
			res, err = w.chat.Run(ctx, "Last.", plenty)
		}
		ran(res, err).done(w.t, input("end"))
		wantAsStored(w.t, w.journal, res)
		for _, sub := range res.SubRuns {
			if slices.Contains([]shirabe.Status{shirabe.StatusWaiting, shirabe.StatusRunning}, sub.Status) {
				w.t.Errorf("a sub-run is left %s", sub.Status)
			}
		}
		if !res.Estimated {
			sameDollars(w.t, "the cost", res.Cost, w.srv.Bill().Dollars)
		}
		return
	}
	w.t.Fatal("the run never finished")
}
