package storage

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// MaxCollectionSize is how many documents one collection can have.
const MaxCollectionSize = 50_000

// FoldName returns a document's name as it is compared. A name is one with another
// that a desktop's disk would take for it. Width counts, unlike in a collection's name,
// since a document that is taken for another replaces it.
func (c Collection) FoldName(name string) string {
	name = sqldb.Text(name)
	if c.Offered {
		return name // its folder has decided what is one file
	}
	return strings.ToLower(norm.NFC.String(name))
}

// DocumentFilter chooses some of a collection's documents. The zero value chooses all.
type DocumentFilter struct {
	// After is the name of the last document that is not wanted.
	After  string
	Status ReadingStatus
	Limit  int
}

// Documents lists those of a collection in order of name.
func (cs *Collections) Documents(ctx context.Context, c Collection, f DocumentFilter) ([]Document, error) {
	where := sqldb.Where("d.collection = ? AND d.folded > ?", c.Num, c.FoldName(f.After))
	where.Equal("r.status", string(f.Status))
	ending := "ORDER BY d.folded"
	if f.Limit > 0 {
		ending += fmt.Sprint(" LIMIT ", f.Limit)
	}
	return readDocuments(ctx, cs.db, where, ending)
}

// Document returns the one that has a name, or [ErrNoDocument].
func (cs *Collections) Document(ctx context.Context, c Collection, name string) (d Document, err error) {
	err = cs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		d, err = c.document(ctx, tx, name)
		return err
	})
	return d, err
}

func (c Collection) document(ctx context.Context, tx *sql.Tx, name string) (Document, error) {
	found, err := selectDocuments(ctx, tx, c.whereNamed(name), "")
	if err != nil {
		return Document{}, err
	}
	if len(found) == 0 {
		return Document{}, c.noDocument(name)
	}
	return found[0], nil
}

func (c Collection) whereNamed(name string) *sqldb.Conditions {
	return sqldb.Where("collection = ? AND folded = ?", c.Num, c.FoldName(name))
}

func (c Collection) noDocument(name string) error {
	return sqldb.Refuse(ErrNoDocument, "the collection %q has no document %.100q", c.Name, name)
}

// CheckRoom returns [ErrNoRoom] if a collection has [MaxCollectionSize] documents, and
// none of them has that name.
func (cs *Collections) CheckRoom(ctx context.Context, c Collection, name string) error {
	return cs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var others int
		err := tx.QueryRowContext(ctx, "SELECT count(*) FROM shirabe_documents WHERE collection = $1 AND folded != $2", c.Num, c.FoldName(name)).Scan(&others)
		if err == nil && others >= MaxCollectionSize {
			return sqldb.Refuse(ErrNoRoom, "the collection has %d documents, which is the most; make another", MaxCollectionSize)
		}
		return err
	})
}

// Put stores a document in place of any with its name, and reports whether there was
// one. It returns [ErrNoRoom] if the tenant's documents would then be over quota bytes.
func (cs *Collections) Put(ctx context.Context, tenant string, c Collection, n NewDocument, quota int64) (stored Document, replaced bool, err error) {
	row := n.row(tenant)
	err = addWithinQuota(ctx, cs.db, row, n.Content, quota, func(ctx context.Context, tx *sql.Tx) (err error) {
		stored, replaced, err = c.put(ctx, tx, row)
		return err
	})
	return stored, replaced, err
}

// put inserts a row in place of any with its name. The tenant must be locked.
func (c Collection) put(ctx context.Context, tx *sql.Tx, row documentRow) (stored Document, replaced bool, err error) {
	var exists bool
	err = tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM shirabe_collections WHERE num = $1 AND tenant = $2)", c.Num, row.tenant).Scan(&exists)
	if err != nil {
		return Document{}, false, err
	}
	if !exists {
		return Document{}, false, NoCollection(c.Name)
	}
	readings, err := unlinkDocuments(ctx, tx, c.whereNamed(row.name))
	if err != nil {
		return Document{}, false, err
	}
	row.collection = sql.NullInt64{Int64: c.Num, Valid: true}
	row.folded = c.FoldName(row.name)
	stored, err = insertDocument(ctx, tx, row)
	if err != nil {
		return Document{}, false, err
	}
	// This comes last, so that the new document keeps what it shares with the old.
	return stored, len(readings) > 0, eraseUnused(ctx, tx, readings)
}

// SetEncoding has a document read with another encoding or, if that is empty, with
// the default.
func (cs *Collections) SetEncoding(ctx context.Context, tenant string, c Collection, name, encoding, defaultEncoding string) (stored Document, err error) {
	tenant = sqldb.Text(tenant)
	err = cs.db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockDocuments(ctx, cs.db, tx, tenant); err != nil {
			return err
		}
		old, err := c.document(ctx, tx, name)
		if err != nil {
			return err
		}
		row := documentRow{tenant: tenant, name: old.Name, size: old.Size, content: old.Reading.Content}
		row.encoding = encoding
		row.readAs = cmp.Or(encoding, defaultEncoding)
		stored, _, err = c.put(ctx, tx, row)
		return err
	})
	return stored, err
}

// Remove erases a document, or returns [ErrNoDocument].
func (cs *Collections) Remove(ctx context.Context, tenant string, c Collection, name string) error {
	return cs.db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockDocuments(ctx, cs.db, tx, sqldb.Text(tenant)); err != nil {
			return err
		}
		erased, err := eraseDocuments(ctx, tx, c.whereNamed(name))
		if err == nil && erased == 0 {
			return c.noDocument(name)
		}
		return err
	})
}
