package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// conclude prints the answer, what the user can do next, and the bill.
func (s *session) conclude(res *shirabe.Result, err error) error {
	undelivered := s.deliver(res)
	if err == nil && undelivered == nil && s.recipe.Strict && !report.Passes(res) {
		err = errStrict
	}
	if err != nil {
		s.explain(res, err)
	}
	s.complain(undelivered)
	// A run that failed at the door, as over a wrong key, gets just the one line.
	if res.Status != shirabe.StatusFailed || res.Usage.PromptTokens() > 0 {
		s.tell(s.bill(res))
	}
	// The status and the exit code agree, and a run that stopped short decides both.
	if err == nil && exitCode(undelivered) == exitFailed {
		s.last = failedResult(res, undelivered)
	}
	err = cmp.Or(err, undelivered)
	if err != nil {
		return reported{err}
	}
	return nil
}

func (s *session) deliver(res *shirabe.Result) error {
	var unprinted, unsaved error
	switch {
	case s.job != nil:
		unprinted = s.job.deliver(res)
	case runs.HasAnswer(res) && !s.opts.json:
		unprinted = printAnswer(&s.recipe, res)
	}
	if runs.HasAnswer(res) && s.recipe.Out != "" {
		unsaved = saveReport(s.recipe.Out, &s.recipe, res)
	}
	if unsaved != nil && !s.opts.noStore {
		unsaved = fmt.Errorf("%w; try again with `shirabe show %s -o FILE`", unsaved, res.ID)
	}
	return errors.Join(unprinted, unsaved)
}

func (s *session) explain(res *shirabe.Result, err error) {
	text, style := message(err), term.Yellow
	if errors.Is(err, shirabe.ErrBusy) {
		s.explainOvertaken(res)
	}
	switch exitCode(err) {
	case exitWaiting:
		s.explainPending(res)
		return
	case exitLimit:
		if res.Text == "" && len(res.ToolCalls) > 0 && s.job == nil && !s.opts.noStore {
			text += fmt.Sprintf("; there is no answer yet, and `shirabe show %s` has the work so far", res.ID)
		}
	case exitFailed, exitUsage:
		style = term.Red
	}
	// In a chat the next message carries the run on, unless the money is spent.
	if advice := s.advice(res, err); advice != "" && (!s.inChat || res.Reason == "max_cost") {
		text += "; " + advice
	}
	s.log.Print(style, "shirabe: "+text)
}

// explainUnstarted adds advice to the error of a call that took no step.
func (s *session) explainUnstarted(err error) error {
	switch {
	case errors.Is(err, shirabe.ErrBusy) && s.last != nil:
		return fmt.Errorf("%w; wait for it, or stop it with `shirabe cancel %s`", err, s.last.ID)
	case errors.Is(err, shirabe.ErrJournal):
		return fmt.Errorf("%w; nothing was sent, so try again once the store works, or set SHIRABE_DB", err)
	}
	return err
}

func (s *session) bill(res *shirabe.Result) string {
	where := "run " + res.ID
	switch {
	case s.client != nil:
		where = "simulated: nothing was spent"
	case s.opts.noStore:
		where = "not stored"
	}
	return totals(res) + separator + where
}
