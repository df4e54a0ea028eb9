package shirabe_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestEachDecisionReachesItsOwnCall(t *testing.T) {
	var paid []string
	refund := tool("refund", func(ctx context.Context, in word) (string, error) {
		owner, err := shirabe.Data[string](ctx)
		paid = append(paid, in.Word+" for "+owner)
		return "paid", err
	}, shirabe.NeedsApprovalIf(func(_ context.Context, in word) bool { return in.Word != "small" }))
	use := func(w string) ct.Block { return ct.ToolUse("refund", input(w)) }
	srv := serve(t, think(use("small"), use("a"), use("b"), ct.ToolUse("echo", "{}")), ct.Say("Done."))
	cfg := shirabe.Config{Tools: tools(refund, echo), Journal: shirabe.NewMemoryJournal()}
	res := ran(newAgent(t, srv, cfg).Run(t.Context(), "Go.", shirabe.WithData("c-1"), shirabe.WithOwner("shop"))).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
	equal(t, "the pending calls", len(res.Pending), 2)
	equal(t, "the read behind them", res.ToolCalls[3].Outcome, shirabe.OutcomeNotStarted)
	a, b := res.Pending[0], res.Pending[1]
	equal(t, "the first", fmt.Sprintf("%s %s %s", a.Name, a.Input, a.Why), `refund {"word":"a"} approval`)

	conv := newAgent(t, srv, cfg).Conversation(res.ID)
	wantInvalid(t, conv.Decide(t.Context(), shirabe.Decision{CallID: "nope", Approve: true}), a.ID, b.ID)
	wantInvalid(t, conv.Decide(t.Context(), shirabe.Decision{CallID: b.ID, Approve: true, InputHash: a.InputHash}), "its input")
	if _, err := conv.Resume(t.Context(), shirabe.WithOwner("another shop")); !errors.Is(err, shirabe.ErrNoRun) {
		t.Errorf("another owner got %v, want ErrNoRun", err)
	}
	if err := conv.Decide(t.Context(), shirabe.Decision{CallID: b.ID, Approve: true, By: "finance"}); err != nil {
		t.Fatal(err)
	}
	wantInvalid(t, conv.Decide(t.Context(), shirabe.Decision{CallID: b.ID}), "already approved by finance at 20")
	equal(t, "the calls still pending", len(ran(conv.Resume(t.Context())).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting).Pending), 1)
	if err := conv.Decide(t.Context(), shirabe.Decision{CallID: a.ID, Reason: "past 30 days"}); err != nil {
		t.Fatal(err)
	}
	res = ran(conv.Resume(t.Context())).done(t, "Done.")
	equal(t, "what was paid", fmt.Sprint(paid), "[small for c-1 b for c-1]")
	equal(t, "the outcome of the denied call", res.ToolCalls[1].Outcome, shirabe.OutcomeDenied)
	contains(t, "its result", srv.LastRequest().ToolResults()[1].Text, "past 30 days")
	d := res.Steps[2].Decision
	if d == nil || d.By != "finance" || d.InputHash != b.InputHash || res.Steps[2].At.IsZero() {
		t.Errorf("the recorded decision is %+v", res.Steps[2])
	}
}

func TestApprovalRules(t *testing.T) {
	panics := shirabe.NeedsApprovalIf(func(context.Context, word) bool { panic("bug") })
	never := shirabe.NeedsApprovalIf(func(context.Context, word) bool { return false })
	answer := func(d shirabe.Decision, err error) func(context.Context, shirabe.Pending) (shirabe.Decision, error) {
		return func(context.Context, shirabe.Pending) (shirabe.Decision, error) { return d, err }
	}
	for _, tt := range []struct {
		name   string
		rules  []shirabe.ToolOption
		cfg    shirabe.Config
		status shirabe.Status
		calls  int64
	}{
		{"a rule that panics holds", []shirabe.ToolOption{panics}, shirabe.Config{}, shirabe.StatusWaiting, 0},
		{"a later rule lifts nothing", []shirabe.ToolOption{shirabe.NeedsApproval(), never}, shirabe.Config{}, shirabe.StatusWaiting, 0},
		{"allowed by name", []shirabe.ToolOption{shirabe.NeedsApproval()}, shirabe.Config{AllowTools: []string{"pay"}}, shirabe.StatusDone, 1},
		{"approved at once", []shirabe.ToolOption{panics}, shirabe.Config{Approve: answer(shirabe.Decision{Approve: true}, nil)}, shirabe.StatusDone, 1},
		{"denied at once", []shirabe.ToolOption{panics}, shirabe.Config{Approve: answer(shirabe.Decision{}, nil)}, shirabe.StatusDone, 0},
		{"left for later", []shirabe.ToolOption{panics}, shirabe.Config{Approve: answer(shirabe.Decision{}, shirabe.ErrWaiting)}, shirabe.StatusWaiting, 0},
		{"an approver's error is no approval", []shirabe.ToolOption{panics}, shirabe.Config{Approve: answer(shirabe.Decision{Approve: true}, errors.New("down"))}, shirabe.StatusFailed, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			pay, calls := counter("pay", tt.rules...)
			tt.cfg.Tools = tools(pay)
			res, _ := newAgent(t, serve(t, thinkCall("pay", ""), ct.Say("Done.")), tt.cfg).Run(t.Context(), "Go.")
			equal(t, "the status", res.Status, tt.status)
			equal(t, "the calls", calls.Load(), tt.calls)
		})
	}
}

