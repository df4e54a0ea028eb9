package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Filter chooses runs. A field that is zero does not narrow the choice.
type Filter struct {
	Status              shirabe.Status
	Agent, Owner, Model string
	// Since and Until bound when a run began. Until itself is left out.
	Since, Until time.Time
	// Search holds words that must all occur in the run's messages, in any case or
	// width. No character has a special meaning.
	Search string
	// HandedOver keeps the runs that have been passed to a person, and HandOver those
	// whose hand-over is in that state.
	HandedOver bool
	HandOver   HandOverState

	// LongestUnchanged puts first the run that changed longest ago, and not the newest.
	LongestUnchanged bool
	// After is where the page before ended: see [Filter.CursorAt].
	After Cursor
	// Limit caps the number of runs. Zero means 50.
	Limit int
}

func (f Filter) check() error {
	const maxSearchWords = 100
	statuses := []shirabe.Status{
		shirabe.StatusQueued, shirabe.StatusRunning, shirabe.StatusInterrupted, shirabe.StatusWaiting, shirabe.StatusDone,
		shirabe.StatusFailed, shirabe.StatusLimit, shirabe.StatusRefused, shirabe.StatusCanceled,
	}
	words := len(storage.SearchWords(f.Search))
	switch {
	case f.Status != "" && !slices.Contains(statuses, f.Status):
		return sqldb.Invalid("there is no status %q; use one of %v", f.Status, statuses)
	case f.HandOver != "" && f.HandOver != HandOverOpen && f.HandOver != HandOverClosed:
		return sqldb.Invalid("a hand-over is open or closed, not %q", f.HandOver)
	case f.Limit < 0:
		return sqldb.Invalid("the limit is %d; it cannot be negative", f.Limit)
	case words > maxSearchWords:
		return sqldb.Invalid("the search has %d words; use at most %d", words, maxSearchWords)
	}
	return nil
}

// Runs returns the top-level runs that pass f, newest first. See [Store.Run].
func (s *Store) Runs(ctx context.Context, f Filter) ([]shirabe.RunInfo, error) {
	q, err := s.queryFor(ctx, f)
	if err != nil {
		return nil, err
	}
	if err := f.After.narrow(q.where, q.order); err != nil {
		return nil, err
	}
	return q.read(ctx, s.parts())
}

// Count returns how many runs pass f, whatever its After and Limit.
func (s *Store) Count(ctx context.Context, f Filter) (int, error) {
	q, err := s.queryFor(ctx, f)
	if err != nil {
		return 0, err
	}
	return q.count(ctx, s.parts())
}

func (s *Store) queryFor(ctx context.Context, f Filter) (runQuery, error) {
	if err := f.check(); err != nil {
		return runQuery{}, err
	}
	where := topLevel()
	where.Equal("r.agent", f.Agent)
	where.Equal("r.owner", f.Owner)
	where.Equal("r.model", f.Model)
	where.Between("r.created", f.Since, f.Until)
	if f.HandedOver || f.HandOver != "" {
		where.Add("r.handed_over")
	}
	switch f.HandOver {
	case HandOverOpen:
		where.Add("NOT " + storage.HandOverIsClosed)
	case HandOverClosed:
		where.Add(storage.HandOverIsClosed)
	}
	err := s.parts().Journal.AddSearch(ctx, where, f.Search)
	return runQuery{where: where, status: f.Status, order: f.order(), limit: cmp.Or(f.Limit, storage.DefaultLimit)}, err
}

// Run returns the summary of a run or sub-run, or [shirabe.ErrNoRun]. Its cost
// includes its sub-runs, and its status is [shirabe.StatusInterrupted] if it was
// running and no live process holds it.
func (s *Store) Run(ctx context.Context, id string) (shirabe.RunInfo, error) {
	runs, err := runQuery{where: sqldb.Where("r.id = ?", sqldb.Text(id)), order: newestFirst, limit: 1}.read(ctx, s.parts())
	if err != nil {
		return shirabe.RunInfo{}, err
	}
	if len(runs) == 0 {
		return shirabe.RunInfo{}, storage.NoRun(id)
	}
	return runs[0], nil
}

func topLevel() *sqldb.Conditions { return sqldb.Where("r.parent = ''") }

