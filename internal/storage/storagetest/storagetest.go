// Package storagetest gives tests a database as an earlier version left it.
package storagetest

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Restore puts a copy of a SQLite fixture at dsn, and does not migrate it. PostgreSQL gets
// the tables of the fixture's version, with its rows.
func Restore(t *testing.T, fixture, dsn string) {
	t.Helper()
	file := dsn
	if !sqldb.IsPath(dsn) {
		file = dbtest.SQLite(t)
	}
	data, err := os.ReadFile(fixture)
	check(t, err)
	check(t, os.WriteFile(file, data, 0o600))
	if sqldb.IsPath(dsn) {
		return
	}

	from, err := sql.Open("sqlite", file)
	check(t, err)
	defer from.Close()
	var version int
	var tables string
	check(t, from.QueryRowContext(t.Context(), `
		SELECT (SELECT version FROM shirabe_schema), group_concat(name, ' ' ORDER BY rowid) FROM sqlite_schema
		WHERE type = 'table' AND name LIKE 'shirabe%' AND name != 'shirabe_schema'`).Scan(&version, &tables))
	timing := sqldb.DefaultTiming()
	timing.Call = 5 * time.Minute // the machine may be busy
	to, err := sqldb.Connect(dsn, timing)
	check(t, err)
	defer to.Close()
	check(t, to.Migrate(t.Context(), storage.Migrations()[:version]))
	for table := range strings.FieldsSeq(tables) {
		copyTable(t, from, to, table)
	}
}

func copyTable(t *testing.T, from *sql.DB, to *sqldb.DB, table string) {
	t.Helper()
	rows, err := from.QueryContext(t.Context(), "SELECT * FROM "+table+" ORDER BY 1")
	check(t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	check(t, err)
	for rows.Next() {
		values, into, marks := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i, column := range columns {
			into[i], marks[i] = &values[i], fmt.Sprint("$", i+1)
			switch column.DatabaseTypeName() {
			case "BOOLEAN":
				marks[i] += "::bigint <> 0"
			case "BLOB":
				marks[i] = "coalesce(" + marks[i] + ", ''::bytea)" // an empty one is read as nil
			}
		}
		check(t, rows.Scan(into...))
		for i, value := range values {
			if truth, ok := value.(bool); ok {
				values[i] = map[bool]int{true: 1}[truth]
			}
		}
		check(t, to.Exec(t.Context(), "INSERT INTO "+table+" OVERRIDING SYSTEM VALUE VALUES ("+strings.Join(marks, ", ")+")", values...))
	}
	check(t, rows.Err())
	if columns[0].Name() == "num" {
		check(t, to.Exec(t.Context(), "SELECT setval(pg_get_serial_sequence('"+table+"', 'num'), max(num)) FROM "+table))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
