package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

func TestWaitingCallIsNeitherDisplacedNorRevived(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		ctx := t.Context()
		var paid atomic.Int32
		pay := shirabe.NewTool("pay", "Pay.", func(context.Context, struct{}) (int32, error) { return paid.Add(1), nil }, shirabe.NeedsApproval())
		n := newNode(t, dsn, fakeAPI(t, func(*claudetest.Request) claudetest.Reply { return claudetest.Call("pay", `{}`) }), pay)
		n.work(Config{})
		id := n.submit("acme", "Pay it.")
		call := n.await(id, shirabe.StatusWaiting).Pending[0]

		wantError(t, n.Submit(ctx, "acme", n.agent.Conversation(id), "Never mind."), shirabe.ErrWaiting)
		wantError(t, n.Submit(ctx, "globex", n.agent.Conversation(id), "Never mind."), shirabe.ErrNoRun)
		if pending := n.await(id, shirabe.StatusWaiting).Pending; len(pending) != 1 || pending[0].ID != call.ID {
			t.Fatalf("the run waits with %v, want %s", pending, call.ID)
		}

		check(t, n.Cancel(ctx, id))
		wantError(t, n.Decide(ctx, id, shirabe.Decision{CallID: call.ID, Approve: true}), shirabe.ErrInvalid)
		n.await(id, shirabe.StatusCanceled)
		if paid.Load() > 0 {
			t.Error("the call of a cancelled run was made")
		}
	})
}

func TestCancellationOutlivesALostWorker(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, echo)
		lost, n := newNode(t, dsn, api), newNode(t, dsn, api)
		id := n.submit("acme", "Hello.")
		taken, err := lost.parts.Queue.Take(t.Context(), fair.NewShares(1))
		check(t, err)

		// The holder never acts on the request, and the caller gives up waiting.
		ctx, giveUp := context.WithCancel(t.Context())
		defer context.AfterFunc(taken[0].Context(), giveUp)()
		if err := n.Cancel(ctx, id); !errors.Is(err, shirabe.ErrBusy) {
			wantError(t, err, context.Canceled)
		}
		taken[0].Release()

		n.work(Config{})
		n.await(id, shirabe.StatusCanceled)
		if len(api.Requests()) > 0 {
			t.Error("the cancelled run went on")
		}
		check(t, n.Submit(t.Context(), "acme", n.agent.Conversation(id), "Go on."))
		n.await(id, shirabe.StatusDone)
	})
}

func TestUnusedUploadGoesWithoutRetention(t *testing.T) {
	t.Parallel()
	n := newNode(t, dbtest.SQLite(t), fakeAPI(t, echo))
	u, err := n.parts.Uploads.Add(t.Context(), "acme", storage.NewDocument{Name: "a", Content: []byte("a")}, 1)
	check(t, err)
	n.exec("UPDATE shirabe_documents SET added = $1", time.Now().Add(-25*time.Hour).UnixMilli())
	check(t, (&Worker{cfg: Config{Queue: n.Queue}}).deleteExpired(t.Context()))
	_, err = n.parts.Uploads.Describe(t.Context(), "acme", u.ID)
	wantError(t, err, storage.ErrNoDocument)
}
