package shirabe_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// These tests are of money that was reserved and never billed.

// researcher reserves about $1.80 for each request, as web research does.
func researcher() shirabe.Config {
	return shirabe.Config{Tools: tools(shirabe.WebSearch(shirabe.SearchOptions{})), Budget: shirabe.NewBudget(1000)}
}

// wantAccounted checks that the bill lies between the two figures of the result,
// and that the budget has counted their sum.
func wantAccounted(t *testing.T, res *shirabe.Result, cfg shirabe.Config, srv *ct.Server, most float64) {
	t.Helper()
	sameDollars(t, "what the budget counted", cfg.Budget.Spent(), res.Cost+res.Unconfirmed)
	if bill := srv.Bill().Dollars; res.Unconfirmed == 0 || res.Cost+res.Unconfirmed < bill || res.Cost+res.Unconfirmed > most {
		t.Errorf("$%v billed and $%v unconfirmed, for a bill of $%v; want at most $%v in all", res.Cost, res.Unconfirmed, bill, most)
	}
}

func TestThreeLostAttemptsLeaveTheMoneyForAnAnswer(t *testing.T) {
	lost := think(ct.Text("The answer is"))
	for name, fault := range map[string]ct.Reply{"overloaded": lost.ErrorEvent("overloaded_error"), "cut": lost.Cut(), "ended early": lost.EOF()} {
		t.Run(name, func(t *testing.T) {
			srv, cfg := serve(t, fault, fault, fault, ct.Say("Done.")), researcher()
			res := ran(newAgent(t, srv, cfg).Run(t.Context(), "Go.")).done(t, "Done.")
			wantAccounted(t, res, cfg, srv, 0.5)
		})
	}
}

func TestThreeCancellationsLeaveTheMoneyForAnAnswer(t *testing.T) {
	stalled := ct.Turn(ct.Text("The answer is"), ct.Break()).Stall()
	srv, cfg := serve(t, stalled, stalled, stalled, ct.Say("Done.")), researcher()
	chat := newAgent(t, srv, cfg).NewConversation()
	leaveAt[shirabe.TextDelta](chat.Stream(t.Context(), "Go."))
	leaveAt[shirabe.TextDelta](chat.StreamResume(t.Context()))
	leaveAt[shirabe.TextDelta](chat.StreamResume(t.Context()))
	wantAccounted(t, ran(chat.Resume(t.Context())).done(t, "Done."), cfg, srv, 0.5)
}

func TestALostAttemptCountsTheSearchesThatItBegan(t *testing.T) {
	search := ct.WebSearch("q", ct.Hit{URL: "https://example.com/", Title: "A page", Text: prose(10_000)})
	srv, cfg := serve(t, ct.Turn(search, search, ct.Text("The answer is")).Cut(), ct.Say("Done.")), researcher()
	res := ran(newAgent(t, srv, cfg).Run(t.Context(), "Go.")).done(t, "Done.")
	equal(t, "the searches", srv.Bill().Searches, 2)
	wantAccounted(t, res, cfg, srv, 0.5)
}

func TestACloudGoesOnWritingAfterAHangUp(t *testing.T) {
	unconfirmed := func(fault ct.Reply) float64 {
		srv := serve(t, fault, ct.Say("Done."))
		client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, APIKey: "dummy-key", Backoff: time.Millisecond, Platform: shirabe.Platform{Name: "cloud"}}))
		return ran(newAgent(t, srv, shirabe.Config{Client: client, MaxTokens: 100_000}).Run(t.Context(), "Go.")).done(t, "Done.").Unconfirmed
	}
	if got := unconfirmed(ct.Say("Some text").Cut()); got < 1.1 {
		t.Errorf("a cut stream counts $%v, want all of max_tokens", got)
	}
	if got := unconfirmed(ct.Say("Some text").ErrorEvent("overloaded_error")); got > 0.5 {
		t.Errorf("a stream that the cloud ended counts $%v", got)
	}
}

func TestARequestOfADeadProcessCountsForItsTime(t *testing.T) {
	srv, cfg := serve(t, ct.Say("Lost."), ct.Say("Done.")), researcher()
	cfg.Journal = shirabe.NewMemoryJournal()
	agent := newAgent(t, srv, cfg)
	chat := agent.NewConversation()
	func() {
		defer func() { _ = recover() }()
		for ev := range chat.Stream(t.Context(), "Go.") {
			if _, ok := ev.(shirabe.TextDelta); ok {
				panic("the request is left unsettled")
			}
		}
	}()
	res := ran(agent.Resume(t.Context(), chat.ID())).done(t, "Done.")
	if res.Cost+res.Unconfirmed < srv.Bill().Dollars || res.Unconfirmed < 0.1 || res.Unconfirmed > 1 {
		t.Errorf("$%v billed and $%v unconfirmed, for a bill of $%v", res.Cost, res.Unconfirmed, srv.Bill().Dollars)
	}
}

