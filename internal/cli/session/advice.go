package session

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/suggest"
	"github.com/shirabe-agent/shirabe/models"
)

// An adviser says how to carry a stored run on.
type adviser struct {
	run    *shirabe.Result
	models *models.Table
	// byRepeating says that the user should repeat their command and not use
	// resume, which would neither post a review nor apply labels.
	byRepeating bool
}

// advice is empty where nothing can carry the run on after err: the run is gone,
// or going on would only end in the same way.
func (a adviser) advice(err error) string {
	switch code := exit.Code(err); {
	case code == exit.Interrupted:
		return "go on with " + a.command("")
	case code == exit.Limit:
		if flag := higherLimit(a.run, a.models); flag != "" {
			return "go on with " + a.command(flag)
		}
		return ""
	case code != exit.Failed && code != exit.BadUsage:
		return ""
	case isRunLost(err):
		return ""
	case isStoreFailure(err):
		return "once the store works again, " + a.command("") + " goes on"
	case suggest.IsUnknownModel(err):
		return "go on with " + a.command("--model "+cmp.Or(suggest.Model(a.run.Model), "MODEL"))
	case errors.Is(err, shirabe.ErrBadOutput):
		return "check that the task agrees with the schema, and start a new run"
	case api.Rejected(err):
		return "the API would refuse the same request again, so change it and start a new run"
	}
	return "then " + a.command("") + " goes on"
}

// command names the command that carries the run on, with any further flag.
func (a adviser) command(flag string) string {
	switch {
	case !a.byRepeating:
		return "`" + strings.TrimSpace("shirabe resume "+a.run.ID+" "+flag) + "`"
	case flag == "":
		return "the same command"
	}
	return "the same command and " + flag
}

// higherLimit returns the flag that lets a run at a limit go on, if one does.
func higherLimit(res *shirabe.Result, table *models.Table) string {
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
		model, _ := table.Lookup(res.Model)
		if limits.MaxTokens == 0 {
			return fmt.Sprintf("--max-tokens %d", model.MaxOutput)
		}
		if limits.MaxTokens < model.MaxOutput {
			return fmt.Sprintf("--max-tokens %d", min(2*limits.MaxTokens, model.MaxOutput))
		}
	}
	return ""
}

// isRunLost reports whether the run was deleted, or another process has taken it over.
func isRunLost(err error) bool {
	return errors.Is(err, shirabe.ErrNoRun) || errors.Is(err, shirabe.ErrBusy)
}

func isStoreFailure(err error) bool { return errors.Is(err, shirabe.ErrJournal) && !isRunLost(err) }
