package shirabe_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestRunReportsEverything(t *testing.T) {
	srv := serve(t,
		ct.Turn(ct.Thinking("考えます"), ct.Text("Checking."), ct.ToolUse("echo", input("経費"))),
		ct.Turn(ct.Thinking("Now I know."), ct.Text("It is "), ct.Text("done.")))
	var kinds []string
	var res *shirabe.Result
	var spent float64
	for ev, err := range newAgent(t, srv, shirabe.Config{System: prose(2000), Tools: tools(echo)}).Stream(t.Context(), "Go.") {
		if err != nil {
			t.Fatal(err)
		}
		if kind := strings.TrimPrefix(fmt.Sprintf("%T", ev), "shirabe."); len(kinds) == 0 || kinds[len(kinds)-1] != kind {
			kinds = append(kinds, kind)
		}
		switch ev := ev.(type) {
		case shirabe.Spend:
			spent += ev.Cost
		case shirabe.Done:
			res = ev.Result
		}
	}
	equal(t, "the events", strings.Join(kinds, " "), "Start TurnStart ThinkingDelta TextDelta Spend ToolStart ToolEnd TurnStart ThinkingDelta TextDelta Spend Done")
	ran(res, nil).done(t, "It is done.")
	equal(t, "the thinking", fmt.Sprint(res.Thinking), "[{1 考えます} {2 Now I know.}]")
	call := res.ToolCalls[0]
	equal(t, "the call", fmt.Sprint(call.Turn, call.Name, string(call.Input), call.Result, call.Outcome), fmt.Sprint(1, "echo", input("経費"), "echo 経費", shirabe.OutcomeRan))
	bill := srv.Bill()
	sameDollars(t, "the cost", res.Cost, bill.Dollars)
	sameDollars(t, "the sum of the events", spent, bill.Dollars)
	equal(t, "the usage", [4]int{res.Usage.InputTokens, res.Usage.CacheReadTokens, res.Usage.CacheWriteTokens, res.Usage.OutputTokens},
		[4]int{bill.Input, bill.CacheRead, bill.CacheWrite, bill.Output})
	if res.Saved <= 0 || res.Usage.ThinkingTokens == 0 {
		t.Errorf("saved $%v, with %d thinking tokens", res.Saved, res.Usage.ThinkingTokens)
	}
	contains(t, "the JSON", string(must(json.Marshal(res))), `"status":"done","reason":"","text":"It is done.","output":null`, `"pending":[],"checks":[]`, `"turns":2`)
}

