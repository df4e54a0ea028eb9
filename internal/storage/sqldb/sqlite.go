package sqldb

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

func (db *DB) connectSQLite(path string) (err error) {
	db.Name, err = filepath.Abs(path)
	if err != nil {
		return fmt.Errorf("store: %s: %w", path, err)
	}
	info, err := ensureFile(db.Name)
	switch {
	case err != nil:
		return db.explain(err)
	case !info.Mode().IsRegular():
		return Invalid("%s is not a file; name one, such as %s", db.Name, filepath.Join(db.Name, "runs.db"))
	case info.Size() > 0 && info.Size() < smallestDatabase:
		return db.explain(ErrDamaged)
	}
	db.dialect = dialect{
		placeholders: []string{
			"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{bytes}", "BLOB", "{binary}", "BINARY", "{clustered}", "WITHOUT ROWID",
			"{month}", "strftime('%Y-%m', at / 1000, 'unixepoch')",
			"{unaccounted}", "CASE WHEN json_valid(CAST(data AS TEXT)) THEN CAST(data AS TEXT) ->> 'unaccounted_usd' END",
		},
		now:             "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
		position:        "instr",
		syncOn:          "PRAGMA synchronous = FULL",
		syncOff:         "PRAGMA synchronous = NORMAL",
		countTables:     "SELECT count(*) FILTER (WHERE name = 'shirabe_schema'), count(*) FROM sqlite_schema",
		commit:          (&preparedWriter{db: db}).commit,
		beforeMigration: db.setUpFile,
	}

	// The wait for a lock is ended by the call's own time limit.
	base := fmt.Sprintf("%s?_busy_timeout=%d", sqlitefile.URI(db.Name), 2*db.Timing.Call.Milliseconds())
	// Until the file is known to be ours, only the reader connects, and it must leave
	// the file as it was. If a crash has left a log, a connection that can write
	// would fold it into the file on closing. If there is no log, a connection that
	// cannot write would leave a new, empty one behind.
	mode := "rw"
	if _, err := os.Stat(db.Name + "-wal"); err == nil {
		mode = "ro"
	}
	db.reader, err = sql.Open("sqlite", base+"&_query_only=1&mode="+mode)
	if err != nil {
		return db.explain(err)
	}
	db.readTurns = newTurns(4, 1)
	db.reader.SetMaxOpenConns(db.readTurns.places.Size())
	db.reader.SetMaxIdleConns(db.readTurns.places.Size())
	db.writer, err = sql.Open("sqlite", base+"&mode=rw&_txlock=immediate&_journal_mode=WAL&_synchronous=NORMAL&_foreign_keys=1"+
		"&_pragma=secure_delete(1)&_pragma=fullfsync(1)&_pragma=journal_size_limit(16777216)")
	if err != nil {
		return db.explain(err)
	}
	db.writeTurns = newTurns(1, 0)
	db.writer.SetMaxOpenConns(1)
	return nil
}

// preparedWriter keeps the statements that it has run, since SQLite takes longer
// to parse one than to run it.
type preparedWriter struct {
	db       *DB
	prepared sync.Map // from a query to its *sql.Stmt, which closes with the database
}

func (w *preparedWriter) commit(ctx context.Context, durability Durability, batch []Statement) error {
	// Preparing needs the one connection, so it comes before the transaction.
	stmts := make([]*sql.Stmt, len(batch))
	for i, st := range batch {
		var err error
		stmts[i], err = w.prepare(ctx, st.Query)
		if err != nil {
			return err
		}
	}
	return w.db.Write(ctx, durability, func(ctx context.Context, tx *sql.Tx) error {
		for i, st := range batch {
			if _, err := tx.StmtContext(ctx, stmts[i]).ExecContext(ctx, st.Args...); err != nil {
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
	err = w.db.withinLimit(ctx, func(ctx context.Context) (err error) {
		stmt, err = w.db.writer.PrepareContext(ctx, query)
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
func (db *DB) setUpFile(ctx context.Context) error {
	if info, err := os.Stat(db.Name); err == nil && info.Size() == 0 {
		if err := os.Chmod(db.Name, 0o600); err != nil {
			return err
		}
	}
	// SQLite does not wait for the lock when two processes switch at once.
	for {
		if err := db.writer.PingContext(ctx); sqliteCode(err) != sqlite3.SQLITE_BUSY {
			return err
		}
		if err := pause.For(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}
