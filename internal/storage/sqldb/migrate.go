package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// Migrate applies the scripts that the database lacks, all or none. Its version is
// how many of them it has had. A database that is up to date is only read.
func (db *DB) Migrate(ctx context.Context, scripts []string) error {
	latest := len(scripts)
	version, err := db.Version(ctx, latest)
	if err != nil || version == latest {
		return err
	}
	if db.dialect.beforeMigration != nil {
		if err := db.withinLimit(ctx, db.dialect.beforeMigration); err != nil {
			return err
		}
	}
	fillIn := strings.NewReplacer(db.dialect.placeholders...)
	return db.Write(ctx, SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if db.dialect.lockSchema != "" {
			if _, err := tx.ExecContext(ctx, db.dialect.lockSchema); err != nil {
				return err
			}
		}
		// Another process may have got there first.
		version, err := db.readVersion(ctx, tx, latest)
		if err != nil {
			return err
		}
		for i := version; i < latest; i++ {
			if _, err := tx.ExecContext(ctx, fillIn.Replace(scripts[i])); err != nil {
				return fmt.Errorf("upgrading to schema version %d: %w", i+1, err)
			}
		}
		_, err = tx.ExecContext(ctx, "UPDATE shirabe_schema SET version = $1", latest)
		return err
	})
}

// Version returns how many scripts the database has had, which is 0 if it has none
// of our tables yet. A version past the latest is [ErrNewer].
func (db *DB) Version(ctx context.Context, latest int) (version int, err error) {
	err = db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		version, err = db.readVersion(ctx, tx, latest)
		return err
	})
	return version, err
}

func (db *DB) readVersion(ctx context.Context, tx *sql.Tx, latest int) (int, error) {
	var versionTables, allTables int
	err := tx.QueryRowContext(ctx, db.dialect.countTables).Scan(&versionTables, &allTables)
	switch {
	case err != nil:
		return 0, err
	case versionTables == 0 && allTables > 0:
		return 0, ErrForeign
	case versionTables == 0:
		return 0, nil
	}
	var version int
	err = tx.QueryRowContext(ctx, "SELECT version FROM shirabe_schema").Scan(&version)
	if version > latest {
		return 0, fmt.Errorf("%w (its schema is version %d, and this version knows %d)", ErrNewer, version, latest)
	}
	return version, err
}
