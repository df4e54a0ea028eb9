package classifycmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// readTexts reads the table, and returns what is to be classified in each row.
func (l *labelling) readTexts(ctx context.Context, path string) (texts []string, err error) {
	o := table.Options{Encoding: l.options.Encoding, Sheet: l.sheet, Columns: l.columns, Likely: table.TextNames(), KeepNumbers: true}
	l.table, err = readUserTable(ctx, path, o)
	if err != nil {
		return nil, err
	}
	columns, err := l.table.TextColumns(l.columns)
	if err == nil && l.options.Out != "" {
		err = l.table.CheckSave(l.options.Out)
	}
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	for _, warning := range l.table.Warnings {
		l.host.Log.Print(term.Yellow, path+": "+warning)
	}
	var names []string
	for _, column := range columns {
		names = append(names, fmt.Sprintf("%.40q", l.table.Header[column]))
	}
	l.host.Tell(fmt.Sprintf("Reading %s under the header %s.", plural.Count(len(l.table.Rows), "row"), strings.Join(names, " and ")))

	texts = make([]string, len(l.table.Rows))
	for i, row := range l.table.Rows {
		texts[i] = l.table.Text(row, columns)
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) && len(texts) > 0 {
		return nil, exit.Usage("every row is empty under %s; name another column with --column", strings.Join(names, " and "))
	}
	return texts, nil
}

// readUserTable reads a file, or standard input for "-".
func readUserTable(ctx context.Context, path string, o table.Options) (*table.Table, error) {
	t, err := input.UntilDone(ctx, func() (*table.Table, error) {
		if path == "-" {
			return table.Read(ctx, os.Stdin, o)
		}
		return table.ReadFile(ctx, path, o)
	})
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, input.Unreadable(path, err)
	}
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	return t, nil
}
