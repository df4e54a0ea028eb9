package storage

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// The errors about documents.
var (
	// ErrNoRoom means that a tenant's documents would pass a limit.
	ErrNoRoom = errors.New("store: no room for the document")
	// ErrNoDocument means that a document was never stored, or has been erased.
	ErrNoDocument = errors.New("store: no such document")
)

// Documents is what uploads and the documents of collections have in common.
//
// A document is a name for a reading, and a reading is of a content. Documents of one
// tenant share both as far as they can. Each goes when nothing refers to it any more.
type Documents struct{ db *sqldb.DB }

// Document is an upload, or one of a collection.
type Document struct {
	ID   string
	Name string
	Size int64
	// Encoding is the one that its sender chose, if any.
	Encoding string
	// Stamp stands for the version of a file in an operator's folder.
	Stamp   string
	Added   time.Time
	Reading Reading
}

// NewDocument is a document that is to be stored.
type NewDocument struct {
	Name string
	// Encoding is the one that its sender chose, and DefaultEncoding the operator's.
	Encoding, DefaultEncoding string
	Content                   []byte
}

// ContentID returns the id of some bytes. It differs between tenants, who therefore
// share nothing, and cannot learn from it what another has.
func ContentID(tenant string, content []byte) string {
	const idBytes = 20
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", tenant)
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil)[:idBytes])
}

const (
	documentColumns = "d.id, d.name, d.size, d.encoding, d.stamp, d.added, " + readingColumns
	documentTables  = "shirabe_documents d JOIN shirabe_readings r ON r.num = d.reading"
)

// selectDocuments returns the documents d, with their readings r, that meet the
// conditions. ending may order and limit them.
func selectDocuments(ctx context.Context, tx *sql.Tx, where *sqldb.Conditions, ending string) ([]Document, error) {
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s %s", documentColumns, documentTables, where, ending)
	return sqldb.Collect(ctx, tx, sqldb.Bind(query, where.Args...), func(rows *sql.Rows, d *Document) error {
		var added int64
		own := []any{&d.ID, &d.Name, &d.Size, &d.Encoding, &d.Stamp, &added}
		err := rows.Scan(append(own, d.Reading.fields()...)...)
		d.Added = sqldb.Time(added)
		return err
	})
}

func readDocuments(ctx context.Context, db *sqldb.DB, where *sqldb.Conditions, ending string) (documents []Document, err error) {
	err = db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		documents, err = selectDocuments(ctx, tx, where, ending)
		return err
	})
	return documents, err
}

// Content returns the bytes that a tenant has under an id, or [ErrNoDocument].
func (ds *Documents) Content(ctx context.Context, tenant, id string) (content []byte, err error) {
	err = ds.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, "SELECT content FROM shirabe_contents WHERE id = $1 AND tenant = $2", id, sqldb.Text(tenant)).Scan(&content)
		if errors.Is(err, sql.ErrNoRows) {
			return errErased()
		}
		if err != nil {
			return err
		}
		content, err = appendBlob(ctx, tx, content, ofContent, id)
		return err
	})
	return content, err
}

func errErased() error { return sqldb.Refuse(ErrNoDocument, "the document has been erased") }

// A Revision differs from the one before whenever a set of documents has changed.
// That of an empty set is zero.
type Revision struct {
	Count int64 `json:"count"`
	Sum   int64 `json:"sum"`
}

// Revisions returns that of each of a tenant's collections, by its number. The
// uploads have the number 0.
func (ds *Documents) Revisions(ctx context.Context, tenant string) (map[int64]Revision, error) {
	query := sqldb.Bind(`
		SELECT coalesce(collection, 0), count(*), CAST(sum(num) AS BIGINT) FROM shirabe_documents
		WHERE tenant = $1 GROUP BY collection`, sqldb.Text(tenant))
	revisions := map[int64]Revision{}
	err := ds.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
			var collection int64
			var r Revision
			err := rows.Scan(&collection, &r.Count, &r.Sum)
			revisions[collection] = r
			return err
		})
	})
	return revisions, err
}

// Names returns the names of the documents that have each of some readings.
func (ds *Documents) Names(ctx context.Context, readings []int64) (map[int64][]string, error) {
	query := sqldb.Bind("SELECT DISTINCT reading, name FROM shirabe_documents WHERE reading IN " + sqldb.List(readings))
	names := map[int64][]string{}
	err := ds.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
			var reading int64
			var name string
			err := rows.Scan(&reading, &name)
			names[reading] = append(names[reading], name)
			return err
		})
	})
	return names, err
}

