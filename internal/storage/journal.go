package storage

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Journal stores the entries of runs, and keeps their summaries, their bills and
// the queue in step with them. Its exported methods are those of [shirabe.Journal].
type Journal struct {
	db     *sqldb.DB
	leases *Leases
	queue  *Queue
}

// Create stores the first commit of a run.
func (j *Journal) Create(ctx context.Context, first shirabe.Commit) (shirabe.Lease, error) {
	held := grant{epoch: 1}
	err := j.db.Write(ctx, durabilityOf(first), func(ctx context.Context, tx *sql.Tx) (err error) {
		held.run, err = insertRun(ctx, tx, first, held.epoch)
		if err != nil {
			return err
		}
		if err := j.queue.admitNew(ctx, tx, first); err != nil {
			return err
		}
		batch := entryInserts(held.run, first)
		batch = append(batch, searchInserts(held.run, first)...)
		batch = append(batch, j.leases.record(held.run))
		batch = append(batch, j.queue.changes(ctx, held.run, first)...)
		return sqldb.ExecAll(ctx, tx, batch...)
	})
	if err != nil {
		return nil, err
	}
	notifyObserver(ctx, first)
	l, err := j.leases.keep(first.Run.ID, held)
	if err != nil {
		return nil, err
	}
	l.listed = listingOf(first.Run)
	return appender{lease: l, journal: j}, nil
}

// insertRun adds the row of a new run, and returns its number.
func insertRun(ctx context.Context, tx *sql.Tx, first shirabe.Commit, epoch int64) (num int64, err error) {
	r := first.Run
	listed := listingOf(r)
	err = tx.QueryRowContext(ctx, `
		INSERT INTO shirabe_runs (id, parent, root, epoch, entries, agent, owner, model, status, reason, turns, cost, unconfirmed, created, updated, task, search)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
		ON CONFLICT (id) DO NOTHING RETURNING num`,
		r.ID, r.Parent, cmp.Or(r.Root, r.ID), epoch, len(first.Entries), sqldb.Text(r.Agent), sqldb.Text(r.Owner),
		listed.model, listed.status, listed.reason, r.Turns, r.Cost, r.Unconfirmed,
		r.Created.UnixMilli(), r.Updated.UnixMilli(), sqldb.Text(r.Task), SearchText(r.Task)).Scan(&num)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, Busy("there is already a run %q", r.ID)
	}
	return num, err
}

// Claim takes the lease on a run, unless a live process holds it or one of its
// sub-runs. An earlier holder can then add to none of them.
func (j *Journal) Claim(ctx context.Context, runID string) (shirabe.Lease, error) {
	if a := assignmentOf(ctx); a != nil && a.RunID == runID && a.queue == j.queue {
		return appender{lease: a.lease, journal: j, lent: true}, nil
	}
	id := sqldb.Text(runID)
	var held grant
	err := j.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) (err error) {
		held, err = j.leases.evict(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := j.queue.admitStored(ctx, tx, held.run); err != nil {
			return err
		}
		return sqldb.ExecAll(ctx, tx, j.leases.record(held.run))
	})
	if err != nil {
		return nil, err
	}
	l, err := j.leases.keep(id, held)
	if err != nil {
		return nil, err
	}
	return appender{lease: l, journal: j}, nil
}

// An appender is a lease in the hands of a run: a [shirabe.Lease].
type appender struct {
	lease   *lease
	journal *Journal
	// lent is set if the lease belongs to an [Assignment], which releases it.
	lent bool
}

func (a appender) Context() context.Context { return a.lease.ctx }

func (a appender) Release() {
	if !a.lent {
		a.lease.release()
	}
}

// Append stores a commit. A lent lease ends in the commit that stops its run, so
// whoever sees that the run has stopped can send it a message, decide on it or
// delete it.
func (a appender) Append(ctx context.Context, c shirabe.Commit) error {
	l, j := a.lease, a.journal
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return Busy("run %s is no longer held here", l.runID)
	}
	if len(c.Entries) == 0 {
		return nil
	}
	endsLease := a.lent && Stopped(c.Run.Status)
	batch := j.summaryUpdates(ctx, l, c)
	if endsLease {
		batch = append(batch, l.deletion())
	}
	err := j.db.Commit(ctx, durabilityOf(c), slices.Concat(batch, entryInserts(l.run, c))...)
	if sqldb.BrokeConstraint(err) {
		if why := j.whyFenced(ctx, l, c.Entries[0].Seq); why != nil {
			return why
		}
	}
	if err != nil {
		return err
	}
	l.listed = listingOf(c.Run)
	l.deleted = endsLease
	notifyObserver(ctx, c)
	return nil
}

