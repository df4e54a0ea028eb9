package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const postgresConnections = 10

func (s *Store) connectPostgres(dsn string) error {
	// An unescaped password would be read in part as the host or the database,
	// which errors name. The parser's own error quotes the URL.
	_, rest, _ := strings.Cut(dsn, "://")
	cfg, err := pgx.ParseConfig(dsn)
	if at := strings.LastIndex(rest, "@"); err != nil || at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return invalid("the PostgreSQL URL cannot be used; write postgres://user:password@host:port/database, " +
			"percent-encode any of @ / ? # %% in a value, and check its options and the files that they name")
	}
	s.name = fmt.Sprintf("PostgreSQL at %s:%d/%s", cfg.Host, cfg.Port, cfg.Database)
	s.dialect = &dialect{
		types: []string{
			"{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "{bytes}", "BYTEA", "{binary}", `"C"`, "{clustered}", "",
			"{month}", "to_char(to_timestamp(at / 1000) AT TIME ZONE 'UTC', 'YYYY-MM')",
			// PostgreSQL's JSON functions refuse a text that has \u0000 anywhere in it.
			"{unaccounted}", `CAST(substring(encode(data, 'escape') FROM '"unaccounted_usd":([-+.e0-9]+)') AS DOUBLE PRECISION)`,
		},
		now:        "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
		position:   "strpos",
		syncOn:     "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
		syncOff:    "RESET synchronous_commit",
		commit:     s.pipeline,
		census:     "SELECT count(*), 0 FROM pg_tables WHERE tablename = 'shirabe_schema' AND schemaname = current_schema()",
		lockSchema: "SELECT pg_advisory_xact_lock(hashtext('shirabe_schema'), hashtext(current_schema()))",
	}
	s.writer = stdlib.OpenDB(*cfg, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A holder that vanishes in mid-transaction must not keep its run locked.
		_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d", s.timing.lease.Milliseconds()))
		return err
	}))
	s.writer.SetMaxOpenConns(postgresConnections)
	s.writer.SetMaxIdleConns(postgresConnections)
	s.writer.SetConnMaxIdleTime(time.Minute)
	s.reader, s.postgres = s.writer, cfg
	return nil
}

// pipeline sends statements in one round trip, which makes them one transaction.
func (s *Store) pipeline(ctx context.Context, durable bool, statements []statement) error {
	var batch pgx.Batch
	for _, st := range statements {
		batch.Queue(st.query, st.args...)
	}
	return s.connect(ctx, durable, func(ctx context.Context, conn *sql.Conn) error {
		return conn.Raw(func(raw any) error { return raw.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
	})
}
