package runscmd

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/store"
)

// Cost returns the cost command.
func Cost(h *host.Host) *cobra.Command {
	var query store.CostQuery
	var by string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cost",
		Short: "Add up what stored runs cost, and what caching saved",
		Example: `  shirabe cost
  shirabe cost --since 30d --group-by model
  shirabe cost --owner team-a --json`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			st, err := h.Store(cmd.Context())
			if err != nil {
				return err
			}
			rows, err := st.Costs(cmd.Context(), query)
			if err != nil {
				return err
			}
			if by != "" {
				rows = sumBy(by, rows)
			}
			if asJSON {
				return output.JSONList(rows)
			}
			return printCosts(by, rows)
		},
	}
	f := cmd.Flags()
	f.Var(flags.Choice(&by, "KEY", "day", "model", "agent"), "group-by", "one row for each day, model or agent (default: all three)")
	f.Var(flags.Date(&query.Since), "since", "only since a day (2026-04-01) or an age (30d)")
	f.Var(flags.Date(&query.Until), "before", "only before a day or an age")
	f.Var(flags.Word(&query.Agent, "AGENT"), "agent", "only this agent, such as research")
	f.Var(flags.Word(&query.Model, "MODEL"), "model", "only this model")
	f.Var(flags.Word(&query.Owner, "NAME"), "owner", "only this owner's runs")
	f.BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func costKey(name string, row *store.CostRow) *string {
	switch name {
	case "day":
		return &row.Day
	case "model":
		return &row.Model
	}
	return &row.Agent
}

func sumBy(name string, rows []store.CostRow) (sums []store.CostRow) {
	groups := map[string]store.CostRow{}
	for _, row := range rows {
		key := *costKey(name, &row)
		sum := groups[key]
		sum.Add(row)
		*costKey(name, &sum) = key
		groups[key] = sum
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		sums = append(sums, groups[key])
	}
	return sums
}

func printCosts(by string, rows []store.CostRow) error {
	keys := strings.Fields(cmp.Or(by, "day model agent"))
	var columns []term.Column
	for _, key := range keys {
		columns = append(columns, term.Column{Name: strings.ToUpper(key)})
	}
	var total store.CostRow
	for _, row := range rows {
		total.Add(row)
	}
	figures := []string{"REQUESTS", "IN", "CACHED", "OUT", "COST", "SAVED"}
	if total.Unconfirmed > 0 {
		figures = append(figures, "UNCONFIRMED")
	}
	for _, name := range figures {
		columns = append(columns, term.Column{Name: name, Align: term.Right})
	}
	*costKey(keys[0], &total) = "total"

	var table [][]string
	for _, row := range append(rows, total) {
		var cells []string
		for _, key := range keys {
			cells = append(cells, *costKey(key, &row))
		}
		cells = append(cells, strconv.Itoa(row.Requests), strconv.Itoa(row.Usage.PromptTokens()), output.Percent(row.Usage.CacheShare()),
			strconv.Itoa(row.Usage.OutputTokens), output.Price(row.Cost, row.Estimated), output.Dollars(row.Saved), output.Dollars(row.Unconfirmed))
		table = append(table, cells[:len(columns)])
	}
	return output.Columns(columns, table)
}
