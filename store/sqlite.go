package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/sqlitefile"
)

// smallestDatabase is the size of one page at its smallest. SQLite would take a
// file of one byte for an empty database, and write over it.
const smallestDatabase = 512

func (s *Store) connectSQLite(path string) (err error) {
	s.name, err = filepath.Abs(path)
	if err != nil {
		return fmt.Errorf("store: %s: %w", path, err)
	}
	info, err := ensureFile(s.name)
	switch {
	case err != nil:
		return s.explain(err)
	case !info.Mode().IsRegular():
		return invalid("%s is not a file; name one, such as %s", s.name, filepath.Join(s.name, "runs.db"))
	case info.Size() > 0 && info.Size() < smallestDatabase:
		return s.explain(ErrDamaged)
	}
	s.dialect = &dialect{
		types: []string{
			"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{bytes}", "BLOB", "{binary}", "BINARY", "{clustered}", "WITHOUT ROWID",
			"{month}", "strftime('%Y-%m', at / 1000, 'unixepoch')",
			"{unaccounted}", "CASE WHEN json_valid(CAST(data AS TEXT)) THEN CAST(data AS TEXT) ->> 'unaccounted_usd' END",
		},
		now:      "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
		position: "instr",
		syncOn:   "PRAGMA synchronous = FULL",
		syncOff:  "PRAGMA synchronous = NORMAL",
		census:   "SELECT count(*) FILTER (WHERE name = 'shirabe_schema'), count(*) FROM sqlite_schema",
		commit:   (&preparedWriter{store: s}).commit,
		setUp:    s.setUpFile,
		scrub:    s.scrubFile,
	}

	// The wait for a lock is ended by the call's own time limit.
	base := fmt.Sprintf("%s?_busy_timeout=%d", sqlitefile.URI(s.name), 2*s.timing.call.Milliseconds())
	// Only the reader connects until the file is known to be ours. One that could
	// write would, on closing, fold a log left by a crash into the file; one that
	// could not would leave a new, empty log behind.
	mode := "rw"
	if _, err := os.Stat(s.name + "-wal"); err == nil {
		mode = "ro"
	}
	s.reader, err = sql.Open("sqlite", base+"&_query_only=1&mode="+mode)
	if err != nil {
		return s.explain(err)
	}
	s.reader.SetMaxOpenConns(4)
	s.reader.SetMaxIdleConns(4)
	s.writer, err = sql.Open("sqlite", base+"&mode=rw&_txlock=immediate&_journal_mode=WAL&_synchronous=NORMAL&_foreign_keys=1"+
		"&_pragma=secure_delete(1)&_pragma=fullfsync(1)&_pragma=journal_size_limit(16777216)")
	if err != nil {
		return s.explain(err)
	}
	s.writer.SetMaxOpenConns(1)
	return nil
}

// preparedWriter keeps the statements that it has run, since SQLite takes longer
// to parse one than to run it.
type preparedWriter struct {
	store    *Store
	prepared sync.Map // from a query to its *sql.Stmt, which closes with the store
}

func (w *preparedWriter) commit(ctx context.Context, durable bool, batch []statement) error {
	// Preparing needs the one connection, so it comes before the transaction.
	stmts := make([]*sql.Stmt, len(batch))
	for i, st := range batch {
		var err error
		stmts[i], err = w.prepare(ctx, st.query)
		if err != nil {
			return err
		}
	}
	return w.store.write(ctx, durable, func(ctx context.Context, tx *sql.Tx) error {
		for i, st := range batch {
			if _, err := tx.StmtContext(ctx, stmts[i]).ExecContext(ctx, st.args...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *preparedWriter) prepare(ctx context.Context, query string) (stmt *sql.Stmt, err error) {
	if known, ok := w.prepared.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	err = w.store.within(ctx, func(ctx context.Context) (err error) {
		stmt, err = w.store.writer.PrepareContext(ctx, query)
		return err
	})
	if err == nil {
		w.prepared.Store(query, stmt)
	}
	return stmt, err
}

// creating is held from a file's creation until its descriptor is closed, since
// closing one drops every lock that the process has on that file.
var creating sync.Mutex

// ensureFile creates a private, empty file if there is none. SQLite gives its
// log and index files the same mode.
func ensureFile(path string) (fs.FileInfo, error) {
	creating.Lock()
	defer creating.Unlock()
	if info, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Stat()
}

// setUpFile makes a file private that someone else created empty, and has the
// writer switch it to WAL mode.
func (s *Store) setUpFile(ctx context.Context) error {
	if info, err := os.Stat(s.name); err == nil && info.Size() == 0 {
		if err := os.Chmod(s.name, 0o600); err != nil {
			return err
		}
	}
	// SQLite does not wait for the lock when two processes switch at once.
	for {
		if err := s.writer.PingContext(ctx); sqliteCode(err) != sqlite3.SQLITE_BUSY {
			return err
		}
		if err := pause.For(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}
