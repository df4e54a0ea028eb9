package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// EntriesPerRead bounds the memory of [Journal.EntriesFrom].
const EntriesPerRead = 256

// EntriesFrom yields the entries that a run had when the call began, starting at
// the one numbered seq. Between reads it holds no connection, so its caller may be
// slow, or use the store.
func (j *Journal) EntriesFrom(ctx context.Context, runID string, seq int) iter.Seq2[shirabe.Entry, error] {
	return func(yield func(shirabe.Entry, error) bool) {
		// The first read finds out where the entries end.
		next, end := max(seq, 0), math.MaxInt
		for {
			page, length, err := j.readPage(ctx, runID, next, end)
			if err != nil {
				yield(shirabe.Entry{}, err)
				return
			}
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
			}
			next += len(page)
			end = min(end, length)
			if next >= end {
				return
			}
		}
	}
}

// readPage returns up to [EntriesPerRead] of the entries with from <= Seq < end, and
// how many entries the run has.
func (j *Journal) readPage(ctx context.Context, runID string, from, end int) (page []shirabe.Entry, length int, err error) {
	err = j.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var run int64
		err := tx.QueryRowContext(ctx, "SELECT num, entries FROM shirabe_runs WHERE id = $1", sqldb.Text(runID)).Scan(&run, &length)
		if errors.Is(err, sql.ErrNoRows) {
			return NoRun(runID)
		}
		if err != nil || from >= length {
			return err
		}
		to := min(from+EntriesPerRead, end, length)
		query := sqldb.Bind("SELECT seq, at, kind, data, body FROM shirabe_entries WHERE run = $1 AND seq >= $2 AND seq < $3 ORDER BY seq", run, from, to)
		page, err = sqldb.Collect(ctx, tx, query, scanEntry)
		if err == nil && len(page) != to-from {
			return fmt.Errorf("%w (entries of the run are missing)", sqldb.ErrDamaged)
		}
		return err
	})
	return page, length, err
}

func scanEntry(rows *sql.Rows, e *shirabe.Entry) error {
	var at int64
	err := rows.Scan(&e.Seq, &at, &e.Kind, &e.Data, &e.Body)
	e.At = sqldb.Time(at)
	return err
}

// Lengths returns how many entries each of some top-level runs has, with its
// sub-runs. It leaves out those that do not exist.
func (j *Journal) Lengths(ctx context.Context, runIDs []string) (map[string]int, error) {
	const idsPerQuery = 200
	lengths := make(map[string]int, len(runIDs))
	err := j.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for some := range slices.Chunk(runIDs, idsPerQuery) {
			ids := make([]any, len(some))
			for i, id := range some {
				ids[i] = sqldb.Text(id)
			}
			where := sqldb.Where("root IN (?"+strings.Repeat(", ?", len(ids)-1)+")", ids...)
			query := sqldb.Bind("SELECT root, sum(entries) FROM shirabe_runs WHERE "+where.String()+" GROUP BY root", where.Args...)
			err := sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
				var id string
				var length int
				err := rows.Scan(&id, &length)
				lengths[id] = length
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return lengths, err
}

// CheckTopLevel refuses to act on a sub-run apart from the run that it serves. The
// verb says what was to be done.
func (j *Journal) CheckTopLevel(ctx context.Context, id, verb string) error {
	return j.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var parent, root string
		err := tx.QueryRowContext(ctx, "SELECT parent, root FROM shirabe_runs WHERE id = $1", sqldb.Text(id)).Scan(&parent, &root)
		if errors.Is(err, sql.ErrNoRows) {
			return NoRun(id)
		}
		if err == nil && parent != "" {
			return sqldb.Invalid("run %s is a sub-agent's; %s run %s, which it is part of", id, verb, root)
		}
		return err
	})
}
