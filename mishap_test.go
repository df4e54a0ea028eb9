package shirabe_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// These tests are of one mishap on top of another.

// leaveAt stops a run at its first event of type T.
func leaveAt[T shirabe.Event](events func(func(shirabe.Event, error) bool)) {
	for ev := range events {
		if _, ok := ev.(T); ok {
			return
		}
	}
}

// refusesPoison refuses for as long as the word is in the history.
func refusesPoison(req *ct.Request) ct.Reply {
	if strings.Contains(string(req.Body), "poison") {
		return ct.Refuse("cyber")
	}
	return ct.Say("Fine.")
}

func TestAMessageThatFailsLeavesTheRunAsItWas(t *testing.T) {
	pay, paid := counter("pay", shirabe.NeedsApproval())
	srv := serve(t, thinkCall("pay", "a"), ct.Say("Paid."))
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(pay)}).NewConversation()
	res := ran(chat.Run(t.Context(), "Pay.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)

	equal(t, "steering", errors.Join(chat.Steer(shirabe.Steering{Instructions: "Be brief."}), chat.Steer(shirabe.Steering{Model: "claude-haiku-4-5", AddTools: tools(echo)})), nil)
	_, err := chat.Run(t.Context(), "Never mind.")
	wantInvalid(t, err)

	equal(t, "deciding", chat.Decide(t.Context(), shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}), nil)
	ran(chat.Resume(t.Context())).done(t, "Paid.")
	equal(t, "payments", paid.Load(), 1)
	contains(t, "the last request", srv.LastRequest().LastText(), "Be brief.")
}

func TestARefusedMessageIsReplacedWhateverCameBetween(t *testing.T) {
	t.Run("it was cancelled and followed by another", func(t *testing.T) {
		chat := newAgent(t, serveFunc(t, refusesPoison), shirabe.Config{}).NewConversation()
		leaveAt[shirabe.TurnStart](chat.Stream(t.Context(), "poison"))
		ran(chat.Run(t.Context(), "Go on.")).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
		ran(chat.Run(t.Context(), "Something else.")).done(t, "Fine.")
	})
	t.Run("the listener left on seeing its bill", func(t *testing.T) {
		srv := serveFunc(t, refusesPoison)
		chat := newAgent(t, srv, shirabe.Config{}).NewConversation()
		leaveAt[shirabe.Spend](chat.Stream(t.Context(), "poison"))
		ran(chat.Resume(t.Context())).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
		equal(t, "requests", len(srv.Requests()), 1)
	})
	t.Run("a search was left open", func(t *testing.T) {
		srv := serveFunc(t, func(req *ct.Request) ct.Reply {
			switch {
			case req.Turn() == 0:
				return think(ct.WebSearchCall("poison"))
			case req.LastText() == "":
				return ct.Refuse("cyber")
			}
			return refusesPoison(req)
		})
		chat := newAgent(t, srv, shirabe.Config{Tools: tools(shirabe.WebSearch(shirabe.SearchOptions{}))}).NewConversation()
		ran(chat.Run(t.Context(), "Search.")).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
		ran(chat.Run(t.Context(), "Something else.")).done(t, "Fine.")
	})
	t.Run("the process died", func(t *testing.T) {
		for commits := range int64(6) {
			journal := newMortalJournal()
			chat := newAgent(t, serveFunc(t, refusesPoison), shirabe.Config{Journal: journal}).NewConversation()
			journal.left.Store(2 + commits) // the request and its refusal are stored
			_, _ = chat.Run(t.Context(), "poison")
			_, _ = chat.Run(t.Context(), "Something else.")
			journal.revive()
			if commits > 0 {
				_, _ = chat.Resume(t.Context())
			}
			ran(chat.Run(t.Context(), "Something else.")).done(t, "Fine.")
		}
	})
}

