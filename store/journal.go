package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Create stores the first commit of a run, as [shirabe.Journal] describes.
func (s *Store) Create(ctx context.Context, first shirabe.Commit) (shirabe.Lease, error) {
	r := first.Run
	l := &lease{store: s, id: r.ID, grant: grant{epoch: 1}, listed: listingOf(r)}
	err := s.write(ctx, durable(first), func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			INSERT INTO shirabe_runs (id, parent, root, epoch, entries, agent, owner, model, status, reason, turns, cost, created, updated, task, search, unconfirmed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
			ON CONFLICT (id) DO NOTHING RETURNING num`,
			r.ID, r.Parent, cmp.Or(r.Root, r.ID), l.epoch, len(first.Entries), storable(r.Agent), storable(r.Owner), l.listed.model, l.listed.status, l.listed.reason,
			r.Turns, r.Cost, r.Created.UnixMilli(), r.Updated.UnixMilli(), storable(r.Task), searchText(r.Task), r.Unconfirmed).Scan(&l.run)
		if errors.Is(err, sql.ErrNoRows) {
			return busy("there is already a run %q", r.ID)
		} else if err != nil {
			return err
		}
		if err := s.admitNew(ctx, tx, first); err != nil {
			return err
		}
		return execAll(ctx, tx, append(append(inserts(l.run, first), s.recordLeases(l.run)), s.queueChanges(ctx, l.run, first)...)...)
	})
	if err != nil {
		return nil, err
	}
	observe(ctx, first)
	return s.hold(l)
}

// durable reports whether a commit must wait for the disk. One that queues a run
// does, since the run has then been promised to someone.
func durable(c shirabe.Commit) bool { return c.Sync || c.Run.Status == shirabe.StatusQueued }

// listing is the part of a run's summary that seldom changes. Writing it only
// when it does spares most appends a change to the index.
type listing struct{ model, status, reason string }

func listingOf(r shirabe.RunInfo) listing {
	return listing{storable(r.Model), string(r.Status), storable(r.Reason)}
}

// fence updates a run's row, and so locks it. Unless the epoch is still the
// lease's and the entries follow those that are stored, it sets a NULL where none
// is allowed, which fails the whole commit with no need to wait for an answer.
const fence = `UPDATE shirabe_runs SET turns = $1, cost = $2, unconfirmed = $8, updated = $3,
	entries = CASE WHEN epoch = $4 AND entries = $5 THEN entries + $6 END WHERE num = $7`

func (l *lease) Append(ctx context.Context, c shirabe.Commit) error { return l.append(ctx, c, false) }

// append can release the lease in the same transaction.
func (l *lease) append(ctx context.Context, c shirabe.Commit, last bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return busy("run %s is no longer held here", l.id)
	} else if len(c.Entries) == 0 {
		return nil
	}
	s, r, first, listed := l.store, c.Run, c.Entries[0].Seq, listingOf(c.Run)
	batch := []statement{bind(fence, r.Turns, r.Cost, r.Updated.UnixMilli(), l.epoch, first, len(c.Entries), l.run, r.Unconfirmed)}
	if l.listed == (listing{}) {
		batch = append(batch, replaceReservations(l.grant, c)...)
	}
	if listed != l.listed {
		batch = append(batch, bind("UPDATE shirabe_runs SET model = $1, status = $2, reason = $3 WHERE num = $4", listed.model, listed.status, listed.reason, l.run))
		batch = append(batch, s.queueChanges(ctx, l.run, c)...)
	}
	if last {
		batch = append(batch, l.deletion())
	}
	err := s.dialect.commit(ctx, durable(c), append(batch, inserts(l.run, c)...))
	if brokeConstraint(err) {
		return cmp.Or(l.whyFenced(ctx, first), err)
	} else if err == nil {
		l.listed, l.deleted = listed, last
		observe(ctx, c)
	}
	return err
}

// whyFenced says why entries from first on were refused, if the fence did that.
func (l *lease) whyFenced(ctx context.Context, first int) error {
	return l.store.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var stored int
		err := tx.QueryRowContext(ctx, "SELECT entries FROM shirabe_runs WHERE num = $1 AND epoch = $2", l.run, l.epoch).Scan(&stored)
		if errors.Is(err, sql.ErrNoRows) {
			return l.taken()
		} else if err == nil && stored != first {
			return fmt.Errorf("run %s has %d entries, so entry %d cannot follow", l.id, stored, first)
		}
		return err
	})
}

// inserts stores a commit's entries and the bill that they settle.
func inserts(run int64, c shirabe.Commit) (batch []statement) {
	for _, e := range c.Entries {
		batch = append(batch, bind("INSERT INTO shirabe_entries (run, seq, at, kind, data, body) VALUES ($1, $2, $3, $4, $5, $6)",
			run, e.Seq, e.At.UnixMilli(), e.Kind, []byte(e.Data), []byte(e.Body)))
	}
	if c.Spend == nil || len(c.Entries) == 0 {
		return batch
	}
	e, u := c.Entries[0], c.Spend.Usage
	return append(batch, bind(`
		INSERT INTO shirabe_spend (run, seq, at, model, input, cache_read, cache_write, output, thinking, web_searches, cost, saved, estimated, requests, unconfirmed)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		run, e.Seq, e.At.UnixMilli(), storable(c.Spend.Model), u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens,
		u.OutputTokens, u.ThinkingTokens, u.WebSearches, c.Spend.Cost, c.Spend.Saved, c.Spend.Estimated, max(1, c.Spend.Requests), c.Spend.Unconfirmed))
}

