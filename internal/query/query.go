// Package query runs read-only SQL over the tables in files.
//
// A table goes through four steps when a query first names it. The catalog finds
// its file. The file is read into grids, which are cells of text. A grid becomes a
// relation, which has named and typed columns and knows its total rows. That is
// loaded into a SQLite database in memory, where it stays for the next query.
//
// Whatever a step had to leave out or could not be sure of is a warning, which
// comes with every result that it may bear on.
package query

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/table"
)

// A File is one that may hold tables. Only those that a query names are read.
type File struct {
	// Name is its path, with slashes.
	Name string
	Size int64
	// Version changes whenever its content does. Zero means that it is not known.
	Version int64
	// Table reads it if it is CSV, TSV or JSONL, and Document if it is anything else.
	Table    func(context.Context) (*table.Table, error)
	Document func(context.Context) (*document.Document, error)
}

// Limits bound one query. Reading its tables does not count against them.
type Limits struct {
	Time time.Duration
	// Memory is in bytes, on top of the tables.
	Memory int64
	// Rows and Bytes are where the result is cut.
	Rows, Bytes int
}

// A Result is the answer to one statement.
type Result struct {
	// Description is set, and nothing else is, by SHOW TABLES and DESCRIBE.
	Description string

	Columns []string
	// Rows holds a string, a [json.Number] or nil for each cell.
	Rows [][]any
	// Cut is true if there were more rows than the limits allow.
	Cut bool
	// Files names those that the query read.
	Files []string
	// Unit is the remark, such as "(In millions)", that all the tables read share.
	Unit string
	// Warnings say what was left out of those tables, or may have been misread.
	Warnings []string
}

// idleTime is how long tables stay in memory with no query.
const idleTime = 5 * time.Minute

// places bounds the cores that the queries of all databases take, with the loading of
// their tables.
var places = fair.NewPool(max(runtime.GOMAXPROCS(0), 2), 2)

// A Database holds the tables that recent queries have used. It is safe for
// concurrent use, and runs one query at a time. Callers with different files can share
// it, and each sees only its own.
type Database struct {
	// turn holds a token during a query. It is a lock that a context can stop waiting for.
	turn   chan struct{}
	engine *engine
	idle   *time.Timer
	// descriptions spares a file from being read for each DESCRIBE.
	descriptions descriptions
}

// New returns a database that has read nothing yet.
func New() *Database {
	return &Database{turn: make(chan struct{}, 1), descriptions: descriptions{}}
}

// Close frees the tables, once any query has ended. A later query reads them again.
func (d *Database) Close() {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	if d.idle != nil {
		d.idle.Stop()
	}
	d.reset()
	clear(d.descriptions)
}

func (d *Database) reset() {
	if d.engine != nil {
		d.engine.close()
		d.engine = nil
	}
}

// Run runs one SELECT, SHOW TABLES or DESCRIBE over the files as they are now. Its
// errors are written for whoever wrote the SQL.
func (d *Database) Run(ctx context.Context, files []File, sql string, limits Limits) (*Result, error) {
	s, err := parseStatement(sql)
	if err != nil {
		return nil, err
	}
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { <-d.turn }()
	place, err := places.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer place.Release()
	if d.idle != nil {
		d.idle.Stop()
	}
	defer func() { d.idle = time.AfterFunc(idleTime, d.Close) }()

	c := newCatalog(files)
	if s.describes {
		text, err := c.describe(ctx, s.subject, d.descriptions)
		if err != nil {
			return nil, err
		}
		return &Result{Description: text}, nil
	}
	if d.engine != nil && d.engine.keepOnly(ctx, c, s) != nil {
		d.reset() // Its tables are loaded again.
	}
	hadTables := d.engine != nil
	result, err := d.query(ctx, c, s, limits)
	if hadTables && errors.Is(err, errTablesTooLarge) {
		// The tables of earlier queries have been dropped, so these may fit now.
		return d.query(ctx, c, s, limits)
	}
	return result, err
}

func (d *Database) query(ctx context.Context, c *catalog, s statement, limits Limits) (*Result, error) {
	plan, err := d.prepare(ctx, c, s)
	if err != nil {
		return nil, err
	}
	plan.sql = s.withFractions() // the columns keep the names that they were written with
	result, err := d.engine.run(ctx, plan, limits)
	if err != nil {
		return nil, err
	}
	result.explain(s, plan)
	return result, nil
}

// maxTables is above the tables that anyone joins or strings together by hand.
const maxTables = 200

// prepare compiles a statement, and loads each table that SQLite finds missing.
func (d *Database) prepare(ctx context.Context, c *catalog, s statement) (*plan, error) {
	if d.engine == nil {
		e, err := openEngine(ctx)
		if err != nil {
			return nil, err
		}
		d.engine = e
	}
	for range maxTables + 1 {
		plan, err := d.engine.prepare(s.sql)
		missing, isMissing := errors.AsType[missingTable](err)
		if !isMissing {
			return plan, d.withColumns(err, s)
		}
		name := string(missing)
		if strings.Contains(name, ".") && !s.quotes(name) {
			return nil, fmt.Errorf("a name with a dot needs quotes: write %s", quote(name))
		}
		found, err := c.table(ctx, name)
		if err != nil {
			return nil, err
		}
		err = d.engine.load(ctx, name, found)
		if err != nil {
			d.reset() // Half of a table may be there.
			return nil, err
		}
	}
	return nil, fmt.Errorf("a query can use %d tables at most", maxTables)
}

// withColumns adds, to an error about a column, those that the statement's tables have.
func (d *Database) withColumns(err error, s statement) error {
	if err == nil || !strings.Contains(err.Error(), "no such column") {
		return err
	}
	var lists []string
	for _, t := range d.engine.tables {
		if s.names(t.askedAs) {
			lists = append(lists, t.summary.withColumns(t.view))
		}
	}
	slices.Sort(lists)
	return fmt.Errorf("%w\n%s", err, strings.Join(lists, "\n"))
}
