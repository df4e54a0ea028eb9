package takeover

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

const orders = 1000

var tenants = []store.Tenant{{Name: "capped", MonthlyCap: 10_000}, {Name: "free"}}

func TestEveryRunEndsOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes about a minute")
	} else if os.Getenv("SHIRABE_TEST_POSTGRES") == "" {
		t.Skip("take-over is not tested: set SHIRABE_TEST_POSTGRES, and this test starts a cluster of its own")
	}
	api := claudetest.NewServerFunc(script)
	t.Cleanup(api.Close)
	api.ForgetRequests()
	var webhooks sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		webhooks.Store(r.Header.Get("Webhook-Id"), true)
	}))
	t.Cleanup(receiver.Close)
	pg := newCluster(t)
	s := shop{Database: pg.url, API: api.URL, Webhook: receiver.URL, Dir: t.TempDir()}
	front := newFront(t, s)
	workers := &fleet{t: t, shop: s, cluster: pg}
	for i := range workers.workers {
		workers.start(i)
	}

	ids := make([]string, orders)
	var submitting sync.WaitGroup
	t.Cleanup(submitting.Wait)
	submitting.Go(func() {
		for i := range ids {
			submitting.Go(func() { ids[i] = front.submit(t.Context(), i) })
			time.Sleep(35 * time.Millisecond)
		}
	})
	workers.torment()
	submitting.Wait()
	front.drain()
	waits := workers.takeOvers()
	decided := front.decide()
	front.drain()
	eventually(t, "every stop has become a webhook", func() bool { return len(pg.column("SELECT run FROM shirabe_stops")) == 0 })
	workers.stop()

	// A webhook that a killed worker was sending is sent again only after a minute or so.
	pending := pg.column("SELECT args->>'id' FROM river_job WHERE kind = 'shirabe_webhook' AND finalized_at IS NULL")
	for _, id := range ids {
		for _, seq := range front.checkEndedOnce(id) {
			name := fmt.Sprintf("msg_%s_%d", id, seq)
			if _, sent := webhooks.LoadAndDelete(name); !sent && !slices.Contains(pending, name) {
				t.Errorf("webhook %s was lost", name)
			}
		}
	}
	webhooks.Range(func(name, _ any) bool {
		t.Errorf("webhook %s tells of no stop", name)
		return true
	})
	done := lines(t, s, effectsFile)
	slices.Sort(done)
	if distinct := len(slices.Compact(slices.Clone(done))); len(done) != distinct || distinct != orders*len(effects) {
		t.Errorf("%d side effects, %d of them distinct; want %d", len(done), distinct, orders*len(effects))
	}
	if stored := pg.column("SELECT id FROM shirabe_runs"); len(stored) != orders {
		t.Errorf("%d runs are stored, want %d", len(stored), orders)
	}

	t.Logf("%d runs, %d side effects, %d workers killed; %d runs waited as outcome_unknown; %d webhooks await another attempt",
		orders, len(done), len(workers.faults)-1, decided, len(pending))
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		w := waits[signal]
		slices.Sort(w)
		if len(w) == 0 {
			t.Fatalf("no run was taken over from a worker that was %v, so that was not tried", signal)
		}
		t.Logf("%v: %d take-overs, median %.1f s, longest %.1f s", signal, len(w), w[len(w)/2].Seconds(), w[len(w)-1].Seconds())
	}
}

// front is the process that accepts runs.
type front struct {
	t     *testing.T
	shop  shop
	db    *store.Store
	queue *worker.Queue
	agent *shirabe.Agent
}

func newFront(t *testing.T, s shop) *front {
	db, err := store.Open(t.Context(), s.Database)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	queue, err := worker.NewQueue(t.Context(), db)
	check(t, err)
	t.Cleanup(func() { queue.Close() })
	agent, err := s.agent(db)
	check(t, err)
	for _, tenant := range tenants {
		check(t, db.PutTenant(t.Context(), tenant))
	}
	return &front{t, s, db, queue, agent}
}

// submit tries until the run is accepted.
func (f *front) submit(ctx context.Context, order int) string {
	c := f.agent.NewConversation()
	for ctx.Err() == nil && f.queue.Submit(ctx, tenants[order%len(tenants)].Name, c, fmt.Sprint("order-", order)) != nil {
		time.Sleep(500 * time.Millisecond)
		if _, err := f.db.Run(ctx, c.ID()); err == nil {
			break // only the answer was lost
		}
	}
	return c.ID()
}

func (f *front) drain() {
	eventually(f.t, "the queue is empty", func() bool {
		depth, err := storage.Of(f.db).Queue.Depth(f.t.Context())
		return err == nil && depth == storage.Depth{}
	})
}

// decide does what an operator would: it approves a call again only if its effect
// has not happened.
func (f *front) decide() int {
	ctx := f.t.Context()
	waiting, err := f.db.Runs(ctx, store.Filter{Status: shirabe.StatusWaiting, Limit: orders})
	check(f.t, err)
	done := lines(f.t, f.shop, effectsFile)
	for _, run := range waiting {
		res, err := shirabe.ReadResult(ctx, f.db, run.ID)
		check(f.t, err)
		call := res.Pending[0]
		var input struct{ Order string }
		check(f.t, json.Unmarshal(call.Input, &input))
		if call.Why != shirabe.WhyOutcomeUnknown {
			f.t.Errorf("run %s waits for %s", run.ID, call.Why)
		}
		d := shirabe.Decision{CallID: call.ID, Approve: !slices.Contains(done, call.Name+" "+input.Order)}
		// The worker that parked the run may have been killed before it let go.
		eventually(f.t, "a decision is accepted", func() bool { return f.queue.Decide(ctx, run.ID, d) == nil })
	}
	return len(waiting)
}

// checkEndedOnce returns the entries at which a run stopped.
func (f *front) checkEndedOnce(id string) (seqs []int) {
	var stops []string
	for e, err := range f.db.Entries(f.t.Context(), id) {
		check(f.t, err)
		u, err := shirabe.ReadUpdate(e)
		check(f.t, err)
		if u.Kind == shirabe.StepEnd && u.Status != shirabe.StatusQueued {
			stops, seqs = append(stops, string(u.Status)+u.Reason), append(seqs, e.Seq)
		}
	}
	if got := strings.Join(stops, ", "); got != "done" && got != "waiting, done" {
		f.t.Errorf("run %s stopped as: %s", id, got)
	}
	return seqs
}

func lines(t *testing.T, s shop, file string) []string {
	data, err := os.ReadFile(filepath.Join(s.Dir, file))
	check(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
