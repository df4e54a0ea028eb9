package inspectcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/models"
)

// Models returns the models command.
func Models(h *host.Host) *cobra.Command {
	var file string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models, what they accept and what they cost",
		Example: `  shirabe models
  shirabe models --json > models.json   # edit it, then pass --models models.json`,
		Args: flags.Takes(),
		RunE: func(*cobra.Command, []string) error {
			table, err := host.ModelTable(flags.ModelsFile(file))
			if err != nil {
				return err
			}
			if asJSON {
				return output.JSONList(table.All())
			}
			defer h.Log.Print(term.Dim, "Dollars for a million tokens, as of "+models.AsOf+". --json has every rule, and the retired models.")
			return printModels(table.All())
		},
	}
	flags.AddModelsFile(cmd.Flags(), &file)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole table as JSON")
	return cmd
}

func printModels(all []models.Model) error {
	var rows [][]string
	for _, m := range all {
		if m.Status == models.Retired {
			continue
		}
		thinking := strings.NewReplacer("enabled", "budget", "disabled", "off").Replace(strings.Join(m.Thinking, ","))
		rate := func(p float64) string { return fmt.Sprintf("%.2f", p) }
		rows = append(rows, []string{
			m.ID, rate(m.Price.Input), rate(m.Price.Output), rate(m.Price.CacheRead),
			fmt.Sprintf("%dk", m.ContextWindow/1000), thinking, modelNote(m),
		})
	}
	return output.Columns([]term.Column{
		{Name: "MODEL"}, {Name: "IN", Align: term.Right}, {Name: "OUT", Align: term.Right}, {Name: "CACHED", Align: term.Right},
		{Name: "WINDOW", Align: term.Right}, {Name: "THINKING"}, {Name: "NOTE"},
	}, rows)
}

func modelNote(m models.Model) string {
	switch {
	case m.ID == models.Default:
		return "default"
	case m.Restricted:
		return "invited"
	case m.Status == models.Deprecated:
		return m.Status
	}
	return ""
}
