package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/cli/suggest"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/store"
)

// completionPatience is how long a press of Tab waits for the store.
const completionPatience = 2 * time.Second

// A source lists values, each with an optional description after a tab. It gets
// the arguments so far.
type source func(cmd *cobra.Command, args []string) []cobra.Completion

// setUpCompletion completes each flag by its name or kind, and each argument by
// its name in the command's usage line.
func setUpCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	walk(root, func(cmd *cobra.Command) {
		if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = completeArgument
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			// This fails only for a flag that is absent, or has been given one.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				return completeFlag(cmd, flag, args, typed)
			})
		})
	})
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := strings.Fields(cmd.Use)[1:]
	var name string
	switch {
	case cmd.Name() == "chat" && cmd.Flags().Changed("continue") && len(args) == 0:
		name = "RUN"
	case len(args) < len(names):
		name = names[len(args)]
	case strings.HasSuffix(cmd.Use, "...]"):
		name = names[len(names)-1]
	}
	return complete(cmd, strings.Trim(name, "[.]"), args, typed)
}

func completeFlag(cmd *cobra.Command, flag *pflag.Flag, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if v, ok := flag.Value.(flags.OneOf); ok {
		return matching(v.Choices, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
	kind, _ := pflag.UnquoteUsage(flag)
	if sourceOf("--"+flag.Name) != nil {
		kind = "--" + flag.Name
	}
	return complete(cmd, kind, args, typed)
}

func complete(cmd *cobra.Command, kind string, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var values []cobra.Completion
	if list := sourceOf(kind); list != nil {
		values = matching(list(cmd, args), typed)
	}
	if slices.Contains([]string{"FILE", "PATH", "PATH|URL", "CASES"}, kind) || kind == "AGENT" && len(values) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return values, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// matching completes the last item of a list with commas. It leaves out a value
// that a shell might read as more than a word.
func matching(values []cobra.Completion, typed string) (matches []cobra.Completion) {
	cut := strings.LastIndex(typed, ",") + 1
	for _, v := range values {
		if word, _, _ := strings.Cut(v, "\t"); strings.HasPrefix(word, typed[cut:]) && output.ShellWord(word) == word {
			matches = append(matches, typed[:cut]+v)
		}
	}
	return matches
}

// sourceOf returns the source for a kind of value or for one flag, or nil.
func sourceOf(kind string) source {
	fixed := func(values ...string) source {
		return func(*cobra.Command, []string) []cobra.Completion { return values }
	}
	switch kind {
	case "MODEL":
		return listModels
	case "AGENT":
		return listAgents
	case "RUN":
		return fromStore(listRuns)
	case "CALL":
		return fromStore(listHeldCalls)
	case "ID":
		return fromStore(listTokens)
	case "TENANT", "--tenant":
		return fromStore(listTenants)
	case "--tools":
		return fixed(append(builtin.Names(), "none")...)
	case "--allow-tool":
		return fixed(builtin.Names()...)
	case "--tool-choice":
		return fixed(append([]string{"auto", "any", "none"}, builtin.Names()...)...)
	case "--encoding":
		return fixed("utf-8", "shift_jis", "euc-jp", "iso-2022-jp", "utf-16le", "windows-1252")
	case "--lang":
		return fixed("en", "ja")
	}
	return nil
}

func listModels(*cobra.Command, []string) []cobra.Completion {
	table, err := host.ModelTable(flags.ModelsFile(""))
	if err != nil {
		table = models.Builtin()
	}
	return suggest.ModelIDs(table)
}

func listAgents(cmd *cobra.Command, _ []string) []cobra.Completion {
	kinds := spec.Selectable()
	var names []string
	if cmd.Name() == "runs" || cmd.Name() == "cost" {
		kinds = spec.Kinds()
		names = session.CostOnlyAgents()
	}
	var values []cobra.Completion
	for _, kind := range kinds {
		values = append(values, string(kind))
	}
	return append(values, names...)
}

// fromStore lists nothing if there is no store, or it cannot be read as it is.
func fromStore(list func(ctx context.Context, st *store.Store, command string, args []string) ([]cobra.Completion, error)) source {
	return func(cmd *cobra.Command, args []string) []cobra.Completion {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		values, _ := input.UntilDone(ctx, func() ([]cobra.Completion, error) {
			dsn, err := host.LocateStore()
			if err != nil {
				return nil, err
			}
			st, err := store.OpenExisting(ctx, dsn)
			if err != nil {
				return nil, err
			}
			defer st.Close()
			return list(ctx, st, cmd.Name(), args)
		})
		return values
	}
}

func described(value, description string) cobra.Completion {
	return cobra.CompletionWithDesc(term.OneLine(value), term.Clip(description, 60))
}

func listRuns(ctx context.Context, st *store.Store, command string, _ []string) (values []cobra.Completion, err error) {
	var filter store.Filter
	if command == "approve" || command == "deny" {
		filter.Status = shirabe.StatusWaiting
	}
	runs, err := st.Runs(ctx, filter)
	for _, r := range runs {
		values = append(values, described(r.ID, output.JoinKnown(string(r.Status), r.Task)))
	}
	if len(values) > 0 && filter.Status == "" {
		values = append(values, described("last", "the run last active"))
	}
	return values, err
}

func listHeldCalls(ctx context.Context, st *store.Store, _ string, args []string) (values []cobra.Completion, err error) {
	id, err := st.Resolve(ctx, args[0])
	if err != nil {
		return nil, err
	}
	res, err := shirabe.ReadResult(ctx, st, id)
	if err != nil {
		return nil, err
	}
	for _, p := range res.Pending {
		values = append(values, described(p.ID, output.CallLabel(p.Name, p.Input)))
	}
	return values, nil
}

func listTokens(ctx context.Context, st *store.Store, _ string, _ []string) (values []cobra.Completion, err error) {
	tokens, err := st.Tokens(ctx)
	for _, t := range tokens {
		if !t.Revoked {
			values = append(values, described(t.ID, output.JoinKnown(t.Tenant, t.Name)))
		}
	}
	return values, err
}

func listTenants(ctx context.Context, st *store.Store, _ string, _ []string) (values []cobra.Completion, err error) {
	tenants, err := st.Tenants(ctx)
	for _, t := range tenants {
		values = append(values, term.OneLine(t.Name))
	}
	return values, err
}
