package storage

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// ErrNoRoom means that a tenant's uploads would pass their quota.
var ErrNoRoom = errors.New("store: no room for the upload")

// unusedUploadLife is how long an upload is kept if no run uses it.
const unusedUploadLife = 24 * time.Hour

// Uploads holds the documents that tenants have sent. Each is kept until the last
// run that uses it is deleted, or for a day if none does.
type Uploads struct{ db *sqldb.DB }

// Upload describes one document.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Warning says why the document cannot be searched, if it cannot.
	Warning string `json:"warning,omitempty"`
}

// Add stores content under the Name and Warning of u. It returns [ErrNoRoom] if the
// tenant's uploads would then be over quota bytes.
func (us *Uploads) Add(ctx context.Context, tenant string, u Upload, content []byte, quota int64) (Upload, error) {
	tenant = sqldb.Text(tenant)
	u.ID = "doc_" + strings.ToLower(rand.Text()[:16])
	u.Size = int64(len(content))
	err := us.db.Write(ctx, sqldb.SurvivePowerLoss, func(ctx context.Context, tx *sql.Tx) error {
		if err := sqldb.ExecAll(ctx, tx, deleteUnusedUploads()); err != nil {
			return err
		}
		var used int64
		if err := tx.QueryRowContext(ctx, "SELECT coalesce(sum(size), 0) FROM shirabe_uploads WHERE tenant = $1", tenant).Scan(&used); err != nil {
			return err
		}
		if used+u.Size > quota {
			return sqldb.Refuse(ErrNoRoom, "your documents would take more than %d bytes; delete runs that use some", quota)
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO shirabe_uploads (id, tenant, name, size, warning, created, content) VALUES ($1, $2, $3, $4, $5, $6, $7)",
			u.ID, tenant, sqldb.Text(u.Name), u.Size, sqldb.Text(u.Warning), time.Now().UnixMilli(), content)
		return err
	})
	return u, err
}

// Describe returns one of a tenant's uploads. Any other id is a [shirabe.ErrInvalid].
func (us *Uploads) Describe(ctx context.Context, tenant, id string) (Upload, error) {
	u := Upload{ID: id}
	err := us.scan(ctx, tenant, id, "name, size, warning", &u.Name, &u.Size, &u.Warning)
	return u, err
}

// Content returns the bytes of what [Uploads.Describe] describes.
func (us *Uploads) Content(ctx context.Context, tenant, id string) (content []byte, err error) {
	err = us.scan(ctx, tenant, id, "content", &content)
	return content, err
}

func (us *Uploads) scan(ctx context.Context, tenant, id, columns string, into ...any) error {
	query := "SELECT " + columns + " FROM shirabe_uploads WHERE id = $1 AND tenant = $2"
	return us.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, query, sqldb.Text(id), sqldb.Text(tenant)).Scan(into...)
		if errors.Is(err, sql.ErrNoRows) {
			return sqldb.Invalid("there is no document %.40q; upload it again", id)
		}
		return err
	})
}

// Use keeps uploads for as long as a run is kept.
func (us *Uploads) Use(ctx context.Context, runID string, uploads []Upload) error {
	if len(uploads) == 0 {
		return nil
	}
	var batch []sqldb.Statement
	for _, u := range uploads {
		batch = append(batch, sqldb.Bind(`
			INSERT INTO shirabe_run_uploads (run, upload)
			SELECT r.num, u.id FROM shirabe_runs r, shirabe_uploads u WHERE r.id = $1 AND u.id = $2 ON CONFLICT DO NOTHING`, runID, u.ID))
	}
	return us.db.Commit(ctx, sqldb.SurviveCrash, batch...)
}

// Expire erases the uploads that no run has used within a day.
func (us *Uploads) Expire(ctx context.Context) error {
	return us.db.Commit(ctx, sqldb.SurviveCrash, deleteUnusedUploads())
}

func deleteUnusedUploads() sqldb.Statement {
	return sqldb.Bind("DELETE FROM shirabe_uploads WHERE created < $1 AND NOT EXISTS (SELECT 1 FROM shirabe_run_uploads WHERE upload = id)",
		time.Now().Add(-unusedUploadLife).UnixMilli())
}

// deleteUploadsOf erases the uploads that only these runs use. It must come before
// the deletion of the runs.
func deleteUploadsOf(runs []int64) sqldb.Statement {
	list := sqldb.List(runs)
	return sqldb.Bind(`
		DELETE FROM shirabe_uploads WHERE id IN (SELECT upload FROM shirabe_run_uploads WHERE run IN ` + list + `)
		AND NOT EXISTS (SELECT 1 FROM shirabe_run_uploads WHERE upload = id AND run NOT IN ` + list + ")")
}
