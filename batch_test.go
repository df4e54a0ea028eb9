package shirabe_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

func batchTasks(n int) (tasks []shirabe.BatchTask) {
	for i := range n {
		tasks = append(tasks, shirabe.BatchTask{ID: strconv.Itoa(i), Task: "Task " + strconv.Itoa(i)})
	}
	return tasks
}

func batchResults(ctx context.Context, a *shirabe.Agent, b *shirabe.Batch) (map[string]shirabe.BatchResult, error) {
	results := map[string]shirabe.BatchResult{}
	for res, err := range a.BatchResults(ctx, b) {
		if err != nil {
			return results, err
		}
		results[res.ID] = res
	}
	return results, nil
}

func echoTask(r *ct.Request) ct.Reply { return ct.Say(r.Task()) }

func TestBatchSendsWhatTheLoopWould(t *testing.T) {
	srv := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Say(input("a")) })
	a := newAgent(t, srv, shirabe.Config{System: prose(600), Output: shirabe.OutputOf[word](), Display: shirabe.DisplayUpdates, CacheTTL: time.Hour})
	today := shirabe.WithContextText("It is Monday.")
	must(a.Run(t.Context(), "請求 <1>", today))
	must(a.SubmitBatch(t.Context(), []shirabe.BatchTask{{ID: "a", Task: "請求 <1>"}}, nil, today))
	direct, batched := srv.Requests()[0], srv.Requests()[1]
	equal(t, "body", string(batched.Body), strings.Replace(string(direct.Body), `,"stream":true`, "", 1))
	equal(t, "betas", fmt.Sprint(batched.Betas), fmt.Sprint(direct.Betas))
}

func TestBatchResults(t *testing.T) {
	srv := serve(t, think(ct.Text(input("a"))), ct.Say(`{"word":1}`), ct.Refuse("cyber"), ct.Say("{").StopWith("max_tokens"), ct.Expire(), ct.Fail(529), ct.Fail(400))
	srv.SetBatchTime(time.Hour)
	budget := shirabe.NewBudget(5)
	a := newAgent(t, srv, shirabe.Config{Output: shirabe.OutputOf[word](), Budget: budget})
	b := must(a.SubmitBatch(t.Context(), batchTasks(7), nil))
	if _, err := batchResults(t.Context(), a, b); !errors.Is(err, shirabe.ErrBatchPending) {
		t.Fatalf("before its end: %v", err)
	}
	srv.Advance(time.Hour)
	must(batchResults(t.Context(), a, b))
	results, cost := must(batchResults(t.Context(), a, b)), 0.0
	for i, want := range []error{nil, shirabe.ErrBadOutput, shirabe.ErrRefused, shirabe.ErrUnanswered, shirabe.ErrUnanswered, shirabe.ErrUnanswered} {
		res := results[strconv.Itoa(i)]
		cost += res.Spend.Cost
		if !errors.Is(res.Err, want) {
			t.Errorf("task %d: got %v, want %v", i, res.Err, want)
		}
	}
	if refused, ok := errors.AsType[*shirabe.APIError](results["6"].Err); !ok || refused.Type != "invalid_request_error" || errors.Is(results["6"].Err, shirabe.ErrUnanswered) {
		t.Errorf("an invalid request: %v", results["6"].Err)
	}
	equal(t, "text", results["0"].Text, input("a"))
	sameDollars(t, "cost", cost, srv.Bill().Dollars)
	sameDollars(t, "spent after two readings", budget.Spent(), cost)
	srv.Advance(30 * 24 * time.Hour)
	if _, err := batchResults(t.Context(), a, b); !errors.Is(err, shirabe.ErrNoBatch) {
		t.Errorf("after 30 days: %v", err)
	}
}

func TestBatchKeepsTheCap(t *testing.T) {
	const limit = 0.05
	srv := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Say("Yes.").UseAllTokens().MissCache("unavailable") })
	a := newAgent(t, srv, shirabe.Config{System: prose(600), MaxTokens: 1024, Budget: shirabe.NewBudget(limit)})
	b := must(a.SubmitBatch(t.Context(), batchTasks(100), nil))
	if _, err := a.SubmitBatch(t.Context(), batchTasks(1), nil); !errors.Is(err, shirabe.ErrMaxCost) {
		t.Errorf("while the first holds the money: %v", err)
	}
	if bill := srv.Bill().Dollars; b.Tasks != len(srv.Requests()) || bill > b.Reserved || b.Reserved > limit || bill < limit/2 {
		t.Errorf("%+v cost $%v under a cap of $%v", b, bill, limit)
	}
	must(batchResults(t.Context(), a, b))
	must(a.SubmitBatch(t.Context(), batchTasks(1), nil)) // with what was reserved and not spent
}

