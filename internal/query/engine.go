package query

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// maxTableBytes bounds all the tables that are loaded at one time.
	maxTableBytes = 1 << 30
	// maxValueBytes bounds one value, or one row while it is sorted.
	maxValueBytes = 16 << 20
	// compileBytes is the memory in which a statement must compile.
	compileBytes = 64 << 20
)

// An engine is one SQLite connection, to a database in memory. It opens no file:
// what would be temporary files are in memory too, and no other database can be attached.
type engine struct {
	db   *sql.DB
	conn *sql.Conn
	// tables is keyed by name, in lower case.
	tables map[string]*loadedTable

	memory        allowance
	releaseMemory func()
	// precision is that of the query that is running.
	precision precision
	// isLoading lifts the rule that a statement can only read.
	isLoading bool
	// reads collects what the statement that is being compiled reads.
	reads []read
}

type loadedTable struct {
	askedAs string
	summary *summary
	view    view
	version int64
	// isHidden is set if the table is not one of the current statement's files.
	isHidden bool
}

// A read is of a column of a table or, with no column, of its rows.
type read struct {
	table  *loadedTable
	column *column
}

// connector opens connections of one driver, which has functions of its own.
type connector struct{ driver *sqlite.Driver }

func (c connector) Driver() driver.Driver { return c.driver }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	// Without _dqs=0, a misspelt "column" would silently be a string.
	return c.driver.Open(":memory:?_dqs=0&_defensive=1&_pragma=temp_store(memory)")
}

func openEngine(ctx context.Context) (*engine, error) {
	e := &engine{tables: map[string]*loadedTable{}, memory: allowance{limit: maxTableBytes}}
	d := new(sqlite.Driver)
	err := registerFunctions(d, &e.precision)
	if err != nil {
		return nil, err
	}
	e.db = sql.OpenDB(connector{d})
	err = e.connect(ctx)
	if err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *engine) connect(ctx context.Context) (err error) {
	e.conn, err = e.db.Conn(ctx)
	if err != nil {
		return err
	}
	for limit, value := range map[int]int{sqlite3.SQLITE_LIMIT_ATTACHED: 0, sqlite3.SQLITE_LIMIT_LENGTH: maxValueBytes} {
		if _, err := sqlite.Limit(e.conn, limit, value); err != nil {
			return err
		}
	}
	return e.conn.Raw(func(connection any) (err error) {
		e.releaseMemory, err = limitMemory(connection, &e.memory)
		if err != nil {
			return err
		}
		return connection.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(e.authorize)
	})
}

func (e *engine) close() {
	if e.releaseMemory != nil {
		e.releaseMemory()
	}
	// Nothing is written anywhere, so closing cannot lose anything.
	if e.conn != nil {
		_ = e.conn.Close()
	}
	_ = e.db.Close()
}

// authorize lets a statement do nothing but read our tables, and notes what it reads.
func (e *engine) authorize(action sqlite.AuthorizerActionCode, first, second, _, _ string) sqlite.AuthorizerReturnCode {
	allowed := e.isLoading
	switch action {
	case sqlite.AuthSelect, sqlite.AuthRecursive:
		allowed = true
	case sqlite.AuthFunction:
		allowed = second != "load_extension" && second != "fts3_tokenizer"
	case sqlite.AuthRead:
		name := strings.ToLower(first)
		t := e.tables[name]
		if t != nil && t.isHidden && !e.isLoading {
			return sqlite.AuthorizerDeny
		}
		if t != nil {
			e.reads = append(e.reads, read{t, t.summary.column(second)})
		}
		isInternal := strings.HasPrefix(name, "sqlite_") || strings.HasPrefix(name, "pragma_") || name == "dbstat"
		allowed = allowed || t != nil || !isInternal
	}
	if allowed {
		return sqlite.AuthorizerOK
	}
	return sqlite.AuthorizerDeny
}

