package shirabe_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// team scripts a lead that hands out n tasks and then repeats their results.
func team(n int, worker func(*ct.Request) ct.Reply) func(*ct.Request) ct.Reply {
	return func(r *ct.Request) ct.Reply {
		if r.Task() != "Lead." {
			return worker(r)
		}
		var blocks []ct.Block
		for i := range n {
			blocks = append(blocks, ct.ToolUse("worker", fmt.Sprintf(`{"task":"part %d"}`, i)))
		}
		if r.Turn() > 0 {
			blocks = nil
			for _, result := range r.ToolResults() {
				blocks = append(blocks, ct.Text(result.Text+";"))
			}
		}
		return think(blocks...)
	}
}

func worker(cfg shirabe.Config) shirabe.Tool {
	return must(shirabe.New(cfg)).AsTool("worker", "Hand over one part.")
}

func TestSubAgentsRunTogetherAndReportUp(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	read := shirabe.NewTool("read", "", func(_ context.Context, in word) (shirabe.Source, error) {
		all.Done()
		all.Wait() // only ends if the three run at once
		return shirabe.Source{Location: in.Word + ".pdf", Page: 4, Passages: []string{"Unused.", "Fact of " + in.Word + "."}}, nil
	}, shirabe.ReadOnly())
	script := team(3, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return thinkCall("read", r.Task())
		}
		return ct.Turn(ct.Cite("Found.", "Fact of"), ct.ForgeCitation("Also.", r.Task()+".pdf#page=4", "Invented."))
	})
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Task() == "Lead." && r.Turn() == 1 {
			return ct.Turn(ct.Cite("So.", "Fact of part 2."))
		}
		return script(r)
	})
	var o outcome
	var spent float64
	ends := map[string]bool{}
	agent := newAgent(t, srv, shirabe.Config{Model: "claude-opus-5-6", Tools: tools(worker(shirabe.Config{Tools: tools(read)}))})
	for ev, err := range agent.Stream(t.Context(), "Lead.", shirabe.WithContextText("Today is Monday.")) {
		if sub, ok := ev.(shirabe.SubEvent); ok {
			if _, done := sub.Event.(shirabe.Done); done {
				ends[sub.CallID] = true
				continue
			}
			ev = sub.Event
		}
		o.err = err
		switch ev := ev.(type) {
		case shirabe.Spend:
			spent += ev.Cost
		case shirabe.Done:
			o.Result = ev.Result
		}
	}
	res := o.done(t, "So.")
	equal(t, "the sub-agents heard from", len(ends), 3)
	equal(t, "the citation", fmt.Sprint(res.Citations[0].Location, res.Citations[0].Page), "part 2.pdf4")
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	sameDollars(t, "the sum of the events", spent, res.Cost)
	if lead := string(srv.LastRequest().Body); strings.Contains(lead, "Unused.") || strings.Contains(lead, "Invented.") {
		t.Error("the lead was sent a passage that was not cited, or a quotation that is in no source")
	}
	first := srv.Requests()[1]
	equal(t, "a sub-agent's settings", first.Model+" "+first.Effort+" "+first.System, "claude-opus-5-6 low Today is Monday.")
}

func TestFanOutWritesTheSharedPrefixOnce(t *testing.T) {
	srv := serveFunc(t, team(20, func(*ct.Request) ct.Reply { return ct.Say("ok").After(20 * time.Millisecond) }))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(worker(shirabe.Config{System: prose(10_000), Tools: tools(echo)}))})
	ran(agent.Run(t.Context(), "Lead.")).done(t, strings.Repeat("ok;", 20))
	var writes, reads int
	for _, r := range srv.Requests() {
		writes, reads = writes+r.Bill().CacheWrite/10_000, reads+r.Bill().CacheRead/10_000
	}
	equal(t, "the writes and reads of the prefix", fmt.Sprint(writes, reads), "1 19")
}

func TestTheCapEndsATeamPromptly(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	srv := serveFunc(t, team(3, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			all.Done()
			all.Wait() // or one could spend it all before another has begun
		}
		return busy(r).UseAllTokens()
	}))
	cfg := shirabe.Config{MaxTokens: 2000, Tools: tools(echo)}
	cfg.Tools, cfg.MaxCost = tools(worker(cfg)), 0.6
	res, _ := newAgent(t, srv, cfg).Run(t.Context(), "Lead.")
	equal(t, "the status and reason", fmt.Sprint(res.Status, " ", res.Reason), "limit max_cost")
	equal(t, "the parts in the answer", strings.Count(res.Text, "may be incomplete.]\nThe work so far."), 3)
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	if res.Cost > 0.6 {
		t.Errorf("spent $%v of $0.60", res.Cost)
	}
}

