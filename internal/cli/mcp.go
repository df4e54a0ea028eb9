package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	o := &options{recipe: recipe{Kind: kindRun}}
	var names, docs []string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the agents as the tools of an MCP server",
		Long: `Be an MCP server on stdin and stdout. It offers research, and each agent that
--agent names. A caller gives only a task: folders, hosts, tools and limits come
from these flags, and only "shirabe approve" lets a held call run.`,
		Example: `  shirabe mcp --max-cost 1
  shirabe mcp --docs ./handbook
  shirabe mcp --agent bookkeeper.md --dir ./ledger`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			each, err := o.perAgent(without(names, kindResearch), docs)
			if err != nil {
				return err
			}
			offers := make([]mcp.Offer, len(each))
			for i := range each {
				offers[i], err = a.offer(cmd.Context(), &each[i])
				if err != nil {
					return err
				}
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
	o.addPolicy(f)
	o.addServers(f)
	o.addSearchFilter(f)
	o.addShared(f)
	for _, name := range []string{"json", "show-thinking"} {
		f.Lookup(name).Hidden = true
	}
	return cmd
}

// perAgent gives research and each named agent the flags that are meant for it.
func (o options) perAgent(names, docs []string) ([]options, error) {
	if len(names) == 0 && (o.mcpFile != "" || o.Folders.Roots != nil) {
		return nil, usage("--dir and --mcp are for the agents that --agent names; research reads --docs")
	}
	research := o
	research.agentName, research.Folders.Roots, research.mcpFile = kindResearch, docs, ""
	if slices.Contains(names, kindSupport) {
		research.policyFile = ""
	}
	if len(names) > 0 { // the other names are theirs to check
		known := slices.Concat(agents.ToolNames(), researchToolNames())
		research.AllowTools = slices.DeleteFunc(slices.Clone(o.AllowTools), func(name string) bool { return !slices.Contains(known, name) })
	}
	all := []options{research}
	for _, name := range names {
		named := o
		named.AllowTools = without(o.AllowTools, researchToolNames()...)
		named.agentName = name
		if name != kindSupport {
			named.policyFile = ""
		}
		all = append(all, named)
	}
	return all, nil
}

// offer stores each call's run with its recipe, so that approve and resume work.
func (a *app) offer(ctx context.Context, o *options) (mcp.Offer, error) {
	s := &session{app: a, opts: o, unattended: true}
	if err := s.plan(ctx); err != nil {
		return mcp.Offer{}, err
	}
	r := &s.recipe
	// A client starts us in a folder of its own choice, such as the user's home.
	if file := r.Agent; file != nil && len(r.Folders.Roots) == 0 && r.readsFiles() {
		return mcp.Offer{}, usage("%s has file tools; say what they may read with --dir", file.Name)
	}
	if err := s.prepare(ctx); err != nil {
		return mcp.Offer{}, err
	}
	offer := mcp.Offer{
		Agent: s.agent,
		Options: func() []shirabe.RunOption {
			return append(s.runOptions(), shirabe.WithContextText(kindOf(r.Kind).context(r)))
		},
		Answer: func(res *shirabe.Result) string {
			return strings.TrimSpace(kindOf(r.Kind).answer(r, res) + "\n\n" + handOverNote(res))
		},
		HowToDecide: s.howToDecide,
	}
	offer.Name, offer.Description = r.describe()
	return offer, nil
}

func (r *recipe) describe() (name, description string) {
	switch {
	case r.Agent != nil:
		return r.Agent.Name, cmp.Or(r.Agent.Description, "Give a task to the agent "+r.Agent.Name+".")
	case r.Kind == kindSupport:
		return r.Kind, "Answer one message from a customer, by the company's support policy."
	}
	where := "the web"
	if len(r.Folders.Roots) > 0 {
		where = "the user's documents"
		if r.Web {
			where += " and the web"
		}
	}
	return r.Kind, "Research a question in " + where + ", and get a report whose citations, quotations and figures have been checked against their sources. It can take minutes."
}