// entriesPerRead bounds the memory of [Store.Entries]. Between reads it holds no
// connection, so its caller may be slow, or use the store.
const entriesPerRead = 256

// Entries yields the entries that a run had when the call began, in order.
func (s *Store) Entries(ctx context.Context, runID string) iter.Seq2[shirabe.Entry, error] {
	return s.EntriesFrom(ctx, runID, 0)
}

// EntriesFrom is [Store.Entries], starting at the entry numbered seq.
func (s *Store) EntriesFrom(ctx context.Context, runID string, seq int) iter.Seq2[shirabe.Entry, error] {
	seq = max(seq, 0)
	return func(yield func(shirabe.Entry, error) bool) {
		var page []shirabe.Entry
		for from, total := seq, 0; from == seq || from < total; from += entriesPerRead {
			err := s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
				var run int64
				var stored int
				err := tx.QueryRowContext(ctx, "SELECT num, entries FROM shirabe_runs WHERE id = $1", storable(runID)).Scan(&run, &stored)
				if errors.Is(err, sql.ErrNoRows) {
					return noRun(runID)
				} else if err != nil {
					return err
				}
				total = cmp.Or(total, stored)
				page, err = readEntries(ctx, tx, page[:0], run, min(total, from), min(total, min(total, from)+entriesPerRead))
				return err
			})
			if err != nil {
				yield(shirabe.Entry{}, err)
				return
			}
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

func readEntries(ctx context.Context, tx *sql.Tx, page []shirabe.Entry, run int64, from, to int) ([]shirabe.Entry, error) {
	const query = "SELECT seq, at, kind, data, body FROM shirabe_entries WHERE run = $1 AND seq >= $2 AND seq < $3 ORDER BY seq"
	err := each(ctx, tx, query, []any{run, from, to}, func(rows *sql.Rows) error {
		var e shirabe.Entry
		var at int64
		err := rows.Scan(&e.Seq, &at, &e.Kind, &e.Data, &e.Body)
		e.At = time.UnixMilli(at).UTC()
		page = append(page, e)
		return err
	})
	if err == nil && len(page) != to-from {
		err = fmt.Errorf("%w (entries of the run are missing)", ErrDamaged)
	}
	return page, err
}