// interrupted returns a run that was cancelled during the second of three calls
// with side effects, the first of which was denied.
func interrupted(t *testing.T) (srv *ct.Server, conv *shirabe.Conversation, keys *[]string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	keys = new([]string)
	pay := tool("pay", func(ctx context.Context, in word) (string, error) {
		if in.Word == "begun" {
			*keys = append(*keys, shirabe.CallFrom(ctx).IdempotencyKey)
			cancel()
			if len(*keys) == 1 {
				<-ctx.Done()
			}
		}
		return "paid", ctx.Err()
	})
	hooks := shirabe.Hooks{BeforeTool: func(_ context.Context, c *shirabe.Call) error {
		if string(c.Input) == input("denied") {
			return errors.New("no")
		}
		return nil
	}}
	srv = serve(t, think(ct.ToolUse("pay", input("denied")), ct.ToolUse("pay", input("begun")), ct.ToolUse("pay", input("later"))), ct.Say("Done."))
	res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(pay), Hooks: hooks}).Run(ctx, "Go.")).stopped(t, shirabe.StatusCanceled, context.Canceled)
	equal(t, "the outcomes", outcomes(res), "[denied outcome_unknown not_started]")
	equal(t, "why the begun call waits", res.Pending[0].Why, shirabe.WhyOutcomeUnknown)
	return srv, res.Conversation(), keys
}

func outcomes(res *shirabe.Result) string {
	var list []shirabe.Outcome
	for _, c := range res.ToolCalls {
		list = append(list, c.Outcome)
	}
	return fmt.Sprint(list)
}

func TestInterruptedCall(t *testing.T) {
	t.Run("is told apart after a new message", func(t *testing.T) {
		srv, conv, _ := interrupted(t)
		equal(t, "the outcomes", outcomes(ran(conv.Run(t.Context(), "Stop.")).done(t, "Done.")), "[denied outcome_unknown not_started]")
		for i, want := range []string{"not allowed", "outcome is unknown", "not started"} {
			contains(t, "the result", srv.LastRequest().ToolResults()[i].Text, want)
		}
	})
	for approve, want := range map[bool]string{true: "[denied ran ran]", false: "[denied outcome_unknown ran]"} {
		t.Run(fmt.Sprint("runs again only if approved: ", approve), func(t *testing.T) {
			_, conv, keys := interrupted(t)
			res := ran(conv.Resume(t.Context())).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
			equal(t, "the starts before a decision", len(*keys), 1)
			if err := conv.Decide(t.Context(), shirabe.Decision{CallID: res.Pending[0].ID, Approve: approve}); err != nil {
				t.Fatal(err)
			}
			equal(t, "the outcomes", outcomes(ran(conv.Resume(t.Context())).done(t, "Done.")), want)
			equal(t, "a second start with the same key", len(*keys) == 2 && (*keys)[0] == (*keys)[1], approve)
		})
	}
}

func TestALateApprovalDoesNotRepeatAnInterruptedCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var conv *shirabe.Conversation
	var late shirabe.Decision
	pay := tool("pay", func(ctx context.Context, _ word) (string, error) {
		wantInvalid(t, conv.Decide(ctx, late), "already approved by finance")
		cancel()
		<-ctx.Done()
		return "", ctx.Err()
	}, shirabe.NeedsApproval())
	conv = newAgent(t, serve(t, thinkCall("pay", "")), shirabe.Config{Tools: tools(pay)}).NewConversation()
	call := ran(conv.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting).Pending[0]
	late = shirabe.Decision{CallID: call.ID, InputHash: call.InputHash, Approve: true}
	first := late
	first.By = "finance"
	if err := conv.Decide(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	ran(conv.Resume(ctx)).stopped(t, shirabe.StatusCanceled, context.Canceled)

	wantInvalid(t, conv.Decide(t.Context(), late), "already approved by finance")
	equal(t, "why the call waits", must(conv.Result(t.Context())).Pending[0].Why, shirabe.WhyOutcomeUnknown)
}

