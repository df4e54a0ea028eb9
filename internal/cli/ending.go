package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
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
	case hasAnswer(res) && !s.opts.json:
		unprinted = printAnswer(&s.recipe, res)
	}
	if hasAnswer(res) && s.recipe.Out != "" {
		unsaved = saveReport(s.recipe.Out, &s.recipe, res)
	}
	if unsaved != nil && !s.opts.noStore {
		unsaved = fmt.Errorf("%w; try again with `shirabe show %s -o FILE`", unsaved, res.ID)
	}
	return errors.Join(unprinted, unsaved)
}

func hasAnswer(res *shirabe.Result) bool {
	return res.Status == shirabe.StatusDone || res.Status == shirabe.StatusLimit
}

// wayOn names the command that carries a run on, with any further flag.
func (s *session) wayOn(res *shirabe.Result, flag string) string {
	if s.job == nil || s.opts.stored != "" {
		return "`" + strings.TrimSpace("shirabe resume "+res.ID+" "+flag) + "`"
	}
	// Unlike resume, a job's own command also posts, applies and keeps the format.
	if flag == "" {
		return "the same command"
	}
	return "the same command and " + flag
}

func (s *session) explain(res *shirabe.Result, err error) {
	text, style := message(err), term.Yellow
	var next string
	switch exitCode(err) {
	case exitWaiting:
		s.explainPending(res)
		return
	case exitInterrupted:
		next = "go on with " + s.wayOn(res, "")
	case exitLimit:
		if flag := higherLimit(res); flag != "" {
			next = "go on with " + s.wayOn(res, flag)
		} else if res.Reason == "max_tokens" {
			next = "allow more with " + s.wayOn(res, "--max-tokens N")
		}
		if res.Text == "" && len(res.ToolCalls) > 0 && s.job == nil && !s.opts.noStore {
			text += fmt.Sprintf("; there is no answer yet, and `shirabe show %s` has the work so far", res.ID)
		}
	case exitFailed, exitUsage:
		style, next = term.Red, fmt.Sprintf("then %s goes on", s.wayOn(res, ""))
		if errors.Is(err, shirabe.ErrJournal) {
			next = fmt.Sprintf("once the store works again, %s goes on", s.wayOn(res, ""))
		} else if isUnknownModel(err) {
			next = "go on with " + s.wayOn(res, "--model "+cmp.Or(likelyModel(res.Model), "MODEL"))
		}
	}
	if next != "" && !s.opts.noStore && (!s.inChat || res.Reason == "max_cost") {
		text += "; " + next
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

// higherLimit returns the flag that lets a run at a limit go on, if one does.
func higherLimit(res *shirabe.Result) string {
	switch l := res.Limits; res.Reason {
	case "max_cost":
		return fmt.Sprintf("--max-cost %g", 2*l.MaxCost)
	case "max_turns":
		return fmt.Sprintf("--max-turns %d", 2*l.MaxTurns)
	case "max_tool_calls":
		return fmt.Sprintf("--max-tool-calls %d", 2*l.ToolCalls())
	case "timeout":
		return fmt.Sprintf("--timeout %v", 2*l.Timeout)
	case "max_tokens":
		if l.MaxTokens > 0 {
			return fmt.Sprintf("--max-tokens %d", 2*l.MaxTokens)
		}
	}
	return ""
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

func isUnknownModel(err error) bool {
	api, ok := errors.AsType[*shirabe.APIError](err)
	return ok && api.Type == "not_found_error" && strings.Contains(strings.ToLower(api.Message), "model")
}
