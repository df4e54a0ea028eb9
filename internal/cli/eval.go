package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/eval"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/models"
)

// evalJob is one use of the eval command.
type evalJob struct {
	*app
	opts           options
	read           eval.ReadOptions
	models, labels []string
	efforts        []shirabe.Effort
	account        *shirabe.Account // of the classifier, unless --no-store
	client         *shirabe.Client
}

func (a *app) evalCommand() *cobra.Command {
	j := &evalJob{app: a, opts: options{recipe: recipe{Kind: kindRun}}}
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
		Args: takes("CASES"),
		RunE: func(cmd *cobra.Command, args []string) error {
			began := time.Now()
			report, err := j.run(cmd.Context(), args[0])
			return cmp.Or(j.print(report, err, time.Since(began)), err)
		},
	}
	f := cmd.Flags()
	f.StringSliceVar(&j.models, "model", nil, "a `MODEL` to compare, or several with commas (default: the agent's usual one)")
	f.Var(choicesValue(&j.efforts, "LEVEL", effortLevels()...), "effort", "a level to compare, or several with commas (default low,medium,high)")
	f.StringArrayVar(&j.labels, "labels", nil, "the classifier's labels, as `a,b` or @FILE (default: those in the cases)")
	f.StringArrayVar(&j.read.Columns, "column", nil, "the `NAME` of a column with the input (repeatable; default input, or text)")
	f.Var(wordValue(&j.read.Sheet, "NAME"), "sheet", "the sheet of a workbook")
	j.opts.addAgent(f)
	j.opts.addShared(f)
	f.Lookup("max-cost").Usage = fmt.Sprintf("the most that the whole evaluation may spend (default %g)", shirabe.DefaultMaxCost)
	f.Lookup("json").Usage = "print one JSON object, with the report as its output"
	f.Lookup("show-thinking").Hidden = true
	return cmd
}

func (j *evalJob) run(ctx context.Context, path string) (*eval.Report, error) {
	o := &j.opts
	j.read.Encoding = o.Encoding
	cases, err := eval.ReadFile(ctx, path, j.read)
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, unreadable(path, err)
	} else if err != nil {
		return nil, err
	}
	r, err := o.given()
	if err != nil {
		return nil, err
	}
	j.client, err = r.client(ctx)
	if err != nil {
		return nil, err
	}
	cfg := eval.Config{Cases: cases, MaxCost: o.limits.MaxCost}
	usual := cmp.Or(r.Model, models.Default)
	cfg.Subject = func(s eval.Setting) (eval.Subject, error) { return j.agent(ctx, s) }
	if j.classifies(cases) {
		usual = classify.DefaultModel
		cfg.Subject, err = j.classifiers(ctx, r, path, cases)
		if err != nil {
			return nil, err
		}
	}
	for _, model := range orElse(j.models, usual) {
		for _, effort := range orElse(j.efforts, "low", "medium", "high") {
			cfg.Settings = append(cfg.Settings, eval.Setting{Model: model, Effort: effort})
		}
	}
	report, err := j.evaluate(ctx, cfg)
	if j.account != nil {
		j.complain(j.account.Close(ctx, err))
	}
	return report, err
}

// print writes the report, if any, of an evaluation that stop ended.
func (j *evalJob) print(report *eval.Report, stop error, took time.Duration) (err error) {
	switch {
	case j.opts.json && exitCode(stop) != exitUsage:
		res := summaryResult(kindEval, stop)
		res.Millis = took.Milliseconds()
		if report != nil {
			res.Usage, res.Cost = report.Usage, report.Cost
			res.Output, err = json.Marshal(report)
		}
		return cmp.Or(err, printJSON(res))
	case j.opts.json || report == nil || report.Compared == 0:
		return nil
	}
	return printEvaluation(report)
}

func orElse[T any](given []T, usual ...T) []T {
	if len(given) == 0 {
		return usual
	}
	return given
}

// classifies reports whether the classifier is what the user means to test.
func (j *evalJob) classifies(cases []eval.Case) bool {
	o := &j.opts
	describesAgent := o.agentName+o.mcpFile+o.schemaFile != "" || o.Tools != nil || o.Folders.Roots != nil
	expectsMore := slices.ContainsFunc(cases, func(c eval.Case) bool { return c.Text != nil || c.ToolCalls != nil })
	return j.labels != nil || !describesAgent && !expectsMore
}