func TestASideEffectThatBeganIsNeverSaidNotToHaveRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pay := tool("pay", func(ctx context.Context, _ word) (string, error) {
		cancel()
		<-ctx.Done()
		return "", ctx.Err()
	})
	srv := serve(t, thinkCall("pay", "a"), ct.Say("Unsure."))
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(pay), Hooks: shirabe.Hooks{BeforeTool: func(_ context.Context, c *shirabe.Call) error {
		if c.Approved {
			return errors.New("the till is closed")
		}
		return nil
	}}}).NewConversation()
	res := ran(chat.Run(ctx, "Pay.")).stopped(t, shirabe.StatusCanceled, context.Canceled)
	equal(t, "deciding", chat.Decide(t.Context(), shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}), nil)
	res = ran(chat.Resume(t.Context())).done(t, "Unsure.")
	equal(t, "the outcome", res.ToolCalls[0].Outcome, shirabe.OutcomeUnknown)
	contains(t, "the result", srv.LastToolResult(), "may or may not", "the till is closed")
}

func TestAPanicInAHookOrApproverFailsOnlyItsRun(t *testing.T) {
	for name, c := range map[string]struct {
		cfg  shirabe.Config
		want string
	}{
		"before a request": {shirabe.Config{Hooks: shirabe.Hooks{BeforeRequest: func(_ context.Context, r shirabe.Request) error {
			if r.Agent == "helper" {
				panic("boom")
			}
			return nil
		}}}, "panic: boom"},
		"approver": {shirabe.Config{Approve: func(context.Context, shirabe.Pending) (shirabe.Decision, error) { panic("boom") }}, "panic: boom"},
		// The reply is paid for, so the run goes on with it.
		"after a request": {shirabe.Config{AllowTools: []string{"pay"}, Hooks: shirabe.Hooks{
			AfterRequest: func(context.Context, shirabe.Request, shirabe.Spend, error) { panic("boom") },
		}}, "Over."},
	} {
		t.Run(name, func(t *testing.T) {
			srv := serveFunc(t, func(req *ct.Request) ct.Reply {
				switch {
				case req.Turn() > 0:
					return ct.Say("Over.")
				case req.Task() == "Pay.":
					return thinkCall("pay", "a")
				}
				return ct.Call("helper", `{"task":"Pay."}`)
			})
			pay, _ := counter("pay", shirabe.NeedsApproval())
			c.cfg.Tools = tools(newAgent(t, srv, shirabe.Config{Name: "helper", Tools: tools(pay)}).AsTool("helper", "Help."))
			ran(newAgent(t, srv, c.cfg).Run(t.Context(), "Delegate.")).done(t, "Over.")
			contains(t, "the helper's result", srv.LastToolResult(), c.want)
		})
	}
}

func TestARequestWhoseListenerPanicsCountsAgainstTheBudget(t *testing.T) {
	srv, budget := serve(t, ct.Say(prose(100)), ct.Say("Fine.")), shirabe.NewBudget(0.5)
	agent := newAgent(t, srv, shirabe.Config{Budget: budget})
	func() {
		defer func() { equal(t, "the panic", recover(), any("boom")) }()
		for ev := range agent.Stream(t.Context(), "Write.") {
			if _, ok := ev.(shirabe.TextDelta); ok {
				panic("boom")
			}
		}
	}()
	if bill := srv.Bill().Dollars; budget.Spent() < bill || bill == 0 {
		t.Errorf("the budget counts $%g of a bill of $%g", budget.Spent(), bill)
	}
	ran(agent.Run(t.Context(), "Write.")).done(t, "Fine.")
}

func TestALimitRaisedDuringTheWrapUpTakesEffect(t *testing.T) {
	srv := serve(t, thinkCall("echo", "a"), thinkCall("echo", "b"), ct.Say("All of it."))
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(echo), MaxTurns: 2}).NewConversation()
	leaveAt[shirabe.Notice](chat.Stream(t.Context(), "Work."))
	ran(chat.Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{MaxTurns: 10}))).done(t, "All of it.")
}

