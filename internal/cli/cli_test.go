package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe/internal/cli/host"
)

func newRoot() *cobra.Command { return rootCommand(new(host.Host)) }

func TestAFlagHasOneFormInEveryCommand(t *testing.T) {
	type use struct{ command, shorthand, kind string }
	first, shorthands := map[string]use{}, map[string]string{}
	walk(newRoot(), func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			kind, _ := pflag.UnquoteUsage(flag)
			if slices.Contains([]string{"string", "strings", "stringArray", "int", "float"}, kind) {
				t.Errorf("%s --%s does not name its value", cmd.CommandPath(), flag.Name)
			}
			here := use{cmd.CommandPath(), flag.Shorthand, kind}
			if there, seen := first[flag.Name]; !seen {
				first[flag.Name] = here
			} else if here.shorthand != there.shorthand || here.kind != there.kind {
				t.Errorf("--%s is %+v, but also %+v", flag.Name, here, there)
			}
			if other, taken := shorthands[flag.Shorthand]; taken && flag.Shorthand != "" && other != flag.Name {
				t.Errorf("-%s is --%s and --%s", flag.Shorthand, other, flag.Name)
			}
			shorthands[flag.Shorthand] = flag.Name
		})
	})
}

func TestCommandsThatCallClaudeShareTheFlagsThatApplyToThem(t *testing.T) {
	const shared = `model effort thinking-budget display max-tokens max-cost max-turns max-tool-calls timeout
		idle-timeout allow-host allow-tool no-compact threads no-store show-thinking lang quiet json encoding`
	for command, leftOut := range map[string]string{
		"research": "", "run": "", "chat": "", "review": "", "triage": "",
		"resume": "no-store", "approve": "no-store", "deny": "no-store",
		"eval":     "show-thinking",
		"mcp":      "show-thinking json",
		"classify": "max-turns max-tool-calls allow-host allow-tool no-compact threads show-thinking lang",
	} {
		cmd, _, _ := newRoot().Find([]string{command})
		for name := range strings.FieldsSeq(shared) {
			has := cmd.Flags().Lookup(name) != nil
			if want := !slices.Contains(strings.Fields(leftOut), name); has != want {
				t.Errorf("whether %s has --%s is %v, want %v", command, name, has, want)
			}
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	shellWords := regexp.MustCompile(`"[^"]*"|[|>#)]|[^\s)]+`)
	walk(newRoot(), func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			rest := line[strings.LastIndex(line, "shirabe ")+len("shirabe "):]
			var args []string
			for _, word := range shellWords.FindAllString(rest, -1) {
				if strings.IndexAny(word, "|>#)") == 0 {
					break
				}
				args = append(args, strings.Trim(word, `"`))
			}
			found, args, err := newRoot().Find(args)
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil || found.HasSubCommands() {
				t.Errorf("%q is not a whole command: %v", line, err)
			}
		}
	})
}
