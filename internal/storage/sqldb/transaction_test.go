package sqldb

import (
	"context"
	"database/sql"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
)

func TestOwnersTakeTurnsToWrite(t *testing.T) {
	db, err := Connect(filepath.Join(t.TempDir(), "runs.db"), DefaultTiming())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	writing, err := db.writeTurns.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	var order string
	var writers sync.WaitGroup
	for i, owner := range "aaaaab" {
		writers.Go(func() {
			err := db.Write(fair.WithOwner(t.Context(), string(owner)), SurviveCrash, func(context.Context, *sql.Tx) error {
				order += string(owner)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
		for db.writeTurns.Waiting() <= i {
			time.Sleep(time.Millisecond)
		}
	}
	writing.Release()
	writers.Wait()
	if want := "abaaaa"; order != want {
		t.Errorf("the owners wrote in the order %s, want %s", order, want)
	}
}