func TestResumingAtTheRunsOwnCapIsFreeUnderASharedBudget(t *testing.T) {
	srv := serveFunc(t, func(req *ct.Request) ct.Reply { return thinkCall("echo", prose(1000+req.Turn())) })
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(echo), MaxCost: 0.2, Budget: shirabe.NewBudget(100)})
	res := ran(agent.Run(t.Context(), "Work.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	sent := len(srv.Requests())
	ran(res.Conversation().Resume(t.Context())).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	equal(t, "requests", len(srv.Requests()), sent)
}

func TestAnAnswerWhoseCheckTimedOutIsNotAskedForAgain(t *testing.T) {
	srv, slow := serve(t, ct.Say("The answer.")), false
	chat := newAgent(t, srv, shirabe.Config{Check: func(ctx context.Context, _ *shirabe.Result) (shirabe.Verdict, error) {
		if slow {
			<-ctx.Done()
		}
		return shirabe.Verdict{}, nil
	}}).NewConversation()
	leaveAt[shirabe.Spend](chat.Stream(t.Context(), "Ask."))
	slow = true
	ran(chat.Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{Timeout: time.Millisecond}))).stopped(t, shirabe.StatusLimit, shirabe.ErrTimeout)
	slow = false
	ran(chat.Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{Timeout: time.Hour}))).done(t, "The answer.")
}

func TestARefusalWithinACheckCanBeResumed(t *testing.T) {
	srv := serve(t, ct.Say("The answer."), ct.Refuse("cyber"), ct.Say("Sound."))
	judge := newAgent(t, srv, shirabe.Config{})
	chat := newAgent(t, srv, shirabe.Config{Check: func(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		_, err := shirabe.RunSub(ctx, judge, res.Text)
		return shirabe.Verdict{}, err
	}}).NewConversation()
	ran(chat.Run(t.Context(), "Ask.")).stopped(t, shirabe.StatusFailed, nil)
	ran(chat.Resume(t.Context())).done(t, "The answer.")
}

func TestAMistakeWithinACheckDoesNotSayThatNothingWasSent(t *testing.T) {
	agent := newAgent(t, serve(t, ct.Say("The answer.")), shirabe.Config{Check: func(context.Context, *shirabe.Result) (shirabe.Verdict, error) {
		_, err := shirabe.New(shirabe.Config{Effort: "huge"})
		return shirabe.Verdict{}, err
	}})
	res, err := agent.Run(t.Context(), "Ask.")
	ran(res, err).stopped(t, shirabe.StatusFailed, nil)
	equal(t, "whether it is ErrInvalid", errors.Is(err, shirabe.ErrInvalid), false)
}

