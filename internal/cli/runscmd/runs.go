// Package runscmd has the commands for stored runs: runs, show, resume, approve,
// deny, cancel, delete and cost.
package runscmd

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/store"
)

// Runs returns the runs command.
func Runs(h *host.Host) *cobra.Command {
	var filter store.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "runs [WORD...]",
		Short: "List stored runs, newest first",
		Long:  "List stored runs, newest first. With words, list those whose messages have them all.",
		Example: `  shirabe runs
  shirabe runs --status waiting
  shirabe runs 経費 --since 7d --json`,
		RunE: func(cmd *cobra.Command, words []string) error {
			st, err := h.Store(cmd.Context())
			if err != nil {
				return err
			}
			filter.Search = strings.Join(words, " ")
			runs, err := st.Runs(cmd.Context(), filter)
			switch {
			case err != nil:
				return err
			case asJSON:
				return output.JSONList(runs)
			case len(runs) == 0:
				h.Log.Print(term.Dim, "No runs found.")
				return nil
			case filter.Limit == 0 && len(runs) == storage.DefaultLimit:
				defer h.Log.Print(term.Dim, fmt.Sprintf("These are the newest %d; --limit lists more.", len(runs)))
			}
			var rows [][]string
			for _, r := range runs {
				opening, _, _ := strings.Cut(strings.TrimSpace(r.Task), "\n\n") // a diff or a document may follow
				rows = append(rows, []string{r.ID, r.Created.Local().Format(output.MinuteFormat), string(r.Status), r.Agent, strconv.Itoa(r.Turns), output.Spend(shirabe.Spend{Cost: r.Cost, Unconfirmed: r.Unconfirmed}), term.Clip(opening, 100)})
			}
			return output.Columns([]term.Column{
				{Name: "RUN"}, {Name: "BEGAN"}, {Name: "STATUS"}, {Name: "AGENT"},
				{Name: "TURNS", Align: term.Right}, {Name: "COST", Align: term.Right}, {Name: "TASK"},
			}, rows)
		},
	}
	f := cmd.Flags()
	statuses := []shirabe.Status{"queued", "running", "waiting", "interrupted", "canceled", "done", "limit", "refused", "failed"}
	f.Var(flags.Choice(&filter.Status, "STATUS", statuses...), "status", "only runs that are queued, running, waiting, interrupted, canceled, done, limit, refused or failed")
	f.Var(flags.Word(&filter.Agent, "AGENT"), "agent", "only runs of this agent, such as research")
	f.Var(flags.Word(&filter.Model, "MODEL"), "model", "only runs on this model")
	f.Var(flags.Word(&filter.Owner, "NAME"), "owner", "only this owner's runs")
	f.BoolVar(&filter.HandedOver, "handed-over", false, "only runs that the agent has passed to a person")
	f.Var(flags.Date(&filter.Since), "since", "only runs since a day (2026-04-01) or an age (30d)")
	f.Var(flags.Date(&filter.Until), "before", "only runs before a day or an age")
	f.Var(flags.Count(&filter.Limit), "limit", fmt.Sprintf("the most runs to list (default %d)", storage.DefaultLimit))
	f.BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}
