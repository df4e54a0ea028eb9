package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Durability says what a commit must survive.
type Durability int

const (
	// SurviveCrash outlasts the death of the process, and does not wait for the disk.
	SurviveCrash Durability = iota
	// SurvivePowerLoss waits for the disk.
	SurvivePowerLoss
)

// TxFunc is the body of a transaction. It must use the context that it is given.
type TxFunc func(context.Context, *sql.Tx) error

// Read runs f on a snapshot of the database.
func (db *DB) Read(ctx context.Context, f TxFunc) error {
	return db.inTurn(ctx, db.readTurns, func(ctx context.Context) error {
		tx, err := db.reader.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // nothing was written
		return f(ctx, tx)
	})
}

// Write runs f in a transaction, and commits if it succeeds.
func (db *DB) Write(ctx context.Context, durability Durability, f TxFunc) error {
	return db.withWriter(ctx, durability, func(ctx context.Context, conn *sql.Conn) error {
		tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // the error to report is f's
		if err := f(ctx, tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// Commit runs statements in one transaction, faster than [DB.Write] can. Each query
// is kept prepared, so its text must not vary with its values.
func (db *DB) Commit(ctx context.Context, durability Durability, batch ...Statement) error {
	return db.dialect.commit(ctx, durability, batch)
}

// Exec runs one statement that need not wait for the disk. It commits by itself, so
// a process that freezes holds no lock through it.
func (db *DB) Exec(ctx context.Context, query string, args ...any) error {
	return db.withWriter(ctx, SurviveCrash, func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, query, args...)
		return err
	})
}

// withWriter lends f a connection for writing.
func (db *DB) withWriter(ctx context.Context, durability Durability, f func(context.Context, *sql.Conn) error) error {
	return db.inTurn(ctx, db.writeTurns, func(ctx context.Context) error {
		conn, err := db.writer.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		if durability == SurvivePowerLoss {
			if _, err := conn.ExecContext(ctx, db.dialect.syncOn); err != nil {
				return err
			}
			defer conn.ExecContext(ctx, db.dialect.syncOff) //nolint:errcheck // later commits would only be safer
		}
		return f(ctx, conn)
	})
}

// inTurn calls f in its owner's turn, and explains its error.
func (db *DB) inTurn(ctx context.Context, t *turns, f func(context.Context) error) error {
	return db.explainCall(ctx, t.do(ctx, db.Timing.Call, f))
}

// withinLimit gives f a time limit, and explains its error.
func (db *DB) withinLimit(ctx context.Context, f func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, db.Timing.Call)
	defer cancel()
	err := f(limited)
	if err != nil && limited.Err() != nil {
		err = errNoAnswer
	}
	return db.explainCall(ctx, err)
}

func (db *DB) explainCall(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, errNoAnswer):
		// Callers would take context.DeadlineExceeded for a deadline of their own.
		err = fmt.Errorf("no answer within %v: it is out of reach, or another process keeps it locked", db.Timing.Call)
	}
	return db.explain(err)
}

// CheckWritable returns once a transaction that writes could begin.
func (db *DB) CheckWritable(ctx context.Context) error {
	return db.Write(ctx, SurviveCrash, func(context.Context, *sql.Tx) error { return nil })
}