func (s *summary) column(name string) *column {
	if i := slices.IndexFunc(s.columns, func(c *column) bool { return c.name == name }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// A plan is a statement that has compiled.
type plan struct {
	sql     string
	columns []string
	reads   []read
}

func (p *plan) precision() (all precision) {
	for _, r := range p.reads {
		if r.column != nil {
			all = all.with(r.column.precision)
		}
	}
	return all
}

// missingTable is the error for a table that has not been loaded. It is its name.
type missingTable string

func (m missingTable) Error() string { return "no such table: " + string(m) }

func (e *engine) prepare(statement string) (*plan, error) {
	e.reads, e.memory.limit = nil, e.memory.used+compileBytes
	p := &plan{sql: statement}
	err := e.conn.Raw(func(connection any) error {
		columns, err := connection.(interface {
			ColumnInfo(string) ([]sqlite.ColumnInfo, error)
		}).ColumnInfo(statement)
		for _, c := range columns {
			p.columns = append(p.columns, c.Name)
		}
		return err
	})
	if err == nil {
		p.reads = e.reads
		return p, nil
	}
	err = plainError(err)
	if name, ok := strings.CutPrefix(err.Error(), "no such table: "); ok {
		return nil, missingTable(name)
	}
	return nil, err
}

var errorFrame = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^SQL logic error: | \(\d+\)$`) })

// plainError returns one of SQLite's errors without the driver's words around it.
func plainError(err error) error {
	if hasCode(err, sqlite3.SQLITE_AUTH) {
		return errReadOnly
	}
	return errors.New(errorFrame().ReplaceAllString(err.Error(), ""))
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == code
}

var errTime = errors.New("the query ran out of time")

func (e *engine) run(ctx context.Context, p *plan, limits Limits) (*Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, errTime)
	defer cancel()
	e.precision, e.memory.limit = p.precision(), e.memory.used+limits.Memory
	result, err := e.collect(ctx, p, limits)
	const advice = "filter or group earlier, and check that each join has a condition"
	switch {
	case err == nil:
		return result, nil
	case errors.Is(context.Cause(ctx), errTime):
		return nil, fmt.Errorf("%w: the limit is %v; %s", errTime, limits.Time, advice)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case hasCode(err, sqlite3.SQLITE_NOMEM):
		return nil, fmt.Errorf("the query ran out of memory: the limit is %d MiB; %s", limits.Memory>>20, advice)
	}
	return nil, plainError(err)
}

func (e *engine) collect(ctx context.Context, p *plan, limits Limits) (*Result, error) {
	// The driver can interrupt a query only until its first row, so all of the work is
	// made to come before that.
	whole := fmt.Sprintf("WITH \"the result\" AS MATERIALIZED (SELECT * FROM (%s\n) LIMIT %d) SELECT * FROM \"the result\"", p.sql, limits.Rows+1)
	rows, err := e.conn.QueryContext(ctx, whole)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	result := &Result{Columns: p.columns}
	for bytes := 0; rows.Next(); {
		row, size, err := e.scan(rows, result)
		if err != nil {
			return nil, err
		}
		bytes += size
		if len(result.Rows) == 0 && bytes > limits.Bytes {
			return nil, fmt.Errorf("one row has %d bytes, and a result can have %d; select fewer columns, or a part of each with substr", size, limits.Bytes)
		}
		if len(result.Rows) == limits.Rows || bytes > limits.Bytes {
			result.Cut = true
			break
		}
		result.Rows = append(result.Rows, row)
	}
	return result, rows.Err()
}

// scan returns the current row as a [Result] holds it, and about how many bytes it
// takes to write. It warns in the result of a number that may have lost digits.
func (e *engine) scan(rows *sql.Rows, result *Result) (row []any, size int, err error) {
	const separator = len(" | ")
	row = make([]any, len(result.Columns))
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = &row[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, 0, err
	}
	for i, value := range row {
		if n, isWhole := value.(int64); isWhole && max(n, -n) >= exactUnits {
			value = float64(n) // it may have been rounded when it was read
		}
		switch v := value.(type) {
		case int64:
			row[i] = json.Number(strconv.FormatInt(v, 10))
		case float64:
			if math.IsInf(v, 0) {
				return nil, 0, errInfinite
			}
			row[i] = json.Number(formatNumber(v, e.precision))
			if !e.precision.holds(v) && math.Abs(v) >= 1e13 {
				result.warn("Only the first %d digits of a number as large as these are exact.", reliableDigits)
			}
		case []byte:
			row[i] = fmt.Sprintf("x'%X'", v)
		case string:
			row[i] = strings.ToValidUTF8(v, "\uFFFD")
		}
		size += len(Text(row[i])) + separator
	}
	return row, size, nil
}

// Text returns a cell of a [Result] as text, which is empty for NULL.
func Text(cell any) string {
	switch v := cell.(type) {
	case json.Number:
		return string(v)
	case string:
		return v
	}
	return ""
}
