package shirabe_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

func agentWithCheck(t *testing.T, srv *claudetest.Server, check func(context.Context, *shirabe.Result) (shirabe.Verdict, error)) *shirabe.Agent {
	t.Helper()
	t.Cleanup(srv.Close)
	agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, Check: check})
	if err != nil {
		t.Fatal(err)
	}
	return agent
}

func TestEarlierAnswersKeepTheirChecks(t *testing.T) {
	srv := claudetest.NewServer(claudetest.Say("One."), claudetest.Say("Two."), claudetest.Say("Three."))
	agent := agentWithCheck(t, srv, func(_ context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		return shirabe.Verdict{Checks: []shirabe.Check{{Text: "of " + res.Text}}}, nil
	})
	res, err := agent.Run(t.Context(), "First?")
	for _, question := range []string{"Second?", "Third?"} {
		if err != nil {
			t.Fatal(err)
		}
		res, err = res.Conversation().Run(t.Context(), question)
	}
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, e := range res.Earlier() {
		fmt.Fprintln(&got, e.Task, e.Text, e.Checks[0].Text, e.Status, len(e.Steps), len(e.Earlier()))
	}
	equal(t, "the earlier answers", got.String(), "First? One. of One. done 2 0\nSecond? Two. of Two. done 4 1\n")
}

func TestARepairThatWasNotCheckedLeavesTheCheckedAnswer(t *testing.T) {
	for _, how := range []string{"cancelled", "failed"} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		srv := claudetest.NewServer(claudetest.Say("It is 6."), claudetest.Say("Still 6."))
		agent := agentWithCheck(t, srv, func(_ context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
			if res.Text == "It is 6." {
				return shirabe.Verdict{Checks: []shirabe.Check{{Text: "6", Status: shirabe.NotFound}}, Repair: "Fix it."}, nil
			}
			if how == "cancelled" {
				cancel()
			}
			return shirabe.Verdict{}, errors.New("the check broke off")
		})
		res, err := agent.Run(ctx, "How many?")
		if err == nil || res.Text != "It is 6." || len(res.Checks) != 1 {
			t.Errorf("%s: the answer is %q with the checks %v, and the error %v", how, res.Text, res.Checks, err)
		}
	}
}

func TestARepairedAnswerKeepsItsDraft(t *testing.T) {
	srv := claudetest.NewServer(claudetest.Say("It is 6."), claudetest.Say("It is 7."), claudetest.Say("Because."))
	agent := agentWithCheck(t, srv, func(_ context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		if res.Text == "It is 6." {
			return shirabe.Verdict{Checks: []shirabe.Check{{Text: "6", Status: shirabe.NotFound}}, Repair: "Fix it."}, nil
		}
		return shirabe.Verdict{}, nil
	})
	first, err := agent.Run(t.Context(), "How many?")
	if err != nil {
		t.Fatal(err)
	}
	second, err := first.Conversation().Run(t.Context(), "Why?")
	if err != nil || second.Draft() != nil {
		t.Fatalf("an answer that needed no repair has a draft (%v)", err)
	}
	for _, res := range []*shirabe.Result{first, second.Earlier()[0]} {
		if draft := res.Draft(); res.Text != "It is 7." || draft == nil || draft.Text != "It is 6." || len(draft.Checks) != 1 || draft.Draft() != nil {
			t.Errorf("the answer %q has the draft %+v", res.Text, draft)
		}
	}
}
