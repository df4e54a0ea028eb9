// Package evalcmd has the eval command, which compares models and efforts on the
// user's own cases.
package evalcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/eval"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/cli/session"
	"github.com/shirabe-agent/shirabe/internal/parse"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/models"
)

// name is what the cost of testing the classifier is stored under.
const name = "eval"

// evaluation is one use of the eval command.
type evaluation struct {
	host           *host.Host
	options        flags.Options
	read           eval.ReadOptions
	models, labels []string
	efforts        []shirabe.Effort
	budgets        []int
	// minRate is the share of the cases that each setting must pass.
	minRate float64

	client *shirabe.Client
	// outcome is the run of the whole evaluation. It is nil if that never began.
	outcome *shirabe.Result
}

// Eval returns the eval command.
func Eval(h *host.Host) *cobra.Command {
	e := &evaluation{host: h, options: flags.Options{Kind: spec.Run}}
	cmd := &cobra.Command{
		Use:   "eval CASES",
		Short: "Find the cheapest model and effort that pass your cases",
		Long: `Run each case at each --model and --effort, and compare pass rate, thinking, time
and cost. CASES is JSONL, CSV, TSV or XLSX with an input and what is expected: a
label, text that the answer contains, or tool_calls. A sheet from classify with its
labels corrected will do.

Cases with only labels test the classifier. Otherwise the flags of run describe the
agent, whose tools really run.`,
		Example: `  shirabe eval cases.jsonl --model claude-haiku-5-5,claude-sonnet-5-6 --effort low,high
  shirabe eval corrected.xlsx --labels @labels.txt --effort low,medium
  shirabe eval cases.jsonl --agent support --policy policy.md --json`,
		Args: flags.Takes("CASES"),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := e.run(cmd.Context(), args[0])
			if unprinted := e.print(report, err); unprinted != nil {
				return unprinted
			}
			if err != nil {
				return err
			}
			return checkRate(report, e.minRate)
		},
	}
	f := cmd.Flags()
	f.StringSliceVar(&e.models, "model", nil, "a `MODEL` to compare, or several with commas (default: the agent's usual one)")
	f.Var(flags.Choices(&e.efforts, "LEVEL", parse.Efforts()...), "effort", "a level to compare, or several with commas (default low,medium,high)")
	f.Var(flags.Counts(&e.budgets), "thinking-budget", "a thinking budget to compare, or several with commas")
	f.Var(flags.Func(&e.minRate, "RATE", parseRate), "min-pass-rate", "exit 6 unless every setting passes this share of the cases, such as 90%")
	f.StringArrayVar(&e.labels, "labels", nil, "the classifier's labels, as `a,b` or @FILE (default: those in the cases)")
	f.StringArrayVar(&e.read.Columns, "column", nil, "the `NAME` of a column with the input (repeatable; default input, or text)")
	f.Var(flags.Word(&e.read.Sheet, "NAME"), "sheet", "the sheet of a workbook")
	e.options.AddAgent(f)
	e.options.AddShared(f, "show-thinking")
	f.Lookup("max-cost").Usage = fmt.Sprintf("the most that the whole evaluation may spend (default %g)", shirabe.DefaultMaxCost)
	f.Lookup("json").Usage = "print one JSON object, with the report as its output"
	return cmd
}

func (e *evaluation) run(ctx context.Context, path string) (*eval.Report, error) {
	o := &e.options
	e.host.Quiet = o.Quiet
	e.read.Encoding = o.Encoding
	cases, err := eval.ReadFile(ctx, path, e.read)
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, input.Unreadable(path, err)
	}
	if err != nil {
		return nil, err
	}
	tested, err := o.Spec()
	if err != nil {
		return nil, err
	}
	e.client, err = host.NewClient(ctx, &tested.Settings)
	if err != nil {
		return nil, err
	}

	cfg := eval.Config{Cases: cases, MaxCost: o.MaxCost}
	var usualModel string
	if e.classifies(cases) {
		usualModel = classify.DefaultModel
		cfg.Subject, err = e.classifiers(ctx, tested.Settings, cases)
	} else {
		usualModel = cmp.Or(tested.Resolve(spec.Env{}).Model, models.Default)
		cfg.Subject, err = e.agents(ctx, tested)
	}
	if err != nil {
		return nil, err
	}
	cfg.Settings = e.settings(usualModel)
	// The trials of an agent are stored as runs of their own, with their own bills.
	workflow := host.Workflow{
		Name: name, Owner: o.Owner, Task: "eval " + filepath.Base(path), Model: cfg.Settings[0].Model,
		Client: e.client, MaxCost: o.MaxCost, NoStore: o.NoStore || !e.classifies(cases),
	}
	var report *eval.Report
	e.outcome, err = e.host.RunWorkflow(ctx, workflow, func(ctx context.Context) (err error) {
		report, err = e.evaluate(ctx, cfg)
		return err
	})
	return report, err
}

