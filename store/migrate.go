package store

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"strings"
)

//go:embed migrations/0001_runs.sql
var createRuns string

//go:embed migrations/0002_queue.sql
var createQueue string

//go:embed migrations/0003_server.sql
var createServer string

//go:embed migrations/0004_waiting.sql
var addWaiting string

//go:embed migrations/0005_unconfirmed.sql
var addUnconfirmed string

// migrations returns the scripts that build the schema. A database's version is
// how many of them it has had, so add to the end and never edit a released one.
func migrations() []string {
	return []string{createRuns, createQueue, createServer, addWaiting, addUnconfirmed}
}

// migrate applies the scripts that the database lacks, all or none. One that is
// up to date is only read.
func (s *Store) migrate(ctx context.Context, scripts []string) error {
	var version int
	readVersion := func(ctx context.Context, tx *sql.Tx) (err error) {
		version, err = s.version(ctx, tx, len(scripts))
		return err
	}
	if err := s.read(ctx, readVersion); err != nil || version == len(scripts) {
		return err
	}
	if s.dialect.setUp != nil {
		if err := s.within(ctx, s.dialect.setUp); err != nil {
			return err
		}
	}
	return s.write(ctx, true, func(ctx context.Context, tx *sql.Tx) error {
		if s.dialect.lockSchema != "" {
			if _, err := tx.ExecContext(ctx, s.dialect.lockSchema); err != nil {
				return err
			}
		}
		// Another process may have got there first.
		if err := readVersion(ctx, tx); err != nil {
			return err
		}
		for i := version; i < len(scripts); i++ {
			if _, err := tx.ExecContext(ctx, strings.NewReplacer(s.dialect.types...).Replace(scripts[i])); err != nil {
				return fmt.Errorf("upgrading to schema version %d: %w", i+1, err)
			}
		}
		_, err := tx.ExecContext(ctx, "UPDATE shirabe_schema SET version = $1", len(scripts))
		return err
	})
}

// version returns 0 for a database that has none of our tables yet, and
// refuses one past the latest.
func (s *Store) version(ctx context.Context, tx *sql.Tx, latest int) (version int, err error) {
	var ours, tables int
	switch err := tx.QueryRowContext(ctx, s.dialect.census).Scan(&ours, &tables); {
	case err != nil:
		return 0, err
	case ours == 0 && tables > 0:
		return 0, ErrForeign
	case ours == 0:
		return 0, nil
	}
	err = tx.QueryRowContext(ctx, "SELECT version FROM shirabe_schema").Scan(&version)
	if version > latest {
		return 0, fmt.Errorf("%w (its schema is version %d, and this version knows %d)", ErrNewer, version, latest)
	}
	return version, err
}
