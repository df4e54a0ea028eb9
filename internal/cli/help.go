package cli

import (
	"cmp"

	"github.com/spf13/cobra"
)

// walk calls visit for cmd and each command below it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}

// setUpHelp adds the commands that cobra brings, and has them behave as ours do.
func setUpHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"help":       "  shirabe help research",
		"completion": "  source <(shirabe completion bash)",
		"bash":       "  source <(shirabe completion bash)",
		"zsh":        "  source <(shirabe completion zsh)",
		"fish":       "  shirabe completion fish | source",
		"powershell": "  shirabe completion powershell | Out-String | Invoke-Expression",
	}
	walk(root, func(cmd *cobra.Command) {
		cmd.Example = cmp.Or(cmd.Example, examples[cmd.Name()])
		cmd.Flags().SortFlags = false
		if cmd.HasSubCommands() {
			cmd.Args = takesCommand
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		} else if cmd.Name() == "help" {
			cmd.Args = takesTopic
		}
	})
	root.SetUsageFunc(printUsage)
}

func takesTopic(help *cobra.Command, args []string) error {
	topic, rest, err := help.Root().Find(args)
	if err != nil || !topic.HasSubCommands() {
		return err
	}
	return takesCommand(topic, rest)
}
