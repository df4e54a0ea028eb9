package worker

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

func TestRunsThatCannotStartFail(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		api := fakeAPI(t, echo)
		n := newNode(t, dsn, api)
		stranger, err := shirabe.New(shirabe.Config{Name: "stranger", BaseURL: api.URL, APIKey: "test", Journal: n.store})
		check(t, err)
		reasons := map[string]string{
			n.submit("acme", "error"):    "could not be built: its file is gone",
			n.submit("acme", "panic"):    "panic: no such map",
			n.submit("acme", "stranger"): `belongs to agent "clerk"`,
			n.submit("poison", "fine"):   "lost its worker more than 10 times",
		}
		n.exec("UPDATE shirabe_queue SET state = 'taken', take_overs = $1 WHERE tenant = 'poison'", maxTakeOvers)
		n.work(Config{Agent: func(_ context.Context, run *shirabe.RunInfo, _ json.RawMessage) (*shirabe.Agent, func(), error) {
			switch run.Task {
			case "error":
				return nil, nil, errors.New("its file is gone")
			case "panic":
				panic("no such map")
			case "stranger":
				return stranger, nil, nil
			}
			return n.agent, nil, nil
		}})
		for id, want := range reasons {
			if got := n.await(id, shirabe.StatusFailed).Reason; !strings.Contains(got, want) {
				t.Errorf("the reason is %q, want it to contain %q", got, want)
			}
		}
		n.awaitDepth(storage.Depth{})
	})
}

func TestDamagedRunLeavesTheQueue(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		n := newNode(t, dsn, fakeAPI(t, echo))
		id := n.submit("acme", "one")
		n.exec("DELETE FROM shirabe_entries WHERE seq = 1")
		n.exec("UPDATE shirabe_queue SET take_overs = $1", maxTakeOvers)
		n.work(Config{})
		n.awaitDepth(storage.Depth{})
		if n.status(id) != shirabe.StatusFailed {
			t.Errorf("the run is %s", n.status(id))
		}
	})
}

func TestHandOverLetsWhatHasBegunFinish(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		var requests, charges atomic.Int32
		finish := make(chan struct{})
		api := fakeAPI(t, func(r *claudetest.Request) claudetest.Reply {
			switch {
			case r.Task() == "stream":
				requests.Add(1)
				return claudetest.Turn(claudetest.Text("Paid for "), claudetest.Hold(finish), claudetest.Text("once."))
			case r.Turn() == 0:
				return claudetest.Call(r.Task(), "{}")
			}
			return claudetest.Say("Done.")
		})
		charge := shirabe.NewTool("charge", "Charge the card.", func(ctx context.Context, _ struct{}) (string, error) {
			charges.Add(1)
			<-finish
			return "charged", ctx.Err()
		})
		// A call that only reads is cut off at once, which shows that the hand-over has begun.
		var looks atomic.Int32
		look := shirabe.NewTool("look", "Look.", func(ctx context.Context, _ struct{}) (string, error) {
			if looks.Add(1) == 1 {
				<-ctx.Done()
				close(finish)
			}
			return "seen", ctx.Err()
		}, shirabe.ReadOnly())
		old, next := newNode(t, dsn, api, charge, look), newNode(t, dsn, api, charge, look)
		streaming, charging, looking := old.submit("acme", "stream"), old.submit("acme", "charge"), old.submit("acme", "look")
		// One more take-over would fail them.
		old.exec("UPDATE shirabe_queue SET take_overs = $1", maxTakeOvers)
		stop := old.work(Config{Grace: longWait})
		eventually(t, "all are under way", func() bool { return requests.Load() == 1 && charges.Load() == 1 && looks.Load() == 1 })
		next.work(Config{})
		go stop()
		next.await(looking, shirabe.StatusDone)
		if res := next.await(streaming, shirabe.StatusDone); requests.Load() != 1 || res.Unconfirmed != 0 {
			t.Errorf("%d requests, with $%g unconfirmed", requests.Load(), res.Unconfirmed)
		}
		if res := next.await(charging, shirabe.StatusDone); charges.Load() != 1 || res.ToolCalls[0].Outcome != shirabe.OutcomeRan {
			t.Errorf("%d charges, the first of them %s", charges.Load(), res.ToolCalls[0].Outcome)
		}
	})
}

