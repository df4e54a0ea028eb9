// Package sqldb makes SQLite and PostgreSQL look alike: connections, transactions,
// locks, migrations and errors. It knows nothing of what the tables hold.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// DB is a connection to one database. It is safe for concurrent use.
type DB struct {
	// Name says where the database is. It holds no password.
	Name   string
	Timing Timing

	dialect               dialect
	reader, writer        *sql.DB
	readTurns, writeTurns *turns
	postgres              *pgx.ConnConfig // nil for SQLite
	locks                 sync.Map        // from the name of a lock to its turnstile
}

// Timing holds how long things may take. Only tests change it.
type Timing struct {
	// Call bounds one transaction with its wait for a lock, and a wait for a connection
	// during which no other call gets an answer.
	Call time.Duration
	// Lease is how long a process can be silent before it is taken for dead.
	Lease time.Duration
	// Poll is how often the holder of a run looks for requests to stop.
	Poll time.Duration
	// Release is how long to wait for a lease to be released. It is short, since
	// a lease that is not released runs out anyway.
	Release time.Duration
}

// DefaultTiming returns the timing that the manual describes.
func DefaultTiming() Timing {
	return Timing{Call: 30 * time.Second, Lease: 10 * time.Second, Poll: 500 * time.Millisecond, Release: 5 * time.Second}
}

// dialect is all that differs between the databases. Every other query is
// written once, for both.
type dialect struct {
	// now is the database's clock, in Unix milliseconds.
	now string
	// position is the function that finds one text in another.
	position string
	// syncOn makes a connection's commits wait for the disk, until syncOff.
	syncOn, syncOff string
	// commit runs statements in one transaction, the fastest way that there is.
	commit func(context.Context, Durability, []Statement) error

	// placeholders holds pairs of a word in the migrations and its replacement.
	placeholders []string
	// countTables counts our version tables, and the tables that rule out adding ours.
	countTables string
	// lockSchema, if set, keeps other transactions from migrating.
	lockSchema string
	// beforeMigration, if set, readies the database for a migration.
	beforeMigration func(context.Context) error
}

// Connect readies connections to dsn, a SQLite file's path or a postgres:// URL. A
// file that does not exist is created, empty.
func Connect(dsn string, timing Timing) (*DB, error) {
	db := &DB{Timing: timing}
	var err error
	switch {
	case strings.HasPrefix(dsn, "postgres://"), strings.HasPrefix(dsn, "postgresql://"):
		err = db.connectPostgres(dsn)
	case IsPath(dsn):
		err = db.connectSQLite(dsn)
	default:
		// The error does not quote dsn, which may hold a password.
		err = Invalid("the database must be the path of a SQLite file, or a URL that starts with postgres://")
	}
	if err != nil {
		return nil, err
	}
	return db, nil
}

// IsPath reports whether [Connect] takes dsn for the path of a SQLite file.
func IsPath(dsn string) bool { return !notAPath().MatchString(dsn) }

// notAPath matches what is surely not meant as the name of a file to create.
var notAPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*$|://|:.*@|^(:memory:|file:|sqlite3?:|postgres(ql)?:|~/)|(^|[\s;])(host|dbname|password)\s*=`)
})

// Close closes all connections.
func (db *DB) Close() error {
	// The writer goes last: it is the one that can fold SQLite's log into the file.
	return errors.Join(db.reader.Close(), db.writer.Close())
}

// Now returns an expression for the database's clock, in Unix milliseconds.
func (db *DB) Now() string { return db.dialect.now }

// Contains returns a condition that holds if one text has another in it.
func (db *DB) Contains(text, part string) string {
	return db.dialect.position + "(" + text + ", " + part + ") > 0"
}

// Pool returns the connections that write, for tables that another library keeps
// beside ours. On SQLite that is one connection.
func (db *DB) Pool() *sql.DB { return db.writer }

// Postgres returns the settings for further connections, or nil for SQLite.
func (db *DB) Postgres() *pgx.ConnConfig {
	if db.postgres == nil {
		return nil
	}
	return db.postgres.Copy()
}
