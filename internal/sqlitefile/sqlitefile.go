// Package sqlitefile prepares a SQLite file that only its owner can read, and wipes
// the traces of deleted rows from one.
package sqlitefile

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Prepare makes the file at path if there is none, and returns the URI to open
// it by, with no query. SQLite itself would let everyone read it.
func Prepare(path string) (uri string, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// One that exists is not opened: closing it would drop this process's locks.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return URI(path), nil
}

// URI returns the address of an absolute path, with no query.
func URI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