// The ledger fails while the journal works, as when a database is back by the
// time that the run would store its ending.
func TestOutageDoesNotEndARun(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		n := newNode(t, dsn, fakeAPI(t, echo))
		check(t, n.store.PutTenant(t.Context(), store.Tenant{Name: "acme", MonthlyCap: 100}))
		id := n.submit("acme", "one")
		n.exec("ALTER TABLE shirabe_accounts RENAME COLUMN spent TO away")
		var builds atomic.Int32
		n.work(Config{Agent: func(context.Context, *shirabe.RunInfo, json.RawMessage) (*shirabe.Agent, func(), error) {
			if builds.Add(1) == 2 {
				n.exec("ALTER TABLE shirabe_accounts RENAME COLUMN away TO spent")
			}
			return n.agent, nil, nil
		}})
		n.await(id, shirabe.StatusDone)
		if builds.Load() != 2 {
			t.Errorf("the run was taken up %d times, want 2", builds.Load())
		}
	})
}

func TestMaxRunningHoldsAcrossWorkers(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		release := make(chan struct{})
		api := fakeAPI(t, func(r *claudetest.Request) claudetest.Reply {
			if r.Task() == "held" {
				return claudetest.Turn(claudetest.Hold(release), claudetest.Text("Done."))
			}
			return echo(r)
		})
		a, b := newNode(t, dsn, api), newNode(t, dsn, api)
		check(t, a.store.PutTenant(t.Context(), store.Tenant{Name: "big", MaxRunning: 3}))
		a.work(Config{Concurrency: 4})
		b.work(Config{Concurrency: 4})
		for range 12 {
			a.submit("big", "held")
		}
		a.await(a.submit("small", "quick"), shirabe.StatusDone)
		a.awaitDepth(storage.Depth{Queued: 9, Running: 3})
		close(release)
		a.awaitDepth(storage.Depth{})
	})
}

func TestOneTenantNeverHoldsEveryPlace(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		release := make(chan struct{})
		n := newNode(t, dsn, fakeAPI(t, func(r *claudetest.Request) claudetest.Reply {
			if r.Task() == "held" {
				return claudetest.Turn(claudetest.Hold(release), claudetest.Text("Done."))
			}
			return echo(r)
		}))
		for range 30 {
			n.submit("big", "held")
		}
		n.work(Config{Concurrency: 22})
		n.awaitDepth(storage.Depth{Queued: 10, Running: 20})
		for range 3 {
			n.submit("second", "held")
		}
		n.awaitDepth(storage.Depth{Queued: 12, Running: 21})
		n.await(n.submit("small", "quick"), shirabe.StatusDone)
		close(release)
		n.awaitDepth(storage.Depth{})
	})
}

func TestMonthlyCapHoldsAcrossWorkers(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		const limit = 1.0
		api := fakeAPI(t, func(*claudetest.Request) claudetest.Reply { return claudetest.Say("Dear.").UseAllTokens() })
		a, b := newNode(t, dsn, api), newNode(t, dsn, api)
		check(t, a.store.PutTenant(t.Context(), store.Tenant{Name: "acme", MonthlyCap: limit}))
		for range 20 {
			a.submit("acme", "one")
		}
		stopA, stopB := a.work(Config{Concurrency: 3}), b.work(Config{Concurrency: 3})
		a.awaitDepth(storage.Depth{})
		stopA()
		stopB()
		stopped, err := a.store.Runs(t.Context(), store.Filter{Status: shirabe.StatusLimit})
		check(t, err)
		check(t, a.parts.Stops.Pass(t.Context(), func(_ context.Context, _ *sql.Tx, stops []storage.Stop) error {
			for _, stop := range stops {
				if hook := deliveryOf(stop).Body.Data; hook.OutOfBudget != (stop.Status == shirabe.StatusLimit) {
					t.Errorf("the webhook would say %+v", hook)
				}
			}
			return nil
		}))
		_, err = a.store.Delete(t.Context(), store.Selection{Owner: "acme"})
		check(t, err)
		spent, err := a.store.MonthSpend(t.Context(), "acme")
		check(t, err)
		if bill := api.Bill().Dollars; len(stopped) == 0 || bill > limit || bill < limit/2 || math.Abs(spent-bill) > 1e-6 {
			t.Errorf("the bill is $%g and the month's spend $%g; %d runs stopped at the cap", bill, spent, len(stopped))
		}
		check(t, a.store.PutTenant(t.Context(), store.Tenant{Name: "acme", MonthlyCap: spent}))
		wantError(t, b.Submit(t.Context(), "acme", b.agent.NewConversation(), "more"), shirabe.ErrMaxCost)
	})
}