func TestStopReasons(t *testing.T) {
	write := ct.ToolUse("write", input("x"))
	for _, tt := range []struct {
		name     string
		cfg      shirabe.Config
		replies  []ct.Reply
		status   shirabe.Status
		err      error
		text     string
		lastSent string
	}{
		{name: "stop_sequence", replies: []ct.Reply{ct.Say("Up to").StopWith("stop_sequence")}, text: "Up to"},
		{name: "empty answer gets one nudge", replies: []ct.Reply{ct.Turn(), ct.Say("Here.")}, text: "Here.", lastSent: "was empty"},
		{name: "thinking alone is empty", replies: []ct.Reply{think(), ct.Say("Here.")}, text: "Here.", lastSent: "was empty"},
		{name: "empty twice", replies: []ct.Reply{ct.Turn(), ct.Turn()}, status: shirabe.StatusFailed},
		{name: "cut text is continued", replies: []ct.Reply{think(ct.Text("First ")).StopWith("max_tokens"), ct.Say("second.")}, text: "First second.", lastSent: "Continue"},
		{name: "cut call is not run", replies: []ct.Reply{think(write).StopWith("max_tokens"), ct.Say("Fine.")}, text: "Fine."},
		{name: "cut thinking is dropped", replies: []ct.Reply{think().StopWith("max_tokens"), ct.Say("Fine.")}, text: "Fine."},
		{name: "cut at the user's cap", cfg: shirabe.Config{MaxTokens: 2000}, replies: []ct.Reply{ct.Say("Half").StopWith("max_tokens")},
			status: shirabe.StatusLimit, err: shirabe.ErrMaxTokens, text: "Half"},
		{name: "cut call at the user's cap", cfg: shirabe.Config{MaxTokens: 2000}, replies: []ct.Reply{think(write).StopWith("max_tokens"), ct.Say("Fine.")},
			text: "Fine.", lastSent: "smaller steps"},
		{name: "cut again and again", replies: []ct.Reply{think().StopWith("max_tokens"), think().StopWith("max_tokens"), think().StopWith("max_tokens")},
			status: shirabe.StatusLimit, err: shirabe.ErrMaxTokens},
		{name: "window full", replies: []ct.Reply{think(ct.Text("So far"), write).StopWith("model_context_window_exceeded")},
			status: shirabe.StatusLimit, err: shirabe.ErrContextFull, text: "So far"},
		{name: "refusal runs nothing", replies: []ct.Reply{ct.Refuse("cyber", ct.Text("I was"), write)}, status: shirabe.StatusRefused, err: shirabe.ErrRefused},
		{name: "refusal with no output", replies: []ct.Reply{ct.Refuse("cyber")}, status: shirabe.StatusRefused, err: shirabe.ErrRefused},
		{name: "billed refusal", replies: []ct.Reply{ct.Refuse("bio")}, status: shirabe.StatusRefused, err: shirabe.ErrRefused},
		{name: "schema failure is sent again", replies: []ct.Reply{think(write).StopWith("schema_enforcement_failed"), ct.Say("Fine.")}, text: "Fine."},
		{name: "schema failure twice", replies: []ct.Reply{think(write).StopWith("schema_enforcement_failed"), think().StopWith("schema_enforcement_failed")}, status: shirabe.StatusFailed},
		{name: "server timeout", replies: []ct.Reply{ct.Say("Slo").StopWith("server_timeout"), ct.Say("Fine.")}, text: "Fine."},
		{name: "unknown", replies: []ct.Reply{think(ct.Text("Odd"), write).StopWith("novel")}, status: shirabe.StatusFailed, text: "Odd"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			srv := serve(t, append(tt.replies, think(ct.Text("Still valid.")))...)
			writer, writes := counter("write")
			tt.cfg.Tools = tools(writer)
			conv := newAgent(t, srv, tt.cfg).NewConversation()
			o := ran(conv.Run(t.Context(), "Go."))
			if tt.status == "" {
				o.done(t, tt.text)
			} else {
				equal(t, "the text", o.stopped(t, tt.status, tt.err).Text, tt.text)
			}
			equal(t, "the number of requests", len(srv.Requests()), len(tt.replies))
			equal(t, "the number of side effects", writes.Load(), 0)
			contains(t, "the last message", srv.LastRequest().LastText(), tt.lastSent)
			sameDollars(t, "the cost", o.Cost, srv.Bill().Dollars)
			ran(conv.Run(t.Context(), "And now?")).done(t, "Still valid.")
		})
	}
}

func TestCutReplyIsTriedWithMoreRoom(t *testing.T) {
	srv := serve(t, think().StopWith("max_tokens"), ct.Say("Fine."))
	ran(newAgent(t, srv, shirabe.Config{}).Run(t.Context(), "Go.")).done(t, "Fine.")
	equal(t, "the second cap", srv.LastRequest().MaxTokens, 2*srv.Requests()[0].MaxTokens)
}

func TestRefusedMessageLeavesTheHistory(t *testing.T) {
	srv := serve(t, think(ct.Text("One.")), ct.Refuse("cyber"), ct.Say("Three."))
	conv := newAgent(t, srv, shirabe.Config{}).NewConversation()
	ran(conv.Run(t.Context(), "first")).done(t, "One.")
	equal(t, "the reason", ran(conv.Run(t.Context(), "forbidden")).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused).Reason, "cyber")
	ran(conv.Resume(t.Context())).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
	ran(conv.Run(t.Context(), "third")).done(t, "Three.")
	equal(t, "the last message", srv.LastRequest().LastText(), "third")
}

func TestAResultThatDrewARefusalLeavesTheHistory(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		switch {
		case r.Turn() == 0:
			return think(ct.ToolUse("page", input("")), ct.ToolUse("echo", input("kept")))
		case strings.Contains(r.ToolResults()[0].Text, prose(100)):
			return ct.Refuse("cyber")
		}
		return ct.Say(r.ToolResults()[1].Text)
	})
	conv := newAgent(t, srv, shirabe.Config{Tools: tools(page, echo)}).NewConversation()
	ran(conv.Run(t.Context(), "Read it.")).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
	ran(conv.Run(t.Context(), "Something else.")).done(t, "echo kept")
}

