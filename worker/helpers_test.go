package worker

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v", err, target)
	}
}

// longWait bounds each wait. Only a test that fails reaches it.
const longWait = 3 * time.Minute

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(longWait); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func fakeAPI(t testing.TB, reply func(*claudetest.Request) claudetest.Reply) *claudetest.Server {
	api := claudetest.NewServerFunc(reply)
	t.Cleanup(api.Close)
	return api
}

func echo(r *claudetest.Request) claudetest.Reply { return claudetest.Say("Re: " + r.LastText()) }

// node stands for a process: it shares nothing with another but the database.
type node struct {
	*Queue
	t     testing.TB
	agent *shirabe.Agent
}

func newNode(t testing.TB, dsn string, api *claudetest.Server, tools ...shirabe.Tool) *node {
	t.Helper()
	s, err := store.Open(t.Context(), dsn)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	q, err := NewQueue(t.Context(), s)
	check(t, err)
	t.Cleanup(func() { q.Close() })
	client, err := shirabe.NewClient(shirabe.ClientConfig{BaseURL: api.URL, APIKey: "test", Backoff: time.Millisecond})
	check(t, err)
	agent, err := shirabe.New(shirabe.Config{Name: "clerk", Client: client, Journal: s, Tools: tools})
	check(t, err)
	return &node{q, t, agent}
}

// work starts a worker, and returns a function that stops it.
func (n *node) work(cfg Config) (stop func()) {
	n.t.Helper()
	cfg.Queue = n.Queue
	if cfg.Agent == nil {
		cfg.Agent = func(context.Context, *shirabe.RunInfo, json.RawMessage) (*shirabe.Agent, func(), error) {
			return n.agent, nil, nil
		}
	}
	w, err := New(cfg)
	check(n.t, err)
	w.backoff = time.Millisecond
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := w.Run(ctx); err != nil {
			n.t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	n.t.Cleanup(stop)
	return stop
}

func (n *node) submit(tenant, message string, options ...shirabe.RunOption) string {
	n.t.Helper()
	c := n.agent.NewConversation()
	check(n.t, n.Submit(n.t.Context(), tenant, c, message, options...))
	return c.ID()
}

func (n *node) status(id string) shirabe.Status {
	n.t.Helper()
	run, err := n.store.Run(n.t.Context(), id)
	check(n.t, err)
	return run.Status
}

// await returns a run once it has stopped, which must be as want.
func (n *node) await(id string, want shirabe.Status) *shirabe.Result {
	n.t.Helper()
	eventually(n.t, "the run stops", func() bool { return n.hasStopped(n.t.Context(), id) })
	res, err := shirabe.ReadResult(n.t.Context(), n.store, id)
	check(n.t, err)
	if res.Status != want {
		n.t.Fatalf("the run is %s (%s), want %s", res.Status, res.Reason, want)
	}
	return res
}

// cancel leaves it to the caller to await the end, which can take a slow machine
// longer than Cancel waits.
func (n *node) cancel(id string) {
	n.t.Helper()
	if err := n.Cancel(n.t.Context(), id); !errors.Is(err, shirabe.ErrBusy) {
		check(n.t, err)
	}
}

func (n *node) awaitDepth(want storage.Depth) {
	n.t.Helper()
	eventually(n.t, "the queue has the depth wanted", func() bool {
		d, err := n.parts.Queue.Depth(n.t.Context())
		return err == nil && d == want
	})
}

func (n *node) exec(query string, args ...any) {
	n.t.Helper()
	db := n.parts.DB.Pool()
	_, err := db.ExecContext(n.t.Context(), query, args...)
	check(n.t, err)
}
