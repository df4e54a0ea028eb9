// Package flags defines the flags that several commands take, and turns them
// into a [spec.Spec].
package flags

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/parse"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/models"
)

// Options are the flags of a command that calls Claude.
type Options struct {
	// Kind is the command's own kind of agent. It is empty for a command that only
	// carries a stored run on.
	Kind spec.Kind
	// Settings are the flags that are stored with the run as they were given.
	spec.Settings
	// These name files, which [Options.Spec] reads. Agent can also name a kind.
	Agent, PolicyFile, MCPFile, SchemaFile string

	// Continue names the stored run to carry on.
	Continue string
	Owner    string
	Attach   []string

	NoStore, ShowThinking, Quiet, JSON bool
}

// SharedAnnotation marks a flag that the help lists apart from a command's own.
const SharedAnnotation = "shared"

// AddShared adds the flags of every command that calls Claude. It leaves out those
// that are named, and any that the command already has in a form of its own.
func (o *Options) AddShared(to *pflag.FlagSet, except ...string) {
	f := new(pflag.FlagSet)
	AddModel(f, &o.Model)
	f.Var(Choice(&o.Effort, "LEVEL", parse.Efforts()...), "effort", "low, medium, high, xhigh or max (default medium; high for research)")
	f.Var(Choice(&o.Thinking, "MODE", "adaptive", "off", "between_tools"), "thinking", "adaptive, off or between_tools (default: the model's best)")
	f.Var(Count(&o.ThinkingBudget), "thinking-budget", "tokens to think within, on a model that takes a budget")
	f.Var(Choice(&o.Display, "MODE", "summarized", "omitted", "updates", "titles"), "display", "the thinking that the API returns: summarized, omitted, updates or titles")
	f.Var(Word(&o.ToolChoice, "CHOICE"), "tool-choice", "auto, any, none, or the tool that must be called first")
	f.StringSliceVar(&o.Fallbacks, "fallback", nil, "the `MODEL` to go on with after a refusal or lasting overload (repeatable)")

	f.Var(Dollars(&o.MaxCost), "max-cost", fmt.Sprintf("the most that the whole run may spend (default %g)", shirabe.DefaultMaxCost))
	f.Var(Count(&o.MaxTurns), "max-turns", fmt.Sprintf("the most replies to one message (default %d)", shirabe.DefaultMaxTurns))
	f.Var(Count(&o.MaxToolCalls), "max-tool-calls", "the most tool calls for one message (default: ten times --max-turns)")
	f.Var(Count(&o.MaxTokens), "max-tokens", "the most tokens in one reply (default: by effort)")
	f.Var(Duration(&o.Timeout), "timeout", "the most time for one message, such as 10m")
	f.Var(Duration(&o.IdleTimeout), "idle-timeout", fmt.Sprintf("try again when the API is silent for this long (default %gm)", shirabe.DefaultIdleTimeout.Minutes()))

	AddAllowHost(f, &o.AllowHosts)
	f.StringSliceVar(&o.AllowTools, "allow-tool", nil, "run the tool `NAME` without asking (repeatable)")
	AddEncoding(f, &o.Encoding)
	f.Var(Choice(&o.CacheTTL, "TIME", "5m", "1h"), "cache-ttl", "how long the prompt cache lasts: 5m or 1h (default 5m)")
	f.BoolVar(&o.NoCompact, "no-compact", false, "never summarise earlier turns")
	f.BoolVar(&o.Threads, "threads", false, "have the API keep the history (not eligible for zero data retention)")
	AddPlatform(f, &o.Platform)
	AddModelsFile(f, &o.ModelsFile)
	f.Var(Word(&o.Owner, "NAME"), "owner", "whose run it is")
	f.BoolVar(&o.NoStore, "no-store", false, "do not store the run, or the text of the files that it reads")
	f.Var(Word(&o.Lang, "LANG"), "lang", "the language of the answer, such as ja (default: the task's)")
	o.AddOutput(f)

	f.VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(except, flag.Name) || to.Lookup(flag.Name) != nil {
			return
		}
		flag.Annotations = map[string][]string{SharedAnnotation: nil}
		to.AddFlag(flag)
	})
}

