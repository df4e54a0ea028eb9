package storage

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// ErrNoCollection means that a tenant has no collection of that name.
var ErrNoCollection = errors.New("store: no such collection")

// MaxCollections is how many one tenant can make.
const MaxCollections = 1000

// Collections holds tenants' named sets of documents. Their names are compared without
// regard to case, width or spacing.
type Collections struct{ db *sqldb.DB }

// Collection is one of a tenant's.
type Collection struct {
	Num  int64
	Name string
	// Offered is set if it stands for a folder of the operator's. The bytes of its
	// documents are then in that folder, and not here.
	Offered bool
}

// FoldCollectionName returns a collection's name as it is compared.
func FoldCollectionName(name string) string {
	return strings.Join(strings.Fields(fold(sqldb.Text(name))), " ")
}

// NoCollection returns an [ErrNoCollection] that names it.
func NoCollection(name string) error {
	return sqldb.Refuse(ErrNoCollection, "there is no collection %.100q", name)
}

// List returns a tenant's collections in order of name. Where an offered one has the
// name of one of the tenant's own, it comes second.
func (cs *Collections) List(ctx context.Context, tenant string) ([]Collection, error) {
	return cs.find(ctx, sqldb.Where("tenant = ?", sqldb.Text(tenant)))
}

// Named is [Collections.List] for those that have a name.
func (cs *Collections) Named(ctx context.Context, tenant, name string) ([]Collection, error) {
	return cs.find(ctx, sqldb.Where("tenant = ? AND folded = ?", sqldb.Text(tenant), FoldCollectionName(name)))
}

func (cs *Collections) find(ctx context.Context, where *sqldb.Conditions) (found []Collection, err error) {
	query := sqldb.Bind("SELECT num, name, offered FROM shirabe_collections WHERE "+where.String()+" ORDER BY folded, offered", where.Args...)
	err = cs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		found, err = sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, c *Collection) error { return rows.Scan(&c.Num, &c.Name, &c.Offered) })
		return err
	})
	return found, err
}

// Create makes a collection of the tenant's own, unless it has one of that name.
func (cs *Collections) Create(ctx context.Context, tenant, name string) (c Collection, err error) {
	tenant = sqldb.Text(tenant)
	err = cs.db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err := lockDocuments(ctx, cs.db, tx, tenant); err != nil {
			return err
		}
		c, err = putCollection(ctx, tx, tenant, name, false)
		if err != nil {
			return err
		}
		var count int
		err = tx.QueryRowContext(ctx, "SELECT count(*) FROM shirabe_collections WHERE tenant = $1 AND NOT offered", tenant).Scan(&count)
		if err == nil && count > MaxCollections {
			return sqldb.Refuse(ErrNoRoom, "you have %d collections, which is the most; delete one", MaxCollections)
		}
		return err
	})
	return c, err
}

// putCollection inserts a collection, or notes that it has been seen again.
func putCollection(ctx context.Context, tx *sql.Tx, tenant, name string, offered bool) (Collection, error) {
	c := Collection{Offered: offered}
	name = sqldb.Text(name)
	err := tx.QueryRowContext(ctx, `
		INSERT INTO shirabe_collections (tenant, name, folded, offered, seen) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, folded, offered) DO UPDATE SET seen = excluded.seen RETURNING num, name`,
		tenant, name, FoldCollectionName(name), offered, time.Now().UnixMilli()).Scan(&c.Num, &c.Name)
	return c, err
}

// Delete erases a collection and its documents. If it fails, some may be left.
func (cs *Collections) Delete(ctx context.Context, tenant string, c Collection) error {
	tenant = sqldb.Text(tenant)
	itsDocuments := sqldb.Where("collection = ?", c.Num)
	if err := eraseAll(ctx, cs.db, tenant, itsDocuments); err != nil {
		return err
	}
	return cs.db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockDocuments(ctx, cs.db, tx, tenant); err != nil {
			return err
		}
		// Some may have been added meanwhile.
		if _, err := eraseDocuments(ctx, tx, itsDocuments); err != nil {
			return err
		}
		return sqldb.ExecAll(ctx, tx, sqldb.Bind("DELETE FROM shirabe_collections WHERE num = $1", c.Num))
	})
}

// Tally counts the documents of a collection.
type Tally struct {
	Documents int
	// Size is in bytes.
	Size int64
	// Reading counts those that have yet to be read, and Unread those that cannot be.
	Reading, Unread int
}

// Tallies returns that of each of a tenant's collections, by its number.
func (cs *Collections) Tallies(ctx context.Context, tenant string) (map[int64]Tally, error) {
	query := sqldb.Bind(`
		SELECT d.collection, count(*), CAST(sum(d.size) AS BIGINT), count(*) FILTER (WHERE r.status = 'reading'), count(*) FILTER (WHERE r.status = 'unread')
		FROM `+documentTables+` WHERE d.tenant = $1 AND d.collection IS NOT NULL GROUP BY d.collection`, sqldb.Text(tenant))
	tallies := map[int64]Tally{}
	err := cs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
			var collection int64
			var t Tally
			err := rows.Scan(&collection, &t.Documents, &t.Size, &t.Reading, &t.Unread)
			tallies[collection] = t
			return err
		})
	})
	return tallies, err
}
