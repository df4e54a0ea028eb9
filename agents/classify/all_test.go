package classify_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/agents/classify/memory"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// byWord answers as the text says to. The stronger model is never in doubt.
func byWord(r *claudetest.Request) claudetest.Reply {
	switch text := r.Task(); {
	case strings.Contains(text, "refuse"):
		return claudetest.Refuse("cyber")
	case strings.Contains(text, "vague") && r.Model == classify.DefaultModel:
		return say("other", 0.3)
	case strings.Contains(text, "parcel"):
		return say("配送", 0.9)
	}
	return say("billing", 0.9)
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprint("secret charge ", i))
	}
	return texts
}

func remembering(t *testing.T, srv *claudetest.Server) (classify.Config, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "new folder", "classify.db")
	file, err := memory.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	cfg := config(t, srv)
	cfg.Memory = file
	return cfg, path
}

func labels(res *classify.Result) string {
	var all []string
	for _, r := range res.Rows {
		if r.Err != nil {
			r.Label += "!"
		}
		all = append(all, r.Label)
	}
	return strings.Join(all, " ")
}

func bothWays(t *testing.T, test func(*testing.T, classify.Options)) {
	t.Run("direct", func(t *testing.T) { test(t, classify.Options{}) })
	t.Run("batch", func(t *testing.T) { test(t, classify.Options{Batch: true}) })
}

func TestAll(t *testing.T) {
	bothWays(t, func(t *testing.T, o classify.Options) {
		srv := claudetest.NewServerFunc(byWord)
		cfg, path := remembering(t, srv)
		var last classify.Progress
		o.Progress = func(p classify.Progress) { last = p }
		texts := []string{"secret charge", "parcel", " ", "vague parcel", "refuse", " parcel\n", "vague", strings.Repeat("a", 200_001)}
		const want = "billing 配送 ! 配送 ! 配送 billing !"
		res, err := build(t, cfg).All(t.Context(), texts, o)
		if err != nil || labels(res) != want || len(srv.Requests()) != 7 {
			t.Fatalf("got %q, %v from %d requests", labels(res), err, len(srv.Requests()))
		}
		sum := 0.0
		for _, r := range res.Rows {
			sum += r.Cost
		}
		for _, cost := range []float64{res.Spend.Cost, sum, last.Cost, last.Estimate} {
			if math.Abs(cost-srv.Bill().Dollars) > 1e-12 {
				t.Errorf("a total is $%v, and the bill $%v", cost, srv.Bill().Dollars)
			}
		}

		// Tomorrow, only the new row and the failed one are asked about.
		res, err = build(t, cfg).All(t.Context(), append(texts, "new parcel"), o)
		if err != nil || labels(res) != want+" 配送" || len(srv.Requests()) != 9 {
			t.Errorf("got %q, %v from %d requests", labels(res), err, len(srv.Requests()))
		}
		cfg.Labels[0].Description += " and fees"
		if got, err := build(t, cfg).One(t.Context(), "parcel"); err != nil || got.Cost == 0 {
			t.Errorf("an answer to other labels was reused: %+v, %v", got, err)
		}
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		for _, file := range files {
			if data, _ := os.ReadFile(file); bytes.Contains(data, []byte("secret")) || bytes.Contains(data, []byte("parcel")) {
				t.Errorf("%s holds a text", file)
			}
		}
	})
}

func TestRepeatingGoesOnFromTheCap(t *testing.T) {
	bothWays(t, func(t *testing.T, o classify.Options) {
		srv := claudetest.NewServerFunc(func(*claudetest.Request) claudetest.Reply { return say("billing", 0.9).UseAllTokens() })
		cfg, _ := remembering(t, srv)
		cfg.Agent.MaxCost = 0.01
		for calls := 1; ; calls++ {
			before := srv.Bill().Dollars
			res, err := build(t, cfg).All(t.Context(), numbered(40), o)
			if spent := srv.Bill().Dollars - before; spent > cfg.Agent.MaxCost || spent == 0 {
				t.Fatalf("call %d spent $%v", calls, spent)
			}
			if err == nil {
				if calls == 1 || len(srv.Requests()) != 40 || strings.Contains(labels(res), "!") {
					t.Errorf("%d calls and %d requests gave %q", calls, len(srv.Requests()), labels(res))
				}
				return
			}
			for _, r := range res.Rows {
				if r.Label == "" && !errors.Is(r.Err, classify.ErrNotReached) || !errors.Is(err, shirabe.ErrMaxCost) {
					t.Fatalf("a row has %+v after %v", r, err)
				}
			}
		}
	})
}