func TestPauseIsNotTheAnswer(t *testing.T) {
	search := tools(shirabe.WebSearch(shirabe.SearchOptions{}))
	hit := ct.Hit{URL: "https://example.com/a", Title: "A", Text: "Kyoto was the capital."}
	t.Run("goes on", func(t *testing.T) {
		srv := serve(t, think(ct.Text("Searching. "), ct.WebSearchCall("capital")), ct.Turn(ct.WebSearchResult(hit), ct.CiteWeb("Kyoto.", hit.URL, hit.Text)))
		res := ran(newAgent(t, srv, shirabe.Config{Tools: search}).Run(t.Context(), "Go.")).done(t, "Searching. Kyoto.")
		sent := srv.LastRequest().Messages
		equal(t, "the role of the last message", sent[len(sent)-1].Role, "assistant")
		equal(t, "the citation", res.Citations[0], shirabe.Citation{Start: 11, End: 17, Location: hit.URL, Title: "A", Quote: hit.Text})
		equal(t, "the preamble", res.Preamble, 11)
		equal(t, "the search's result", res.ToolCalls[0].Result, hit.URL)
		equal(t, "the source's opacity", res.Sources[0].Opaque, true)
		sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	})
	t.Run("a bounded number of times", func(t *testing.T) {
		srv := serveFunc(t, func(*ct.Request) ct.Reply { return think(ct.WebSearch("more", hit)).StopWith("pause_turn") })
		ran(newAgent(t, srv, shirabe.Config{Tools: search}).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrNoProgress)
		equal(t, "the number of requests", len(srv.Requests()), 9)
	})
	t.Run("a wrap-up lets the search finish", func(t *testing.T) {
		srv := serve(t, think(ct.WebSearchCall("q"), ct.ToolUse("echo", "{}")), ct.Turn(ct.WebSearchResult(hit), ct.Text("Kyoto.")))
		res := ran(newAgent(t, srv, shirabe.Config{Tools: append(search, echo), MaxTurns: 2}).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxTurns)
		equal(t, "the text", res.Text, "Kyoto.")
	})
	t.Run("a new message waits for the search", func(t *testing.T) {
		held, _ := counter("pay", shirabe.NeedsApproval())
		srv := serve(t, think(ct.WebSearchCall("q"), ct.ToolUse("pay", "{}")), ct.Turn(ct.WebSearchResult(hit), ct.Text("Old.")), ct.Say("New."))
		conv := newAgent(t, srv, shirabe.Config{Tools: append(search, held)}).NewConversation()
		ran(conv.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
		ran(conv.Run(t.Context(), "Something else.")).done(t, "New.")
		equal(t, "the last message", srv.LastRequest().LastText(), "Something else.")
	})
}

func TestOddBlocksGoBackAsTheyCame(t *testing.T) {
	const novel = `{"type":"novel","z":1,"a":[1.0,"<b>"]}`
	srv := serve(t, ct.Turn(ct.RedactedThinking(), ct.Thinking("hidden"), ct.Raw(novel), ct.ToolUse("echo", ""), ct.Text(""), ct.ToolUse("echo", `{"word":"b"}`), ct.Text(" \n")), ct.Say("Done."))
	ran(newAgent(t, srv, shirabe.Config{Tools: tools(echo), Display: shirabe.DisplayOmitted}).Run(t.Context(), "Go.")).done(t, "Done.")
	var types []string
	for _, c := range srv.LastRequest().Messages[1].Content {
		types = append(types, c.Type)
	}
	equal(t, "the blocks sent back", strings.Join(types, " "), "redacted_thinking thinking novel tool_use tool_use")
	contains(t, "the request", string(srv.LastRequest().Body), novel, `"thinking":""`, `"input":{}`)
	equal(t, "the result of the call with no input", srv.LastRequest().ToolResults()[0].Text, "echo ")
}

// busy calls a tool for as long as it may.
func busy(req *ct.Request) ct.Reply {
	if req.ToolChoice == "none" {
		return think(ct.Text("The work so far."))
	}
	return think(ct.ToolUse("echo", input(fmt.Sprint("a", req.Turn()))), ct.ToolUse("echo", input(fmt.Sprint("b", req.Turn()))))
}

func TestLimitsEndWithAWrapUp(t *testing.T) {
	slow := tool("echo", func(ctx context.Context, _ word) (string, error) { <-ctx.Done(); return "", ctx.Err() }, shirabe.ReadOnly())
	for _, tt := range []struct {
		cfg    shirabe.Config
		script func(*ct.Request) ct.Reply
		want   error
		reason string
		turns  int
	}{
		{shirabe.Config{MaxTurns: 4}, busy, shirabe.ErrMaxTurns, "max_turns", 4},
		{shirabe.Config{MaxTurns: 1}, busy, shirabe.ErrMaxTurns, "max_turns", 1},
		{shirabe.Config{MaxToolCalls: 3}, busy, shirabe.ErrMaxToolCalls, "max_tool_calls", 3},
		{shirabe.Config{Timeout: 8 * time.Second, Tools: tools(slow)}, busy, shirabe.ErrTimeout, "timeout", 2},
		{shirabe.Config{Timeout: 8 * time.Second, Budget: shirabe.BudgetOn(&hoardedLedger{bills: 1})}, busy, shirabe.ErrMaxCost, "max_cost", 2},
		{shirabe.Config{MaxCost: 0.3, MaxTokens: 4000}, func(r *ct.Request) ct.Reply { return busy(r).UseAllTokens() }, shirabe.ErrMaxCost, "max_cost", 0},
		{shirabe.Config{}, func(r *ct.Request) ct.Reply {
			if r.ToolChoice == "none" {
				return busy(r)
			}
			return thinkCall("echo", "same")
		}, shirabe.ErrNoProgress, "no_progress", shirabe.DefaultMaxRepeats + 1},
	} {
		t.Run(tt.reason, func(t *testing.T) {
			t.Parallel()
			srv := serveFunc(t, tt.script)
			if tt.cfg.Tools == nil {
				tt.cfg.Tools = tools(echo)
			}
			o := ran(newAgent(t, srv, tt.cfg).Run(t.Context(), "Go."))
			res := o.stopped(t, shirabe.StatusLimit, tt.want)
			if !errors.Is(o.err, shirabe.ErrLimit) || res.Reason != tt.reason || res.Text != "The work so far." || tt.turns > 0 && res.Turns != tt.turns {
				t.Errorf("reason %q and text %q after %d turns", res.Reason, res.Text, res.Turns)
			}
			contains(t, "the wrap-up", srv.LastRequest().LastText(), "Give your answer now")
		})
	}
}

func TestCallsPastTheLimitDoNotRun(t *testing.T) {
	counted, calls := counter("echo", shirabe.StartEarly())
	srv := serveFunc(t, busy)
	res, _ := newAgent(t, srv, shirabe.Config{MaxToolCalls: 3, Tools: tools(counted)}).Run(t.Context(), "Go.")
	equal(t, "the calls made", calls.Load(), 3)
	equal(t, "the outcome of the fourth", res.ToolCalls[3].Outcome, shirabe.OutcomeNotStarted)
}

func TestResumeAfterALimit(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Turn() == 4 {
			return ct.Say("All done.")
		}
		return busy(r)
	})
	res := ran(newAgent(t, srv, shirabe.Config{MaxTurns: 3, Tools: tools(echo)}).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxTurns)
	conv := res.Conversation()
	ran(conv.Resume(t.Context())).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxTurns)
	equal(t, "the requests while the limit stands", len(srv.Requests()), 3)
	ran(conv.Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{MaxTurns: 10}))).done(t, "All done.")
	ran(conv.Resume(t.Context())).done(t, "All done.")
	equal(t, "the requests in all", len(srv.Requests()), 5)
}

