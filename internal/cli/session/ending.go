package session

import (
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// conclude prints the answer, what the user can do next, and the bill.
func (s *Session) conclude(end ending) error {
	res, err := end.result, end.err
	undelivered := s.deliver(end)
	if err == nil && undelivered == nil {
		err = s.Spec.CheckStrict(res)
	}
	if err != nil {
		s.explain(res, err)
	}
	s.host.Complain(undelivered)
	// A run that failed before Claude read anything, as over a wrong key, has no bill.
	if res.Status != shirabe.StatusFailed || res.Usage.PromptTokens() > 0 {
		s.host.Tell(s.bill(res))
	}
	if err != nil {
		return exit.Reported(err)
	}
	if exit.Code(undelivered) == exit.Failed {
		s.last = output.FailedResult(res, undelivered) // so that --json agrees with the exit code
	}
	return exit.Reported(undelivered)
}

// deliver prints and saves whatever answer there is, however the run ended.
func (s *Session) deliver(end ending) error {
	res := end.result
	if note := spec.HandOverNote(res); note != "" {
		s.host.Warn(note)
	}
	var unprinted error
	switch summary := s.Spec.Summarize(res); {
	case summary != nil:
		unprinted = s.publish(res, summary)
	case res.Status == shirabe.StatusWaiting:
		unprinted = s.printInPlaceOfAnswer(res, s.Spec.WaitingText(res, s.unread))
	case !runs.HasAnswer(res):
		unprinted = s.printInPlaceOfAnswer(res, end.unstored)
	case !s.options.JSON:
		unprinted = output.Answer(&s.Spec, res)
	}
	return errors.Join(unprinted, s.save(res))
}

// printInPlaceOfAnswer makes text that of the result, unless it is empty.
func (s *Session) printInPlaceOfAnswer(res *shirabe.Result, text string) error {
	if text == "" {
		return nil
	}
	res.Text = text
	if s.options.JSON {
		return nil
	}
	return output.Text(text)
}

func (s *Session) publish(res *shirabe.Result, summary *spec.Summary) error {
	var unpublished error
	switch {
	case s.Publish != nil:
		unpublished = s.Publish(res, summary)
	case !s.options.JSON:
		unpublished = output.Text(summary.Content.Text())
	}
	if err := summary.ReplaceAnswer(res); err != nil {
		return err
	}
	if unpublished != nil {
		return unpublished
	}
	return summary.Fault
}

// save writes the report to the file of -o, if there is one.
func (s *Session) save(res *shirabe.Result) error {
	if s.Spec.Out == "" || !runs.HasAnswer(res) {
		return nil
	}
	err := output.SaveReport(s.Spec.Out, &s.Spec, res, false)
	if err != nil && !s.options.NoStore {
		return fmt.Errorf("%w; try again with `shirabe show %s -o FILE`", err, res.ID)
	}
	return err
}

// explain says why a run did not finish, and what the user can do about it.
func (s *Session) explain(res *shirabe.Result, err error) {
	if errors.Is(err, shirabe.ErrBusy) {
		s.approver.explainOvertaken(res)
	}
	stored := !s.options.NoStore
	text, style := exit.Message(err), term.Yellow
	switch exit.Code(err) {
	case exit.Waiting:
		for _, p := range res.Pending {
			s.host.Log.Print(term.Yellow, output.DescribePending(p))
			s.host.Log.Print(0, s.HowToDecide(res.ID, p))
		}
		return
	case exit.Limit:
		if stored && res.Text == "" && len(res.ToolCalls) > 0 {
			text += fmt.Sprintf("; there is no answer yet, and `shirabe show %s` has the work so far", res.ID)
		}
	case exit.Failed, exit.BadUsage:
		style = term.Red
	}
	// In a chat the next message carries the run on, unless the money is spent.
	needsAdvice := !s.InChat || res.Reason == "max_cost"
	if stored && needsAdvice {
		a := adviser{run: res, models: s.Client.Models(), byRepeating: s.Spec.WritesTask() && s.options.Continue == ""}
		if advice := a.advice(err); advice != "" {
			text += "; " + advice
		}
	}
	s.host.Log.Print(style, "shirabe: "+text)
}

// HowToDecide says how a person can decide on a held call.
func (s *Session) HowToDecide(runID string, p shirabe.Pending) string {
	if s.options.NoStore {
		const advice = "  The run is not stored, so it cannot wait: run it again with --allow-tool %s, or without --no-store."
		return fmt.Sprintf(advice, output.ShellWord(p.Name))
	}
	return output.DecisionCommands(runID, p)
}

func (s *Session) bill(res *shirabe.Result) string {
	where := "run " + res.ID
	switch {
	case s.Simulated:
		where = "simulated: nothing was spent"
	case s.options.NoStore:
		where = "not stored"
	}
	return output.Totals(res) + output.Separator + where
}
