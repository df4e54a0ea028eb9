package query

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"
)

var errTablesTooLarge = fmt.Errorf("the tables of this query take over %d MiB; query fewer at a time", maxTableBytes>>20)

// columnTypes are SQLite's. NUMERIC stores a whole number as an integer, so that a
// year is "2024" and not "2024.0" where SQL takes it as text.
var columnTypes = map[kind]string{numberKind: "NUMERIC", dateKind: "TEXT", textKind: "TEXT", booleanKind: "TEXT COLLATE " + booleanCollation}

// load copies a table into the database under a name. After an error the engine must
// be closed.
func (e *engine) load(ctx context.Context, name string, t foundTable) error {
	e.isLoading, e.memory.limit = true, maxTableBytes
	defer func() { e.isLoading = false }()
	err := e.create(ctx, name, t)
	switch {
	case hasCode(err, sqlite3.SQLITE_NOMEM):
		return errTablesTooLarge
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("cannot load %s: %w", t.file, plainError(err))
	}
	e.tables[strings.ToLower(name)] = &loadedTable{askedAs: name, summary: t.summary, view: t.view, version: t.version}
	return nil
}

func (e *engine) create(ctx context.Context, name string, t foundTable) error {
	var definitions []string
	names := []string{"_rowid_"}
	define := func(column, sqlType string) {
		names, definitions = append(names, quote(column)), append(definitions, quote(column)+" "+sqlType)
	}
	for _, c := range t.columns {
		if t.view == rawView {
			define(c.name, "TEXT")
		} else {
			define(c.name, columnTypes[c.kind])
		}
	}
	if t.view == allView {
		define(totalColumn, "INTEGER")
	}
	_, err := e.conn.ExecContext(ctx, fmt.Sprintf("BEGIN; CREATE TABLE %s (%s)", quote(name), strings.Join(definitions, ", ")))
	if err != nil {
		return err
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", quote(name), strings.Join(names, ", "), strings.Repeat(", ?", len(definitions)))
	// Going round database/sql, which checks and copies each value, halves the time.
	err = e.conn.Raw(func(connection any) error { return insertRows(ctx, connection.(driver.Conn), insert, t) })
	if err != nil {
		return err
	}
	_, err = e.conn.ExecContext(ctx, "COMMIT")
	return err
}

func insertRows(ctx context.Context, connection driver.Conn, insert string, t foundTable) error {
	statement, err := connection.Prepare(insert)
	if err != nil {
		return err
	}
	defer statement.Close()
	// The driver would start a goroutine for each row to watch a context that can end.
	unending := context.WithoutCancel(ctx)
	var args []driver.NamedValue
	add := func(value any) { args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: value}) }
	for row, role := range t.roles {
		if t.view == dataView && role != dataRow || t.view == allView && role == otherRow {
			continue
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		args = args[:0]
		add(int64(t.body.number(row)))
		for _, c := range t.columns {
			if t.view == rawView {
				add(t.text(row, c))
			} else {
				add(t.value(row, c))
			}
		}
		if t.view == allView {
			add(role == totalRow)
		}
		if _, err := statement.(driver.StmtExecContext).ExecContext(unending, args); err != nil {
			return err
		}
	}
	return nil
}

// keepOnly lets a statement read no table but those of its own files. It drops the others
// that it names, to be loaded afresh. The rest stay for the callers whose files they are.
// After an error the engine must be closed.
func (e *engine) keepOnly(ctx context.Context, c *catalog, s statement) error {
	e.isLoading, e.memory.limit = true, e.memory.used+compileBytes
	defer func() { e.isLoading = false }()
	for name, t := range e.tables {
		t.isHidden = !c.isCurrent(t)
		if !t.isHidden || !s.names(t.askedAs) {
			continue
		}
		if _, err := e.conn.ExecContext(ctx, "DROP TABLE "+quote(t.askedAs)); err != nil {
			return err
		}
		delete(e.tables, name)
	}
	return nil
}
