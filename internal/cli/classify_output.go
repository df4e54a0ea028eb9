package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// classifyCounts is the output of --json. Each row is in one of the four counts.
type classifyCounts struct {
	Labelled   int `json:"labelled"`
	Empty      int `json:"empty"`
	Failed     int `json:"failed"`
	Unfinished int `json:"unfinished"`
	// Labels counts the labelled rows.
	Labels map[string]int `json:"labels"`
	// Rows is left out when they are written to a file.
	Rows []classifiedRow `json:"rows,omitzero"`

	firstFailure error
	answered     bool // some row has a label
}

type classifiedRow struct {
	classify.Answer
	Error string `json:"error"`
}

func countRows(rows []classify.Row) classifyCounts {
	c := classifyCounts{Labels: map[string]int{}}
	for _, r := range rows {
		c.answered = c.answered || r.Label != ""
		switch {
		case r.Err == nil:
			c.Labelled++
			c.Labels[r.Label]++
		case errors.Is(r.Err, classify.ErrNoText):
			c.Empty++
		case errors.Is(r.Err, classify.ErrNotReached):
			c.Unfinished++
		default:
			c.Failed, c.firstFailure = c.Failed+1, cmp.Or(c.firstFailure, r.Err)
		}
	}
	return c
}

// checkAnswered returns an error if rows failed and none has a label. It is a
// refusal only if each of them was refused.
func checkAnswered(rows []classify.Row) error {
	c := countRows(rows)
	if c.answered || c.Failed == 0 {
		return nil
	}
	for _, r := range rows {
		if !errors.Is(r.Err, shirabe.ErrRefused) && !errors.Is(r.Err, classify.ErrNoText) {
			return errors.New("no row could be labelled: " + message(r.Err))
		}
	}
	return fmt.Errorf("no row could be labelled: %w", c.firstFailure)
}

func rowError(r classify.Row) string {
	if r.Err == nil {
		return ""
	}
	return term.OneLine(strings.ReplaceAll(r.Err.Error(), "shirabe: ", ""))
}

// batchWaiting is a batch under way, as the exit code knows it.
type batchWaiting struct{}

func (batchWaiting) Error() string { return "a batch is under way" }
func (batchWaiting) Unwrap() error { return shirabe.ErrWaiting }

// conclude writes the table, and says how the job ended.
func (j *classifyJob) conclude(err error) error {
	if j.result == nil || exitCode(err) == exitUsage {
		if j.opts.json && exitCode(err) != exitUsage {
			return cmp.Or(printJSON(failedResult(nil, err)), err)
		}
		return err
	}
	counts := countRows(j.result.Rows)
	switch {
	case errors.Is(err, shirabe.ErrBatchPending):
		err = batchWaiting{}
	case errors.Is(err, shirabe.ErrMaxCost) && !counts.answered && j.result.Spend.Cost == 0:
		return usage("%s, and nothing was sent; raise --max-cost", message(err))
	}
	// A job that got nowhere does not replace the output of an earlier one.
	if code := exitCode(err); counts.answered || code == exitDone || code == exitWaiting {
		err = cmp.Or(j.writeTable(), err)
	}
	j.explain(counts, err)
	if j.opts.json {
		if unprinted := j.printSummary(counts, err); unprinted != nil {
			return unprinted
		}
	}
	if err != nil {
		return reported{err}
	}
	return nil
}

func (j *classifyJob) writeTable() error {
	rows := j.result.Rows
	added := []table.Added{
		{Name: "label", Value: func(i int) string { return rows[i].Label }},
		{Name: "confidence", Number: true, Value: func(i int) string {
			if rows[i].Label == "" {
				return ""
			}
			return strconv.FormatFloat(math.Round(rows[i].Confidence*1000)/1000, 'f', -1, 64)
		}},
		{Name: "error", Value: func(i int) string { return rowError(rows[i]) }},
	}
	for _, f := range j.config.Fields {
		added = append(added, table.Added{Name: f.Name, Value: func(i int) string { return rows[i].Fields[f.Name] }})
	}
	if j.opts.Out == "" {
		return j.printTable(added)
	}
	if err := j.table.Save(j.opts.Out, added...); err != nil {
		// The rows are paid for, and a full disk may have kept none of the answers.
		j.opts.Out = ""
		return errors.Join(fmt.Errorf("%w; the rows are on stdout instead", err), j.printTable(added))
	}
	return nil
}

func (j *classifyJob) printTable(added []table.Added) error {
	format := j.table.Format
	if format == table.XLSX {
		format = table.CSV
	}
	switch info, err := os.Stdout.Stat(); {
	case j.opts.json:
		return nil
	case term.IsTerminal(os.Stdout):
		var b strings.Builder
		return cmp.Or(j.table.Write(&b, format, added...), printText(b.String()))
	case err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return j.table.WriteForExcel(os.Stdout, format, added...)
	}
	return j.table.Write(os.Stdout, format, added...)
}

func (j *classifyJob) explain(c classifyCounts, err error) {
	if c.Failed > 0 && c.answered {
		j.log.Print(term.Yellow, fmt.Sprintf("%s failed, and the error column says why. The first: %s", plural(c.Failed, "row"), message(c.firstFailure)))
	}
	if err != nil {
		text, style := "shirabe: "+message(err), term.Yellow
		if exitCode(err) == exitFailed {
			style = term.Red
		}
		if c.answered && !j.opts.noStore {
			text += "; repeat the command to go on, and finished rows are not paid for again"
		}
		j.log.Print(style, text)
	}
	if spend := j.result.Spend; !j.opts.quiet && (c.answered || spend.Cost > 0) {
		parts := []string{fmt.Sprintf("%d of %s labelled", c.Labelled, plural(len(j.result.Rows), "row"))}
		if c.Empty > 0 {
			parts = append(parts, fmt.Sprintf("%d empty", c.Empty))
		}
		parts = append(parts, fmt.Sprintf("%d asked", j.result.Asked), price(spend.Cost, spend.Estimated), percent(spend.Usage.CacheShare())+" cached", elapsed(j.took.Milliseconds()))
		j.log.Print(term.Dim, strings.Join(parts, separator))
	}
}

// printSummary prints the job in the shape of a run, which it does not have the id of.
func (j *classifyJob) printSummary(c classifyCounts, stop error) (err error) {
	res := summaryResult(kindClassify, stop)
	if res.Status == shirabe.StatusWaiting {
		res.Reason = "batch"
	}
	spend := j.result.Spend
	res.Model, res.Turns, res.Millis = cmp.Or(j.opts.Model, classify.DefaultModel), j.result.Asked, j.took.Milliseconds()
	res.Usage, res.Cost, res.Saved, res.Estimated = spend.Usage, spend.Cost, spend.Saved, spend.Estimated
	if j.opts.Out == "" {
		c.Rows = make([]classifiedRow, len(j.result.Rows))
		for i, r := range j.result.Rows {
			c.Rows[i] = classifiedRow{r.Answer, rowError(r)}
		}
	}
	res.Output, err = json.Marshal(c)
	if err != nil {
		return err
	}
	return printJSON(res)
}
