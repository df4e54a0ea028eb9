package sqldb

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"
)

// Statement is a query and its arguments.
type Statement struct {
	Query string
	Args  []any
}

// Bind makes a [Statement].
func Bind(query string, args ...any) Statement { return Statement{query, args} }

// ExecAll runs statements in order, up to the first that fails.
func ExecAll(ctx context.Context, tx *sql.Tx, batch ...Statement) error {
	for _, st := range batch {
		if _, err := tx.ExecContext(ctx, st.Query, st.Args...); err != nil {
			return err
		}
	}
	return nil
}

// Each calls scan for every row that a statement returns.
func Each(ctx context.Context, tx *sql.Tx, st Statement, scan func(*sql.Rows) error) error {
	rows, err := tx.QueryContext(ctx, st.Query, st.Args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Collect returns a value for every row that a statement returns, as scan fills it
// in. With no rows the list is empty, and not nil.
func Collect[T any](ctx context.Context, tx *sql.Tx, st Statement, scan func(*sql.Rows, *T) error) ([]T, error) {
	all := []T{}
	err := Each(ctx, tx, st, func(rows *sql.Rows) error {
		var blank T
		all = append(all, blank)
		return scan(rows, &all[len(all)-1])
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Numbers returns the one column of a statement.
func Numbers(ctx context.Context, tx *sql.Tx, st Statement) ([]int64, error) {
	return Collect(ctx, tx, st, func(rows *sql.Rows, n *int64) error { return rows.Scan(n) })
}

// Conditions builds a WHERE clause and its arguments. The zero value holds for
// every row.
type Conditions struct {
	terms []string
	Args  []any
}

// Where returns conditions that start with one term, as for [Conditions.Add].
func Where(term string, args ...any) *Conditions {
	c := new(Conditions)
	c.Add(term, args...)
	return c
}

// Add appends a term, in which each ? stands for one of args.
func (c *Conditions) Add(term string, args ...any) {
	for _, arg := range args {
		c.Args = append(c.Args, arg)
		term = strings.Replace(term, "?", "$"+strconv.Itoa(len(c.Args)), 1)
	}
	c.terms = append(c.terms, term)
}

// Equal requires a column to hold value, unless that is empty.
func (c *Conditions) Equal(column, value string) {
	if value != "" {
		c.Add(column+" = ?", Text(value))
	}
}

// Between requires since <= column < until. A zero time sets no bound.
func (c *Conditions) Between(column string, since, until time.Time) {
	if !since.IsZero() {
		c.Add(column+" >= ?", since.UnixMilli())
	}
	if !until.IsZero() {
		c.Add(column+" < ?", until.UnixMilli())
	}
}

func (c *Conditions) String() string {
	if len(c.terms) == 0 {
		return "TRUE"
	}
	return strings.Join(c.terms, " AND ")
}

// List writes row numbers as the right side of IN. No row has the number 0, which
// keeps an empty list valid.
func List(numbers []int64) string {
	list := []byte("(0")
	for _, n := range numbers {
		list = append(list, ',')
		list = strconv.AppendInt(list, n, 10)
	}
	return string(list) + ")"
}

// Text replaces what PostgreSQL does not take as text.
func Text(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Time reads a column of Unix milliseconds.
func Time(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
