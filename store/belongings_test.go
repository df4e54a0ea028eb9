package store

import (
	"context"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// TestWhatIsLeftBehindExpires covers the passing of time. Package server tests
// the rest of keys, uploads and tokens through its routes.
func TestWhatIsLeftBehindExpires(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, s := t.Context(), openStore(t, dsn)
		lease, err := s.Create(ctx, shirabe.Commit{Run: shirabe.RunInfo{ID: "stored", Status: shirabe.StatusDone, Created: time.Now(), Updated: time.Now()}})
		check(t, err)
		lease.Release()
		pass := func(d time.Duration) {
			millis := (d + time.Second).Milliseconds()
			check(t, s.db().Exec(ctx, "UPDATE shirabe_request_keys SET created = created - $1", millis))
			check(t, s.db().Exec(ctx, "UPDATE shirabe_documents SET added = added - $1", millis))
		}
		key := storage.RequestKey{Tenant: "acme", Name: "a"}
		wantRun := func(want string) {
			t.Helper()
			if got, err := s.parts().RequestKeys.Find(ctx, key); err != nil || got != want {
				t.Errorf("the key names the run %q (%v), want %q", got, err, want)
			}
		}
		queue := func(id string) error {
			return s.parts().Queue.Enqueue(storage.WithRequestKey(ctx, key), shirabe.StatusWaiting, func(ctx context.Context) error {
				lease, err := s.Create(ctx, shirabe.Commit{Run: shirabe.RunInfo{ID: id, Owner: "acme", Status: shirabe.StatusQueued}})
				if err == nil {
					lease.Release()
				}
				return err
			})
		}
		wantRun("")
		check(t, queue("first"))
		if queue("second") == nil {
			t.Error("a second run was queued with the same key")
		}
		wantRun("first")

		used, err := s.parts().Uploads.Add(ctx, "acme", storage.NewDocument{Name: "a", Content: []byte("a")}, 10)
		check(t, err)
		unused, err := s.parts().Uploads.Add(ctx, "acme", storage.NewDocument{Name: "b", Content: []byte("b")}, 10)
		check(t, err)
		useUpload(t, s, "stored", used)
		pass(24 * time.Hour)
		wantRun("")
		check(t, queue("later"))
		check(t, s.parts().RequestKeys.Expire(ctx))
		wantRun("later")
		check(t, s.parts().Uploads.Expire(ctx))
		_, err = s.parts().Uploads.Describe(ctx, "acme", unused.ID)
		wantError(t, err, storage.ErrNoDocument, "no document")
		_, err = s.parts().Uploads.Describe(ctx, "acme", used.ID)
		check(t, err)
	})
}
