package query

import (
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/table"
)

var usualLimits = Limits{Time: time.Minute, Memory: 64 << 20, Rows: 100, Bytes: 10_000}

// A folder holds the text of each file by its name.
type folder map[string]string

func (f folder) files() (files []File) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		text := f[name]
		files = append(files, File{
			Name: name, Size: int64(len(text)), Version: 1 + int64(crc32.ChecksumIEEE([]byte(text))),
			Table: func(ctx context.Context) (*table.Table, error) {
				return table.Read(ctx, strings.NewReader(text), table.Options{})
			},
			Document: func(ctx context.Context) (*document.Document, error) {
				doc, err := extract.Read(ctx, strings.NewReader(text), extract.Options{Name: name})
				return &doc.Document, err
			},
		})
	}
	return files
}

// built returns a file whose document a test writes.
func built(name string, write func(*document.Builder)) []File {
	return []File{{Name: name, Version: 1, Document: func(context.Context) (*document.Document, error) {
		var b document.Builder
		write(&b)
		doc, err := b.Document()
		return &doc, err
	}}}
}

func open(t testing.TB) *Database {
	d := New()
	t.Cleanup(d.Close)
	return d
}

// rowsOf writes rows as "a,b;c,d", with NULL as itself.
func rowsOf(r *Result) string {
	var rows []string
	for _, row := range r.Rows {
		var cells []string
		for _, cell := range row {
			if cell == nil {
				cell = "NULL"
			}
			cells = append(cells, Text(cell))
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, ";")
}

// want checks the rows of a query, and that it has exactly one warning with each phrase.
func want(t *testing.T, files []File, sql, rows string, warnings ...string) {
	t.Helper()
	result, err := open(t).Run(t.Context(), files, sql, usualLimits)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	if got := rowsOf(result); got != rows {
		t.Errorf("%s gives %s, want %s", sql, got, rows)
	}
	if len(result.Warnings) != len(warnings) {
		t.Errorf("%s has the warnings %q, want %d", sql, result.Warnings, len(warnings))
	}
	contains(t, strings.Join(result.Warnings, "\n"), warnings...)
}

func wantError(t *testing.T, files []File, sql string, phrases ...string) {
	t.Helper()
	result, err := open(t).Run(t.Context(), files, sql, usualLimits)
	if err == nil {
		t.Fatalf("%s gives %+v, want an error", sql, result)
	}
	contains(t, err.Error(), phrases...)
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// csv returns t.csv, from lines that have semicolons between them and bars between cells.
func csv(lines string) []File {
	return folder{"t.csv": "sep=|\n" + strings.ReplaceAll(lines, ";", "\n") + "\n"}.files()
}
