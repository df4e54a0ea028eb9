package evalcmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/eval"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// maxFailuresShown is how many failing cases are printed for each setting.
const maxFailuresShown = 10

func printEvaluation(report *eval.Report) error {
	hasBudgets := slices.ContainsFunc(report.Rows, func(r eval.Row) bool { return r.ThinkingBudget > 0 })
	columns := []term.Column{{Name: "MODEL"}, {Name: "EFFORT"}}
	if hasBudgets {
		columns = append(columns, term.Column{Name: "BUDGET", Align: term.Right})
	}
	for _, heading := range []string{"PASSED", "RATE", "95% INTERVAL", "THINKING", "TIME", "1,000 CASES"} {
		columns = append(columns, term.Column{Name: heading, Align: term.Right})
	}
	var rows [][]string
	for _, r := range report.Rows {
		row := []string{r.Model, string(r.Effort)}
		if hasBudgets {
			row = append(row, strconv.Itoa(r.ThinkingBudget))
		}
		rows = append(rows, append(row,
			fmt.Sprintf("%d/%d", r.Passed, report.Compared), output.Percent(r.Rate), output.Percent(r.Low)+"-"+output.Percent(r.High),
			strconv.Itoa(r.ThinkingTokens), output.Elapsed(int64(r.Millis)), output.Dollars(1000*r.CostPerCase),
		))
	}
	verdict := "No setting passed any case."
	if s := report.Recommended; s != nil {
		verdict = "The cheapest that is as good as the best: " + asFlags(*s)
	}
	if err := output.Columns(columns, rows); err != nil {
		return err
	}
	return output.Text(failures(report) + "\n" + verdict)
}

// failures lists the failing cases of each setting. It is safe in a CI log.
func failures(report *eval.Report) string {
	var b strings.Builder
	for _, r := range report.Rows {
		if len(r.Failures) == 0 {
			continue
		}
		fmt.Fprintf(&b, "\nFailed with %s:\n", asFlags(r.Setting))
		for _, f := range r.Failures[:min(len(r.Failures), maxFailuresShown)] {
			fmt.Fprintf(&b, "  - %s: %s\n", term.OneLine(f.Case), term.OneLine(f.Fault))
		}
		if more := len(r.Failures) - maxFailuresShown; more > 0 {
			fmt.Fprintf(&b, "  and %d more, which --json lists\n", more)
		}
	}
	return term.Defuse(b.String())
}

func asFlags(s eval.Setting) string {
	text := fmt.Sprintf("--model %s --effort %s", s.Model, s.Effort)
	if s.ThinkingBudget > 0 {
		text += fmt.Sprintf(" --thinking-budget %d", s.ThinkingBudget)
	}
	return text
}

// parseRate reads "90%" or "0.9".
func parseRate(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	rate, err := strconv.ParseFloat(number, 64)
	if isPercent {
		rate /= 100
	}
	if inRange := rate >= 0 && rate <= 1; err != nil || !inRange {
		return 0, errors.New("give a share such as 90% or 0.9")
	}
	return rate, nil
}

// checkRate returns an error if a setting passed less than a share of all the
// cases. One that could not be graded has not passed, so an outage opens no gate.
func checkRate(report *eval.Report, least float64) error {
	const rounding = 1e-9
	for _, r := range report.Rows {
		if float64(r.Passed) < least*float64(report.Cases)-rounding {
			return belowRate(fmt.Sprintf("%s passed %d of %d, which is below --min-pass-rate", asFlags(r.Setting), r.Passed, report.Cases))
		}
	}
	return nil
}

// belowRate gives the exit code for a threshold.
type belowRate string

func (e belowRate) Error() string { return string(e) }
func (belowRate) Unwrap() error   { return spec.ErrThreshold }
