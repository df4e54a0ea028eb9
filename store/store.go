// Package store keeps runs in SQLite or PostgreSQL, so that they outlive the
// process. A [Store] is a [shirabe.Journal]: set it as Config.Journal, and a
// run that is killed, stopped at a limit or waiting for a decision can be
// resumed by any process that opens the same database.
//
// It also lists, cancels and deletes runs, adds up what they cost, and keeps a
// server's tenants and tokens.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Store is a database of runs. It is safe for concurrent use, and any number of
// processes can open the same one.
type Store storage.Handle

func (s *Store) parts() *storage.Parts { return storage.Of(s) }
func (s *Store) db() *sqldb.DB         { return s.parts().DB }

// The reasons why a database is refused. Mistakes in an argument match
// [shirabe.ErrInvalid].
var (
	// ErrDamaged means that the file is corrupt, or is no database at all.
	ErrDamaged = sqldb.ErrDamaged
	// ErrForeign means that the SQLite file holds another program's tables.
	ErrForeign = sqldb.ErrForeign
	// ErrNewer means that a later version of shirabe has upgraded the database.
	ErrNewer = sqldb.ErrNewer
	// ErrNotSetUp and ErrOlder come only from [OpenExisting].
	ErrNotSetUp = errors.New("it will be set up by the first run")
	ErrOlder    = errors.New("it is from an earlier version of shirabe, and will be upgraded when it is next used")
)

// Open opens the database at dsn, a SQLite file's path or a postgres:// URL, and
// creates or upgrades its tables. A new file and its new folders are private to
// the user.
//
// A database that it cannot use is left as it is: see [ErrDamaged],
// [ErrForeign] and [ErrNewer].
func Open(ctx context.Context, dsn string) (*Store, error) {
	return open(ctx, dsn, sqldb.DefaultTiming())
}

func open(ctx context.Context, dsn string, timing sqldb.Timing) (*Store, error) {
	db, err := sqldb.Connect(dsn, timing)
	if err != nil {
		return nil, err
	}
	if err := db.Migrate(ctx, storage.Migrations()); err != nil {
		db.Close()
		return nil, err
	}
	return new(Store(storage.NewHandle(db))), nil
}

// OpenExisting is [Open], but neither creates nor upgrades anything. Where that
// is needed, it returns [ErrNotSetUp] or [ErrOlder].
func OpenExisting(ctx context.Context, dsn string) (*Store, error) {
	if _, err := os.Stat(dsn); sqldb.IsPath(dsn) && errors.Is(err, fs.ErrNotExist) {
		path, _ := filepath.Abs(dsn) // only for the message
		return nil, fmt.Errorf("store: %s: %w", path, ErrNotSetUp)
	}
	db, err := sqldb.Connect(dsn, sqldb.DefaultTiming())
	if err != nil {
		return nil, err
	}
	if err := checkUpToDate(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return new(Store(storage.NewHandle(db))), nil
}

func checkUpToDate(ctx context.Context, db *sqldb.DB) error {
	latest := len(storage.Migrations())
	version, err := db.Version(ctx, latest)
	switch {
	case err != nil:
		return err
	case version == 0:
		return fmt.Errorf("store: %s: %w", db.Name, ErrNotSetUp)
	case version < latest:
		return fmt.Errorf("store: %s: %w", db.Name, ErrOlder)
	}
	return nil
}

// DefaultPath returns where runs are kept unless the user says otherwise:
// shirabe/runs.db in $XDG_DATA_HOME, or else in the system's folder for a
// user's data.
func DefaultPath() (string, error) {
	dir, err := dataDir()
	if err != nil {
		return "", fmt.Errorf("store: there is no folder to keep runs in (%w); name a database", err)
	}
	return filepath.Join(dir, "shirabe", "runs.db"), nil
}

func dataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Check looks for faults that opening does not, and changes nothing. It reads all
// of a SQLite file for damage, and asks PostgreSQL whether it would take a write.
func (s *Store) Check(ctx context.Context) error { return s.db().Check(ctx) }

// Close stops the runs that the store still holds, which can then be resumed,
// and closes the database.
func (s *Store) Close() error {
	s.parts().Leases.Close()
	return s.db().Close()
}
