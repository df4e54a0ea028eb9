package classifycmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// rowCounts is the output of --json. Each row is in one of the four counts.
type rowCounts struct {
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

func countRows(rows []classify.Row) rowCounts {
	c := rowCounts{Labels: map[string]int{}}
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
			c.Failed++
			if c.firstFailure == nil {
				c.firstFailure = r.Err
			}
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
			return errors.New("no row could be labelled: " + exit.Message(r.Err))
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

// batchWaiting is the error for a batch under way. It gives the exit code for waiting.
type batchWaiting struct{}

func (batchWaiting) Error() string { return "a batch is under way" }
func (batchWaiting) Unwrap() error { return shirabe.ErrWaiting }

// conclude writes the table, and says how the command ended.
func (l *labelling) conclude(err error) error {
	switch {
	case exit.Code(err) == exit.BadUsage:
		return err
	case l.result == nil && l.options.JSON:
		return errors.Join(err, output.JSON(output.FailedResult(nil, err)))
	case l.result == nil:
		return err
	}
	counts := countRows(l.result.Rows)
	if errors.Is(err, shirabe.ErrMaxCost) && !counts.answered && l.result.Spend.Cost == 0 {
		return exit.Usage("%s, and nothing was sent; raise --max-cost", exit.Message(err))
	}
	// A command that got nowhere does not replace the output of an earlier one.
	if code := exit.Code(err); counts.answered || code == exit.Done || code == exit.Waiting {
		if unwritten := l.writeTable(); unwritten != nil {
			err = unwritten
		}
	}
	l.explain(counts, err)
	if l.options.JSON {
		if unprinted := l.printSummary(counts, err); unprinted != nil {
			return unprinted
		}
	}
	return exit.Reported(err)
}

func (l *labelling) writeTable() error {
	rows := l.result.Rows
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
	for _, f := range l.config.Fields {
		added = append(added, table.Added{Name: f.Name, Value: func(i int) string { return rows[i].Fields[f.Name] }})
	}
	if l.options.Out == "" {
		return l.printTable(added)
	}
	if err := l.table.Save(l.options.Out, added...); err != nil {
		// The rows are paid for, and a full disk may have kept none of the answers.
		l.options.Out = ""
		return errors.Join(fmt.Errorf("%w; the rows are on stdout instead", err), l.printTable(added))
	}
	return nil
}

func (l *labelling) printTable(added []table.Added) error {
	format := l.table.Format
	if format == table.XLSX {
		format = table.CSV
	}
	switch info, err := os.Stdout.Stat(); {
	case l.options.JSON:
		return nil
	case term.IsTerminal(os.Stdout):
		var b strings.Builder
		if err := l.table.Write(&b, format, added...); err != nil {
			return err
		}
		return output.Text(b.String())
	case err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return l.table.WriteForExcel(os.Stdout, format, added...)
	}
	return l.table.Write(os.Stdout, format, added...)
}

func (l *labelling) explain(c rowCounts, err error) {
	if c.Failed > 0 && c.answered {
		l.host.Log.Print(term.Yellow, fmt.Sprintf("%s failed, and the error column says why. The first: %s", plural.Count(c.Failed, "row"), exit.Message(c.firstFailure)))
	}
	if err != nil {
		text, style := "shirabe: "+exit.Message(err), term.Yellow
		if exit.Code(err) == exit.Failed {
			style = term.Red
		}
		if c.answered && !l.options.NoStore {
			text += "; repeat the command to go on, and finished rows are not paid for again"
		}
		l.host.Log.Print(style, text)
	}
	if spend := l.result.Spend; !l.options.Quiet && (c.answered || spend.Cost+spend.Unconfirmed > 0) {
		parts := []string{fmt.Sprintf("%d of %s labelled", c.Labelled, plural.Count(len(l.result.Rows), "row"))}
		if c.Empty > 0 {
			parts = append(parts, fmt.Sprintf("%d empty", c.Empty))
		}
		parts = append(parts, fmt.Sprintf("%d asked", l.result.Asked), output.Spend(spend), output.Percent(spend.Usage.CacheShare())+" cached", output.Elapsed(l.outcome.Millis))
		l.host.Log.Print(term.Dim, strings.Join(parts, output.Separator))
	}
}

// printSummary prints the run, with the counts as its output.
func (l *labelling) printSummary(c rowCounts, stop error) (err error) {
	res := l.outcome
	if exit.Code(stop) == exit.Failed {
		res = output.FailedResult(res, stop) // The table may have failed to be written.
	}
	if exit.Code(stop) == exit.Refused {
		res.Status = shirabe.StatusRefused // Every row was.
	}
	if exit.Code(stop) == exit.Waiting {
		res.Status, res.Reason = shirabe.StatusWaiting, "batch"
	}
	res.Turns = l.result.Asked
	if l.options.Out == "" {
		c.Rows = make([]classifiedRow, len(l.result.Rows))
		for i, r := range l.result.Rows {
			c.Rows[i] = classifiedRow{r.Answer, rowError(r)}
		}
	}
	res.Output, err = json.Marshal(c)
	if err != nil {
		return err
	}
	return output.JSON(res)
}
