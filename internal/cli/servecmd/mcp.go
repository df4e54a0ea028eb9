package servecmd

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/mcp"
)

// MCP returns the mcp command.
func MCP(h *host.Host) *cobra.Command {
	o := new(flags.Options)
	var names, docs []string
	var repo string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the agents as the tools of an MCP server",
		Long: `Be an MCP server on stdin and stdout. It offers research, review, and each agent
that --agent names. A caller gives only the work: folders, hosts, tools and limits
come from these flags, and only "shirabe approve" lets a held call run.`,
		Example: `  shirabe mcp --max-cost 1
  shirabe mcp --docs ./handbook
  shirabe mcp --repo ~/src/shop
  shirabe mcp --agent bookkeeper.md --dir ./ledger`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			each, err := optionsOfEach(*o, names, docs)
			if err != nil {
				return err
			}
			offers := make([]mcp.Offer, len(each))
			for i := range each {
				offers[i], err = offer(cmd.Context(), h, &each[i])
				if err != nil {
					return err
				}
			}
			// An agent file may have taken the name.
			if !slices.ContainsFunc(offers, func(o mcp.Offer) bool { return o.Name == string(spec.Review) }) {
				review, err := offerReview(cmd.Context(), h, *o, repo)
				if err != nil {
					return err
				}
				offers = append(offers, review)
			}
			return mcp.Serve(cmd.Context(), os.Stdin, os.Stdout, offers...)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&docs, "docs", nil, "have research use the files at `PATH`, and not the web (repeatable)")
	f.BoolVar(&o.Web, "web", false, "have research use the web as well as --docs")
	f.BoolVar(&o.Deep, "deep", false, "have research plan, and use sub-agents")
	f.StringArrayVar(&names, "agent", nil, "also offer an `AGENT`: support, or a Markdown file (repeatable)")
	f.StringArrayVar(&o.Folders.Roots, "dir", nil, "the `PATH` that those agents' file tools may read (repeatable)")
	f.Var(flags.Word(&repo, "PATH"), "repo", "the git repository that review may read; without it, review sees only the diff that it is given")
	o.AddPolicy(f)
	o.AddServers(f)
	o.AddSearchFilter(f)
	o.AddShared(f, "json", "show-thinking")
	return cmd
}

// optionsOfEach gives research, and each agent that --agent names, the flags that
// are meant for it.
func optionsOfEach(shared flags.Options, names, docs []string) ([]flags.Options, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == string(spec.Research) })
	if len(names) == 0 && (shared.MCPFile != "" || shared.Folders.Roots != nil) {
		return nil, exit.Usage("--dir and --mcp are for the agents that --agent names; research reads --docs")
	}
	researchTools := (&spec.Spec{Kind: spec.Research}).OwnTools()
	isOfResearch := func(tool string) bool { return slices.Contains(researchTools, tool) }
	isOfOthers := func(tool string) bool { return !builtin.Has(tool) && !isOfResearch(tool) }

	research := shared
	research.Kind = spec.Research
	research.Folders.Roots = docs
	research.MCPFile = ""
	if slices.Contains(names, string(spec.Support)) {
		research.PolicyFile = "" // otherwise it stays, to be refused
	}
	if len(names) > 0 {
		research.AllowTools = slices.DeleteFunc(slices.Clone(shared.AllowTools), isOfOthers)
	}
	all := []flags.Options{research}
	for _, name := range names {
		named := shared
		named.Agent = name
		named.AllowTools = slices.DeleteFunc(slices.Clone(shared.AllowTools), isOfResearch)
		if name != string(spec.Support) {
			named.PolicyFile = ""
		}
		all = append(all, named)
	}
	return all, nil
}

// offer makes a tool of an agent. Each call is stored as a run of the command
// line's, so that approve and resume can carry it on.
func offer(ctx context.Context, h *host.Host, o *flags.Options) (mcp.Offer, error) {
	s := session.New(h, o)
	s.Unattended = true
	if err := s.Plan(ctx); err != nil {
		return mcp.Offer{}, err
	}
	// A client starts us in a folder of its own choice, such as the user's home.
	if s.Spec.ReadsFiles() && len(s.Spec.Folders.Roots) == 0 {
		return mcp.Offer{}, exit.Usage("%s has file tools; say what they may read with --dir", s.Spec.Name())
	}
	if err := s.Prepare(ctx); err != nil {
		return mcp.Offer{}, err
	}
	return mcp.Offer{
		Name:        s.Spec.Name(),
		Description: s.Spec.Describe().ForModels,
		Agent:       s.Agent(),
		Options:     s.MessageOptions,
		HowToDecide: s.HowToDecide,
		Answer: func(res *shirabe.Result) string {
			return strings.TrimSpace(s.Spec.Answer(res, output.Locale()) + "\n\n" + spec.HandOverNote(res))
		},
	}, nil
}
