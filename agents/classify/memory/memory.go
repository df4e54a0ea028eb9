// Package memory keeps a classifier's answers in a SQLite file.
package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/shirabe-agent/shirabe/internal/sqlitefile"
)

// File is a classify.Memory. Any number of processes can have one file open.
type File struct {
	path     string
	db       *sql.DB
	get, put *sql.Stmt
}

// Open opens the file at path. If there is none it makes one, and its folder,
// that only the user can read.
func Open(ctx context.Context, path string) (*File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	uri, err := sqlitefile.Prepare(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path}
	f.db, err = sql.Open("sqlite", uri+"?_pragma=busy_timeout(30000)&_pragma=synchronous(normal)")
	if err != nil {
		return nil, f.explain(err)
	}
	f.db.SetMaxOpenConns(1)
	if err := f.setUp(ctx); err != nil {
		return nil, errors.Join(f.explain(err), f.db.Close())
	}
	return f, nil
}

func (f *File) setUp(ctx context.Context) (err error) {
	// SQLite does not wait for the lock when two processes switch to WAL at once.
	for range 200 {
		_, err = f.db.ExecContext(ctx, "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID")
		if code(err) != sqlite3.SQLITE_BUSY {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	if err != nil {
		return err
	}
	f.get, err = f.db.PrepareContext(ctx, "SELECT value FROM memory WHERE key = ?")
	if err != nil {
		return err
	}
	f.put, err = f.db.PrepareContext(ctx, "INSERT OR REPLACE INTO memory VALUES (?, ?)")
	return err
}

func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func (f *File) explain(err error) error {
	switch c := code(err); {
	case err == nil:
		return nil
	case c == sqlite3.SQLITE_NOTADB || c == sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%s is damaged (%w); move it away, and its answers will be asked for again", f.path, err)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// Get returns the value of a key, or nil.
func (f *File) Get(ctx context.Context, key string) (value []byte, err error) {
	err = f.get.QueryRowContext(ctx, key).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, f.explain(err)
}

// Put sets the value of a key. It outlives the process, but a loss of power can
// take the last few with it.
func (f *File) Put(ctx context.Context, key string, value []byte) error {
	_, err := f.put.ExecContext(ctx, key, value)
	return f.explain(err)
}

// Delete removes a key, if it is there.
func (f *File) Delete(ctx context.Context, key string) error {
	_, err := f.db.ExecContext(ctx, "DELETE FROM memory WHERE key = ?", key)
	return f.explain(err)
}

// Keys lists the ASCII keys that start with prefix, in order.
func (f *File) Keys(ctx context.Context, prefix string) (keys []string, err error) {
	rows, err := f.db.QueryContext(ctx, "SELECT key FROM memory WHERE key >= ? AND key < ? ORDER BY key", prefix, prefix+"\u0080")
	if err != nil {
		return nil, f.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		var key string
		if err := rows.Scan(&key); err != nil {
			return nil, f.explain(err)
		}
		keys = append(keys, key)
	}
	return keys, f.explain(rows.Err())
}

// Close closes the file.
func (f *File) Close() error {
	return f.explain(errors.Join(f.get.Close(), f.put.Close(), f.db.Close()))
}