// settings returns every combination of the models, efforts and budgets.
func (e *evaluation) settings(usualModel string) (settings []eval.Setting) {
	usualEfforts := []shirabe.Effort{shirabe.EffortLow, shirabe.EffortMedium, shirabe.EffortHigh}
	if len(e.budgets) > 1 {
		usualEfforts = []shirabe.Effort{shirabe.EffortMedium} // the budgets are what is compared
	}
	for _, model := range flags.OrElse(e.models, usualModel) {
		for _, effort := range flags.OrElse(e.efforts, usualEfforts...) {
			for _, budget := range flags.OrElse(e.budgets, 0) {
				settings = append(settings, eval.Setting{Model: model, Effort: effort, ThinkingBudget: budget})
			}
		}
	}
	return settings
}

// print writes the report, if any, of an evaluation that stop ended.
func (e *evaluation) print(report *eval.Report, stop error) (err error) {
	switch {
	case e.options.JSON && exit.Code(stop) != exit.BadUsage:
		res := e.outcome
		if res == nil {
			res = output.FailedResult(nil, stop)
		}
		if report != nil {
			res.Usage = report.Usage
			res.Cost = report.Cost
			res.Output, err = json.Marshal(report)
			if err != nil {
				return err
			}
		}
		return output.JSON(res)
	case e.options.JSON || report == nil || report.Compared == 0:
		return nil
	}
	return printEvaluation(report)
}

// classifies reports whether the classifier is what the user means to test.
func (e *evaluation) classifies(cases []eval.Case) bool {
	o := &e.options
	describesAgent := o.Agent != "" || o.MCPFile != "" || o.SchemaFile != "" || o.Tools != nil || o.Folders.Roots != nil
	expectsMore := slices.ContainsFunc(cases, func(c eval.Case) bool { return c.Text != nil || c.ToolCalls != nil })
	return e.labels != nil || !describesAgent && !expectsMore
}

// subjects makes the thing under test at each setting.
type subjects = func(eval.Setting) (eval.Subject, error)

// agents makes the agent that run would, with another model and effort each time.
func (e *evaluation) agents(ctx context.Context, tested spec.Spec) (subjects, error) {
	reader := input.Reader{Log: e.host.Log, Encoding: e.options.Encoding}
	attachments, err := reader.Attachments(ctx, e.options.Attach)
	if err != nil {
		return nil, err
	}
	return func(setting eval.Setting) (eval.Subject, error) {
		o := e.options
		o.Model = setting.Model
		o.Effort = setting.Effort
		o.ThinkingBudget = setting.ThinkingBudget
		if tested.File != nil && tested.File.Limits.MaxCost > 0 {
			o.MaxCost = 0 // here that flag caps all the runs together, and must not raise the file's cap
		}
		s := session.New(e.host, &o)
		s.Client = e.client
		s.Unattended = true
		if err := s.Begin(ctx); err != nil {
			return nil, err
		}
		return eval.Agent(s.Agent(), append(s.MessageOptions(), shirabe.Attach(attachments...))...), nil
	}, nil
}

func (e *evaluation) evaluate(ctx context.Context, cfg eval.Config) (*eval.Report, error) {
	if e.options.Quiet {
		return eval.Run(ctx, cfg)
	}
	var status atomic.Value
	status.Store("")
	cfg.Progress = func(done, total int, cost float64) {
		status.Store(fmt.Sprintf("%s %d of %d%s%s", term.Bar(done, total, 20), done, total, output.Separator, output.Dollars(cost)))
	}
	hide := e.host.Log.Show(func(f term.Format, _ int) []string {
		return []string{f.Paint(term.Dim, term.Clip(status.Load().(string), f.Width))}
	})
	report, err := eval.Run(ctx, cfg)
	hide()
	if report != nil && report.Compared > 0 {
		e.host.Log.Print(term.Dim, fmt.Sprintf("%s%s%d of %s compared", output.Dollars(report.Cost), output.Separator, report.Compared, plural.Count(report.Cases, "case")))
		if len(report.Errors) > 0 {
			e.host.Log.Print(term.Dim, fmt.Sprintf("%s could not be graded, the first because: %s", plural.Count(len(report.Errors), "trial"), term.OneLine(report.Errors[0].Fault)))
		}
	}
	return report, err
}
