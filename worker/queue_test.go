package worker

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

func TestSubmitAndFollowUp(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, echo)
		front, back := newNode(t, dsn, api), newNode(t, dsn, api)
		id := front.submit("acme", "one", shirabe.WithData("desk 4"))
		wantError(t, front.Submit(t.Context(), "acme", front.agent.Conversation(id), "too soon"), shirabe.ErrBusy)

		var released, stops atomic.Int32
		stop := back.work(Config{
			Agent: func(_ context.Context, run *shirabe.RunInfo, data json.RawMessage) (*shirabe.Agent, func(), error) {
				if run.Owner != "acme" || run.Agent != "clerk" || string(data) != `"desk 4"` {
					t.Errorf("the agent was asked for with %+v and %s", run, data)
				}
				return back.agent, func() { released.Add(1) }, nil
			},
			OnStop: func(*shirabe.Result) { stops.Add(1) },
		})
		front.await(id, shirabe.StatusDone)
		wantError(t, front.Submit(t.Context(), "other", front.agent.Conversation(id), "mine now"), shirabe.ErrNoRun)
		check(t, front.Submit(t.Context(), "acme", front.agent.Conversation(id), "二つ目"))
		if res := front.await(id, shirabe.StatusDone); res.Text != "Re: 二つ目" {
			t.Errorf("the answer is %q", res.Text)
		}
		stop()
		if released.Load() != 2 || stops.Load() != 2 {
			t.Errorf("%d releases and %d stops, want 2 of each", released.Load(), stops.Load())
		}
	})
}

func TestOnlyQueuedRunsAreTaken(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, echo)
		n := newNode(t, dsn, api)
		foreign := n.agent.NewConversation()
		check(t, foreign.Submit(t.Context(), "not through a queue", shirabe.WithOwner("acme")))
		n.work(Config{})
		n.await(n.submit("acme", "one"), shirabe.StatusDone)
		if got := n.status(foreign.ID()); got != shirabe.StatusQueued || len(api.Requests()) != 1 {
			t.Errorf("the other run is %s, after %d requests", got, len(api.Requests()))
		}

		elsewhere, err := shirabe.New(shirabe.Config{BaseURL: api.URL, APIKey: "test"})
		check(t, err)
		wantError(t, n.Submit(t.Context(), "acme", elsewhere.NewConversation(), "in memory"), shirabe.ErrInvalid)
		wantError(t, n.Submit(t.Context(), "", n.agent.NewConversation(), "no tenant"), shirabe.ErrInvalid)
	})
}

func refundTool(calls *atomic.Int32) shirabe.Tool {
	return shirabe.NewTool("refund", "Refund the order.", func(context.Context, struct{}) (string, error) {
		calls.Add(1)
		return "refunded", nil
	}, shirabe.NeedsApproval())
}

func asksForRefund(r *claudetest.Request) claudetest.Reply {
	if r.Turn() == 0 && r.Task() == "refund" {
		return claudetest.Call("refund", "{}")
	}
	return claudetest.Say("Done.")
}

func TestWaitingRunHoldsNoWorker(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		var calls atomic.Int32
		n := newNode(t, dsn, fakeAPI(t, asksForRefund), refundTool(&calls))
		check(t, n.store.PutTenant(t.Context(), store.Tenant{Name: "acme", MaxRunning: 1}))
		n.work(Config{Concurrency: 1})
		id := n.submit("acme", "refund")
		call := n.await(id, shirabe.StatusWaiting).Pending[0]
		n.await(n.submit("acme", "hello"), shirabe.StatusDone)

		wantError(t, n.Decide(t.Context(), id, shirabe.Decision{CallID: "nope"}), shirabe.ErrInvalid)
		check(t, n.Decide(t.Context(), id, shirabe.Decision{CallID: call.ID, Approve: true}))
		n.await(id, shirabe.StatusDone)
		if calls.Load() != 1 {
			t.Errorf("the tool ran %d times", calls.Load())
		}
	})
}

func TestCancel(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, func(*claudetest.Request) claudetest.Reply { return claudetest.Say("Never ends.").Stall() })
		front, back := newNode(t, dsn, api), newNode(t, dsn, api)
		queued := front.submit("acme", "queued")
		check(t, front.Cancel(t.Context(), queued))
		running, building := front.submit("acme", "running"), front.submit("acme", "building")
		back.work(Config{Agent: func(ctx context.Context, run *shirabe.RunInfo, _ json.RawMessage) (*shirabe.Agent, func(), error) {
			if run.Task == "building" {
				<-ctx.Done()
			}
			return back.agent, nil, ctx.Err()
		}})
		front.awaitDepth(storage.Depth{Running: 2})
		eventually(t, "a request is sent", func() bool { return len(api.Requests()) > 0 })
		front.cancel(running)
		front.cancel(building)
		for _, id := range []string{queued, running, building} {
			front.await(id, shirabe.StatusCanceled)
		}
		front.awaitDepth(storage.Depth{})
		if len(api.Requests()) != 1 {
			t.Errorf("%d requests were sent, want 1", len(api.Requests()))
		}
	})
}

func TestMaxQueuedHoldsAcrossNodes(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, echo)
		nodes := []*node{newNode(t, dsn, api), newNode(t, dsn, api)}
		check(t, nodes[0].store.PutTenant(t.Context(), store.Tenant{Name: "acme", MaxQueued: 3}))
		var submitting sync.WaitGroup
		for i := range 12 {
			submitting.Go(func() {
				n := nodes[i%2]
				err := n.Submit(t.Context(), "acme", n.agent.NewConversation(), "one")
				if err != nil && (!errors.Is(err, ErrFull) || errors.Is(err, shirabe.ErrJournal)) {
					t.Error(err)
				}
			})
		}
		submitting.Wait()
		runs, err := nodes[0].store.Runs(t.Context(), store.Filter{Status: shirabe.StatusQueued})
		check(t, err)
		if len(runs) != 3 {
			t.Errorf("%d runs were stored, want 3", len(runs))
		}
		nodes[0].submit("other", "has room")
	})
}

func TestQueuesStartTogether(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		var starting sync.WaitGroup
		for range 3 {
			s, err := store.Open(t.Context(), dsn)
			check(t, err)
			defer s.Close()
			starting.Go(func() {
				if q, err := NewQueue(t.Context(), s); err != nil {
					t.Error(err)
				} else {
					q.Close()
				}
			})
		}
		starting.Wait()
	})
}
