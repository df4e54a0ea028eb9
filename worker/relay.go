package worker

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/shirabe-agent/shirabe/internal/background"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

const (
	// batchEvery is the least time between two sends.
	batchEvery = 20 * time.Millisecond
	// Every askEvery, a node asks again for the runs that it watches. The others
	// forget a request that is not repeated within askLasts.
	askEvery = 5 * time.Second
	askLasts = 3 * askEvery
	// maxUnsent bounds the items that wait for a database that is slow or lost.
	maxUnsent = 20_000
	// channelName keeps apart stores that share a database.
	channelName = "'shirabe_' || md5(current_schema())"
)

// relay carries notes between the nodes of a PostgreSQL database. A note is sent
// only if another node has asked for its run. Anything can be lost: watchers see
// a gap, and polling finds the entries.
//
// The methods that others call do nothing on a nil relay.
type relay struct {
	db          *sql.DB
	postgres    *pgx.ConnConfig
	node        string
	hub         *hub
	wakeWorkers func()
	due         background.Signal

	mu     sync.Mutex
	wanted map[string]time.Time // until when, by run
	unsent []item
	latest map[string]int // for each run, the index in unsent of its last note
}

func newRelay(db *sql.DB, postgres *pgx.ConnConfig, h *hub, wakeWorkers func()) *relay {
	return &relay{db: db, postgres: postgres, node: rand.Text(), hub: h, wakeWorkers: wakeWorkers, due: background.NewSignal(), wanted: map[string]time.Time{}, latest: map[string]int{}}
}

func (r *relay) publish(n note) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, wanted := r.wanted[n.Root]; !wanted {
		return
	}
	if i, ok := r.latest[n.Root]; ok && r.unsent[i].Note.absorb(n) {
		return
	}
	for _, piece := range n.split() {
		if r.push(item{Note: piece}) {
			r.latest[n.Root] = len(r.unsent) - 1
		}
	}
}

// push adds an item to those unsent, and reports false if it is dropped. The caller
// holds r.mu.
func (r *relay) push(it item) bool {
	if len(r.unsent) >= maxUnsent {
		return false
	}
	r.unsent = append(r.unsent, it)
	r.due.Raise()
	return true
}

func (r *relay) post(it item) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.push(it)
	}
}

// ask has other nodes send the notes of some runs.
func (r *relay) ask(runIDs ...string) {
	for _, id := range runIDs {
		r.post(item{Want: id})
	}
}

// passWakeUp wakes the workers of other nodes. It is for a worker that got the
// job and has no room.
func (r *relay) passWakeUp() { r.post(item{Wake: true}) }

// send passes items on in batches, until ctx is done.
func (r *relay) send(ctx context.Context) {
	var renewing sync.WaitGroup
	defer renewing.Wait()
	renewing.Go(func() { every(ctx, askEvery, r.renew) })
	for r.due.Wait(ctx) {
		r.mu.Lock()
		items := r.unsent
		r.unsent = nil
		clear(r.latest)
		r.mu.Unlock()

		limited, cancel := context.WithTimeout(ctx, attemptTime)
		_, _ = r.db.ExecContext(limited, "SELECT pg_notify("+channelName+", payload) FROM unnest($1::text[]) payload", pack(r.node, items))
		cancel()
		_ = pause.For(ctx, batchEvery)
	}
}

func (r *relay) renew() {
	r.ask(r.hub.watched()...)
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.wanted, func(_ string, until time.Time) bool { return time.Now().After(until) })
}

// listen receives from other nodes until ctx is done, and outlasts the connection.
func (r *relay) listen(ctx context.Context) {
	every(ctx, tick, func() { _ = r.receive(ctx) })
}

func (r *relay) receive(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, r.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var channel string
	if err := conn.QueryRow(ctx, "SELECT "+channelName).Scan(&channel); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return err
	}
	r.post(item{Hello: true})
	r.renew()
	for {
		n, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		var p packet
		if json.Unmarshal([]byte(n.Payload), &p) == nil && p.From != r.node {
			for _, it := range p.Items {
				r.handle(it)
			}
		}
	}
}

func (r *relay) handle(it item) {
	switch {
	case it.Hello:
		r.renew()
	case it.Wake:
		r.wakeWorkers()
	case it.Want != "":
		r.mu.Lock()
		defer r.mu.Unlock()
		r.wanted[it.Want] = time.Now().Add(askLasts)
	default:
		r.hub.deliver(it.Note)
	}
}