// AddResuming adds the flags of a command that carries a stored run on. Those that
// may be repeated but not changed are left out of the help.
func (o *Options) AddResuming(f *pflag.FlagSet) {
	o.AddServers(f)
	o.AddReportFile(f)
	o.AddShared(f, "no-store")
	for _, name := range []string{"thinking", "thinking-budget", "tool-choice", "cache-ttl", "platform"} {
		f.Lookup(name).Hidden = true
	}
}

// AddOutput adds the flags that say what is printed.
func (o *Options) AddOutput(f *pflag.FlagSet) {
	f.BoolVar(&o.ShowThinking, "show-thinking", false, "print Claude's thinking on stderr")
	f.BoolVarP(&o.Quiet, "quiet", "q", false, "print no progress and no cost")
	f.BoolVar(&o.JSON, "json", false, "print the run as one JSON object")
}

// AddAgent adds the flags that put together the agent of run and chat.
func (o *Options) AddAgent(f *pflag.FlagSet) {
	f.Var(Word(&o.Agent, "AGENT"), "agent", selectable()+", or the agent in a Markdown file")
	o.AddPolicy(f)
	o.AddServers(f)
	f.StringSliceVar(&o.Tools, "tools", nil, "the `TOOLS` to offer, or none (default calculate, and the file tools with --dir)")
	f.StringArrayVar(&o.Folders.Roots, "dir", nil, "the `PATH` that file tools may read (repeatable; default: the current folder)")
	f.StringVar(&o.System, "system", "", "the `TEXT` of a system prompt")
	f.Var(Word(&o.SchemaFile, "FILE"), "schema", "answer in JSON that matches this JSON Schema")
	f.StringArrayVar(&o.Attach, "attach", nil, "send an image, PDF, Office or text `FILE` with the message (repeatable)")
	o.AddSearchFilter(f)
}

// AddPolicy adds --policy.
func (o *Options) AddPolicy(f *pflag.FlagSet) {
	f.Var(Word(&o.PolicyFile, "FILE"), "policy", "the rules that the support agent works by")
}

// AddServers adds --mcp.
func (o *Options) AddServers(f *pflag.FlagSet) {
	f.Var(Word(&o.MCPFile, "FILE"), "mcp", "use the tools of the mcpServers in a JSON file")
}

// AddSearchFilter adds the flags that narrow web searches.
func (o *Options) AddSearchFilter(f *pflag.FlagSet) {
	f.StringSliceVar(&o.Sites, "site", nil, "search only this `DOMAIN` (repeatable)")
	f.StringSliceVar(&o.ExcludeSites, "exclude-site", nil, "leave this `DOMAIN` out of searches (repeatable)")
	f.Var(Date(&o.Since), "since", "search only pages since a day (2026-04-01) or an age (30d)")
}

// AddContinue adds --continue.
func (o *Options) AddContinue(f *pflag.FlagSet) {
	f.Var(Word(&o.Continue, "RUN"), "continue", "add to a stored run, with its tools and settings")
}

// AddReportFile adds -o.
func (o *Options) AddReportFile(f *pflag.FlagSet) {
	f.VarP(Word(&o.Out, "FILE"), "output", "o", "also write the report to a .md or .html file")
}

// AddAllowHost adds --allow-host.
func AddAllowHost(f *pflag.FlagSet, to *[]string) {
	f.StringSliceVar(to, "allow-host", nil, "fetch any URL on `HOST` without asking, even at a private address (repeatable)")
}

// AddEncoding adds --encoding.
func AddEncoding(f *pflag.FlagSet, to *string) {
	read := func(name string) (string, error) { return name, extract.CheckEncoding(name) }
	f.Var(Func(to, "NAME", read), "encoding", "the encoding of text that is not UTF-8, such as shift_jis")
}

// AddModel adds --model.
func AddModel(f *pflag.FlagSet, to *string) {
	f.Var(Word(to, "MODEL"), "model", "the model (default "+models.Default+")")
}

// AddPlatform adds --platform.
func AddPlatform(f *pflag.FlagSet, to *string) {
	f.Var(Choice(to, "CLOUD", "bedrock", "vertex", "foundry"), "platform", "reach Claude through bedrock, vertex or foundry")
}

// AddModelsFile adds --models.
func AddModelsFile(f *pflag.FlagSet, to *string) {
	f.Var(Word(to, "FILE"), "models", "add the models and prices in a JSON file (default $SHIRABE_MODELS)")
}