// selectRuns takes conditions, an order and a limit. It picks the runs first, so that only
// their sub-runs are added up.
const selectRuns = `
	WITH RECURSIVE tree (top, id, root, cost, unconfirmed) AS (
		SELECT num, id, root, cost, unconfirmed FROM shirabe_runs
		WHERE num IN (SELECT r.num FROM shirabe_runs r WHERE %[1]s ORDER BY %[2]s LIMIT %[3]d)
		UNION ALL
		SELECT tree.top, sub.id, sub.root, sub.cost, sub.unconfirmed FROM tree, shirabe_runs sub WHERE sub.root = tree.root AND sub.parent = tree.id
	)
	SELECT r.num, r.id, r.parent, r.root, r.agent, r.owner, r.model, r.task, r.status, r.reason, r.turns, r.handed_over, r.created, r.updated, sums.cost, sums.unconfirmed
	FROM (SELECT top, sum(cost) AS cost, sum(unconfirmed) AS unconfirmed FROM tree GROUP BY top) sums JOIN shirabe_runs r ON r.num = sums.top
	ORDER BY %[2]s`

// A runQuery chooses the first runs r that meet some conditions.
type runQuery struct {
	where *sqldb.Conditions
	// status is apart from the conditions, since only the leases tell a running run
	// from an interrupted one.
	status shirabe.Status
	order  order
	limit  int
}

func (q runQuery) read(ctx context.Context, parts *storage.Parts) (runs []shirabe.RunInfo, err error) {
	err = parts.DB.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		held, err := q.heldRuns(ctx, tx, parts.Leases)
		if err != nil {
			return err
		}
		q.addStatus(held)
		query := sqldb.Bind(fmt.Sprintf(selectRuns, q.where, q.order.clause(), q.limit), q.where.Args...)
		runs, err = sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, r *shirabe.RunInfo) error {
			var num, created, updated int64
			err := rows.Scan(&num, &r.ID, &r.Parent, &r.Root, &r.Agent, &r.Owner, &r.Model, &r.Task, &r.Status, &r.Reason, &r.Turns,
				&r.HandedOver, &created, &updated, &r.Cost, &r.Unconfirmed)
			r.Created = sqldb.Time(created)
			r.Updated = sqldb.Time(updated)
			if r.Status == shirabe.StatusRunning && !slices.Contains(held, num) {
				r.Status = shirabe.StatusInterrupted
			}
			return err
		})
		return err
	})
	return runs, err
}

func (q runQuery) count(ctx context.Context, parts *storage.Parts) (count int, err error) {
	err = parts.DB.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		held, err := q.heldRuns(ctx, tx, parts.Leases)
		if err != nil {
			return err
		}
		q.addStatus(held)
		return tx.QueryRowContext(ctx, "SELECT count(*) FROM shirabe_runs r WHERE "+q.where.String(), q.where.Args...).Scan(&count)
	})
	return count, err
}

// addStatus adds the status to the conditions, given the runs that a live process holds.
func (q runQuery) addStatus(held []int64) {
	switch q.status {
	case shirabe.StatusRunning:
		q.where.Add("r.status = 'running' AND r.num IN " + sqldb.List(held))
	case shirabe.StatusInterrupted:
		q.where.Add("r.status = 'running' AND r.num NOT IN " + sqldb.List(held))
	case shirabe.StatusWaiting:
		q.where.Add("r.status = 'waiting'") // Only a literal lets the database use its index of these.
	default:
		q.where.Equal("r.status", string(q.status))
	}
}

// heldRuns returns the numbers of runs that a live process holds, among them all
// that the query could choose.
func (q runQuery) heldRuns(ctx context.Context, tx *sql.Tx, leases *storage.Leases) ([]int64, error) {
	among := new(sqldb.Conditions)
	if q.limit == 1 {
		// To look one run up, it is not worth reading the thousands that workers may hold.
		among.Add("l.run IN (SELECT r.num FROM shirabe_runs r WHERE r.status = 'running' AND " + q.where.String() + ")")
		among.Args = q.where.Args
	}
	holders, err := leases.Live(ctx, tx, among)
	var held []int64
	for _, h := range holders {
		held = append(held, h.Run)
	}
	return held, err
}