// Purge must follow the removal or replacement of documents. It erases the rest of
// their bytes, and wipes their traces from a SQLite file.
func (ds *Documents) Purge(ctx context.Context) error { return purge(ctx, ds.db) }

func purge(ctx context.Context, db *sqldb.DB) error {
	if err := purgeBlobs(ctx, db); err != nil {
		return err
	}
	return db.Wipe(ctx)
}

// A documentRow is a document as it is inserted.
type documentRow struct {
	tenant string
	// collection is not valid for an upload.
	collection   sql.NullInt64
	name, folded string
	size         int64
	// encoding is the chosen one, and readAs the one in force.
	encoding, readAs string
	stamp            string
	content          string
}

func (n NewDocument) row(tenant string) documentRow {
	row := documentRow{
		tenant:   sqldb.Text(tenant),
		name:     sqldb.Text(n.Name),
		size:     int64(len(n.Content)),
		encoding: n.Encoding,
		readAs:   n.Encoding,
		content:  ContentID(tenant, n.Content),
	}
	if row.readAs == "" {
		row.readAs = n.DefaultEncoding
	}
	return row
}

// lockDocuments makes the changes to one tenant's documents take turns. Without it,
// one could erase a content just as another began to share it.
func lockDocuments(ctx context.Context, db *sqldb.DB, tx *sql.Tx, tenant string) error {
	return db.Lock(ctx, tx, "documents of "+tenant)
}

// errNewContent ends the attempt to add a document without sending its bytes.
var errNewContent = errors.New("the content is not stored yet")

// addWithinQuota stores a row's content, unless it is there, and calls add, which must
// insert a document that has it. Nothing is changed if the tenant would then have more
// bytes than before, and more than quota.
func addWithinQuota(ctx context.Context, db *sqldb.DB, row documentRow, content []byte, quota int64, add sqldb.TxFunc) error {
	err := db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockDocuments(ctx, db, tx, row.tenant); err != nil {
			return err
		}
		exists, err := hasContent(ctx, tx, row.content)
		switch {
		case err != nil:
			return err
		case !exists:
			return errNewContent
		}
		return add(ctx, tx)
	})
	if !errors.Is(err, errNewContent) {
		return err
	}

	value, err := stage(ctx, db, content)
	defer value.settle(ctx, db)
	if err != nil {
		return err
	}
	return db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockDocuments(ctx, db, tx, row.tenant); err != nil {
			return err
		}
		usedBefore, err := usedBytes(ctx, tx, row.tenant)
		if err != nil {
			return err
		}
		if err := insertContent(ctx, tx, row, row.size, value); err != nil {
			return err
		}
		if err := add(ctx, tx); err != nil || usedBefore+row.size <= quota {
			return err
		}
		// The document may have replaced another.
		used, err := usedBytes(ctx, tx, row.tenant)
		if err == nil && used > max(quota, usedBefore) {
			return sqldb.Refuse(ErrNoRoom, "your documents would take more than %d bytes; remove some from collections, or delete runs that use some", quota)
		}
		return err
	})
}

func usedBytes(ctx context.Context, tx *sql.Tx, tenant string) (used int64, err error) {
	err = tx.QueryRowContext(ctx, "SELECT coalesce(max(bytes), 0) FROM shirabe_usage WHERE tenant = $1", tenant).Scan(&used)
	return used, err
}

// addUsage must follow each insertion and deletion of a content.
func addUsage(tenant string, bytes int64) sqldb.Statement {
	return sqldb.Bind("INSERT INTO shirabe_usage VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET bytes = shirabe_usage.bytes + $2", tenant, bytes)
}

func hasContent(ctx context.Context, tx *sql.Tx, id string) (exists bool, err error) {
	err = tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM shirabe_contents WHERE id = $1)", id).Scan(&exists)
	return exists, err
}

// insertContent stores the content of a row, unless it is there already. size is what
// counts against the quota. The tenant must be locked.
func insertContent(ctx context.Context, tx *sql.Tx, row documentRow, size int64, value staged) error {
	exists, err := hasContent(ctx, tx, row.content)
	if err != nil || exists {
		return err
	}
	insert := sqldb.Bind("INSERT INTO shirabe_contents (id, tenant, name, size, warning, created, content) VALUES ($1, $2, '', $3, '', $4, $5)",
		row.content, row.tenant, size, time.Now().UnixMilli(), value.head)
	if err := sqldb.ExecAll(ctx, tx, insert, addUsage(row.tenant, size)); err != nil {
		return err
	}
	return attach(ctx, tx, value, ofContent, row.content)
}

