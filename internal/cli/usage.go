package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
)

// printUsage writes the part of a command's help that follows its description.
//
// It is not one of cobra's templates, since a template can call any method by its
// name, and the linker must then keep them all.
func printUsage(cmd *cobra.Command) error {
	line := cmd.UseLine()
	if cmd.HasSubCommands() {
		line = cmd.CommandPath() + " [command]"
	}
	sections := []string{"Usage:\n  " + line}
	if len(cmd.Aliases) > 0 {
		sections = append(sections, "Aliases:\n  "+cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		sections = append(sections, "Examples:\n"+cmd.Example)
	}
	sections = append(sections, commandSections(cmd)...)
	sections = append(sections, flagSections(cmd)...)
	if cmd.HasSubCommands() {
		sections = append(sections, fmt.Sprintf(`Use "%s [command] --help" for more information about a command.`, cmd.CommandPath()))
	}
	_, err := fmt.Fprintln(cmd.OutOrStderr(), strings.Join(sections, "\n\n"))
	return err
}

// commandSections lists the commands below cmd, a section for each group.
func commandSections(cmd *cobra.Command) []string {
	ungrouped := &cobra.Group{Title: "Available Commands:"}
	if len(cmd.Groups()) > 0 {
		ungrouped.Title = "Additional Commands:"
	}
	var sections []string
	for _, group := range append(slices.Clone(cmd.Groups()), ungrouped) {
		var list strings.Builder
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group.ID && !sub.Hidden {
				fmt.Fprintf(&list, "\n  %-*s %s", sub.NamePadding(), sub.Name(), sub.Short)
			}
		}
		if list.Len() > 0 {
			sections = append(sections, group.Title+list.String())
		}
	}
	return sections
}

// flagSections lists a command's own flags, and then those that it shares.
func flagSections(cmd *cobra.Command) []string {
	var own, shared pflag.FlagSet
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, ok := flag.Annotations[flags.SharedAnnotation]; ok {
			shared.AddFlag(flag)
		} else {
			own.AddFlag(flag)
		}
	})
	sections := []string{"Flags:\n" + strings.TrimRight(own.FlagUsages(), "\n")}
	if shared.HasFlags() {
		sections = append(sections, "Flags shared by the commands that call Claude:\n"+strings.TrimRight(shared.FlagUsages(), "\n"))
	}
	return sections
}
