package table

import (
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/shirabe-agent/shirabe/internal/wholefile"
)

// CheckSave reports why [Table.Save] to path would fail, so that a command can
// find out before it pays for the rows.
func (t *Table) CheckSave(path string) error {
	if err := t.checkDestination(path); err != nil {
		return err
	}
	return wholefile.Check(path)
}

// Save writes a file in the format that its name stands for. The file appears
// whole or not at all, and is never the one that the table was read from.
func (t *Table) Save(path string, added ...Added) error {
	if err := t.checkDestination(path); err != nil {
		return err
	}
	// The copy of a private table is as private.
	mode := fs.FileMode(0o666)
	if t.source != nil && t.source.Mode().IsRegular() {
		mode = t.source.Mode().Perm()&0o666 | 0o600
	}
	return wholefile.Write(path, mode, func(w io.Writer) error {
		return t.WriteForExcel(w, FormatOf(path), added...)
	})
}

func (t *Table) checkDestination(path string) error {
	if FormatOf(path) == "" {
		return fmt.Errorf("cannot tell the format of %s; end its name in .csv, .tsv, .jsonl or .xlsx", path)
	}
	if old, err := os.Stat(path); err == nil && os.SameFile(old, t.source) {
		return fmt.Errorf("%s is the input; name another file for the output", path)
	}
	if FormatOf(path) == XLSX {
		return t.checkXLSX()
	}
	return nil
}