func TestAHandOverLetsTheRequestFinish(t *testing.T) {
	handOver := func(t *testing.T, cause error, finishes bool) (*shirabe.Result, *ct.Server) {
		release := make(chan struct{})
		srv := serve(t, ct.Turn(ct.Text("Looking."), ct.Hold(release), ct.ToolUse("echo", input("a"))), ct.Say("Done."))
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		var res *shirabe.Result
		for ev := range newAgent(t, srv, shirabe.Config{Tools: tools(echo)}).Stream(ctx, "Go.") {
			if _, ok := ev.(shirabe.TextDelta); ok && ctx.Err() == nil {
				cancel(cause)
				if finishes {
					time.AfterFunc(20*time.Millisecond, func() { close(release) })
				}
			}
			if done, ok := ev.(shirabe.Done); ok {
				res = done.Result
			}
		}
		equal(t, "the status", res.Status, shirabe.StatusQueued)
		equal(t, "the requests", len(srv.Requests()), 1)
		return res, srv
	}
	t.Run("within the grace", func(t *testing.T) {
		res, srv := handOver(t, shirabe.ErrHandOver, true)
		res = ran(res.Conversation().Resume(t.Context())).done(t, "Done.")
		equal(t, "what is unconfirmed", res.Unconfirmed, 0)
		sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
		equal(t, "the result", srv.LastToolResult(), "echo a")
	})
	t.Run("and no longer", func(t *testing.T) {
		res, _ := handOver(t, shirabe.HandOverWithin(time.Millisecond), false)
		equal(t, "the replies", res.Turns, 0)
	})
}

func TestALargeAttachmentIsCountedBeforeItIsRefused(t *testing.T) {
	srv := serve(t, ct.Say("Done."), ct.Say("Again."))
	cfg := shirabe.Config{Model: "claude-fable-5-2", Tools: tools(echo), Hooks: withinReservations(t)}
	attachment := shirabe.Attach(shirabe.Attachment{Name: "notes.txt", Data: []byte(prose(45_000))})
	chat := newAgent(t, srv, cfg).NewConversation()
	ran(chat.Run(t.Context(), "Sum it up.", attachment)).done(t, "Done.")
	ran(chat.Run(t.Context(), "And this.", attachment)).done(t, "Again.")

	cfg.MaxCost = 1
	_, err := newAgent(t, srv, cfg).Run(t.Context(), "Sum it up.", attachment)
	wantInvalid(t, err, "too small")
}

func TestLargeResultsAreCountedBeforeTheyAreCut(t *testing.T) {
	const files, tokens = 12, 24_000
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			var calls []ct.Block
			for i := range files {
				calls = append(calls, ct.ToolUse("read", input(fmt.Sprint(i))))
			}
			return think(calls...)
		}
		whole := 0
		for _, result := range r.ToolResults() {
			if result.Text == prose(tokens) {
				whole++
			}
		}
		return ct.Say(fmt.Sprint(whole, " whole"))
	})
	read := tool("read", func(context.Context, word) (string, error) { return prose(tokens), nil }, shirabe.ReadOnly())
	cfg := shirabe.Config{Model: "claude-opus-5-6", Tools: tools(read), Hooks: withinReservations(t)}
	ran(newAgent(t, srv, cfg).Run(t.Context(), "Read them.")).done(t, "12 whole")
}

func TestAMessageThatTheFundsCannotPayForIsNotStored(t *testing.T) {
	srv, cfg := serve(t, ct.Say("Done.")), researcher()
	cfg.Journal = shirabe.NewMemoryJournal()
	chat := newAgent(t, srv, cfg).NewConversation()
	refuse := func() {
		err := chat.Submit(t.Context(), "Too dear.", shirabe.WithFunds(0.13))
		if !errors.Is(err, shirabe.ErrMaxCost) || !strings.Contains(err.Error(), "needs $0.") {
			t.Fatalf("got %v, want a refusal that names the amount", err)
		}
	}
	refuse()
	ran(chat.Run(t.Context(), "Go.", shirabe.WithFunds(1))).done(t, "Done.")
	refuse()
	equal(t, "the latest message", must(chat.Result(t.Context())).Task, "Go.")
}

func TestASharedBudgetIsNotTakenForTheRunsOwnCap(t *testing.T) {
	cfg := researcher()
	cfg.Budget = shirabe.NewBudget(0.13)
	res, err := newAgent(t, serve(t), cfg).Run(t.Context(), "Go.")
	ran(res, err).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	equal(t, "whether the budget is blamed", res.OutOfBudget, true)
}

func TestARunsOwnCapIsNotBlamedOnABudget(t *testing.T) {
	for _, limit := range []float64{0.05, 0.1, 0.3, 1} {
		srv := serveFunc(t, func(r *ct.Request) ct.Reply {
			if r.ToolChoice == "none" {
				return ct.Say("Unfinished.")
			}
			return ct.Call("echo", input(strconv.Itoa(r.Turn()))).UseAllTokens()
		})
		agent := newAgent(t, srv, shirabe.Config{Tools: tools(echo), MaxCost: limit, Budget: shirabe.NewBudget(100)})
		res := ran(agent.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
		if res.OutOfBudget {
			t.Errorf("a run that spent $%g of its cap of $%g blames the budget", res.Cost, limit)
		}
	}
}
