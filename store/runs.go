package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
)

// DefaultLimit is how many runs [Store.Runs] returns unless told otherwise.
const DefaultLimit = 50

// Filter chooses runs. A field that is zero does not narrow the choice.
type Filter struct {
	Status              shirabe.Status
	Agent, Owner, Model string
	// Since and Until bound when a run began. Until itself is left out.
	Since, Until time.Time
	// Search holds words that must all occur in [shirabe.RunInfo.Task], in any
	// case or width. No character has a special meaning.
	Search string
	// Limit caps the number of runs. Zero means [DefaultLimit].
	Limit int
}

const maxSearchWords = 100

// Runs returns the top-level runs that pass f, newest first. See [Store.Run].
func (s *Store) Runs(ctx context.Context, f Filter) ([]shirabe.RunInfo, error) {
	statuses := []shirabe.Status{
		shirabe.StatusQueued, shirabe.StatusRunning, shirabe.StatusInterrupted, shirabe.StatusWaiting, shirabe.StatusDone,
		shirabe.StatusFailed, shirabe.StatusLimit, shirabe.StatusRefused, shirabe.StatusCanceled,
	}
	words := strings.Fields(fold(f.Search))
	switch {
	case f.Status != "" && !slices.Contains(statuses, f.Status):
		return nil, invalid("there is no status %q; use one of %v", f.Status, statuses)
	case f.Limit < 0:
		return nil, invalid("the limit is %d; it cannot be negative", f.Limit)
	case len(words) > maxSearchWords:
		return nil, invalid("the search has %d words; use at most %d", len(words), maxSearchWords)
	}
	where := topLevel()
	where.equal("r.agent", f.Agent)
	where.equal("r.owner", f.Owner)
	where.equal("r.model", f.Model)
	where.between("r.created", f.Since, f.Until)
	for _, word := range words {
		where.add(s.dialect.position+"(r.search, ?) > 0", word)
	}
	return s.list(ctx, where, f.Status, cmp.Or(f.Limit, DefaultLimit))
}

// Run returns the summary of a run or sub-run, or [shirabe.ErrNoRun]. Its cost
// includes its sub-runs, and its status is [shirabe.StatusInterrupted] if it was
// running and no live process holds it.
func (s *Store) Run(ctx context.Context, id string) (shirabe.RunInfo, error) {
	var where conditions
	where.add("r.id = ?", storable(id))
	runs, err := s.list(ctx, &where, "", 1)
	if len(runs) == 0 {
		return shirabe.RunInfo{}, cmp.Or(err, noRun(id))
	}
	return runs[0], nil
}

func topLevel() *conditions { return &conditions{terms: []string{"r.parent = ''"}} }

// selectRuns takes conditions and a limit. It picks the runs first, so that only
// their sub-runs are added up.
const selectRuns = `
	WITH RECURSIVE tree (top, id, root, cost, unconfirmed) AS (
		SELECT num, id, root, cost, unconfirmed FROM shirabe_runs
		WHERE num IN (SELECT r.num FROM shirabe_runs r WHERE %s ORDER BY r.created DESC, r.num DESC LIMIT %d)
		UNION ALL
		SELECT tree.top, sub.id, sub.root, sub.cost, sub.unconfirmed FROM tree, shirabe_runs sub WHERE sub.root = tree.root AND sub.parent = tree.id
	)
	SELECT r.num, r.id, r.parent, r.root, r.agent, r.owner, r.model, r.task, r.status, r.reason, r.turns, r.created, r.updated, sums.cost, sums.unconfirmed
	FROM (SELECT top, sum(cost) AS cost, sum(unconfirmed) AS unconfirmed FROM tree GROUP BY top) sums JOIN shirabe_runs r ON r.num = sums.top
	ORDER BY r.created DESC, r.num DESC`

func (s *Store) list(ctx context.Context, where *conditions, status shirabe.Status, limit int) ([]shirabe.RunInfo, error) {
	runs := []shirabe.RunInfo{}
	err := s.read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		held := new(conditions)
		if limit == 1 { // a worker may hold thousands of others
			held = &conditions{terms: []string{"l.run IN (SELECT r.num FROM shirabe_runs r WHERE r.status = 'running' AND " + where.String() + ")"}, args: where.args}
		}
		holders, err := s.liveHolders(ctx, tx, held)
		if err != nil {
			return err
		}
		var live []int64
		for _, h := range holders {
			live = append(live, h.run)
		}
		switch status {
		case shirabe.StatusRunning:
			where.add("r.status = 'running' AND r.num IN " + runList(live))
		case shirabe.StatusInterrupted:
			where.add("r.status = 'running' AND r.num NOT IN " + runList(live))
		default:
			where.equal("r.status", string(status))
		}
		return each(ctx, tx, fmt.Sprintf(selectRuns, where, limit), where.args, func(rows *sql.Rows) error {
			var r shirabe.RunInfo
			var num, created, updated int64
			err := rows.Scan(&num, &r.ID, &r.Parent, &r.Root, &r.Agent, &r.Owner, &r.Model, &r.Task, &r.Status, &r.Reason, &r.Turns, &created, &updated, &r.Cost, &r.Unconfirmed)
			r.Created, r.Updated = time.UnixMilli(created).UTC(), time.UnixMilli(updated).UTC()
			if r.Status == shirabe.StatusRunning && !slices.Contains(live, num) {
				r.Status = shirabe.StatusInterrupted
			}
			runs = append(runs, r)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return runs, nil
}

// fold removes differences of case and width.
func fold(text string) string { return strings.ToLower(norm.NFKC.String(storable(text))) }

// maxSearchBytes keeps a row within what PostgreSQL can index, since folding
// can lengthen a task.
const maxSearchBytes = 1500

func searchText(task string) string {
	text := fold(task)
	return strings.ToValidUTF8(text[:min(len(text), maxSearchBytes)], "")
}
