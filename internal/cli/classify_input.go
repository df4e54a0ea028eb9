package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// readTexts reads the table, and returns what is to be classified in each row.
func (j *classifyJob) readTexts(ctx context.Context, path string) (texts []string, err error) {
	o := table.Options{Encoding: j.opts.Encoding, Sheet: j.sheet, Columns: j.columns, Likely: table.TextNames()}
	j.table, err = readUserTable(ctx, path, o)
	if err != nil {
		return nil, err
	}
	columns, err := j.table.TextColumns(j.columns)
	if err == nil && j.opts.Out != "" {
		err = j.table.CheckSave(j.opts.Out)
	}
	if err != nil {
		return nil, usageError{err}
	}
	for _, warning := range j.table.Warnings {
		j.log.Print(term.Yellow, path+": "+warning)
	}
	var names []string
	for _, column := range columns {
		names = append(names, fmt.Sprintf("%.40q", j.table.Header[column]))
	}
	if !j.opts.quiet {
		j.log.Print(term.Dim, fmt.Sprintf("Reading %s under the header %s.", plural(len(j.table.Rows), "row"), strings.Join(names, " and ")))
	}

	texts = make([]string, len(j.table.Rows))
	for i, row := range j.table.Rows {
		texts[i] = j.table.Text(row, columns)
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) && len(texts) > 0 {
		return nil, usage("every row is empty under %s; name another column with --column", strings.Join(names, " and "))
	}
	return texts, nil
}

// readUserTable reads a file, or standard input for "-".
func readUserTable(ctx context.Context, path string, o table.Options) (*table.Table, error) {
	t, err := untilDone(ctx, func() (*table.Table, error) {
		if path == "-" {
			return table.Read(ctx, os.Stdin, o)
		}
		return table.ReadFile(ctx, path, o)
	})
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, unreadable(path, err)
	} else if err != nil {
		return nil, usageError{err}
	}
	return t, nil
}
