package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

func TestOwnersTakeTurnsToWrite(t *testing.T) {
	db, err := Connect(filepath.Join(t.TempDir(), "runs.db"), DefaultTiming())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	writing, err := db.writeTurns.places.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	var order []rune
	var writers sync.WaitGroup
	for i, owner := range "aaaaab" {
		writers.Go(func() {
			err := db.Write(fair.WithOwner(t.Context(), string(owner)), SurviveCrash, func(context.Context, *sql.Tx) error {
				order = append(order, owner)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
		for db.writeTurns.places.Waiting() <= i {
			time.Sleep(time.Millisecond)
		}
	}
	writing.Release()
	writers.Wait()
	if want := "abaaaa"; string(order) != want {
		t.Errorf("the owners wrote in the order %s, want %s", string(order), want)
	}
}

func TestALongLineIsNoOutage(t *testing.T) {
	const calls, limit = 100, 30 * time.Second
	for name, tt := range map[string]struct {
		each     time.Duration
		wantErr  error
		wantTime time.Duration
	}{
		"busy":   {each: time.Second, wantTime: calls * time.Second},
		"frozen": {each: time.Hour, wantErr: errNoAnswer, wantTime: limit},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				writer, began := newTurns(1, 0), time.Now()
				var callers sync.WaitGroup
				for range calls {
					callers.Go(func() {
						err := writer.do(t.Context(), limit, func(ctx context.Context) error { return pause.For(ctx, tt.each) })
						if !errors.Is(err, tt.wantErr) {
							t.Errorf("got the error %v, want %v", err, tt.wantErr)
						}
					})
				}
				callers.Wait()
				if took := time.Since(began); took != tt.wantTime {
					t.Errorf("the calls took %v, want %v", took, tt.wantTime)
				}
			})
		})
	}
}
