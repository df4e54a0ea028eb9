// Package index keeps passages in a SQLite file. It ranks them as evidence.Rank
// does, and also by their headings, their page and their document's identity. It
// knows documents only by name; package files fills it from a folder.
//
// SQLite supplies transactions and locking between processes. The postings are
// packed into blocks here, not kept by FTS5, so that a query can weigh its terms
// and score the common ones in nanoseconds a passage.
package index

import (
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/shirabe-agent/shirabe/internal/sqlitefile"
)

// Format changes whenever the tables or the terms do. Make it part of the
// file's name, so that no version of a program opens another's index.
const Format = "3"

// Passages are written in segments, which never change except that a removed
// passage gets a length of zero. The id of a passage, or of a block of postings,
// is that of its segment followed by its own number; see [rowID].
const schema = `
CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, stamp INTEGER NOT NULL,
	problem TEXT NOT NULL, title TEXT NOT NULL, pages INTEGER NOT NULL, masked INTEGER NOT NULL, date TEXT NOT NULL, identity TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, document INTEGER NOT NULL,
	page INTEGER NOT NULL, line INTEGER NOT NULL, start INTEGER NOT NULL, starts_page INTEGER NOT NULL, wording BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS passages_by_document ON passages (document);
CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY AUTOINCREMENT, blocks INTEGER NOT NULL,
	size INTEGER NOT NULL, live INTEGER NOT NULL, roster BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS blocks (id INTEGER PRIMARY KEY, postings BLOB NOT NULL);`

// The journal protects the file from a kill. Nothing is synced, since an index
// that a power cut damages can be built again. Removed text is overwritten.
const settings = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=synchronous(off)" +
	"&_pragma=secure_delete(on)&_pragma=page_size(8192)"

// A Document is what [Index.Update] stores.
type Document struct {
	Name string
	State
	Date string
	// Identity is the words that say which document it is, such as its title and
	// its file's name. They are searched as part of each passage.
	Identity string
	Passages []Passage
}

// State tells a caller whether a document must be read again, and what it is.
type State struct {
	// Stamp stands for the version that was read.
	Stamp int64
	// Problem is why the document has no passages, or lacks some.
	Problem string
	Title   string
	// Pages is zero for a document that has none.
	Pages int
	// Masked counts the secrets that were taken out of it.
	Masked int
}

// Index is safe for concurrent use, and several processes can share its file.
type Index struct {
	db *sql.DB
}

// Open opens the index at path, or creates one that only its owner can read.
// With an empty path it makes a temporary one, which no exit leaves behind.
func Open(path string) (*Index, error) {
	name := "file:"
	if path != "" {
		var err error
		name, err = sqlitefile.Prepare(path)
		if err != nil {
			return nil, err
		}
	}
	db, err := sql.Open("sqlite", name+"?"+settings)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // a temporary database belongs to its connection
	if _, err := db.Exec(schema); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the index: %w", err), db.Close())
	}
	return &Index{db}, nil
}

// Close releases the file.
func (x *Index) Close() error { return x.db.Close() }

// Bytes returns the size of its file.
func (x *Index) Bytes() (size int64, err error) {
	err = x.db.QueryRow(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size)
	return size, err
}

// States returns the state of each document, by name.
func (x *Index) States() (map[string]State, error) {
	states := map[string]State{}
	var name string
	var s State
	rows, err := x.db.Query(`SELECT name, stamp, problem, title, pages, masked FROM documents`)
	if err != nil {
		return nil, err
	}
	return states, scanEach(rows, []any{&name, &s.Stamp, &s.Problem, &s.Title, &s.Pages, &s.Masked}, func() error {
		states[name] = s
		return nil
	})
}

var errDamaged = errors.New("the index is damaged")

// IsDamage reports whether err means that the file must be deleted and built
// again, as opposed to being locked, read-only or on a full disk.
func IsDamage(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT:
			return true
		}
	}
	return errors.Is(err, errDamaged) || errors.Is(err, sql.ErrNoRows)
}

// scanEach scans each row into dest and calls visit. It closes rows.
func scanEach(rows *sql.Rows, dest []any, visit func() error) error {
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}
