package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

const noQuota = 1 << 40

func number(t *testing.T, s *Store, query string) (n int64) {
	t.Helper()
	check(t, s.db().Read(t.Context(), func(ctx context.Context, tx *sql.Tx) error { return tx.QueryRowContext(ctx, query).Scan(&n) }))
	return n
}

func wantNoDocumentRows(t *testing.T, s *Store) {
	t.Helper()
	for _, table := range []string{"documents", "readings", "contents", "blobs", "pieces", "usage WHERE bytes != 0"} {
		if n := number(t, s, "SELECT count(*) FROM shirabe_"+table); n > 0 {
			t.Errorf("%d rows are left in %s", n, table)
		}
	}
}

// Two processes add and remove the same few contents, so one often erases what the other
// is about to share.
func TestDocumentsThatShareContentsComeAndGo(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, stores := t.Context(), []*Store{openStore(t, dsn), openStore(t, dsn)}
		c, err := stores[0].parts().Collections.Create(ctx, "acme", "notes")
		check(t, err)
		var writers sync.WaitGroup
		for i := range 4 {
			writers.Go(func() {
				parts, random := stores[i%2].parts(), rand.New(rand.NewPCG(1, uint64(i)))
				for range 15 {
					n := storage.NewDocument{Name: fmt.Sprint(i, ".md"), Content: bytes.Repeat([]byte("x"), 1+random.IntN(2))}
					d, _, putErr := parts.Collections.Put(ctx, "acme", c, n, noQuota)
					content, getErr := parts.Documents.Content(ctx, "acme", d.Reading.Content)
					var removeErr error
					if random.IntN(2) == 0 {
						removeErr = parts.Collections.Remove(ctx, "acme", c, n.Name)
					}
					if err := errors.Join(putErr, getErr, removeErr); err != nil || !bytes.Equal(content, n.Content) {
						t.Errorf("got %q, want %q: %v", content, n.Content, err)
					}
				}
			})
		}
		writers.Wait()
		check(t, stores[0].parts().Collections.Delete(ctx, "acme", c))
		wantNoDocumentRows(t, stores[0])
	})
}

func TestLongDocumentsAreKeptInPieces(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, s := t.Context(), openStore(t, dsn)
		parts := s.parts()
		long := make([]byte, 2<<20+1)
		_, _ = rand.NewChaCha8([32]byte{}).Read(long) // it never fails
		for _, content := range [][]byte{long[:1<<20], long} {
			d, err := parts.Uploads.Add(ctx, "acme", storage.NewDocument{Name: "a.pdf", Content: content}, noQuota)
			check(t, err)
			claim, err := parts.Readings.Claim(ctx, d.Reading)
			check(t, err)
			check(t, claim.Finish(ctx, storage.Outcome{Status: storage.StatusReady}, content))
			stored, err := parts.Documents.Content(ctx, "acme", d.Reading.Content)
			check(t, err)
			_, parsed, err := parts.Readings.Parsed(ctx, "acme", d.Reading.Num)
			check(t, err)
			if !bytes.Equal(stored, content) || !bytes.Equal(parsed, content) {
				t.Errorf("%d bytes came back as %d, and as %d parsed", len(content), len(stored), len(parsed))
			}
		}
		_, err := parts.Uploads.Add(ctx, "acme", storage.NewDocument{Name: "b.pdf", Content: long[1:]}, 4<<20)
		wantError(t, err, storage.ErrNoRoom)
		if n := number(t, s, "SELECT count(*) FROM shirabe_pieces"); n != 4 {
			t.Errorf("there are %d pieces, want two of the content, two of its copy, and none of the one that was refused", n)
		}

		const day = 25 * 60 * 60 * 1000
		exec(t, s, "INSERT INTO shirabe_blobs (spared) VALUES (1)") // as a killed process leaves one
		exec(t, s, fmt.Sprint("UPDATE shirabe_documents SET added = added - ", day))
		check(t, parts.Uploads.Expire(ctx))
		wantNoDocumentRows(t, s)
	})
}

// writeFixtureDocuments adds a collection, and an upload that a run uses.
func writeFixtureDocuments(t *testing.T, s *Store) {
	ctx, parts := t.Context(), s.parts()
	c, err := parts.Collections.Create(ctx, "finished", "社内 規程")
	check(t, err)
	rules := storage.NewDocument{Name: "規程.txt", Encoding: "shift_jis", Content: []byte("\x8c\x6f\x94\xef")}
	_, _, err = parts.Collections.Put(ctx, "finished", c, rules, noQuota)
	check(t, err)
	upload, err := parts.Uploads.Add(ctx, "finished", rules, noQuota)
	check(t, err)
	runs, err := s.Runs(ctx, Filter{Owner: "finished"})
	check(t, err)
	useUpload(t, s, runs[0].ID, upload)
}

// useUpload gives an upload to a run that did not come through the queue.
func useUpload(t *testing.T, s *Store, runID string, upload storage.Document) {
	t.Helper()
	check(t, s.db().Exec(t.Context(), `
		INSERT INTO shirabe_run_documents (run, document)
		SELECT r.num, d.num FROM shirabe_runs r, shirabe_documents d WHERE r.id = $1 AND d.id = $2`, runID, upload.ID))
}

func TestFormat4KeepsItsDocuments(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx, s := t.Context(), openFixture(t, "v4", dsn)
		parts := s.parts()
		_, err := s.Delete(ctx, Selection{Owner: "finished"})
		check(t, err)
		named, err := parts.Collections.Named(ctx, "finished", "社内　規程")
		check(t, err)
		d, err := parts.Collections.Document(ctx, named[0], "規程.TXT")
		check(t, err)
		content, err := parts.Documents.Content(ctx, "finished", d.Reading.Content)
		check(t, err)
		if string(content) != "\x8c\x6f\x94\xef" || d.Reading.Encoding != "shift_jis" || d.Reading.Content != storage.ContentID("finished", content) {
			t.Errorf("got %+v with %q", d, content)
		}
		check(t, parts.Collections.Delete(ctx, "finished", named[0]))
		wantNoDocumentRows(t, s)
	})
}