func TestAnErrorThatAllWouldMeetStopsTheWork(t *testing.T) {
	for status, most := range map[int]int{401: 1, 400: 10} {
		bothWays(t, func(t *testing.T, o classify.Options) {
			srv := claudetest.NewServerFunc(func(*claudetest.Request) claudetest.Reply { return claudetest.Fail(status) })
			o.Workers = 1
			_, err := build(t, config(t, srv)).All(t.Context(), numbered(50), o)
			if refused, ok := errors.AsType[*shirabe.APIError](err); !ok || refused.Status != status || len(srv.Requests()) != most {
				t.Errorf("got %v after %d requests", err, len(srv.Requests()))
			}
		})
	}
}

func TestBatchRetriesOnceWithAWarmCache(t *testing.T) {
	var failed atomic.Bool
	srv := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		switch text := r.Task(); {
		case strings.Contains(text, "late"):
			return claudetest.Expire()
		case strings.Contains(text, "invalid"):
			return claudetest.Fail(400)
		case strings.Contains(text, "flaky") && !failed.Swap(true):
			return claudetest.Fail(529)
		}
		return say("Billing", 0.9)
	})
	cfg := config(t, srv)
	cfg.Agent.System = strings.Repeat("These are messages to a bank. ", 100)
	res, err := build(t, cfg).All(t.Context(), []string{"a", "flaky", "late", "invalid", "b"}, classify.Options{Batch: true})
	if err != nil || labels(res) != "billing billing ! ! billing" || len(srv.Requests()) != 7 || !strings.Contains(res.Rows[2].Err.Error(), "expired") {
		t.Errorf("got %+v, %v from %d requests", res.Rows, err, len(srv.Requests()))
	}
	if first := srv.Requests()[0]; !first.Stream || !bytes.Contains(first.Body, []byte(`"ttl":"1h"`)) || srv.Bill().CacheWrite != first.Bill().CacheWrite {
		t.Errorf("the first request did not warm the cache for the rest: %+v", srv.Bill())
	}
}

func TestBatchIsCollectedLater(t *testing.T) {
	srv := claudetest.NewServerFunc(byWord)
	srv.SetBatchTime(time.Hour)
	cfg, _ := remembering(t, srv)
	for _, o := range []classify.Options{{Batch: true, NoWait: true}, {Batch: true, NoWait: true}, {NoWait: true}} {
		if res, err := build(t, cfg).All(t.Context(), numbered(3), o); !errors.Is(err, shirabe.ErrBatchPending) || labels(res) != "billing ! !" {
			t.Fatalf("got %q, %v", labels(res), err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := build(t, cfg).All(ctx, numbered(3), classify.Options{Batch: true, Progress: func(p classify.Progress) {
		if p.Waiting && p.Batched == 2 {
			cancel()
		}
	}}); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	if res, err := build(t, cfg).All(t.Context(), []string{"parcel"}, classify.Options{NoWait: true}); err != nil || labels(res) != "配送" {
		t.Errorf("another file waited for the batch: %v", err)
	}
	srv.Advance(time.Hour)
	res, err := build(t, cfg).All(t.Context(), numbered(3), classify.Options{Batch: true})
	receipts, _ := cfg.Memory.Keys(t.Context(), "batch-")
	if err != nil || labels(res) != "billing billing billing" || len(srv.Requests()) != 4 || len(receipts) != 0 {
		t.Errorf("got %q, %v from %d requests, leaving %q", labels(res), err, len(srv.Requests()), receipts)
	}
}

// dying is a memory whose process dies at a given write: none from then on is kept.
type dying struct {
	classify.Memory
	left atomic.Int64
}

func (d *dying) write(f func() error) error {
	if d.left.Add(-1) < 0 {
		return os.ErrClosed
	}
	return f()
}

func (d *dying) Put(ctx context.Context, key string, value []byte) error {
	return d.write(func() error { return d.Memory.Put(ctx, key, value) })
}

func (d *dying) Delete(ctx context.Context, key string) error {
	return d.write(func() error { return d.Memory.Delete(ctx, key) })
}

func TestBatchIsSentOnceWhicheverWriteIsTheLast(t *testing.T) {
	// The first answer, the receipt, its id, three answers and the receipt's removal.
	for writes := range int64(7) {
		srv := claudetest.NewServerFunc(byWord)
		cfg, _ := remembering(t, srv)
		doomed, mortal := cfg, &dying{Memory: cfg.Memory}
		mortal.left.Store(writes)
		doomed.Memory = mortal
		if _, err := build(t, doomed).All(t.Context(), numbered(4), classify.Options{Batch: true}); !errors.Is(err, classify.ErrMemory) {
			t.Fatalf("with %d writes: %v", writes, err)
		}
		res, err := build(t, cfg).All(t.Context(), numbered(4), classify.Options{Batch: true})
		if err != nil || strings.Contains(labels(res), "!") || srv.Batches() != 1 {
			t.Errorf("after %d writes: %q, %v from %d batches", writes, labels(res), err, srv.Batches())
		}
	}
}