func (j *evalJob) agent(ctx context.Context, setting eval.Setting) (eval.Subject, error) {
	o := j.opts
	o.Model, o.Effort = setting.Model, setting.Effort
	s := &session{app: j.app, opts: &o, client: j.client, unattended: true}
	attachments, err := s.readAttachments(ctx, o.attach, o.Encoding)
	if err == nil {
		err = s.begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	context := shirabe.WithContextText(kindOf(s.recipe.Kind).context(&s.recipe))
	return eval.Agent(s.agent, append(s.runOptions(), context, shirabe.Attach(attachments...))...), nil
}

func (j *evalJob) classifiers(ctx context.Context, r recipe, path string, cases []eval.Case) (_ func(eval.Setting) (eval.Subject, error), err error) {
	cfg := classify.Config{Agent: r.config(), NoEscalation: true}
	cfg.Agent.Name, cfg.Agent.Client, cfg.Agent.System, cfg.Agent.MaxTokens = kindEval, j.client, r.System, j.opts.limits.MaxTokens
	cfg.Labels, err = j.labelsFor(ctx, cases)
	if err != nil {
		return nil, err
	}
	if !j.opts.noStore {
		st, err := j.openStore(ctx)
		if err != nil {
			return nil, err
		}
		j.account = shirabe.NewAccount(st, kindEval, j.opts.owner, "eval "+filepath.Base(path))
		cfg.Agent.Hooks.AfterRequest = j.account.Add
	}
	return func(s eval.Setting) (eval.Subject, error) {
		cfg.Agent.Model, cfg.Agent.Effort = s.Model, s.Effort
		c, err := classify.New(cfg)
		return eval.Classifier(c), err
	}, nil
}

// labelsFor returns those of --labels, or else those that the cases expect.
func (j *evalJob) labelsFor(ctx context.Context, cases []eval.Case) (labels []classify.Label, err error) {
	if j.labels != nil {
		labels, err = readLabels(ctx, j.labels, j.opts.Encoding)
		if err != nil {
			return nil, err
		}
		return labels, eval.CheckLabels(cases, labels)
	}
	names := eval.Labels(cases)
	for _, name := range names {
		labels = append(labels, classify.Label{Name: name})
	}
	if !j.opts.quiet { // a slip in a case shows here as a label of its own
		j.log.Print(term.Dim, term.Clip("The labels in the cases: "+strings.Join(names, ", "), 500))
	}
	return labels, nil
}

func (j *evalJob) evaluate(ctx context.Context, cfg eval.Config) (*eval.Report, error) {
	if j.opts.quiet {
		return eval.Run(ctx, cfg)
	}
	var status atomic.Value
	status.Store("")
	cfg.Progress = func(done, total int, cost float64) {
		status.Store(fmt.Sprintf("%s %d of %d%s%s", term.Bar(done, total, 20), done, total, separator, dollars(cost)))
	}
	hide := j.log.Show(func(f term.Format, _ int) []string {
		return []string{f.Paint(term.Dim, term.Clip(status.Load().(string), f.Width))}
	})
	report, err := eval.Run(ctx, cfg)
	hide()
	if report != nil && report.Compared > 0 {
		j.log.Print(term.Dim, fmt.Sprintf("%s%s%d of %s compared", dollars(report.Cost), separator, report.Compared, plural(report.Cases, "case")))
		if len(report.Errors) > 0 {
			j.log.Print(term.Dim, fmt.Sprintf("%s could not be graded, the first because: %s", plural(len(report.Errors), "trial"), term.OneLine(report.Errors[0].Fault)))
		}
	}
	return report, err
}

func printEvaluation(report *eval.Report) error {
	columns := []term.Column{{Name: "MODEL"}, {Name: "EFFORT"}}
	for _, name := range []string{"PASSED", "RATE", "95% INTERVAL", "THINKING", "TIME", "1,000 CASES"} {
		columns = append(columns, term.Column{Name: name, Align: term.Right})
	}
	var rows [][]string
	for _, r := range report.Rows {
		rows = append(rows, []string{
			r.Model, string(r.Effort), fmt.Sprintf("%d/%d", r.Passed, report.Compared), percent(r.Rate), percent(r.Low) + "-" + percent(r.High),
			strconv.Itoa(r.ThinkingTokens), elapsed(int64(r.Millis)), dollars(1000 * r.CostPerCase),
		})
	}
	verdict := "No setting passed any case; --json says why."
	if s := report.Recommended; s != nil {
		verdict = fmt.Sprintf("The cheapest that is as good as the best: --model %s --effort %s", s.Model, s.Effort)
	}
	return cmp.Or(printColumns(columns, rows), printText("\n"+verdict))
}
