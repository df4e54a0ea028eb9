package table

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckSave reports why [Table.Save] to path would fail, so that a long job can
// find out before it starts.
func (t *Table) CheckSave(path string) error {
	draft, _, err := t.draft(path)
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// Save writes a file in the format that its name stands for. The file appears
// whole or not at all, and is never the one that the table was read from.
func (t *Table) Save(path string, added ...Added) error {
	draft, target, err := t.draft(path)
	if err != nil {
		return err
	}
	err = cmp.Or(t.WriteForExcel(draft, FormatOf(path), added...), draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), target)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return fmt.Errorf("cannot write %s (is it open in another program?): %w", path, err)
	}
	return nil
}

// draft creates the file that is to be renamed to target, which is path or what
// path links to.
func (t *Table) draft(path string) (draft *os.File, target string, err error) {
	if FormatOf(path) == "" {
		return nil, "", fmt.Errorf("cannot tell the format of %s; end its name in .csv, .tsv, .jsonl or .xlsx", path)
	}
	if FormatOf(path) == XLSX {
		if err := t.checkXLSX(); err != nil {
			return nil, "", err
		}
	}
	// The copy of a private table is as private, unless it replaces a file.
	target, mode := path, fs.FileMode(0o666)
	if t.source != nil && t.source.Mode().IsRegular() {
		mode = t.source.Mode().Perm()&0o666 | 0o600
	}
	old, err := os.Stat(path)
	replaces := err == nil
	if replaces {
		switch {
		case os.SameFile(old, t.source):
			return nil, "", fmt.Errorf("%s is the input; name another file for the output", path)
		case !old.Mode().IsRegular():
			return nil, "", fmt.Errorf("%s is not a plain file; name another for the output", path)
		}
		target, err = filepath.EvalSymlinks(path)
		if err != nil {
			return nil, "", err
		}
		mode = old.Mode().Perm()
	}
	draft, err = os.OpenFile(filepath.Join(filepath.Dir(target), ".shirabe-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, "", fmt.Errorf("cannot write %s: %w", path, cause.Err)
	}
	if err == nil && replaces {
		_ = draft.Chmod(mode) // undoes the umask; some file systems have no modes
	}
	return draft, target, err
}
