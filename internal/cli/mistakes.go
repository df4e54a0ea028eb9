package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe/internal/cli/suggest"
)

// takesCommand is for a command that only holds others, and so gets an argument
// only if that names none of them.
func takesCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	unknown := fmt.Sprintf("there is no command %.40q", args[0])
	switch likely := suggest.Nearest(args[0], names); {
	case cmd.HasParent():
		return fmt.Errorf("%s; use one of %s", unknown, strings.Join(names, ", "))
	case cmd.Flags().Lookup(args[0]) != nil:
		return fmt.Errorf("%s; try --%s", unknown, args[0])
	case likely != "":
		return fmt.Errorf("%s; try %s, or `shirabe research QUESTION` to ask something", unknown, likely)
	}
	return fmt.Errorf("%s; to ask something, use `shirabe research QUESTION` or `shirabe run TASK`", unknown)
}

// explainFlag rewrites the errors of the flag parser.
func explainFlag(cmd *cobra.Command, err error) error {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return takesCommand(cmd, args)
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s %.40q: %w", bad.GetFlag().Name, bad.GetValue(), bad.Unwrap())
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		kind, _ := pflag.UnquoteUsage(bare.GetFlag())
		return fmt.Errorf("--%s needs its %s", bare.GetFlag().Name, kind)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name := unknown.GetSpecifiedName()
	dashes := "--"
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		name = letters
		dashes = "-"
	}
	missing := fmt.Sprintf("%s has no flag %s%.40s", cmd.Name(), dashes, name)
	if likely := likelyFlag(cmd, name); likely != "" {
		return fmt.Errorf("%s; try --%s", missing, likely)
	}
	if dashes == "-" {
		return fmt.Errorf("%s; if that is part of the text, put -- before the text", missing)
	}
	return errors.New(missing)
}

func likelyFlag(cmd *cobra.Command, name string) string {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	// These are flags that people take for one another, though they are spelt unalike.
	confused := map[string]string{"dir": "docs", "docs": "dir", "file": "attach"}
	if other := confused[name]; slices.Contains(names, other) {
		return other
	}
	return suggest.Nearest(name, names)
}
