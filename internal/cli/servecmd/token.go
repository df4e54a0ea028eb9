package servecmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

// Token returns the token command.
func Token(h *host.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Make, list and revoke the server's tokens",
		Long: `Make, list and revoke the tokens of "shirabe serve", in SHIRABE_DB. A change holds
at once, on every server. A token sees only the runs of its tenant.`,
		Example: `  shirabe token create --tenant sales --name crm --monthly-cap 200
  shirabe token create --tenant sales --name manager --rights read,approve
  shirabe token limits sales --max-running 10`,
	}
	cmd.AddCommand(tokenCreate(h), tokenList(h), tokenRevoke(h), tokenLimits(h))
	return cmd
}

func tokenCreate(h *host.Host) *cobra.Command {
	token := store.Token{Tenant: server.DefaultTenant}
	var asJSON bool
	var limits tenantFlags
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a token, and print it once",
		Example: `  shirabe token create --name crm
  shirabe token create --tenant sales --name manager --rights read,approve --json`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			token.Rights = flags.OrElse(token.Rights, store.RightRead, store.RightRun)
			st, err := h.Store(ctx)
			if err != nil {
				return err
			}
			if err := limits.apply(ctx, st, token.Tenant); err != nil {
				return err
			}
			token, secret, err := st.CreateToken(ctx, token)
			if err != nil {
				return err
			}
			if asJSON {
				return output.JSON(struct {
					store.Token
					Secret string `json:"secret"`
				}{token, secret})
			}
			h.Log.Print(term.Dim, term.OneLine(fmt.Sprintf("Token %s, for tenant %s, may %s. It is not shown again.", token.ID, token.Tenant, joinRights(token.Rights))))
			return output.Text(secret)
		},
	}
	f := cmd.Flags()
	f.Var(flags.Word(&token.Tenant, "NAME"), "tenant", "whose runs it sees (default \""+server.DefaultTenant+"\")")
	f.Var(flags.Word(&token.Name, "NAME"), "name", "who holds it; decisions record this")
	f.Var(flags.Choices(&token.Rights, "RIGHTS", store.AllRights()...), "rights", "any of read, run, approve and curate (default read,run)")
	limits.add(f)
	f.BoolVar(&asJSON, "json", false, "print the token as one JSON object, with its secret")
	return cmd
}

func joinRights(rights []store.Right) string {
	var names []string
	for _, right := range rights {
		names = append(names, string(right))
	}
	return strings.Join(names, ",")
}

func tokenList(h *host.Host) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List tokens, without their secrets",
		Example: `  shirabe token list
  shirabe token list --json`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			st, err := h.Store(cmd.Context())
			if err != nil {
				return err
			}
			tokens, err := st.Tokens(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return output.JSONList(tokens)
			}
			var rows [][]string
			for _, t := range tokens {
				rights := joinRights(t.Rights)
				if t.Revoked {
					rights = "(revoked)"
				}
				rows = append(rows, []string{t.ID, t.Created.Local().Format(output.MinuteFormat), t.Tenant, rights, t.Name})
			}
			return output.Columns([]term.Column{{Name: "ID"}, {Name: "MADE"}, {Name: "TENANT"}, {Name: "RIGHTS"}, {Name: "NAME"}}, rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func tokenRevoke(h *host.Host) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token, given its id or the token itself",
		Example: `  shirabe token revoke k3x9m2qa`,
		Args:    flags.Takes("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, id := cmd.Context(), args[0]
			st, err := h.Store(ctx)
			if err != nil {
				return err
			}
			if token, err := st.Authenticate(ctx, id); err == nil {
				id = token.ID
			}
			err = st.RevokeToken(ctx, id)
			if errors.Is(err, store.ErrNoToken) {
				return exit.Usage("%w; `shirabe token list` shows the ids", err)
			}
			if err != nil {
				return err
			}
			h.Log.Print(term.Dim, "Token "+id+" is revoked.")
			return nil
		},
	}
}