func TestACutAnswerKeepsItsFirstHalf(t *testing.T) {
	halves := []ct.Reply{ct.Say("First half, ").StopWith("max_tokens"), ct.Say("second half.")}
	t.Run("in a wrap-up", func(t *testing.T) {
		agent := newAgent(t, serve(t, halves...), shirabe.Config{MaxTurns: 2})
		res := ran(agent.Run(t.Context(), "Write.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxTurns)
		equal(t, "the text", res.Text, "First half, second half.")
	})
	t.Run("when steered", func(t *testing.T) {
		chat := newAgent(t, serve(t, halves...), shirabe.Config{}).NewConversation()
		leaveAt[shirabe.Spend](chat.Stream(t.Context(), "Write."))
		equal(t, "steering", chat.Steer(shirabe.Steering{Message: "Keep the rest short."}), nil)
		ran(chat.Resume(t.Context())).done(t, "First half, second half.")
	})
}

func TestARemovedServerSideSearchNeverStaysOn(t *testing.T) {
	remove, older := shirabe.Steering{RemoveTools: []string{"web_search"}}, shirabe.Steering{Model: "claude-sonnet-5"}
	for _, order := range [][2]shirabe.Steering{{remove, older}, {older, remove}} {
		chat := newAgent(t, serve(t), shirabe.Config{Tools: tools(echo, shirabe.WebSearch(shirabe.SearchOptions{}))}).NewConversation()
		equal(t, "steering", errors.Join(chat.Steer(order[0]), chat.Steer(order[1])), nil)
		_, err := chat.Run(t.Context(), "Ask.")
		wantInvalid(t, err, "search", "removed")
	}
}

func TestAChangeOfModelKeepsTheHistoryValid(t *testing.T) {
	srv := serve(t, think(ct.Text("One.")), think(ct.WebSearch("q"), ct.Text("So far")).StopWith("pause_turn"), think(ct.Text("Two.")), ct.Say("Three."))
	chat := newAgent(t, srv, shirabe.Config{Tools: tools(shirabe.WebSearch(shirabe.SearchOptions{}))}).NewConversation()
	equal(t, "steering", chat.Steer(shirabe.Steering{Instructions: "Be brief."}), nil)
	ran(chat.Run(t.Context(), "First.")).done(t, "One.")
	leaveAt[shirabe.Spend](chat.Stream(t.Context(), "Second."))
	// This model takes the instruction as a user's words, and the next does not.
	equal(t, "steering", chat.Steer(shirabe.Steering{Model: "claude-sonnet-5"}), nil)
	ran(chat.Resume(t.Context())).done(t, "Two.")
	equal(t, "steering", chat.Steer(shirabe.Steering{Model: "claude-opus-5-6"}), nil)
	ran(chat.Run(t.Context(), "Third.")).done(t, "Three.")
}

func TestAFallbackThatIsListedTwiceIsTriedOnce(t *testing.T) {
	srv := serve(t, ct.Refuse("cyber"), ct.Refuse("cyber"))
	agent := newAgent(t, srv, shirabe.Config{Fallbacks: []string{"claude-opus-5-6", "claude-opus-5-6"}})
	ran(agent.Run(t.Context(), "Ask.")).stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
}

func TestALongPromptDoesNotCauseACompactionEveryTurn(t *testing.T) {
	srv := serveFunc(t, func(req *ct.Request) ct.Reply { return thinkCall("echo", prose(1+req.Turn())) })
	agent := newAgent(t, srv, shirabe.Config{System: prose(12_000), Tools: tools(echo), CompactAt: 10_000, MaxTurns: 6})
	ran(agent.Run(t.Context(), "Work.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxTurns)
	equal(t, "requests", len(srv.Requests()), 6)
}

func TestSteeringOutlivesAMessageThatIsRefused(t *testing.T) {
	srv := serve(t, ct.Say("One."), ct.Say("Two."))
	chat := newAgent(t, srv, shirabe.Config{}).NewConversation()
	ran(chat.Run(t.Context(), "Go.")).done(t, "One.")
	equal(t, "steering", chat.Steer(shirabe.Steering{Instructions: "Be brief."}), nil)
	_, err := chat.Run(t.Context(), "Too dear.", shirabe.WithFunds(0))
	equal(t, "whether it was refused", errors.Is(err, shirabe.ErrMaxCost), true)
	ran(chat.Run(t.Context(), "Again.")).done(t, "Two.")
	contains(t, "the last request", srv.LastRequest().LastText(), "Be brief.")
}

func TestASideEffectIsNotSaidToFailForItsAttachment(t *testing.T) {
	order := shirabe.NewTool("order", "Order.", func(context.Context, word) (shirabe.ToolResult, error) {
		return shirabe.ToolResult{Text: "Ordered.", Attachments: []shirabe.Attachment{{Name: "receipt.bin", Data: []byte{0, 1}}}}, nil
	})
	srv := serve(t, thinkCall("order", ""), ct.Say("Done."))
	res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(order)}).Run(t.Context(), "Go.")).done(t, "Done.")
	equal(t, "whether the call failed", res.ToolCalls[0].IsError, false)
	contains(t, "the result", srv.LastToolResult(), "Ordered.", "receipt.bin")
}
