package storage

import (
	"context"
	"database/sql"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// withdrawnOfferLife is how long what was read of a folder outlives its last offer.
const withdrawnOfferLife = 24 * time.Hour

// Offer returns the collection that stands for a folder of the operator's, and makes
// it if need be. It must be called at least once a day, or [Collections.Expire] takes
// the offer for withdrawn.
func (cs *Collections) Offer(ctx context.Context, tenant, name string) (c Collection, err error) {
	err = cs.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) (err error) {
		c, err = putCollection(ctx, tx, sqldb.Text(tenant), name, true)
		return err
	})
	return c, err
}

// OfferedFile is a file in an operator's folder.
type OfferedFile struct {
	Name string
	Size int64
	// Stamp changes when the file is written to.
	Stamp string
	// Content is the id of its bytes, which are not stored and take no quota.
	Content string
}

// PutOffered notes files, each in place of any with its name.
func (cs *Collections) PutOffered(ctx context.Context, tenant string, c Collection, files []OfferedFile) error {
	tenant = sqldb.Text(tenant)
	return cs.db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockDocuments(ctx, cs.db, tx, tenant); err != nil {
			return err
		}
		for _, f := range files {
			row := documentRow{tenant: tenant, name: f.Name, size: f.Size, stamp: f.Stamp, content: f.Content}
			if err := insertContent(ctx, tx, row, 0, staged{head: []byte{}}); err != nil {
				return err
			}
			if _, _, err := c.put(ctx, tx, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// Expire erases what was read of the folders that no process has offered for a day.
func (cs *Collections) Expire(ctx context.Context) error {
	query := sqldb.Bind("SELECT tenant, num FROM shirabe_collections WHERE offered AND seen < $1", time.Now().Add(-withdrawnOfferLife).UnixMilli())
	type offer struct {
		tenant     string
		collection Collection
	}
	var withdrawn []offer
	err := cs.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		withdrawn, err = sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, o *offer) error { return rows.Scan(&o.tenant, &o.collection.Num) })
		return err
	})
	if err != nil || len(withdrawn) == 0 {
		return err
	}
	for _, o := range withdrawn {
		if err := cs.Delete(ctx, o.tenant, o.collection); err != nil {
			return err
		}
	}
	return purge(ctx, cs.db)
}
