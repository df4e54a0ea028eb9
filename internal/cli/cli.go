// Package cli is the shirabe command. This folder has the list of commands, their
// help and their completion.
//
// The commands are in the folders whose names end in cmd, a file each. The other
// folders are what they share:
//
//   - flags defines the flags, and turns them into a specification of an agent.
//   - input reads the task, piped input, attachments and small files.
//   - host opens the store, the client, folders and MCP servers, and closes them.
//   - session builds the agent, drives a run, and reports how it ended.
//   - output prints and saves answers, tables and JSON.
//   - exit turns an error into an exit code and a message.
//   - suggest finds the name that a mistyped one was meant for.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/askcmd"
	"github.com/shirabe-agent/shirabe/internal/cli/classifycmd"
	"github.com/shirabe-agent/shirabe/internal/cli/doctorcmd"
	"github.com/shirabe-agent/shirabe/internal/cli/evalcmd"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/inspectcmd"
	"github.com/shirabe-agent/shirabe/internal/cli/repocmd"
	"github.com/shirabe-agent/shirabe/internal/cli/runscmd"
	"github.com/shirabe-agent/shirabe/internal/cli/servecmd"
)

// Main runs the command in args on the process's standard streams, and returns
// its exit code.
func Main(ctx context.Context, args []string) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once

	h := host.New()
	defer h.Close()
	root := rootCommand(h)
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = exit.Usage("%s; see `%s --help`", err, cmd.CommandPath())
	}
	h.Complain(err)
	return exit.Code(err)
}

func rootCommand(h *host.Host) *cobra.Command {
	root := &cobra.Command{
		Use:   "shirabe",
		Short: "Claude agents that think, use tools and show their evidence",
		Long: `shirabe runs Claude agents that think, use tools and show their evidence.

Set ANTHROPIC_API_KEY first, or try "shirabe demo", which needs no key.
"shirabe doctor" checks your set-up.`,
		Example: `  shirabe research "What changed in Japan's invoice system in 2026?"
  shirabe research --docs ./handbook "出張の日当はいくらですか"
  git diff | shirabe run "Write a commit message"`,
		Version:       host.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Ask Claude:",
		askcmd.Research(h), askcmd.Run(h), askcmd.Chat(h), repocmd.Review(h), repocmd.Triage(h), classifycmd.Classify(h), evalcmd.Eval(h))
	group("Stored runs (RUN is an id, the start of one, or last):",
		runscmd.Runs(h), runscmd.Show(h), runscmd.Resume(h), runscmd.Approve(h), runscmd.Deny(h), runscmd.Cancel(h), runscmd.Delete(h), runscmd.Cost(h))
	group("Serve:",
		servecmd.Serve(h), servecmd.Worker(h), servecmd.Token(h), servecmd.MCP(h))
	group("No key needed:",
		doctorcmd.Doctor(), askcmd.Demo(h), inspectcmd.Read(h), inspectcmd.Search(h), inspectcmd.Query(h), inspectcmd.Forget(h), inspectcmd.Models(h))
	root.SetFlagErrorFunc(explainFlag)
	setUpHelp(root)
	setUpCompletion(root)
	return root
}
