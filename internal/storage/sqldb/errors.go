package sqldb

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/shirabe-agent/shirabe"
)

// The reasons why a database is refused. Package store gives them to users.
var (
	ErrDamaged = errors.New("it is damaged or is not a database, and was left as it is; restore it from a backup, or use another file")
	ErrForeign = errors.New("it is another program's database, and was left as it is; use another file")
	ErrNewer   = errors.New("it is from a newer version of shirabe, and was left as it is; upgrade shirabe")
)

// Refusal is an error of the request and not of the database. It matches its
// kind without repeating that error's text.
type Refusal struct {
	kind error
	text string
}

func (e *Refusal) Error() string { return "store: " + e.text }
func (e *Refusal) Unwrap() error { return e.kind }

// Refuse returns a [Refusal] that matches kind.
func Refuse(kind error, format string, args ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}

// Invalid returns a [Refusal] that matches [shirabe.ErrInvalid].
func Invalid(format string, args ...any) error { return Refuse(shirabe.ErrInvalid, format, args...) }

// explain names the database in an error that came from it.
func (db *DB) explain(err error) error {
	if _, refused := errors.AsType[*Refusal](err); refused || err == nil {
		return err
	}
	switch sqliteCode(err) {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		err = fmt.Errorf("%w (%w)", ErrDamaged, err)
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		err = fmt.Errorf("%w; check that the disk has room", err)
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		err = fmt.Errorf("%w; check that you may write to the file and its folder", err)
	}
	return fmt.Errorf("store: %s: %w", db.Name, err)
}

// sqliteCode returns the primary result code in err, or 0.
func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// BrokeConstraint reports whether a statement failed on a constraint of the schema.
func BrokeConstraint(err error) bool {
	const integrityViolation = "23"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(e.Code, integrityViolation)
	}
	return sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT
}
