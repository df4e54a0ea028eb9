package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/agents/classify/memory"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/store"
)

// manyRows is the size from which memory is worth saving at some cost in CPU.
const manyRows = 50_000

// classifyJob is one use of the classify command.
type classifyJob struct {
	*app
	opts                    options
	config                  classify.Config
	work                    classify.Options
	sheet                   string
	columns, labels, fields []string

	table   *table.Table
	account *shirabe.Account // nil with --no-store
	result  *classify.Result
	took    time.Duration
}

func (a *app) classifyCommand() *cobra.Command {
	j := &classifyJob{app: a}
	o := &j.opts
	cmd := &cobra.Command{
		Use:   "classify FILE",
		Short: "Label each row of a CSV, TSV, JSONL or XLSX file",
		Long: `Write the rows of FILE (- for stdin) with the columns label, confidence and error.

A cheap model answers first, and a stronger one where it was in doubt. Answers are
remembered, so repeating the command carries on a job that was stopped, and a
longer export pays only for its new rows.

A labels file has a line for each label, as "name" or "name: description". To give
examples, use YAML or JSON, a list of {name, description, examples}; or a table with
the columns label, description and example.`,
		Example: `  shirabe classify inquiries.csv --labels billing,shipping,account -o labelled.xlsx
  shirabe classify 問い合わせ.csv --encoding shift_jis --column 本文 --labels @labels.yaml
  shirabe classify big.jsonl --labels @labels.txt --field urgent=yes,no --batch -o out.jsonl`,
		Args: takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return j.conclude(j.run(cmd.Context(), args[0]))
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&j.labels, "labels", nil, "the labels, as `a,b` or @FILE; other is always added")
	f.StringArrayVar(&j.columns, "column", nil, "the `NAME` of a column to read (repeatable; default: one with a usual name, such as text)")
	f.StringArrayVar(&j.fields, "field", nil, "a further question, as `NAME=a,b` or 'NAME=a,b: what it means' (repeatable)")
	f.StringVar(&o.System, "system", "", "`TEXT` that says what the rows are, or how to choose")
	f.Var(wordValue(&j.sheet, "NAME"), "sheet", "the sheet of a workbook")
	f.VarP(wordValue(&o.Out, "FILE"), "output", "o", "write a .csv, .tsv, .jsonl or .xlsx file (default: stdout)")
	f.Var(wordValue(&j.config.StrongModel, "MODEL"), "strong-model", "the model for doubtful rows (default "+models.Default+")")
	f.Var(value[float64]{&j.config.Threshold, "P", j.parseThreshold}, "threshold", "a row is doubtful below this confidence; 0 asks no second model (default 0.7)")
	f.BoolVar(&j.work.Batch, "batch", false, "use the Batches API: half the price, and up to a day")
	f.BoolVar(&j.work.NoWait, "no-wait", false, "exit 5 in place of waiting for a batch; repeat the command to collect it")
	f.Var(countValue(&j.work.Workers), "concurrency", "the most requests in flight (default "+strconv.Itoa(classify.DefaultWorkers)+")")
	o.addShared(f)
	for name, usage := range map[string]string{
		"model": "the model that answers first (default " + classify.DefaultModel + ")", "effort": "low, medium, high, xhigh or max (default low)",
		"timeout": "the most time for the whole job, such as 10m", "no-store": "neither use nor keep remembered answers",
		"json": "print the job as one JSON object",
	} {
		f.Lookup(name).Usage = usage
	}
	// These mean nothing here. They are accepted so that a script can pass one set throughout.
	for _, name := range []string{"tool-choice", "max-turns", "max-tool-calls", "allow-host", "allow-tool", "no-compact", "threads", "lang", "show-thinking"} {
		f.Lookup(name).Hidden = true
	}
	return cmd
}

func (j *classifyJob) parseThreshold(s string) (float64, error) {
	p, err := strconv.ParseFloat(s, 64)
	j.config.NoEscalation = p == 0
	if err == nil && p >= 0 && p <= 1 {
		return p, nil
	}
	return 0, errors.New("give a confidence from 0 to 1")
}

func (j *classifyJob) run(ctx context.Context, path string) (err error) {
	o := &j.opts
	switch {
	case j.work.Batch && o.noStore:
		return usage("a batch has to be remembered until it is collected; leave out --no-store")
	case j.work.Batch && o.Platform != "":
		return usage("%s has no Batches API; leave out --batch", o.Platform)
	}
	j.config.Labels, err = readLabels(ctx, j.labels, o.Encoding)
	if err != nil {
		return err
	}
	j.config.Fields, err = parseFields(j.fields)
	if err != nil {
		return err
	}
	texts, err := j.readTexts(ctx, path)
	if err != nil {
		return err
	}
	if len(texts) >= manyRows {
		// The table lives to the end, and by default the heap would grow to twice its size.
		j.collectAsUsual()
		defer debug.SetGCPercent(debug.SetGCPercent(20))
	}
	if !o.noStore {
		st, err := j.openStore(ctx)
		if err != nil {
			return err
		}
		j.account = shirabe.NewAccount(st, kindClassify, o.owner, "classify "+filepath.Base(path))
	}
	c, err := j.classifier(ctx)
	if err != nil {
		return err
	}
	if !o.quiet {
		p := &classifyProgress{log: j.log}
		j.work.Progress = p.note
		defer j.log.Show(p.view)()
	}
	began := time.Now()
	j.result, err = c.All(ctx, texts, j.work)
	if err == nil {
		err = checkAnswered(j.result.Rows)
	}
	j.took = time.Since(began)
	if j.account != nil {
		j.complain(j.account.Close(ctx, err))
	}
	return err
}

func (j *classifyJob) classifier(ctx context.Context) (*classify.Classifier, error) {
	r, err := j.opts.given()
	if err != nil {
		return nil, err
	}
	agent, limits := r.config(), j.opts.limits
	agent.System, agent.MaxCost, agent.MaxTokens, agent.Timeout = r.System, limits.MaxCost, limits.MaxTokens, limits.Timeout
	agent.ToolChoice, agent.Threads = shirabe.ToolChoiceAuto, false
	agent.Client, err = r.client(ctx)
	if err != nil {
		return nil, err
	}
	j.config.Agent = agent
	if !j.opts.noStore {
		j.config.Agent.Hooks.AfterRequest = j.account.Add
		j.config.Memory, err = j.openAnswers(ctx)
		if err != nil {
			return nil, err
		}
	}
	return classify.New(j.config)
}

// openAnswers opens the file of remembered answers, which lies beside the runs.
func (a *app) openAnswers(ctx context.Context) (*memory.File, error) {
	runs, err := locateStore()
	if !store.IsPath(runs) {
		runs, err = store.DefaultPath()
	}
	if err != nil {
		return nil, err
	}
	file, err := memory.Open(ctx, filepath.Join(filepath.Dir(runs), "classify.db"))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New("answers cannot be remembered: "+err.Error()+"; set SHIRABE_DB to a file in another folder, or pass --no-store"))
	}
	a.open = append(a.open, file)
	return file, nil
}