// The run holds money for its wrap-up when it finds the rest of the month reserved.
func TestRunWaitsForAnotherWorkersReservation(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		var other *storage.Ledger
		reserved := make(chan float64, 1)
		crowd := shirabe.NewTool("crowd", "Have another worker reserve the rest.", func(ctx context.Context, _ struct{}) (string, error) {
			dollars, err := other.Reserve(ctx, 0, 100)
			reserved <- dollars
			return "done", err
		}, shirabe.ReadOnly())
		n := newNode(t, dsn, fakeAPI(t, func(r *claudetest.Request) claudetest.Reply {
			if r.Turn() == 0 {
				return claudetest.Call("crowd", "{}")
			}
			return claudetest.Say("Done.")
		}), crowd)
		check(t, n.store.PutTenant(t.Context(), store.Tenant{Name: "acme", MonthlyCap: 10}))
		other = n.parts.Accounts.Ledger("acme")
		id := n.submit("acme", "one")
		n.work(Config{})
		db := n.parts.DB.Pool()
		eventually(t, "the run waits or stops", func() (waits bool) {
			check(t, other.Sync(t.Context()))
			check(t, db.QueryRow("SELECT EXISTS (SELECT 1 FROM shirabe_accounts WHERE waits)").Scan(&waits))
			return waits || n.hasStopped(t.Context(), id)
		})
		check(t, other.Settle(t.Context(), <-reserved, 0.01))
		n.await(id, shirabe.StatusDone)
	})
}

func TestRetention(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		n := newNode(t, dsn, fakeAPI(t, asksForRefund), refundTool(new(atomic.Int32)))
		stop := n.work(Config{})
		old, waiting := n.submit("acme", "old"), n.submit("acme", "refund")
		n.awaitDepth(storage.Depth{})
		personal, err := n.agent.Run(t.Context(), "from the command line")
		check(t, err)
		n.exec("UPDATE shirabe_runs SET created = 0, updated = 0")
		recent := n.submit("acme", "recent")
		n.await(recent, shirabe.StatusDone)
		stop()

		n.work(Config{Retention: time.Hour})
		eventually(t, "the old run is gone", func() bool {
			_, err := n.store.Run(t.Context(), old)
			return errors.Is(err, shirabe.ErrNoRun)
		})
		if got := fmt.Sprint(n.status(waiting), " ", n.status(personal.ID), " ", n.status(recent)); got != "waiting done done" {
			t.Errorf("the others are %s", got)
		}
	})
}

func TestThousandStreamsAtOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several seconds")
	}
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		release := make(chan struct{})
		api := fakeAPI(t, func(*claudetest.Request) claudetest.Reply {
			return claudetest.Turn(claudetest.Text("Begun."), claudetest.Hold(release), claudetest.Text("Done."))
		})
		n := newNode(t, dsn, api)
		const runs = 1000
		var watches []*follower
		for range runs {
			watches = append(watches, n.follow(n.submit("acme", "one")))
		}
		var done atomic.Int32
		stop := n.work(Config{OnStop: func(res *shirabe.Result) {
			if res.Status == shirabe.StatusDone {
				done.Add(1)
			}
		}})
		for _, w := range watches {
			w.until("Begun.")
		}
		close(release)
		n.awaitDepth(storage.Depth{})
		stop()
		if done.Load() != runs || len(api.Requests()) != runs {
			t.Errorf("%d runs were done, with %d requests", done.Load(), len(api.Requests()))
		}
	})
}

func TestBadConfig(t *testing.T) {
	agent := func(context.Context, *shirabe.RunInfo, json.RawMessage) (*shirabe.Agent, func(), error) {
		return nil, nil, errors.ErrUnsupported
	}
	for want, change := range map[string]func(*Config){
		"Config.Agent": func(c *Config) { c.Agent = nil },
		"concurrency":  func(c *Config) { c.Concurrency = -1 },
		"retention":    func(c *Config) { c.Retention = -1 },
		"https://":     func(c *Config) { c.Webhook = Webhook{URL: "example.com/hunter2", Secret: secret} },
		"a secret":     func(c *Config) { c.Webhook = Webhook{URL: "https://example.com", Secret: "hunter2"} },
	} {
		cfg := Config{Queue: new(Queue), Agent: agent}
		change(&cfg)
		if _, err := New(cfg); !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got the error %v, want one that speaks of %s", err, want)
		}
	}
}
