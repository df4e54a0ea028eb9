// Package doctorcmd has the doctor command, which checks the user's set-up.
package doctorcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
)

const doctorTimeout = 20 * time.Second

// A finding is what one of the doctor's checks found.
type finding struct {
	Name   string `json:"name"`
	Status health `json:"status"`
	// Detail says what is in use or, after a failure, what is wrong and what to do.
	Detail string `json:"detail"`
}

type health string

const (
	healthOK        health = "ok"
	healthFailed    health = "failed"
	healthUnchecked health = "unchecked"
)

func passed(name, detail string) finding    { return finding{name, healthOK, detail} }
func unchecked(name, detail string) finding { return finding{name, healthUnchecked, detail} }
func failed(name string, err error) finding { return finding{name, healthFailed, exit.Message(err)} }

// A checkup looks at one service.
type checkup struct {
	// If run does not return in time, the finding has this name, and ifSilent is its advice.
	name, ifSilent string
	run            func(context.Context) []finding
}

// Doctor returns the doctor command.
func Doctor() *cobra.Command {
	o := new(flags.Options)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the key, model, search provider and store, and say what to fix",
		Long: `Check the key, the model, the search provider, the store and, if it is set,
GITHUB_TOKEN. For each problem, say what to fix, and exit 1. Say also whether
Tesseract and LibreOffice are there to read scans and old Office files.

It spends nothing on Claude, and neither creates nor changes a store. If a search
provider is set, it makes one search, which counts against that provider's quota.`,
		Example: `  shirabe doctor
  shirabe doctor --model claude-opus-5-5 --platform vertex
  shirabe doctor --json`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := o.ReadSettings()
			if err != nil {
				return err
			}
			findings := examine(cmd.Context(), cmp.Or(o.Timeout, doctorTimeout), checkupsOf(setup{settings}))
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return printFindings(findings, o.JSON)
		},
	}
	f := cmd.Flags()
	flags.AddModel(f, &o.Model)
	flags.AddPlatform(f, &o.Platform)
	flags.AddModelsFile(f, &o.ModelsFile)
	f.Var(flags.Duration(&o.Timeout), "timeout", fmt.Sprintf("the most time for all the checks (default %v)", doctorTimeout))
	f.BoolVar(&o.JSON, "json", false, "print {ok, version, checks: [{name, status, detail}]}")
	return cmd
}

func checkupsOf(s setup) []checkup {
	all := []checkup{
		{"key", "check the network, HTTPS_PROXY and the API's base URL", s.checkClaude},
		{"search", "check the network, HTTPS_PROXY and the provider's address", s.checkSearch},
		{"store", "check SHIRABE_DB, and that no other process keeps it locked", checkStore},
		{"ocr", "check that `tesseract --list-langs` runs", checkOCR},
		{"office", "check that the folders on the PATH can be reached", checkOffice},
	}
	if strings.TrimSpace(os.Getenv("GITHUB_TOKEN")) != "" {
		all = append(all, checkup{"github", "check the network, HTTPS_PROXY and GITHUB_API_URL", checkGitHub})
	}
	return all
}

// examine does the checkups at once, and waits for none beyond the limit.
func examine(ctx context.Context, limit time.Duration, checkups []checkup) []finding {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	each := make([][]finding, len(checkups))
	var wg sync.WaitGroup
	for i, c := range checkups {
		wg.Go(func() {
			var err error
			each[i], err = input.UntilDone(ctx, func() ([]finding, error) {
				found := c.run(ctx)
				return found, ctx.Err()
			})
			if err != nil {
				each[i] = []finding{failed(c.name, fmt.Errorf("no answer within %v; %s", limit, c.ifSilent))}
			}
		})
	}
	wg.Wait()
	return slices.Concat(each...)
}

func printFindings(findings []finding, asJSON bool) (err error) {
	var lines, broken []string
	format := term.FormatOf(os.Stdout)
	styles := map[health]term.Style{healthOK: term.Green, healthFailed: term.Red, healthUnchecked: term.Yellow}
	for _, f := range findings {
		if f.Status == healthFailed {
			broken = append(broken, f.Name)
		}
		lines = append(lines, fmt.Sprintf("%-7s %s %s", f.Name, format.Paint(styles[f.Status], fmt.Sprintf("%-10s", f.Status)), term.OneLine(f.Detail)))
	}
	if asJSON {
		err = output.JSON(struct {
			OK      bool      `json:"ok"`
			Version string    `json:"version"`
			Checks  []finding `json:"checks"`
		}{broken == nil, host.Version(), findings})
	} else {
		err = output.Lines(lines)
	}
	if err == nil && broken != nil {
		return errors.New("to be fixed: " + strings.Join(broken, ", "))
	}
	return err
}
