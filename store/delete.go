package store

import (
	"context"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Selection chooses the runs to delete: those that meet every field that is set.
type Selection struct {
	// ID is the whole id of a top-level run.
	ID    string
	Owner string
	// Before chooses runs whose last step was before this time.
	Before time.Time
}

// Delete erases runs with their sub-runs, sources and spend, and returns how
// many top-level runs it erased, also with an error. It refuses an empty
// selection, and with [shirabe.ErrBusy] one that includes a run being driven.
//
// A SQLite file is then rewritten, so that no trace stays in it or in its log.
// That takes time in proportion to its size: delete many runs in one call.
func (s *Store) Delete(ctx context.Context, sel Selection) (deleted int, err error) {
	if sel.ID == "" && sel.Owner == "" && sel.Before.IsZero() {
		return 0, sqldb.Invalid("say which runs to delete: an id, an owner or a date")
	}
	if sel.ID != "" {
		if err := s.parts().Journal.CheckTopLevel(ctx, sel.ID, "delete"); err != nil {
			return 0, err
		}
	}
	where := new(sqldb.Conditions)
	where.Equal("r.id", sel.ID)
	where.Equal("r.owner", sel.Owner)
	where.Between("r.updated", time.Time{}, sel.Before)
	return s.parts().Eraser.Delete(ctx, where)
}
