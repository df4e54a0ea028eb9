package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/sqlitefile"
)

// Zeroing deleted rows is not enough to erase them from a SQLite file. SQLite leaves
// copies behind when it moves rows between pages, and has more in its log. On PostgreSQL
// these methods do nothing.

// Scrub removes all traces by rewriting the file, which also shrinks it. Every other
// writer waits for that.
func (db *DB) Scrub(ctx context.Context) error {
	if db.postgres != nil {
		return nil
	}
	if _, err := db.writer.ExecContext(ctx, "VACUUM; PRAGMA user_version = 0"); err != nil {
		return db.explain(err)
	}
	return db.withinLimit(ctx, db.emptyLog)
}

const (
	// MaxBriefWipe is how many pages [DB.Wipe] looks through at once, which is 32 MiB.
	MaxBriefWipe = 8192
	// pagesPerTransaction keeps other callers from waiting for a wipe.
	pagesPerTransaction = 256
)

// Wipe removes all traces without holding up other callers. In a large file it only
// empties the log, and leaves the rest to [DB.WipeIfDue].
func (db *DB) Wipe(ctx context.Context) error {
	if db.postgres != nil {
		return nil
	}
	// The file's user_version counts the wipes that are due, so a kill forgets none.
	var due int
	err := db.Write(ctx, SurviveCrash, func(ctx context.Context, tx *sql.Tx) (err error) {
		due, err = dueWipes(ctx, tx)
		if err != nil {
			return err
		}
		due++
		return setDueWipes(ctx, tx, due)
	})
	if err != nil {
		return err
	}
	return db.wipe(ctx, due, MaxBriefWipe)
}

// WipeIfDue does what [DB.Wipe] has left, however long that takes.
func (db *DB) WipeIfDue(ctx context.Context) error {
	if db.postgres != nil {
		return nil
	}
	var due int
	err := db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		due, err = dueWipes(ctx, tx)
		return err
	})
	if err != nil || due == 0 {
		return err
	}
	return db.wipe(ctx, due, math.MaxInt)
}

func dueWipes(ctx context.Context, tx *sql.Tx) (due int, err error) {
	err = tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&due)
	return due, err
}

func setDueWipes(ctx context.Context, tx *sql.Tx, due int) error {
	_, err := tx.ExecContext(ctx, fmt.Sprint("PRAGMA user_version = ", due))
	return err
}

// wipe does the wipes that are due, unless there are over maxPages to look through.
func (db *DB) wipe(ctx context.Context, due, maxPages int) error {
	var pages []uint32
	err := db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		pages, err = sqlitefile.TreePages(ctx, tx)
		return err
	})
	isLeft := len(pages) > maxPages || errors.Is(err, sqlitefile.ErrNotWiped) && maxPages == MaxBriefWipe
	if isLeft {
		_, err := db.tryEmptyingLog(ctx)
		return err
	}
	if err != nil {
		return err
	}
	isWhole := true
	for some := range slices.Chunk(pages, pagesPerTransaction) {
		foundAll, err := db.wipePages(ctx, some)
		if err != nil {
			return err
		}
		isWhole = isWhole && foundAll
	}
	isEmptied, err := db.tryEmptyingLog(ctx)
	if err != nil || !isEmptied || !isWhole {
		return err
	}
	return db.Write(ctx, SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		dueNow, err := dueWipes(ctx, tx)
		if err != nil || dueNow != due {
			return err
		}
		return setDueWipes(ctx, tx, 0)
	})
}

// wipePages reports false if a page with traces was gone by the time of the write. SQLite
// may have given it another number.
func (db *DB) wipePages(ctx context.Context, pages []uint32) (foundAll bool, err error) {
	var traced []uint32
	err = db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		traced, err = sqlitefile.WithTraces(ctx, tx, pages)
		return err
	})
	if err != nil || len(traced) == 0 {
		return true, err
	}
	var wiped int
	err = db.Write(ctx, SurviveCrash, func(ctx context.Context, tx *sql.Tx) (err error) {
		wiped, err = sqlitefile.Wipe(ctx, tx, traced)
		return err
	})
	return wiped == len(traced), err
}

// tryEmptyingLog gives up if a reader, such as a backup, keeps the log for long.
func (db *DB) tryEmptyingLog(ctx context.Context) (isEmptied bool, err error) {
	const patience = 2 * time.Second
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = db.emptyLog(limited)
	if err != nil && limited.Err() != nil {
		return false, ctx.Err()
	}
	return err == nil, db.explain(err)
}

// emptyLog waits until no reader needs SQLite's log, and truncates it.
func (db *DB) emptyLog(ctx context.Context) error {
	for {
		blocked, err := db.checkpoint(ctx)
		if err != nil || !blocked {
			return err
		}
		if err := pause.For(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// checkpoint waits only a moment for readers, since nobody can write meanwhile.
func (db *DB) checkpoint(ctx context.Context) (blocked bool, err error) {
	conn, err := db.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx) // the connection must get its own wait back
	var usualWait, pagesInLog, pagesMoved int
	if err := conn.QueryRowContext(ctx, "PRAGMA busy_timeout").Scan(&usualWait); err != nil {
		return false, err
	}
	if _, err := conn.ExecContext(ctx, "PRAGMA busy_timeout = 20"); err != nil {
		return false, err
	}
	err = conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pagesInLog, &pagesMoved)
	_, restoreErr := conn.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", usualWait))
	return blocked, errors.Join(err, restoreErr)
}
