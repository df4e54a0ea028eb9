package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresConnections = 10
	// spareConnections of them are kept for owners who have none.
	spareConnections = 2
)

func (db *DB) connectPostgres(dsn string) error {
	cfg, err := pgx.ParseConfig(dsn)
	if err != nil || hasUnescapedPassword(dsn) {
		// The parser's own error is left out, since it quotes the URL.
		return Invalid("the PostgreSQL URL cannot be used; write postgres://user:password@host:port/database, " +
			"percent-encode any of @ / ? # %% in a value, and check its options and the files that they name")
	}
	db.Name = fmt.Sprintf("PostgreSQL at %s:%d/%s", cfg.Host, cfg.Port, cfg.Database)
	db.dialect = dialect{
		placeholders: []string{
			"{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "{bytes}", "BYTEA", "{binary}", `"C"`, "{clustered}", "",
			"{month}", "to_char(to_timestamp(at / 1000) AT TIME ZONE 'UTC', 'YYYY-MM')",
			// PostgreSQL's JSON functions refuse a text that has \u0000 anywhere in it.
			"{unaccounted}", `CAST(substring(encode(data, 'escape') FROM '"unaccounted_usd":([-+.e0-9]+)') AS DOUBLE PRECISION)`,
		},
		now:         "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
		position:    "strpos",
		syncOn:      "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
		syncOff:     "RESET synchronous_commit",
		commit:      db.pipeline,
		countTables: "SELECT count(*), 0 FROM pg_tables WHERE tablename = 'shirabe_schema' AND schemaname = current_schema()",
		lockSchema:  "SELECT pg_advisory_xact_lock(hashtext('shirabe_schema'), hashtext(current_schema()))",
	}
	db.writer = stdlib.OpenDB(*cfg, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A holder that vanishes in mid-transaction must not keep its run locked.
		_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d", db.Timing.Lease.Milliseconds()))
		return err
	}))
	db.writer.SetMaxOpenConns(postgresConnections)
	db.writer.SetMaxIdleConns(postgresConnections)
	db.writer.SetConnMaxIdleTime(time.Minute)
	db.reader = db.writer
	db.writeTurns = newTurns(postgresConnections-spareConnections, spareConnections)
	db.readTurns = db.writeTurns
	db.postgres = cfg
	return nil
}

// hasUnescapedPassword reports whether a part of the password in a URL would be
// read as the host or the database, which errors name.
func hasUnescapedPassword(dsn string) bool {
	_, rest, _ := strings.Cut(dsn, "://")
	at := strings.LastIndex(rest, "@")
	return at >= 0 && strings.ContainsAny(rest[:at], "@/?#")
}

// pipeline sends statements in one round trip, which makes them one transaction.
func (db *DB) pipeline(ctx context.Context, durability Durability, statements []Statement) error {
	var batch pgx.Batch
	for _, st := range statements {
		batch.Queue(st.Query, st.Args...)
	}
	return db.withWriter(ctx, durability, func(ctx context.Context, conn *sql.Conn) error {
		return conn.Raw(func(raw any) error { return raw.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
	})
}