// insertDocument stores a row whose content is stored. The tenant must be locked.
func insertDocument(ctx context.Context, tx *sql.Tx, row documentRow) (Document, error) {
	id := "doc_" + strings.ToLower(rand.Text()[:16])
	extension := strings.ToLower(path.Ext(row.name))
	readAs := strings.ToLower(row.readAs)
	addReading := sqldb.Bind(`
		INSERT INTO shirabe_readings (content, extension, encoding) VALUES ($1, $2, $3)
		ON CONFLICT (content, extension, encoding) DO UPDATE SET status = 'reading', code = '', problem = '', edition = 0
		WHERE shirabe_readings.code = $4`, row.content, extension, readAs, CodeTooLarge)
	addDocument := sqldb.Bind(`
		INSERT INTO shirabe_documents (id, tenant, collection, name, folded, size, encoding, stamp, added, reading)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, (SELECT num FROM shirabe_readings WHERE content = $10 AND extension = $11 AND encoding = $12))`,
		id, row.tenant, row.collection, row.name, row.folded, row.size, row.encoding, row.stamp, time.Now().UnixMilli(), row.content, extension, readAs)
	if err := sqldb.ExecAll(ctx, tx, addReading, addDocument); err != nil {
		return Document{}, err
	}
	stored, err := selectDocuments(ctx, tx, sqldb.Where("d.id = ?", id), "")
	if err != nil {
		return Document{}, err
	}
	return stored[0], nil
}

// unlinkDocuments deletes the rows of the documents that meet the conditions, and
// returns their readings, for [eraseUnused].
func unlinkDocuments(ctx context.Context, tx *sql.Tx, where *sqldb.Conditions) (readings []int64, err error) {
	return sqldb.Numbers(ctx, tx, sqldb.Bind(fmt.Sprintf("DELETE FROM shirabe_documents WHERE %s RETURNING reading", where), where.Args...))
}

// eraseUnused erases those of some readings that no document has, and the contents
// that are then of no use.
func eraseUnused(ctx context.Context, tx *sql.Tx, readings []int64) error {
	if len(readings) == 0 {
		return nil
	}
	list := sqldb.List(readings)
	eraseContents := sqldb.Bind(`
		DELETE FROM shirabe_contents WHERE id IN (SELECT content FROM shirabe_readings WHERE num IN ` + list + `)
		AND NOT EXISTS (SELECT 1 FROM ` + documentTables + ` WHERE r.content = shirabe_contents.id) RETURNING tenant, size`)
	refunds, err := sqldb.Collect(ctx, tx, eraseContents, func(rows *sql.Rows, refund *sqldb.Statement) error {
		var tenant string
		var size int64
		err := rows.Scan(&tenant, &size)
		*refund = addUsage(tenant, -size)
		return err
	})
	if err != nil {
		return err
	}
	eraseReadings := sqldb.Bind(`
		DELETE FROM shirabe_readings WHERE num IN ` + list + `
		AND NOT EXISTS (SELECT 1 FROM shirabe_documents WHERE reading = shirabe_readings.num)`)
	return sqldb.ExecAll(ctx, tx, append(refunds, eraseReadings)...)
}

// eraseDocuments erases the documents that meet the conditions, with all that only
// they have, and returns how many. Their tenants must be locked.
func eraseDocuments(ctx context.Context, tx *sql.Tx, where *sqldb.Conditions) (int, error) {
	readings, err := unlinkDocuments(ctx, tx, where)
	if err != nil {
		return 0, err
	}
	return len(readings), eraseUnused(ctx, tx, readings)
}

// documentsPerTransaction keeps the erasure of many from holding up other writers.
const documentsPerTransaction = 16

// eraseAll is [eraseDocuments] for any number of one tenant's, a few at a time.
func eraseAll(ctx context.Context, db *sqldb.DB, tenant string, where *sqldb.Conditions) error {
	some := new(sqldb.Conditions)
	some.Add(fmt.Sprintf("num IN (SELECT num FROM shirabe_documents WHERE %s LIMIT %d)", where, documentsPerTransaction))
	some.Args = where.Args
	for {
		var erased int
		err := db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) (err error) {
			if err := lockDocuments(ctx, db, tx, tenant); err != nil {
				return err
			}
			erased, err = eraseDocuments(ctx, tx, some)
			return err
		})
		if err != nil || erased < documentsPerTransaction {
			return err
		}
	}
}
