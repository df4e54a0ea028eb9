package storage

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// Readings holds what documents read as, so that each is parsed by one process, once.
type Readings struct{ db *sqldb.DB }

// ReadingStatus says how far a document has been read.
type ReadingStatus string

// The values of a [ReadingStatus].
const (
	StatusReading ReadingStatus = "reading"
	StatusReady   ReadingStatus = "ready"
	StatusPartial ReadingStatus = "partial"
	StatusUnread  ReadingStatus = "unread"
)

// A Reading is a content as it reads with one extension and one encoding. No two ever
// have the same Num.
type Reading struct {
	Num     int64
	Content string
	// Extension may also be a whole name that ends with it.
	Extension string
	// Encoding is empty if none was given.
	Encoding string
	Outcome
}

// CodeTooLarge is the code of a document that hit a limit. That may have been one of time
// on a busy machine, so it is read again when it is sent again.
const CodeTooLarge = "too_large"

// Outcome is what came of reading a document.
type Outcome struct {
	Status ReadingStatus
	Pages  int
	// Problem says what could not be read, and Code what kind of problem that is.
	Problem, Code string
	Reader        Reader
}

// Reader stands for the program that read a document.
type Reader struct {
	// Edition rises with each change to what files read as.
	Edition int
	// Helpers counts what it had beside itself, such as the languages of OCR.
	Helpers int
}

// Serves reports whether a reader can take the outcome for its own. A weaker one always
// can, so that readers which differ do not undo each other's work.
func (o Outcome) Serves(r Reader) bool {
	if o.Reader.Edition != r.Edition {
		return o.Reader.Edition > r.Edition
	}
	return o.Status == StatusReady || o.Reader.Helpers >= r.Helpers
}

const readingColumns = "r.num, r.content, r.extension, r.encoding, r.status, r.pages, r.problem, r.code, r.edition, r.helpers"

// fields returns where to scan the [readingColumns].
func (r *Reading) fields() []any {
	return []any{&r.Num, &r.Content, &r.Extension, &r.Encoding, &r.Status, &r.Pages, &r.Problem, &r.Code, &r.Reader.Edition, &r.Reader.Helpers}
}

// Get returns one of a tenant's readings, or [ErrNoDocument].
func (rs *Readings) Get(ctx context.Context, tenant string, num int64) (r Reading, err error) {
	err = rs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return scanReading(ctx, tx, tenant, num, readingColumns, r.fields()...)
	})
	return r, err
}

// Parsed is [Readings.Get] with what [Claim.Finish] stored beside the outcome.
func (rs *Readings) Parsed(ctx context.Context, tenant string, num int64) (r Reading, parsed []byte, err error) {
	err = rs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := scanReading(ctx, tx, tenant, num, readingColumns+", r.parsed", append(r.fields(), &parsed)...)
		if err != nil {
			return err
		}
		parsed, err = appendBlob(ctx, tx, parsed, ofReading, num)
		return err
	})
	return r, parsed, err
}

func scanReading(ctx context.Context, tx *sql.Tx, tenant string, num int64, columns string, into ...any) error {
	query := "SELECT " + columns + " FROM shirabe_readings r JOIN shirabe_contents c ON c.id = r.content WHERE r.num = $1 AND c.tenant = $2"
	err := tx.QueryRowContext(ctx, query, num, sqldb.Text(tenant)).Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return errErased()
	}
	return err
}

// Unfinished returns the numbers of a tenant's readings that have no outcome yet.
func (rs *Readings) Unfinished(ctx context.Context, tenant string) (nums []int64, err error) {
	query := sqldb.Bind(`
		SELECT num FROM shirabe_readings r WHERE status = 'reading'
		AND (SELECT tenant FROM shirabe_contents WHERE id = r.content) = $1`, sqldb.Text(tenant))
	err = rs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		nums, err = sqldb.Numbers(ctx, tx, query)
		return err
	})
	return nums, err
}

// A Backlog is a tenant's collection that has documents to be read. The uploads are
// the collection with the number 0.
type Backlog struct {
	Tenant     string
	Collection Collection
}

// isWaiting holds for a reading r that has no outcome, and that nobody is working on.
func (rs *Readings) isWaiting() string { return "r.status = 'reading' AND r.expires < " + rs.db.Now() }