// TestBatchIsNeverSentTwice breaks the first attempt to create a batch, and goes
// on from what was saved, as a new process would.
func TestBatchIsNeverSentTwice(t *testing.T) {
	refuse := func(status int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { w.WriteHeader(status) }
	}
	drop := func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
	for name, tt := range map[string]struct {
		arrives, retried bool
		answer           func(http.ResponseWriter)
	}{
		"the answer is lost":  {arrives: true, answer: drop},
		"a gateway times out": {arrives: true, answer: refuse(504)},
		"a proxy times out":   {arrives: true, answer: refuse(408)},
		"an overload": {arrives: true, answer: func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(529)
			_, _ = io.WriteString(w, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)
		}},
		"the answer is cut": {arrives: true, answer: func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "{")
		}},
		"the request is lost": {answer: drop},
		"a rate limit":        {retried: true, answer: refuse(429)},
	} {
		t.Run(name, func(t *testing.T) {
			srv := serveFunc(t, echoTask)
			var broken atomic.Bool
			gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodPost || broken.Swap(true) {
					srv.ServeHTTP(w, r)
					return
				}
				if tt.arrives {
					srv.ServeHTTP(httptest.NewRecorder(), r)
				}
				tt.answer(w)
			}))
			defer gateway.Close()
			a := newAgent(t, srv, shirabe.Config{Client: newClient(t, gateway.URL)})
			var saved []byte
			b, err := a.SubmitBatch(t.Context(), batchTasks(2), func(b *shirabe.Batch) (err error) {
				saved, err = json.Marshal(b)
				return err
			})
			if b == nil || (err == nil) != tt.retried || (srv.Batches() == 1) != (tt.arrives || tt.retried) {
				t.Fatalf("got %+v, %v, and %d batches", b, err, srv.Batches())
			}
			// Other people's batches fill more than a page, and the last is as large.
			for i := range 101 {
				must(newAgent(t, srv, shirabe.Config{}).SubmitBatch(t.Context(), batchTasks(1+i/100), nil))
			}
			restored := new(shirabe.Batch)
			if err := json.Unmarshal(saved, restored); err != nil {
				t.Fatal(err)
			}
			results, err := batchResults(t.Context(), a, restored)
			if tt.arrives || tt.retried {
				if err != nil || results["1"].Text != "Task 1" {
					t.Errorf("got %v, %v", results, err)
				}
				return
			}
			restored.ListedBy = time.Now()
			if _, later := batchResults(t.Context(), a, restored); !errors.Is(err, shirabe.ErrBatchPending) || !errors.Is(later, shirabe.ErrNoBatch) {
				t.Errorf("got %v while it could still arrive, and then %v", err, later)
			}
		})
	}
}

func TestBatchThatCannotBeSent(t *testing.T) {
	srv := serve(t)
	lookup, _ := counter("lookup")
	a := newAgent(t, srv, shirabe.Config{})
	_, err := newAgent(t, srv, shirabe.Config{Tools: tools(lookup)}).SubmitBatch(t.Context(), batchTasks(1), nil)
	wantInvalid(t, err, "no tools")
	_, err = a.SubmitBatch(t.Context(), append(batchTasks(1), batchTasks(1)...), nil)
	wantInvalid(t, err, "unique")
	if b, err := a.SubmitBatch(t.Context(), batchTasks(1), func(*shirabe.Batch) error { return io.ErrShortWrite }); b != nil || !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("when it cannot be saved: %v, %v", b, err)
	}
	equal(t, "batches", srv.Batches(), 0)
}

func TestBatchOnAPlatform(t *testing.T) {
	srv := serveFunc(t, echoTask)
	submit := func(lacks shirabe.Feature) error {
		client := must(shirabe.NewClient(shirabe.ClientConfig{BaseURL: srv.URL, Platform: shirabe.Platform{Name: "gateway", Lacks: lacks}}))
		_, err := newAgent(t, srv, shirabe.Config{Client: client}).SubmitBatch(t.Context(), batchTasks(1), nil)
		return err
	}
	wantInvalid(t, submit(shirabe.FeatureBatches), "gateway has no Batches API")
	equal(t, "the error where it lacks something else", submit(shirabe.FeatureThreads), nil)
	equal(t, "batches", srv.Batches(), 1)
}

// replayBatches answers each request with the next recorded response for its route.
func replayBatches(t *testing.T, name string) *shirabe.Agent {
	exchanges := make(map[string][]gjson.Result)
	for _, x := range gjson.GetBytes(must(os.ReadFile(shared.Path(t, "recordings", name))), "exchanges").Array() {
		path, _, _ := strings.Cut(x.Get("request.path").Str, "?")
		route := x.Get("request.method").Str + path
		exchanges[route] = append(exchanges[route], x.Get("response.body"))
	}
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route := r.Method + r.URL.Path
		if len(exchanges[route]) == 0 {
			http.Error(w, "not recorded: "+route, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, exchanges[route][0].Str)
		exchanges[route] = exchanges[route][1:]
	}))
	t.Cleanup(srv.Close)
	return must(shirabe.New(shirabe.Config{Model: "claude-haiku-4-5", Client: newClient(t, srv.URL)}))
}

func TestBatchRecordings(t *testing.T) {
	a := replayBatches(t, "batches-poll-and-results.json")
	b := must(a.SubmitBatch(t.Context(), batchTasks(1), nil))
	results, err := batchResults(t.Context(), a, b)
	polls := 1
	for ; errors.Is(err, shirabe.ErrBatchPending); polls++ {
		results, err = batchResults(t.Context(), a, b)
	}
	if err != nil || polls < 2 || results["0"].Text != "6" {
		t.Errorf("after %d polls: %v, %v", polls, results, err)
	}
	sameDollars(t, "cost", results["0"].Spend.Cost, (20*1+5*5)/2e6)

	// The newest batches in the list are in progress, and of one request each.
	lost := &shirabe.Batch{Tasks: 1, Tag: "lost", ListedBy: time.Date(2026, 5, 30, 22, 5, 0, 0, time.UTC)}
	if _, err := batchResults(t.Context(), replayBatches(t, "batches-create-list-delete.json"), lost); !errors.Is(err, shirabe.ErrBatchPending) {
		t.Errorf("a lost batch that may be one of those listed: %v", err)
	}
}
