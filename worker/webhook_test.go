package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

const secret = "whsec_c2hpcmFiZS10ZXN0LXNlY3JldC0wMTIzNDU2Nzg5"

func TestWebhook(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		verifier, err := standardwebhooks.NewWebhook(secret)
		check(t, err)
		var mu sync.Mutex
		attempts, accepted := map[string]int{}, map[string]string{}
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if err := verifier.Verify(body, r.Header); err != nil || r.URL.Path != "/hook" {
				t.Errorf("a request for %s: %v", r.URL, err)
			}
			mu.Lock()
			defer mu.Unlock()
			id := r.Header.Get("Webhook-Id")
			attempts[id]++
			if attempts[id] == 1 {
				http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			} else {
				accepted[id] = string(body)
			}
		}))
		defer receiver.Close()

		// Both stops happen before any worker has a webhook, the second on no worker.
		n := newNode(t, dsn, fakeAPI(t, asksForRefund), refundTool(new(atomic.Int32)))
		stop := n.work(Config{})
		id := n.submit("営業部", "refund")
		res := n.await(id, shirabe.StatusWaiting)
		stop()
		check(t, n.Cancel(t.Context(), id))
		stop = n.work(Config{Webhook: Webhook{URL: receiver.URL + "/hook", Secret: secret}})
		eventually(t, "two webhooks are accepted", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(accepted) == 2
		})
		stop()

		var entries []shirabe.Entry
		for e, err := range n.store.Entries(t.Context(), id) {
			check(t, err)
			entries = append(entries, e)
		}
		slices.Reverse(entries)
		cost, err := json.Marshal(res.Cost)
		check(t, err)
		for i, want := range [][2]string{{"run.ended", "canceled"}, {"run.waiting", "waiting"}} {
			at, err := entries[i].At.MarshalJSON()
			check(t, err)
			body := fmt.Sprintf(`{"type":%q,"timestamp":%s,"data":{"id":%q,"tenant":"営業部","status":%q,"reason":"","cost_usd":%s}}`, want[0], at, id, want[1], cost)
			if got := accepted[fmt.Sprintf("msg_%s_%d", id, entries[i].Seq)]; got != body {
				t.Errorf("got  %s\nwant %s", got, body)
			}
		}
	})
}

func TestWebhookDoesNotSayWhereARunFailed(t *testing.T) {
	for reason, want := range map[string]string{
		"cannot reach the API: dial tcp 10.1.2.3:443: i/o timeout":             "cannot reach the API; the server's log has the cause",
		"the API answered 400 invalid_request_error: your credit is low":       "the API answered 400 invalid_request_error; the server's log has the cause",
		"panic: open /srv/policy.md":                                           "something failed; the server's log has the cause",
		"stopped at the turn limit":                                            "stopped at the turn limit",
		"stopped at the time limit, with no time to try again after: 10.1.2.3": "stopped at the time limit; the server's log has the cause",
		"Claude gave an empty answer twice":                                    "Claude gave an empty answer twice",
	} {
		if got := deliveryOf(storage.Stop{Status: shirabe.StatusFailed, Reason: reason}).Body.Data.Reason; got != want {
			t.Errorf("%q is told as %q, want %q", reason, got, want)
		}
	}
	if got := deliveryOf(storage.Stop{Status: shirabe.StatusLimit, Reason: "max_cost"}).Body.Data.Reason; got != "max_cost" {
		t.Errorf("a limit is told as %q", got)
	}
}

func TestAHandOverToAPersonIsListedAndTold(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		var told sync.Map
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var body webhookBody
			if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
				t.Error(err)
			}
			told.Store(body.Data.ID, body.Data.HandedOver)
		}))
		defer receiver.Close()
		api := fakeAPI(t, func(r *claudetest.Request) claudetest.Reply {
			if r.Turn() == 0 && strings.Contains(r.Task(), "person") {
				return claudetest.Call("hand_over", `{}`)
			}
			return claudetest.Say("Done.")
		})
		n := newNode(t, dsn, api, shirabe.NewTool("hand_over", "Hand over.", func(context.Context, struct{}) (shirabe.ToolResult, error) {
			return shirabe.ToolResult{Text: "Recorded.", HandedOver: true}, nil
		}))
		defer n.work(Config{Webhook: Webhook{URL: receiver.URL, Secret: secret}})()

		handed := n.submit("shop", "A person, please.")
		other := n.submit("shop", "Hello.")
		for id, want := range map[string]bool{handed: true, other: false} {
			eventually(t, fmt.Sprint("a webhook has handed_over ", want), func() bool {
				got, _ := told.Load(id)
				return got == want
			})
		}
		runs, err := n.store.Runs(t.Context(), store.Filter{HandedOver: true})
		check(t, err)
		if len(runs) != 1 || runs[0].ID != handed || !runs[0].HandedOver {
			t.Errorf("the filter gives %+v", runs)
		}
	})
}
