// Package storage is the inside of a store.Store: a type for each group of tables,
// over one database. Packages store, worker and server reach it with [Of].
//
// The parts are tested together, through the Store, in package store.
package storage

import (
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// DefaultLimit is how many runs a listing has unless it is told otherwise.
const DefaultLimit = 50

// Parts are the parts of one open database. Each is safe for concurrent use.
type Parts struct {
	DB          *sqldb.DB
	Leases      *Leases
	Journal     *Journal
	Queue       *Queue
	Stops       *Stops
	Accounts    *Accounts
	Documents   *Documents
	Uploads     *Uploads
	Collections *Collections
	Readings    *Readings
	RequestKeys *RequestKeys
	Eraser      *Eraser
}

// Handle is what a store.Store is made of. It shows none of its parts to users.
type Handle struct{ parts *Parts }

// NewHandle builds the parts over a database whose schema is up to date.
func NewHandle(db *sqldb.DB) Handle {
	leases := newLeases(db)
	accounts := &Accounts{db: db}
	queue := &Queue{db: db, leases: leases, accounts: accounts}
	return Handle{&Parts{
		DB:          db,
		Leases:      leases,
		Journal:     &Journal{db: db, leases: leases, queue: queue},
		Queue:       queue,
		Stops:       &Stops{db: db},
		Accounts:    accounts,
		Documents:   &Documents{db: db},
		Uploads:     &Uploads{db: db},
		Collections: &Collections{db: db},
		Readings:    &Readings{db: db},
		RequestKeys: &RequestKeys{db: db},
		Eraser:      &Eraser{db: db, leases: leases},
	}}
}

// Of returns the parts of a store.Store.
func Of[Store ~struct{ parts *Parts }](s *Store) *Parts { return Handle(*s).parts }

// Stopped reports whether a run has ended or waits for a decision, so that no
// worker will go on with it unasked.
func Stopped(status shirabe.Status) bool {
	return status != shirabe.StatusQueued && status != shirabe.StatusRunning && status != shirabe.StatusInterrupted
}

// CheckTenantName refuses a name that cannot be stored as it is.
func CheckTenantName(name string) error {
	const maxBytes = 200
	if strings.TrimSpace(name) == "" || len(name) > maxBytes || sqldb.Text(name) != name {
		return sqldb.Invalid("%.50q cannot name a tenant; use text of 1 to %d bytes", name, maxBytes)
	}
	return nil
}

// NoRun returns a [shirabe.ErrNoRun] that names the run.
func NoRun(id string) error { return sqldb.Refuse(shirabe.ErrNoRun, "there is no run %q", id) }

// Busy returns a [shirabe.ErrBusy] with its own words.
func Busy(format string, args ...any) error { return sqldb.Refuse(shirabe.ErrBusy, format, args...) }