func TestTurnLimitAppliesToEachMessage(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if len(r.ToolResults()) > 0 {
			return think(ct.Text("Done."))
		}
		return thinkCall("echo", r.LastText())
	})
	conv := newAgent(t, srv, shirabe.Config{MaxTurns: 3, Tools: tools(echo)}).NewConversation()
	for i := range 3 {
		equal(t, "the turns", ran(conv.Run(t.Context(), fmt.Sprint("m", i))).done(t, "Done.").Turns, 2*i+2)
	}
}

// TestLeavingAtAnyEvent leaves the iterator at each event of a run in turn, and
// then either resumes the run or sends a new message.
func TestLeavingAtAnyEvent(t *testing.T) {
	for _, resume := range []bool{true, false} {
		for stopAt, finished := 0, false; !finished; stopAt++ {
			srv := serveFunc(t, func(r *ct.Request) ct.Reply {
				if r.Turn() > 0 || strings.Contains(r.LastText(), "Never mind") {
					return think(ct.Text("Done."))
				}
				return think(ct.Text("Working."), ct.ToolUse("echo", "{}"), ct.ToolUse("write", "{}"), ct.ToolUse("echo", "{}"))
			})
			writer, writes := counter("write")
			conv := newAgent(t, srv, shirabe.Config{Tools: tools(echo.With(shirabe.StartEarly()), writer)}).NewConversation()
			seen := 0
			for ev := range conv.Stream(t.Context(), "Go.") {
				_, finished = ev.(shirabe.Done)
				if seen == stopAt {
					break
				}
				seen++
			}
			if resume {
				ran(conv.Resume(t.Context())).done(t, "Done.")
				equal(t, fmt.Sprint("the side effects after leaving at event ", stopAt), writes.Load(), 1)
			} else {
				ran(conv.Run(t.Context(), "Never mind.")).done(t, "Done.")
			}
		}
	}
}

