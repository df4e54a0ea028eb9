// Package table reads CSV, TSV, JSONL and XLSX files as people save them, and
// writes them back with more columns.
package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

// The limits on what is read.
const (
	maxBytes   = 256 << 20
	maxRows    = 1<<20 - 1 // with a header, as many as Excel has
	maxColumns = 16_000    // Excel has 16,384, which leaves room to add some
	maxCells   = 32 << 20
)

// Format is a kind of file, named by its usual extension.
type Format string

// The formats that are read and written.
const (
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSONL Format = "jsonl"
	XLSX  Format = "xlsx"
)

// FormatOf returns the format that a file's name stands for, or "".
func FormatOf(name string) Format {
	switch f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))); f {
	case CSV, TSV, JSONL, XLSX:
		return f
	case "ndjson":
		return JSONL
	}
	return ""
}

// Options say how to read a table. All are optional.
type Options struct {
	// Encoding is that of text that is not UTF-8 and has no byte order mark.
	Encoding string
	// Sheet names a workbook's sheet. Empty means the first visible one that has
	// a column from Columns or Likely, or else the first with any cells.
	Sheet string
	// Columns are names that the user says the header has, and Likely are names
	// that it may have. They tell the header from a title above it.
	Columns, Likely []string
	// KeepNumbers keeps a workbook's numbers and dates as they are stored, so that
	// they are written to XLSX as such, and elsewhere unrounded. It takes more memory.
	KeepNumbers bool
	// Rewrite, if set, is given the whole of a text file before it is split.
	Rewrite func(text string) string
}

// Table is a header and the rows below it. Blank rows are left out.
type Table struct {
	Format Format
	// Sheet is the name of the sheet that was read from a workbook.
	Sheet string
	// Header has a name for each column, empty where the file gives none. For
	// JSONL it holds the keys of all the objects, in the order first seen.
	Header []string
	Rows   []Row
	// Above holds what came before the header, such as a title.
	Above []Row
	// Warnings tell of what was read in a way that the user may not expect.
	Warnings []string

	// numbers and from1904 are those of the sheet that was read, if any.
	numbers  [][]extract.Number
	from1904 bool

	delimiter byte
	source    fs.FileInfo // nil if it was not a file
}

// Row is one record.
type Row struct {
	// Line is where it starts in a text file, or its place among the rows of a
	// sheet that are not empty. Both count from 1.
	Line int

	cells  []string
	object string // as it stood in a JSONL file
}

// Cell returns the text in a column, which is empty past the row's end and for
// the -1 of a column that is absent.
func (r Row) Cell(column int) string {
	if column >= 0 && column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

// Width returns how many cells the row has, up to the last that is not blank.
func (r Row) Width() int { return len(r.cells) }

// UsesSemicolons reports whether those part the cells, as they do where numbers
// have a decimal comma.
func (t *Table) UsesSemicolons() bool { return t.delimiter == ';' }

// New returns a table to write, whose rows are no wider than its header.
func New(header []string, rows [][]string) *Table {
	t := &Table{Header: header}
	for i, cells := range rows {
		t.Rows = append(t.Rows, Row{Line: i + 2, cells: cells})
	}
	return t
}

// ReadFile reads the table in a file. Its errors name the file.
func ReadFile(ctx context.Context, path string, o Options) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := Read(ctx, f, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Read reads a table. The format is known by the content, since names are often
// wrong.
func Read(ctx context.Context, r io.Reader, o Options) (*Table, error) {
	t := new(Table)
	if f, ok := r.(fs.File); ok {
		t.source, _ = f.Stat() // without it, the size is found by reading
	}
	data, err := t.readAll(r)
	if err != nil {
		return nil, err
	}
	if extract.IsOffice(data) {
		err = t.readWorkbook(ctx, data, o)
	} else {
		err = t.readText(data, o)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Table) readAll(r io.Reader) ([]byte, error) {
	var size int64
	if t.source != nil {
		size = t.source.Size()
	}
	if size <= maxBytes {
		buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		if _, err := buf.ReadFrom(io.LimitReader(r, maxBytes+1)); err != nil || buf.Len() <= maxBytes {
			return buf.Bytes(), err
		}
	}
	return nil, fmt.Errorf("the file is over the limit of %d MiB; split it", maxBytes>>20)
}

var errEmpty = errors.New("the table is empty; it needs a header and rows")

func (t *Table) readText(data []byte, o Options) error {
	if o.Sheet != "" {
		return errors.New("only an .xlsx file has sheets; leave out --sheet")
	}
	text, err := extract.Text(data, o.Encoding)
	if err != nil {
		return err
	}
	text = strings.TrimRight(strings.TrimLeft(text, "\uFEFF"), "\x1a") // DOS ended files with ^Z
	if o.Rewrite != nil {
		text = o.Rewrite(text)
	}
	if isJSON(text) {
		return t.readJSONL(text)
	}
	return t.readDelimited(text, o)
}

// checkSize reports a table that has grown past a limit.
func checkSize(rows, columns, cells int) error {
	if rows > maxRows || columns > maxColumns || cells > maxCells {
		return fmt.Errorf("the table is over the limit of %d rows, %d columns or %d cells; split it", maxRows, maxColumns, maxCells)
	}
	return nil
}

// errNoColumn is matched by the error for a name that the header lacks.
var errNoColumn = errors.New("no column")

// Column returns the index of the column with that name. Case, width and
// spacing count only if they tell two columns apart.
func (t *Table) Column(name string) (int, error) {
	for _, form := range []func(string) string{strings.TrimSpace, fold} {
		matches := func(h string) bool { return form(h) == form(name) }
		if i := slices.IndexFunc(t.Header, matches); i >= 0 {
			if slices.ContainsFunc(t.Header[i+1:], matches) {
				return 0, fmt.Errorf("two columns are named %q; rename one", name)
			}
			return i, nil
		}
	}
	return 0, fmt.Errorf("%w is named %q; the columns are %s", errNoColumn, name, t.Names())
}

// Names lists the columns, for a message.
func (t *Table) Names() string { return list(t.Header) }

func list(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

// fold removes what differs between two typings of one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n_-\u200b\uFEFF", r) {
			return -1
		}
		return r
	}, strings.ToLower(norm.NFKC.String(name)))
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
