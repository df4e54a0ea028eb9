package sqldb

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

// Scrub removes the traces of deleted rows from a SQLite file and its log. Zeroing
// the rows is not enough, since SQLite leaves copies behind when it moves rows
// between pages. So the file is rewritten, unless it has more than maxRewrite
// bytes. On PostgreSQL it does nothing.
func (db *DB) Scrub(ctx context.Context, maxRewrite int64) error {
	if db.postgres != nil {
		return nil
	}
	var size int64
	err := db.writer.QueryRowContext(ctx, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&size)
	if err == nil && size <= maxRewrite {
		_, err = db.writer.ExecContext(ctx, "VACUUM")
	}
	if err != nil {
		return db.explain(err)
	}
	return db.withinLimit(ctx, db.emptyLog)
}

// emptyLog waits until no reader needs SQLite's log, and truncates it.
func (db *DB) emptyLog(ctx context.Context) error {
	for {
		var blocked bool
		var pagesInLog, pagesMoved int
		err := db.writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pagesInLog, &pagesMoved)
		if err != nil || !blocked {
			return err
		}
		if err := pause.For(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}
