package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

const maxCandidates = 10

// RefError is a reference that names no run, or several. It matches
// [shirabe.ErrInvalid], and [shirabe.ErrNoRun] unless it is ambiguous.
type RefError struct {
	Ref       string
	Ambiguous bool
	// Candidates are up to ten runs, newest first: those that Ref could mean if it
	// is ambiguous, and otherwise the latest.
	Candidates []shirabe.RunInfo
}

// Error lists the candidates, a line each.
func (e *RefError) Error() string {
	var b strings.Builder
	switch {
	case e.Ambiguous:
		fmt.Fprintf(&b, "store: more than one run starts with %q; give more of the id:", e.Ref)
	case len(e.Candidates) == 0:
		fmt.Fprintf(&b, "store: there is no run %q; no runs are stored", e.Ref)
	default:
		fmt.Fprintf(&b, "store: there is no run %q; the latest are:", e.Ref)
	}
	for _, r := range e.Candidates {
		fmt.Fprintf(&b, "\n  %s  %-11s  %.50q", r.ID, r.Status, r.Task)
	}
	return b.String()
}

// Is reports the errors that e matches.
func (e *RefError) Is(target error) bool {
	return target == shirabe.ErrInvalid || target == shirabe.ErrNoRun && !e.Ambiguous
}

// Resolve returns the id of the run that ref names: a whole id, the start of
// only one top-level run's id, or "last" for the one last active. Any other
// ref is a [*RefError].
func (s *Store) Resolve(ctx context.Context, ref string) (id string, err error) {
	run, err := s.Run(ctx, ref)
	if !errors.Is(err, shirabe.ErrNoRun) {
		return run.ID, err
	}
	if ref == "last" {
		id, err = lastActive(ctx, s.db())
	} else {
		id, err = startingWith(ctx, s.parts(), ref)
	}
	if id != "" || err != nil {
		return id, err
	}
	latest, err := s.Runs(ctx, Filter{Limit: maxCandidates})
	if err != nil {
		return "", err
	}
	return "", &RefError{Ref: ref, Candidates: latest}
}

// lastActive returns "" if there are no runs.
func lastActive(ctx context.Context, db *sqldb.DB) (id string, err error) {
	err = db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, "SELECT id FROM shirabe_runs WHERE parent = '' ORDER BY updated DESC, num DESC LIMIT 1").Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return id, err
}

// startingWith returns the one id that starts with ref, or "" if none does.
func startingWith(ctx context.Context, parts *storage.Parts, ref string) (string, error) {
	if ref == "" {
		return "", nil
	}
	prefix := sqldb.Text(ref)
	where := topLevel()
	where.Add("r.id >= ? AND r.id < ?", prefix, prefix+string(utf8.MaxRune))
	runs, err := runQuery{where: where, order: newestFirst, limit: maxCandidates}.read(ctx, parts)
	switch {
	case err != nil || len(runs) == 0:
		return "", err
	case len(runs) > 1:
		return "", &RefError{Ref: ref, Ambiguous: true, Candidates: runs}
	}
	return runs[0].ID, nil
}