func TestPanicInTheLoopBodyFreesTheRun(t *testing.T) {
	srv := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Say("Done.") })
	conv := newAgent(t, srv, shirabe.Config{Budget: shirabe.NewBudget(1)}).NewConversation()
	func() {
		defer func() { equal(t, "the panic", fmt.Sprint(recover()), "listener") }()
		for ev := range conv.Stream(t.Context(), "Go.") {
			if _, ok := ev.(shirabe.TextDelta); ok {
				panic("listener")
			}
		}
	}()
	ran(conv.Resume(t.Context())).done(t, "Done.")
}

func TestCancelKeepsTheTextSoFar(t *testing.T) {
	srv := serve(t, ct.Turn(ct.Text("Half an answer"), ct.Break(), ct.Text("never")).Stall())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var text strings.Builder
	var o outcome
	for ev, err := range newAgent(t, srv, shirabe.Config{}).Stream(ctx, "Go.") {
		o.err = err
		switch ev := ev.(type) {
		case shirabe.TextDelta:
			text.WriteString(ev.Text)
			if text.String() == "Half an answer" {
				cancel()
			}
		case shirabe.Done:
			o.Result = ev.Result
		}
	}
	res := o.stopped(t, shirabe.StatusCanceled, context.Canceled)
	if res.Text != text.String() || res.Cost == 0 || !res.Estimated {
		t.Errorf("text %q, cost $%v, estimated %v", res.Text, res.Cost, res.Estimated)
	}
}

func TestOneAgentServesManyRuns(t *testing.T) {
	type customer struct{ Name string }
	whoami := tool("whoami", func(ctx context.Context, _ word) (string, error) {
		c, err := shirabe.Data[customer](ctx)
		return strings.ToUpper(c.Name), err
	})
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if strings.Contains(string(r.Body), "customer-") {
			t.Error("Claude was sent the run's data")
		}
		if r.Turn() == 0 {
			return thinkCall("whoami", "")
		}
		return ct.Say(r.ToolResults()[0].Text)
	})
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(whoami)})
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			res, err := agent.Run(t.Context(), "Who?", shirabe.WithData(customer{fmt.Sprint("customer-", i)}))
			if err != nil || res.Text != fmt.Sprint("CUSTOMER-", i) {
				t.Errorf("run %d: %+v, %v", i, res, err)
			}
		})
	}
	wg.Wait()
}

func TestRootImportsNoHeavyLibrary(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	contains(t, "the list", string(out), "anthropic-sdk-go")
	for dep := range strings.Lines(string(out)) {
		for _, heavy := range []string{"database/sql\n", "sqlite", "pgx", "pdfium", "wazy", "aws", "google.golang.org", "oauth2", "x/net/html", "goldmark", "cobra"} {
			if strings.Contains(dep, heavy) {
				t.Errorf("the root package imports %s", dep)
			}
		}
	}
}
