package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// A Cursor is a place in a listing of runs, as opaque text. The page after it skips
// no run, whichever others have left the listing since. Empty means the start.
type Cursor string

// CursorAt returns the place of a run that [Store.Runs] has returned for f.
func (f Filter) CursorAt(run shirabe.RunInfo) Cursor {
	at := run.Created
	if f.LongestUnchanged {
		at = run.Updated
	}
	return Cursor(fmt.Sprintf("%d_%s", at.UnixMilli(), run.ID))
}

// An order sorts runs by a column of times, and runs of one time by their numbers.
type order struct {
	column, direction string
	// after is the operator that holds for a run which comes after another.
	after string
	// beforeAll is a number that comes before that of any run.
	beforeAll string
}

var (
	newestFirst      = order{column: "r.created", direction: "DESC", after: "<", beforeAll: "9223372036854775807"}
	longestUnchanged = order{column: "r.updated", direction: "ASC", after: ">", beforeAll: "0"}
)

func (f Filter) order() order {
	if f.LongestUnchanged {
		return longestUnchanged
	}
	return newestFirst
}

func (o order) clause() string { return o.column + " " + o.direction + ", r.num " + o.direction }

// narrow adds the condition that a run comes after the cursor. If the cursor's own
// run has been deleted, others of the same millisecond may come again.
func (c Cursor) narrow(where *sqldb.Conditions, o order) error {
	if c == "" {
		return nil
	}
	digits, runID, _ := strings.Cut(string(c), "_")
	millis, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || runID == "" {
		return sqldb.Invalid("%.64q is not a place in a listing; send what the page before gave, or nothing to start again", c)
	}
	number := "coalesce((SELECT num FROM shirabe_runs WHERE id = ?), " + o.beforeAll + ")"
	where.Add("("+o.column+", r.num) "+o.after+" (?, "+number+")", millis, sqldb.Text(runID))
	return nil
}
