package shirabe_test

import (
	"context"
	"errors"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestAWorkflowIsStoredCappedAndResumedAsARun(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply { return ct.Say("did " + r.Task()) })
	worker := must(shirabe.New(shirabe.Config{}))
	interruption := errors.New("the disk is away")
	agent := newAgent(t, srv, shirabe.Config{Workflow: func(ctx context.Context, run *shirabe.Result) (string, error) {
		if len(run.SubRuns) == 0 {
			must(shirabe.RunSub(ctx, worker, "one"))
			return "", interruption
		}
		second, err := shirabe.RunSub(ctx, worker, "two")
		if err != nil {
			return "", err
		}
		return run.SubRuns[0].Text + ", " + second.Text, nil
	}})
	chat := ran(agent.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusFailed, interruption).Conversation()
	ran(chat.Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{MaxCost: 0.001}))).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	ran(chat.Resume(t.Context(), shirabe.WithLimits(shirabe.Limits{MaxCost: 1}))).done(t, "did one, did two")
	res := ran(chat.Resume(t.Context())).done(t, "did one, did two")
	equal(t, "the requests", len(srv.Requests()), 2)
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
}

func TestAWorkflowRecordsRunsThatAreNotStored(t *testing.T) {
	srv := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Say("spam") })
	row := newAgent(t, srv, shirabe.Config{Hooks: shirabe.Hooks{AfterRequest: shirabe.Record}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	agent := must(shirabe.New(shirabe.Config{Workflow: func(ctx context.Context, _ *shirabe.Result) (string, error) {
		for range 30 {
			must(row.Run(ctx, "Label this."))
		}
		cancel()
		return "", ctx.Err()
	}}))
	res := ran(agent.Run(ctx, "Label the table.")).stopped(t, shirabe.StatusCanceled, context.Canceled)
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	equal(t, "the sub-runs", len(res.SubRuns), 0)
}

func TestAWorkflowHasNoToolsOfItsOwn(t *testing.T) {
	_, err := shirabe.New(shirabe.Config{Tools: tools(echo), Workflow: func(context.Context, *shirabe.Result) (string, error) { return "", nil }})
	wantInvalid(t, err, "Workflow")
}

func TestAWorkflowsSubAgentWaitsForApprovalAndRepeatsNothing(t *testing.T) {
	srv := serve(t, thinkCall("order", ""), thinkCall("pay", ""), ct.Say("Paid."))
	order, ordered := counter("order")
	pay, paid := counter("pay", shirabe.NeedsApproval())
	buyer := must(shirabe.New(shirabe.Config{Tools: tools(order, pay)}))
	agent := newAgent(t, srv, shirabe.Config{Workflow: func(ctx context.Context, _ *shirabe.Result) (string, error) {
		res, err := shirabe.RunSub(ctx, buyer, "Buy it.")
		if err != nil {
			return "", err
		}
		return res.Text, nil
	}})
	res := ran(agent.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusWaiting, shirabe.ErrWaiting)
	equal(t, "the calls that wait", len(res.Pending), 1)
	equal(t, "deciding", res.Conversation().Decide(t.Context(), shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}), nil)
	ran(res.Conversation().Resume(t.Context())).done(t, "Paid.")
	equal(t, "the orders", ordered.Load(), 1)
	equal(t, "the payments", paid.Load(), 1)
}

func TestARefusedPartOnlyFailsAWorkflow(t *testing.T) {
	srv := serve(t, ct.Refuse("cyber"), ct.Say("Fine."))
	worker := must(shirabe.New(shirabe.Config{}))
	agent := newAgent(t, srv, shirabe.Config{Workflow: func(ctx context.Context, _ *shirabe.Result) (string, error) {
		_, err := shirabe.RunSub(ctx, worker, "A part.")
		return "Done.", err
	}})
	res := ran(agent.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusFailed, shirabe.ErrRefused)
	ran(res.Conversation().Resume(t.Context())).done(t, "Done.")
}
