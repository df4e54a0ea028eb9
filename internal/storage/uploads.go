package storage

import (
	"context"
	"database/sql"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// unusedUploadLife is how long an upload is kept if no run uses it.
const unusedUploadLife = 24 * time.Hour

// Uploads holds the documents that tenants have sent for single runs. Each is kept
// until the last run that uses it is deleted, or for a day if none does.
type Uploads struct{ db *sqldb.DB }

// Upload is what a run stores of one.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Warning says why the document cannot be searched, or not all of it.
	Warning     string `json:"warning,omitempty"`
	WarningCode string `json:"warning_code,omitempty"`
}

// Add stores an upload. It returns [ErrNoRoom] if the tenant's documents would then
// be over quota bytes.
func (us *Uploads) Add(ctx context.Context, tenant string, n NewDocument, quota int64) (stored Document, err error) {
	row := n.row(tenant)
	err = addWithinQuota(ctx, us.db, row, n.Content, quota, func(ctx context.Context, tx *sql.Tx) (err error) {
		stored, err = insertDocument(ctx, tx, row)
		return err
	})
	return stored, err
}

// Describe returns one of a tenant's uploads. Any other id is [ErrNoDocument].
func (us *Uploads) Describe(ctx context.Context, tenant, id string) (Document, error) {
	where := sqldb.Where("d.id = ? AND d.tenant = ? AND d.collection IS NULL", sqldb.Text(id), sqldb.Text(tenant))
	found, err := readDocuments(ctx, us.db, where, "")
	if err != nil {
		return Document{}, err
	}
	if len(found) == 0 {
		return Document{}, sqldb.Refuse(ErrNoDocument, "there is no document %.40q; upload it again", id)
	}
	return found[0], nil
}

type uploadsKey struct{}

// WithUploads returns a context in which the commit of [Queue.Enqueue] also has uploads
// kept for as long as the run is. So no run is without them, and a message that is
// refused keeps none.
func WithUploads(ctx context.Context, uploads []Upload) context.Context {
	return context.WithValue(ctx, uploadsKey{}, uploads)
}

// useUploads gives a run the uploads in ctx.
func useUploads(ctx context.Context, run int64) (batch []sqldb.Statement) {
	uploads, _ := ctx.Value(uploadsKey{}).([]Upload)
	for _, u := range uploads {
		batch = append(batch, sqldb.Bind(`
			INSERT INTO shirabe_run_documents (run, document)
			SELECT r.num, d.num FROM shirabe_runs r, shirabe_documents d WHERE r.num = $1 AND d.id = $2 ON CONFLICT DO NOTHING`, run, u.ID))
	}
	return batch
}

// Expire erases the uploads that no run has used within a day, and the bytes that a
// killed process was writing or erasing.
func (us *Uploads) Expire(ctx context.Context) error {
	const isUnused = "collection IS NULL AND added < ? AND NOT EXISTS (SELECT 1 FROM shirabe_run_documents WHERE document = num)"
	before := time.Now().Add(-unusedUploadLife).UnixMilli()
	var tenants []string
	err := us.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		tenants, err = tenantsOf(ctx, tx, sqldb.Where(isUnused, before))
		return err
	})
	if err != nil {
		return err
	}
	if len(tenants) == 0 {
		return purgeBlobs(ctx, us.db)
	}
	for _, tenant := range tenants {
		if err := eraseAll(ctx, us.db, tenant, sqldb.Where(isUnused+" AND tenant = ?", before, tenant)); err != nil {
			return err
		}
	}
	return purge(ctx, us.db)
}

// tenantsOf returns, in order, those who have a document that meets the conditions.
func tenantsOf(ctx context.Context, tx *sql.Tx, where *sqldb.Conditions) ([]string, error) {
	query := sqldb.Bind("SELECT DISTINCT tenant FROM shirabe_documents WHERE "+where.String()+" ORDER BY tenant", where.Args...)
	return sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, tenant *string) error { return rows.Scan(tenant) })
}

// eraseUploadsOf erases the uploads that only these runs use. It must come before
// the deletion of the runs.
func eraseUploadsOf(ctx context.Context, db *sqldb.DB, tx *sql.Tx, runs []int64) error {
	list := sqldb.List(runs)
	isUsed := "num IN (SELECT document FROM shirabe_run_documents WHERE run IN " + list + ")"
	tenants, err := tenantsOf(ctx, tx, sqldb.Where(isUsed))
	if err != nil || len(tenants) == 0 {
		return err
	}
	for _, tenant := range tenants {
		if err := lockDocuments(ctx, db, tx, tenant); err != nil {
			return err
		}
	}
	isUsedByNoOther := "NOT EXISTS (SELECT 1 FROM shirabe_run_documents WHERE document = num AND run NOT IN " + list + ")"
	_, err = eraseDocuments(ctx, tx, sqldb.Where(isUsed+" AND "+isUsedByNoOther))
	return err
}