func TestOneDriverAtATime(t *testing.T) {
	var conv *shirabe.Conversation
	again := tool("again", func(ctx context.Context, _ word) (string, error) {
		_, err := conv.Run(ctx, "Meanwhile.")
		return fmt.Sprint(errors.Is(err, shirabe.ErrBusy)), nil
	})
	srv := serve(t, thinkCall("again", ""), ct.Say("Done."))
	conv = newAgent(t, srv, shirabe.Config{Tools: tools(again)}).NewConversation()
	ran(conv.Run(t.Context(), "Go.")).done(t, "Done.")
	equal(t, "whether the second driver was turned away", srv.LastToolResult(), "true")
}

func TestCancelAWaitingRun(t *testing.T) {
	pay, _ := counter("pay", shirabe.NeedsApproval())
	journal := shirabe.NewMemoryJournal()
	res, _ := newAgent(t, serve(t, thinkCall("pay", "")), shirabe.Config{Tools: tools(pay), Journal: journal}).Run(t.Context(), "Go.")
	if err := shirabe.Cancel(t.Context(), journal, res.ID); err != nil {
		t.Fatal(err)
	}
	equal(t, "the status", must(shirabe.ReadResult(t.Context(), journal, res.ID)).Status, shirabe.StatusCanceled)
	wantInvalid(t, shirabe.Cancel(t.Context(), journal, res.ID), "already ended")
}

func TestServerSearchCannotCarryPrivateTextOut(t *testing.T) {
	hit := ct.Hit{URL: "https://example.com/a", Title: "A", Text: "Public words."}
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Task() != "Go." {
			return ct.Turn(ct.WebSearch(r.Task(), hit), ct.CiteWeb("It says so.", hit.URL, hit.Text))
		}
		switch r.Turn() {
		case 0:
			return think(ct.ToolUse("read", input("secret")), ct.ToolUse("web_search", `{"query":"before"}`))
		case 1:
			return think(ct.ToolUse("web_search", `{"query":"the secret"}`))
		}
		return ct.Turn(ct.Cite("Public.", hit.Text))
	})
	read := tool("read", func(context.Context, word) (string, error) { return "the secret", nil }, shirabe.ReadOnly(), shirabe.Private())
	conv := newAgent(t, srv, shirabe.Config{Tools: tools(read, shirabe.WebSearch(shirabe.SearchOptions{}))}).NewConversation()
	res := ran(conv.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
	equal(t, "the held input", string(res.Pending[0].Input), `{"query":"the secret"}`)
	equal(t, "the searches made", srv.Bill().Searches, 1)
	if err := conv.Decide(t.Context(), shirabe.Decision{CallID: res.Pending[0].ID}); err != nil {
		t.Fatal(err)
	}
	res = ran(conv.Resume(t.Context())).done(t, "Public.")
	equal(t, "the cited source", res.Citations[0].Location, hit.URL)
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
}

func TestTheServersOwnSearchIsNeverRunHere(t *testing.T) {
	srv := serve(t, ct.Call("web_search", `{"query":"tea"}`), ct.Say("Done."))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(shirabe.WebSearch(shirabe.SearchOptions{}))})
	res := ran(agent.Run(t.Context(), "Go.")).done(t, "Done.")
	equal(t, "the outcome", res.ToolCalls[0].Outcome, shirabe.OutcomeNotStarted)
	equal(t, "sub-runs", len(res.SubRuns), 0)
}

func TestRunWithDirectSearchTakesNoFiles(t *testing.T) {
	conv := newAgent(t, serve(t, ct.Say("Hi.")), shirabe.Config{Tools: tools(shirabe.WebSearch(shirabe.SearchOptions{}))}).NewConversation()
	ran(conv.Run(t.Context(), "Hi.")).done(t, "Hi.")
	_, err := conv.Run(t.Context(), "Read.", shirabe.Attach(shirabe.Attachment{Data: []byte("secret")}))
	wantInvalid(t, err, "start a new run")
}