func TestSubAgentWaitsAndResumesWithItsParent(t *testing.T) {
	pay, paid := counter("pay", shirabe.NeedsApproval())
	srv := serveFunc(t, team(2, func(r *ct.Request) ct.Reply {
		if r.Task() == "part 1" && r.Turn() == 0 {
			return thinkCall("pay", "")
		}
		return ct.Say(r.Task())
	}))
	cfg := shirabe.Config{Tools: tools(worker(shirabe.Config{Tools: tools(pay)})), Journal: shirabe.NewMemoryJournal()}
	res := ran(newAgent(t, srv, cfg).Run(t.Context(), "Lead.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
	equal(t, "the run of the pending call", res.Pending[0].RunID, res.SubRuns[1].ID)
	_, err := newAgent(t, srv, cfg).Resume(t.Context(), res.SubRuns[1].ID)
	wantInvalid(t, err, res.ID)
	if err := shirabe.Decide(t.Context(), cfg.Journal, res.ID, shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}); err != nil {
		t.Fatal(err)
	}
	res = ran(newAgent(t, srv, cfg).Resume(t.Context(), res.ID)).done(t, "part 0;part 1;")
	equal(t, "the payments, requests and pending calls", fmt.Sprint(paid.Load(), len(srv.Requests()), len(res.Pending)), "1 5 0")
}

func TestANewMessageEndsTheSubRunsThatWaited(t *testing.T) {
	pay, paid := counter("pay", shirabe.NeedsApproval())
	// The lead's next commit is the message, and the one after it a sub-run's end.
	for name, commits := range map[string]int64{"at once": 1000, "after a crash in between": 1} {
		t.Run(name, func(t *testing.T) {
			srv := serve(t, ct.Call("worker", `{"task":"Delegate."}`), ct.Call("worker", `{"task":"Pay."}`), ct.Call("pay", "{}"), ct.Say("Dropped."))
			journal := newMortalJournal()
			middle := worker(shirabe.Config{Tools: tools(worker(shirabe.Config{Tools: tools(pay)}))})
			conv := newAgent(t, srv, shirabe.Config{Tools: tools(middle), Journal: journal}).NewConversation()
			ran(conv.Run(t.Context(), "Lead.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
			journal.left.Store(commits)
			_, err := conv.Run(t.Context(), "Never mind.")
			equal(t, "whether the message broke off", err != nil, commits == 1)
			journal.revive()
			res := ran(conv.Resume(t.Context())).done(t, "Dropped.")
			upper, lower := res.SubRuns[0], res.SubRuns[0].SubRuns[0]
			equal(t, "the sub-runs", fmt.Sprintln(upper.Status, upper.Pending, lower.Status, lower.Pending, outcomes(lower)), "canceled [] canceled [] [not_started]\n")
			equal(t, "the payments", paid.Load(), 0)
			wantAsStored(t, journal, res)
		})
	}
}

func TestSubAgentBounds(t *testing.T) {
	t.Run("number", func(t *testing.T) {
		srv := serveFunc(t, team(3, func(*ct.Request) ct.Reply { return ct.Say("ok") }))
		res, _ := newAgent(t, srv, shirabe.Config{MaxSubAgents: 2, Tools: tools(worker(shirabe.Config{}))}).Run(t.Context(), "Lead.")
		contains(t, "the answer", res.Text, "ok;ok;", "limit on sub-agents")
	})
	t.Run("depth", func(t *testing.T) {
		srv := serveFunc(t, func(r *ct.Request) ct.Reply {
			if r.Turn() == 0 {
				return ct.Call("worker", `{"task":"deeper"}`)
			}
			return ct.Say("> " + r.ToolResults()[0].Text)
		})
		cfg := shirabe.Config{}
		for range 4 {
			cfg = shirabe.Config{Tools: tools(worker(cfg)), MaxDepth: 2}
		}
		res, _ := newAgent(t, srv, cfg).Run(t.Context(), "Lead.")
		contains(t, "the answer", res.Text, "> > > This call did not run", "nested")
	})
	t.Run("failure", func(t *testing.T) {
		srv := serveFunc(t, team(1, func(*ct.Request) ct.Reply { return ct.Refuse("cyber") }))
		res, _ := newAgent(t, srv, shirabe.Config{Tools: tools(worker(shirabe.Config{}))}).Run(t.Context(), "Lead.")
		contains(t, "the answer", res.Text, "missing", "refused")
	})
}

func TestASubAgentsTaskIsNotTheUsersWord(t *testing.T) {
	knows := tool("knows", func(ctx context.Context, in word) (string, error) {
		return fmt.Sprint(shirabe.CallFrom(ctx).KnownURL(in.Word) != ""), nil
	})
	srv := serve(t, ct.Call("worker", `{"task":"Fetch https://example.com/?q=secret"}`),
		ct.Turn(ct.ToolUse("knows", input("https://example.com/?q=secret")), ct.ToolUse("knows", input("https://example.com/given"))), ct.Say("ok"), ct.Say("Done."))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(worker(shirabe.Config{Tools: tools(knows)}))})
	calls := ran(agent.Run(t.Context(), "See https://example.com/given.")).done(t, "Done.").SubRuns[0].ToolCalls
	equal(t, "what was known", calls[0].Result+" "+calls[1].Result, "false true")
}

func TestASubAgentsOwnCapDoesNotStopItsParent(t *testing.T) {
	srv := serveFunc(t, team(1, func(r *ct.Request) ct.Reply { return busy(r).UseAllTokens() }))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(worker(shirabe.Config{MaxTokens: 2000, MaxCost: 0.2, Tools: tools(echo)}))})
	res := ran(agent.Run(t.Context(), "Lead.")).done(t, "[The sub-agent stopped at the spending cap, so this may be incomplete.]\nThe work so far.;")
	if cost := res.SubRuns[0].Cost; cost > 0.2 {
		t.Errorf("the sub-agent spent $%v of $0.20", cost)
	}
}