// updateIfHeld updates a run's row, and so locks it. It is the fence that keeps an
// earlier holder out: unless the epoch is still the lease's and the new entries
// follow the stored ones, it sets a NULL where none is allowed. That fails the whole
// commit, with no round trip to wait for.
const updateIfHeld = `UPDATE shirabe_runs SET turns = $1, cost = $2, unconfirmed = $3, updated = $4,
	entries = CASE WHEN epoch = $5 AND entries = $6 THEN entries + $7 END WHERE num = $8`

// summaryUpdates returns all that a commit does besides adding its entries.
func (j *Journal) summaryUpdates(ctx context.Context, l *lease, c shirabe.Commit) []sqldb.Statement {
	r := c.Run
	batch := []sqldb.Statement{
		sqldb.Bind(updateIfHeld, r.Turns, r.Cost, r.Unconfirmed, r.Updated.UnixMilli(), l.epoch, c.Entries[0].Seq, len(c.Entries), l.run),
	}
	if firstOfClaim := l.listed == (listing{}); firstOfClaim {
		batch = append(batch, replaceReservations(l.grant, c)...)
	}
	if listed := listingOf(r); listed != l.listed {
		const update = "UPDATE shirabe_runs SET model = $1, status = $2, reason = $3, handed_over = $4 WHERE num = $5"
		batch = append(batch, sqldb.Bind(update, listed.model, listed.status, listed.reason, listed.handedOver, l.run))
		batch = append(batch, j.queue.changes(ctx, l.run, c)...)
	}
	return slices.Concat(batch, searchInserts(l.run, c), reopenHandOver(l.run, c))
}

// whyFenced says why [updateIfHeld] refused the entries from seq on. It returns nil
// if some other constraint did.
func (j *Journal) whyFenced(ctx context.Context, l *lease, seq int) error {
	return j.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var stored int
		err := tx.QueryRowContext(ctx, "SELECT entries FROM shirabe_runs WHERE num = $1 AND epoch = $2", l.run, l.epoch).Scan(&stored)
		if errors.Is(err, sql.ErrNoRows) {
			return l.errTaken()
		}
		if err == nil && stored != seq {
			return fmt.Errorf("run %s has %d entries, so entry %d cannot follow", l.runID, stored, seq)
		}
		return err
	})
}

// durabilityOf has a commit wait for the disk if it asks to, or if it queues a run,
// since the run has then been promised to someone.
func durabilityOf(c shirabe.Commit) sqldb.Durability {
	if c.Sync || c.Run.Status == shirabe.StatusQueued {
		return sqldb.SurvivePowerLoss
	}
	return sqldb.SurviveCrash
}

// listing is the part of a run's summary that seldom changes. Writing it only
// when it does spares most appends a change to the index.
type listing struct {
	model, status, reason string
	handedOver            bool
}

func listingOf(r shirabe.RunInfo) listing {
	return listing{model: sqldb.Text(r.Model), status: string(r.Status), reason: sqldb.Text(r.Reason), handedOver: r.HandedOver}
}

// entryInserts stores a commit's entries and the bill that they settle.
func entryInserts(run int64, c shirabe.Commit) []sqldb.Statement {
	var batch []sqldb.Statement
	for _, e := range c.Entries {
		batch = append(batch, sqldb.Bind("INSERT INTO shirabe_entries (run, seq, at, kind, data, body) VALUES ($1, $2, $3, $4, $5, $6)",
			run, e.Seq, e.At.UnixMilli(), e.Kind, []byte(e.Data), []byte(e.Body)))
	}
	if c.Spend == nil || len(c.Entries) == 0 {
		return batch
	}
	first, spend, usage := c.Entries[0], c.Spend, c.Spend.Usage
	return append(batch, sqldb.Bind(`
		INSERT INTO shirabe_spend (run, seq, at, model, input, cache_read, cache_write, output, thinking, web_searches, cost, unconfirmed, saved, estimated, requests)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		run, first.Seq, first.At.UnixMilli(), sqldb.Text(spend.Model),
		usage.InputTokens, usage.CacheReadTokens, usage.CacheWriteTokens, usage.OutputTokens, usage.ThinkingTokens, usage.WebSearches,
		spend.Cost, spend.Unconfirmed, spend.Saved, spend.Estimated, max(1, spend.Requests)))
}

type observerKey struct{}

// Observe returns a context in which each commit, once it is stored, is passed to
// observer. That happens on the goroutine of the run, so it must not block.
func Observe(ctx context.Context, observer func(shirabe.Commit)) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

func notifyObserver(ctx context.Context, c shirabe.Commit) {
	if observer, ok := ctx.Value(observerKey{}).(func(shirabe.Commit)); ok {
		observer(c)
	}
}
