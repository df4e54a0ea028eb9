package servecmd

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

func tokenLimits(h *host.Host) *cobra.Command {
	var limits tenantFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "limits [TENANT]",
		Short: "Show each tenant's limits and spending, or change one's limits",
		Example: `  shirabe token limits
  shirabe token limits sales --monthly-cap 200 --max-running 10`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return flags.Takes("TENANT")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if len(args) == 0 && limits.changed() {
				return exit.Usage("say whose limits to change, as in `shirabe token limits %s --monthly-cap 100`", server.DefaultTenant)
			}
			st, err := h.Store(ctx)
			if err == nil && limits.changed() {
				err = limits.apply(ctx, st, args[0])
			}
			if err != nil {
				return err
			}
			return printTenants(ctx, st, args, asJSON)
		},
	}
	limits.add(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// printTenants prints those that are named, or else all.
func printTenants(ctx context.Context, st *store.Store, names []string, asJSON bool) error {
	tenants, err := st.Tenants(ctx)
	if err != nil {
		return err
	}
	type spender struct {
		store.Tenant
		store.Month
	}
	var list []spender
	var rows [][]string
	for _, t := range tenants {
		if len(names) > 0 && !slices.Contains(names, t.Name) {
			continue
		}
		month, err := st.Month(ctx, t.Name)
		if err != nil {
			return err
		}
		list = append(list, spender{t, month})
		rows = append(rows, []string{
			t.Name, output.Dollars(month.Spent), output.Dollars(month.Billed), output.Dollars(month.Unconfirmed),
			limitText(t.MonthlyCap, output.Dollars), limitText(t.MaxRunning, strconv.Itoa), limitText(t.MaxQueued, strconv.Itoa),
		})
	}
	if asJSON {
		return output.JSONList(list)
	}
	return output.Columns([]term.Column{
		{Name: "TENANT"}, {Name: "THIS MONTH", Align: term.Right}, {Name: "BILLED", Align: term.Right}, {Name: "UNCONFIRMED", Align: term.Right},
		{Name: "CAP", Align: term.Right}, {Name: "MAX RUNNING", Align: term.Right}, {Name: "MAX QUEUED", Align: term.Right},
	}, rows)
}

func limitText[T int | float64](limit T, format func(T) string) string {
	if limit == 0 {
		return "none"
	}
	return format(limit)
}

// tenantFlags change only the limits that they name.
type tenantFlags struct {
	given store.Tenant
	flags *pflag.FlagSet
}

func (l *tenantFlags) add(f *pflag.FlagSet) {
	l.flags = f
	f.Float64Var(&l.given.MonthlyCap, "monthly-cap", 0, "the most `USD` that the tenant may spend in a month; 0 for no limit")
	f.IntVar(&l.given.MaxRunning, "max-running", 0, "work on at most `N` of the tenant's runs at once; 0 for no limit")
	f.IntVar(&l.given.MaxQueued, "max-queued", 0, "answer 429 once `N` of its runs are queued; 0 for no limit")
}

func (l *tenantFlags) changed() bool {
	return slices.ContainsFunc([]string{"monthly-cap", "max-running", "max-queued"}, l.flags.Changed)
}

func (l *tenantFlags) apply(ctx context.Context, st *store.Store, name string) error {
	t, err := st.Tenant(ctx, name)
	if err != nil {
		return err
	}
	if l.flags.Changed("monthly-cap") {
		t.MonthlyCap = l.given.MonthlyCap
	}
	if l.flags.Changed("max-running") {
		t.MaxRunning = l.given.MaxRunning
	}
	if l.flags.Changed("max-queued") {
		t.MaxQueued = l.given.MaxQueued
	}
	return st.PutTenant(ctx, t)
}