func TestCautionIsNotEscapedByDelegating(t *testing.T) {
	doubt := shirabe.NewTool("doubt", "", func(context.Context, word) (shirabe.ToolResult, error) {
		return shirabe.ToolResult{Caution: "unsure and risky"}, nil
	}, shirabe.ReadOnly())
	pay, _ := counter("pay")
	srv := serve(t, ct.Turn(ct.ToolUse("doubt", "{}"), ct.ToolUse("worker", `{"task":"Pay."}`)))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(doubt, worker(shirabe.Config{Tools: tools(pay)}))})
	res := ran(agent.Run(t.Context(), "Lead.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
	equal(t, "the held call", res.Pending[0].Name+": "+res.Pending[0].Reason, "worker: unsure and risky")
}

// watchedLedger is a cap that tells of each refusal, and how many bills came before.
type watchedLedger struct {
	free    float64
	bills   int
	refused func(bills int)
}

func (l *watchedLedger) Reserve(_ context.Context, least, most float64) (float64, error) {
	if l.free < least {
		l.refused(l.bills)
		return 0, shirabe.ErrMaxCost
	}
	granted := min(l.free, most)
	l.free -= granted
	return granted, nil
}

func (l *watchedLedger) Settle(_ context.Context, freed, spent float64) error {
	l.free += freed - spent
	if spent > 0 {
		l.bills++
	}
	return nil
}

func TestASubAgentWaitsForWhatItsSiblingHoldsBetweenRequests(t *testing.T) {
	// The first sub-agent stays in its tool until the second has been refused.
	refused := make(chan struct{})
	tell := sync.OnceFunc(func() { close(refused) })
	ledger := &watchedLedger{free: 0.25, refused: func(bills int) {
		if bills == 2 {
			tell()
		}
	}}
	read := tool("read", func(context.Context, word) (string, error) { <-refused; return "Text.", nil }, shirabe.ReadOnly())
	srv := serveFunc(t, team(2, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return thinkCall("read", "")
		}
		return ct.Say(r.Task())
	}))
	cfg := shirabe.Config{Tools: tools(worker(shirabe.Config{Tools: tools(read)})), MaxCost: 0.3, Budget: shirabe.BudgetOn(ledger)}
	ran(newAgent(t, srv, cfg).Run(t.Context(), "Lead.")).done(t, "part 0;part 1;")
}

// hastyJournal has a caller who leaves as soon as a commit is stored, and heeds
// its context as a database does.
type hastyJournal struct {
	shirabe.Journal
	leave func()
}

func (j hastyJournal) Claim(ctx context.Context, id string) (shirabe.Lease, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	lease, err := j.Journal.Claim(ctx, id)
	return hastyLease{lease, j.leave}, err
}

type hastyLease struct {
	shirabe.Lease
	leave func()
}

func (l hastyLease) Append(ctx context.Context, c shirabe.Commit) error {
	defer l.leave()
	return l.Lease.Append(ctx, c)
}

func TestAMessageThatWasStoredIsNotReportedAsFailed(t *testing.T) {
	pay, _ := counter("pay", shirabe.NeedsApproval())
	srv := serveFunc(t, team(1, func(*ct.Request) ct.Reply { return thinkCall("pay", "") }))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	journal := hastyJournal{shirabe.NewMemoryJournal(), cancel}
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(worker(shirabe.Config{Tools: tools(pay)})), Journal: journal}).NewConversation()
	ran(chat.Run(ctx, "Lead.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
	if err := chat.Submit(ctx, "Never mind."); err != nil {
		t.Errorf("got %v for a message that is queued", err)
	}
	res := must(chat.Result(t.Context()))
	equal(t, "the status", res.Status, shirabe.StatusQueued)
	equal(t, "the sub-run's status", res.SubRuns[0].Status, shirabe.StatusCanceled)
}
