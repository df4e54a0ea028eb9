// Package classifycmd has the classify command, which labels the rows of a table.
package classifycmd

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/agents/classify/memory"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/store"
)

// name is what the command's cost is stored under.
const name = "classify"

// manyRows is the size from which memory is worth saving at some cost in CPU.
const manyRows = 50_000

// labelling is one use of the classify command.
type labelling struct {
	host                    *host.Host
	options                 flags.Options
	config                  classify.Config
	work                    classify.Options
	sheet                   string
	columns, labels, fields []string

	table *table.Table
	// outcome is the run that holds the bill. It is nil if that could not begin.
	outcome *shirabe.Result
	result  *classify.Result
}

// Classify returns the classify command.
func Classify(h *host.Host) *cobra.Command {
	l := &labelling{host: h}
	o := &l.options
	cmd := &cobra.Command{
		Use:   "classify FILE",
		Short: "Label each row of a CSV, TSV, JSONL or XLSX file",
		Long: `Write the rows of FILE (- for stdin) with the columns label, confidence and error.

A cheap model answers first, and a stronger one where it was in doubt. Answers are
remembered, so repeating the command carries on where it was stopped, and a
longer export pays only for its new rows.

A labels file has a line for each label, as "name" or "name: description". To give
examples, use YAML or JSON, a list of {name, description, examples}; or a table with
the columns label, description and example.`,
		Example: `  shirabe classify inquiries.csv --labels billing,shipping,account -o labelled.xlsx
  shirabe classify 問い合わせ.csv --encoding shift_jis --column 本文 --labels @labels.yaml
  shirabe classify big.jsonl --labels @labels.txt --field urgent=yes,no --batch -o out.jsonl`,
		Args: flags.Takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return l.conclude(l.run(cmd.Context(), args[0]))
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&l.labels, "labels", nil, "the labels, as `a,b` or @FILE; other is always added")
	f.StringArrayVar(&l.columns, "column", nil, "the `NAME` of a column to read (repeatable; default: one with a usual name, such as text)")
	f.StringArrayVar(&l.fields, "field", nil, "a further question, as `NAME=a,b` or 'NAME=a,b: what it means' (repeatable)")
	f.StringVar(&o.System, "system", "", "`TEXT` that says what the rows are, or how to choose")
	f.Var(flags.Word(&l.sheet, "NAME"), "sheet", "the sheet of a workbook")
	f.VarP(flags.Word(&o.Out, "FILE"), "output", "o", "write a .csv, .tsv, .jsonl or .xlsx file (default: stdout)")
	f.Var(flags.Word(&l.config.StrongModel, "MODEL"), "strong-model", "the model for doubtful rows (default "+models.Default+")")
	f.Var(flags.Func(&l.config.Threshold, "P", l.parseThreshold), "threshold", "a row is doubtful below this confidence; 0 asks no second model (default 0.7)")
	f.BoolVar(&l.work.Batch, "batch", false, "use the Batches API: half the price, and up to a day")
	f.BoolVar(&l.work.NoWait, "no-wait", false, "exit 5 in place of waiting for a batch; repeat the command to collect it")
	f.Var(flags.Count(&l.work.Workers), "concurrency", "the most requests in flight (default "+strconv.Itoa(classify.DefaultWorkers)+")")
	o.AddShared(f, "tool-choice", "max-turns", "max-tool-calls", "allow-host", "allow-tool", "no-compact", "threads", "lang", "show-thinking")
	for flag, usage := range map[string]string{
		"model": "the model that answers first (default " + classify.DefaultModel + ")", "effort": "low, medium, high, xhigh or max (default low)",
		"timeout": "the most time for the whole file, such as 10m", "no-store": "neither use nor keep remembered answers",
		"json": "print the counts and the cost as one JSON object",
	} {
		f.Lookup(flag).Usage = usage
	}
	return cmd
}

func (l *labelling) parseThreshold(s string) (float64, error) {
	p, err := strconv.ParseFloat(s, 64)
	l.config.NoEscalation = p == 0
	if err == nil && p >= 0 && p <= 1 {
		return p, nil
	}
	return 0, errors.New("give a confidence from 0 to 1")
}

func (l *labelling) run(ctx context.Context, path string) (err error) {
	o := &l.options
	l.host.Quiet = o.Quiet
	switch {
	case l.work.Batch && o.NoStore:
		return exit.Usage("a batch has to be remembered until it is collected; leave out --no-store")
	case l.work.Batch && o.Platform != "":
		return exit.Usage("%s has no Batches API; leave out --batch", o.Platform)
	}
	l.config.Labels, err = input.Labels(ctx, l.labels, o.Encoding)
	if err != nil {
		return err
	}
	l.config.Fields, err = input.Fields(l.fields)
	if err != nil {
		return err
	}
	texts, err := l.readTexts(ctx, path)
	if err != nil {
		return err
	}
	if len(texts) >= manyRows {
		// The table lives to the end, and by default the heap would grow to twice its size.
		l.host.CollectAsUsual()
		usual := debug.SetGCPercent(20)
		defer debug.SetGCPercent(usual)
	}
	c, err := l.classifier(ctx)
	if err != nil {
		return err
	}
	if !o.Quiet {
		p := &progress{log: l.host.Log}
		l.work.Progress = p.note
		hide := l.host.Log.Show(p.view)
		defer hide()
	}
	workflow := host.Workflow{
		Name: name, Owner: o.Owner, Task: "classify " + filepath.Base(path), Model: cmp.Or(l.config.Agent.Model, classify.DefaultModel),
		Client: l.config.Agent.Client, MaxCost: l.config.Agent.MaxCost, NoStore: o.NoStore,
	}
	pending := false
	l.outcome, err = l.host.RunWorkflow(ctx, workflow, func(ctx context.Context) (err error) {
		l.result, err = c.All(ctx, texts, l.work)
		if errors.Is(err, shirabe.ErrBatchPending) {
			// The next use of the command collects it, so this run has nothing to wait for.
			pending = true
			return nil
		}
		if err != nil {
			return err
		}
		return checkAnswered(l.result.Rows)
	})
	if err == nil && pending {
		return batchWaiting{}
	}
	return err
}

func (l *labelling) classifier(ctx context.Context) (*classify.Classifier, error) {
	settings, err := l.options.ReadSettings()
	if err != nil {
		return nil, err
	}
	client, err := host.NewClient(ctx, &settings)
	if err != nil {
		return nil, err
	}
	l.config.Agent = settings.Config(shirabe.Config{Client: client})
	l.config.Agent.Hooks.AfterRequest = shirabe.Record
	if !l.options.NoStore {
		l.config.Memory, err = l.openAnswers(ctx)
		if err != nil {
			return nil, err
		}
	}
	return classify.New(l.config)
}

// openAnswers opens the file of remembered answers, which lies beside the runs.
func (l *labelling) openAnswers(ctx context.Context) (*memory.File, error) {
	runs, err := host.LocateStore()
	if !sqldb.IsPath(runs) {
		runs, err = store.DefaultPath()
	}
	if err != nil {
		return nil, err
	}
	file, err := memory.Open(ctx, filepath.Join(filepath.Dir(runs), "classify.db"))
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, errors.New("answers cannot be remembered: " + err.Error() + "; set SHIRABE_DB to a file in another folder, or pass --no-store")
	}
	l.host.CloseAtEnd(file)
	return file, nil
}