// Backlogs returns all that there are.
func (rs *Readings) Backlogs(ctx context.Context) (backlogs []Backlog, err error) {
	// CROSS JOIN has SQLite start from the few readings that wait.
	query := sqldb.Bind(`
		SELECT DISTINCT d.tenant, coalesce(c.num, 0), coalesce(c.name, ''), coalesce(c.offered, FALSE)
		FROM shirabe_readings r CROSS JOIN shirabe_documents d LEFT JOIN shirabe_collections c ON c.num = d.collection
		WHERE d.reading = r.num AND ` + rs.isWaiting())
	err = rs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		backlogs, err = sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, b *Backlog) error {
			return rows.Scan(&b.Tenant, &b.Collection.Num, &b.Collection.Name, &b.Collection.Offered)
		})
		return err
	})
	return backlogs, err
}

// Waiting returns the documents of a backlog, oldest first, up to a limit.
func (rs *Readings) Waiting(ctx context.Context, b Backlog, limit int) ([]Document, error) {
	where := sqldb.Where("d.tenant = ? AND coalesce(d.collection, 0) = ? AND "+rs.isWaiting(), b.Tenant, b.Collection.Num)
	return readDocuments(ctx, rs.db, where, fmt.Sprint("ORDER BY r.num LIMIT ", limit))
}

// A Claim is the right to parse a document. It runs out unless it is renewed.
type Claim struct {
	// Attempts counts the claims since the last outcome whose holders died, and this one.
	Attempts int

	db     *sqldb.DB
	num    int64
	holder string
}

// Claim returns nil if another holds the reading, or if its outcome is no longer that of r.
func (rs *Readings) Claim(ctx context.Context, r Reading) (*Claim, error) {
	c := &Claim{db: rs.db, num: r.Num, holder: rand.Text()}
	query := sqldb.Bind(`
		UPDATE shirabe_readings SET holder = $1, expires = `+rs.db.Now()+` + $2, attempts = attempts + 1
		WHERE num = $3 AND edition = $4 AND helpers = $5 AND expires < `+rs.db.Now()+` RETURNING attempts`,
		c.holder, c.Life().Milliseconds(), r.Num, r.Reader.Edition, r.Reader.Helpers)
	var attempts []int64
	err := rs.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) (err error) {
		attempts, err = sqldb.Numbers(ctx, tx, query)
		return err
	})
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	c.Attempts = int(attempts[0])
	return c, nil
}

// Life is how long a claim lasts from its last renewal.
func (c *Claim) Life() time.Duration { return c.db.Timing.Lease }

// Renew reports false if the claim has passed to another, or the reading is erased.
func (c *Claim) Renew(ctx context.Context) (isHeld bool, err error) {
	query := sqldb.Bind("UPDATE shirabe_readings SET expires = "+c.db.Now()+" + $1 WHERE num = $2 AND holder = $3 RETURNING num",
		c.Life().Milliseconds(), c.num, c.holder)
	err = c.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		renewed, err := sqldb.Numbers(ctx, tx, query)
		isHeld = len(renewed) > 0
		return err
	})
	return isHeld, err
}

// Finish stores an outcome and ends the claim. It does nothing if the claim is lost.
func (c *Claim) Finish(ctx context.Context, o Outcome, parsed []byte) error {
	value, err := stage(ctx, c.db, parsed)
	defer value.settle(ctx, c.db)
	if err != nil {
		return err
	}
	finish := sqldb.Bind(`
		UPDATE shirabe_readings SET status = $1, pages = $2, problem = $3, code = $4, edition = $5, helpers = $6, parsed = $7,
			attempts = 0, holder = '', expires = 0
		WHERE num = $8 AND holder = $9 RETURNING num`,
		string(o.Status), o.Pages, sqldb.Text(o.Problem), o.Code, o.Reader.Edition, o.Reader.Helpers, value.head, c.num, c.holder)
	return c.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		finished, err := sqldb.Numbers(ctx, tx, finish)
		if err != nil || len(finished) == 0 {
			return err
		}
		// An earlier reader may have left a copy.
		if _, err := tx.ExecContext(ctx, "UPDATE shirabe_blobs SET reading = NULL WHERE reading = $1", c.num); err != nil {
			return err
		}
		return attach(ctx, tx, value, ofReading, c.num)
	})
}

// Release ends the claim with no outcome, and does not count it as an attempt.
func (c *Claim) Release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.db.Timing.Release)
	defer cancel()
	return c.db.Exec(ctx, "UPDATE shirabe_readings SET attempts = attempts - 1, holder = '', expires = 0 WHERE num = $1 AND holder = $2", c.num, c.holder)
}
