package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// advice says how to carry on a run that err has ended. It is empty where nothing
// can: the run is gone, or going on would only end in the same way.
func (s *session) advice(res *shirabe.Result, err error) string {
	if s.opts.noStore {
		return ""
	}
	switch code := exitCode(err); {
	case code == exitInterrupted:
		return "go on with " + s.commandToGoOn(res, "")
	case code == exitLimit:
		if flag := s.higherLimit(res); flag != "" {
			return "go on with " + s.commandToGoOn(res, flag)
		}
		return ""
	case code != exitFailed && code != exitUsage:
		return ""
	case errors.Is(err, shirabe.ErrNoRun), errors.Is(err, shirabe.ErrBusy):
		return "" // it was deleted, or another process has taken it over
	case errors.Is(err, shirabe.ErrJournal):
		return "once the store works again, " + s.commandToGoOn(res, "") + " goes on"
	case isUnknownModel(err):
		return "go on with " + s.commandToGoOn(res, "--model "+cmp.Or(likelyModel(res.Model), "MODEL"))
	case errors.Is(err, shirabe.ErrBadOutput):
		return "check that the task agrees with the schema, and start a new run"
	case isRejectedRequest(err):
		return "the API would refuse the same request again, so change it and start a new run"
	}
	return "then " + s.commandToGoOn(res, "") + " goes on"
}

// commandToGoOn names the command that carries a run on, with any further flag.
func (s *session) commandToGoOn(res *shirabe.Result, flag string) string {
	if s.job == nil || s.opts.stored != "" {
		return "`" + strings.TrimSpace("shirabe resume "+res.ID+" "+flag) + "`"
	}
	// Unlike resume, review and triage themselves also post, apply and keep the format.
	if flag == "" {
		return "the same command"
	}
	return "the same command and " + flag
}

// higherLimit returns the flag that lets a run at a limit go on, if one does.
func (s *session) higherLimit(res *shirabe.Result) string {
	limits := res.Limits
	switch res.Reason {
	case "max_cost":
		return fmt.Sprintf("--max-cost %g", 2*limits.MaxCost)
	case "max_turns":
		// It takes three turns to use a tool, to answer, and to stay short of the wrap-up.
		return fmt.Sprintf("--max-turns %d", max(2*limits.MaxTurns, limits.MaxTurns+3))
	case "max_tool_calls":
		return fmt.Sprintf("--max-tool-calls %d", 2*limits.ToolCalls())
	case "timeout":
		return fmt.Sprintf("--timeout %v", 2*limits.Timeout)
	case "max_tokens":
		model, _ := s.models.Lookup(res.Model)
		if limits.MaxTokens == 0 {
			return fmt.Sprintf("--max-tokens %d", model.MaxOutput)
		}
		if limits.MaxTokens < model.MaxOutput {
			return fmt.Sprintf("--max-tokens %d", min(2*limits.MaxTokens, model.MaxOutput))
		}
	}
	return ""
}

func isUnknownModel(err error) bool {
	api, ok := errors.AsType[*shirabe.APIError](err)
	return ok && api.Type == "not_found_error" && strings.Contains(strings.ToLower(api.Message), "model")
}

// isRejectedRequest reports whether the API found fault with what was sent. It
// uses the same status for some states of the account, which can be mended.
func isRejectedRequest(err error) bool {
	api, ok := errors.AsType[*shirabe.APIError](err)
	if !ok || api.Status != http.StatusBadRequest && api.Status != http.StatusRequestEntityTooLarge {
		return false
	}
	said := strings.ToLower(api.Code + " " + api.Message)
	aboutTheAccount := []string{"credit balance", "spend_limit", "rate_limit", "you have reached your"}
	return !slices.ContainsFunc(aboutTheAccount, func(words string) bool { return strings.Contains(said, words) })
}
