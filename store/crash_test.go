package store

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
)

// TestKill kills a real process before and after each journal write and inside
// each tool, and finishes its run in this one.
func TestKill(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		rehearsal, _ := newShop(t, s)
		c := startChild(t, "shop", dsn, rehearsal.url, rehearsal.dir, "nowhere")
		var points []string
		for c.lines.Scan() {
			points = append(points, c.lines.Text())
		}
		check(t, c.Wait())
		for _, want := range []string{"lead write 1 before", "clerk write 5 after", "courier write 9 after", "tool ship took effect", "tool refund begun"} {
			if !slices.Contains(points, want) {
				t.Fatalf("%q is not among the points %q", want, points)
			}
		}
		t.Logf("%d points", len(points))
		check(t, s.Close())
		for _, point := range sample(points) {
			t.Run(point, func(t *testing.T) { killAndResume(t, dsn, point) })
		}
	})
}

// sample returns all the points, or with -short every seventh.
func sample(points []string) (some []string) {
	for i, point := range points {
		if i%7 == 0 || !testing.Short() {
			some = append(some, point)
		}
	}
	return some
}

func killAndResume(t *testing.T, dsn, point string) {
	shop, srv := newShop(t, nil)
	c := startChild(t, "shop", dsn, shop.url, shop.dir, point)
	c.waitFor(t, point)
	check(t, c.Process.Kill())
	wantError(t, c.Wait(), nil)

	// Opening only now leaves SQLite to recover from the log.
	s := openStore(t, dsn)
	c.awaitLastCommit(t, s)
	shop.journal = s
	id, before := "", new(shirabe.Result)
	if point != "lead write 1 before" {
		var err error
		id, err = s.Resolve(t.Context(), "last")
		check(t, err)
		before, err = shirabe.ReadResult(t.Context(), s, id)
		check(t, err)
		if before.Status == shirabe.StatusRunning {
			wantStatus(t, s, id, shirabe.StatusInterrupted)
		}
	}
	after := shop.wantFinish(t, id)
	srv.Close()

	for _, run := range append(after.SubRuns, after) {
		var old, resumed []*claudetest.Request
		for _, r := range srv.Requests() {
			if r.System == run.Agent && strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), "child") {
				old = append(old, r)
			} else if r.System == run.Agent {
				resumed = append(resumed, r)
			}
		}
		stored := 0
		for _, was := range append(before.SubRuns, before) {
			if was.ID == run.ID {
				stored = was.Turns
			}
		}
		if len(resumed) != run.Turns-stored || len(resumed) > 0 && resumed[0].Turn() != stored {
			t.Fatalf("%s had %d of %d replies stored, and made %d more requests", run.Agent, stored, run.Turns, len(resumed))
		}
		if len(old) > 0 && len(resumed) > 0 {
			wantExtension(t, old[len(old)-1], resumed[0])
		}
		wantSpend(t, run, append(old[:stored:stored], resumed...), len(old) > stored)
	}
	if len(after.SubRuns) != 2 {
		t.Errorf("got %d sub-runs, want 2", len(after.SubRuns))
	}
	wantTotals(t, s, after)
}

var cacheMarker = regexp.MustCompile(`,"cache_control":\{[^}]*\}`)

// wantExtension requires next to start with the bytes of last, up to the end of
// its messages, and to have the same settings.
func wantExtension(t *testing.T, last, next *claudetest.Request) {
	t.Helper()
	a, b := cacheMarker.ReplaceAll(last.Body, nil), cacheMarker.ReplaceAll(next.Body, nil)
	messages := gjson.GetBytes(a, "messages")
	prefix := a[:messages.Index+len(messages.Raw)-len("]")]
	if !bytes.Contains(prefix, []byte(`"tools":`)) || !bytes.Contains(prefix, []byte(`"system":`)) || !bytes.HasPrefix(b, prefix) {
		t.Errorf("the request after resuming:\n%s\ndoes not extend the one before:\n%s", b, a)
	}
	const settings = "[model,thinking,output_config,tool_choice,max_tokens]"
	if was, is := gjson.GetBytes(a, settings).Raw, gjson.GetBytes(b, settings).Raw; was != is || !slices.Equal(last.Betas, next.Betas) {
		t.Errorf("the settings were %s %q, and are %s %q", was, last.Betas, is, next.Betas)
	}
}

// wantSpend requires a run's replies to cost what the API billed for them, and
// a request that died with the process to be counted as well.
func wantSpend(t *testing.T, run *shirabe.Result, answered []*claudetest.Request, oneLost bool) {
	t.Helper()
	var billed, replies, lost float64
	for _, r := range answered {
		billed += r.Bill().Dollars
	}
	for _, step := range run.Steps {
		if step.Kind == shirabe.StepReply {
			replies += step.Spend.Cost
		} else if step.Spend != nil {
			lost += step.Spend.Unconfirmed
		}
	}
	if !sameDollars(billed, replies) || oneLost && lost == 0 {
		t.Errorf("%s has $%v for replies billed at $%v, and $%v for lost requests (one was lost: %v)", run.Agent, replies, billed, lost, oneLost)
	}
}

// wantTotals requires the listing and the costs to agree with the journal.
func wantTotals(t *testing.T, s *Store, res *shirabe.Result) {
	t.Helper()
	listed, err := s.Run(t.Context(), res.ID)
	check(t, err)
	rows, err := s.Costs(t.Context(), CostQuery{Since: res.Created})
	check(t, err)
	var total CostRow
	for _, row := range rows {
		total.Add(row)
	}
	if listed.Status != res.Status || !sameDollars(listed.Cost, res.Cost) || !sameDollars(total.Cost, res.Cost) || total.Usage != res.Usage {
		t.Errorf("the run is %s at $%v for %+v, but is listed as %s at $%v, with the costs %+v", res.Status, res.Cost, res.Usage, listed.Status, listed.Cost, total)
	}
	if math.Abs(listed.Unconfirmed-res.Unconfirmed)+math.Abs(total.Unconfirmed-res.Unconfirmed) > 1e-9 {
		t.Errorf("$%v is unconfirmed, but the listing has $%v and the costs $%v", res.Unconfirmed, listed.Unconfirmed, total.Unconfirmed)
	}
}

func sameDollars(a, b float64) bool { return a > 0 && math.Abs(a-b) < 1e-9 }

// TestOneCallFails fails each call of the journal in turn, reads included, and
// each write also after it has been stored. Claude must never get the failure,
// or an empty answer, in place of a sub-agent's work.
func TestOneCallFails(t *testing.T) {
	t.Parallel()
	s := openStore(t, dbtest.SQLite(t))
	var mu sync.Mutex
	var points []string
	rehearsal, _ := newShop(t, &watched{Journal: s, reads: true, at: func(point string) error {
		mu.Lock()
		defer mu.Unlock()
		points = append(points, point)
		return nil
	}})
	rehearsal.wantFinish(t, "")

	outage := errors.New("the database is away")
	for _, failing := range sample(points) {
		t.Run(failing, func(t *testing.T) {
			shop, _ := newShop(t, &watched{Journal: s, reads: true, at: func(point string) error {
				if point == failing {
					return outage
				}
				return nil
			}})
			// The read of a result is tried twice, so it can fail unnoticed.
			if _, err := shop.finish(t.Context(), "", shirabe.WithOwner(failing)); err != nil || !strings.HasPrefix(failing, "read") {
				wantError(t, err, outage)
			}
			runs, err := s.Runs(t.Context(), Filter{Owner: failing})
			check(t, err)
			shop.wantFinish(t, ids(runs))
		})
	}
}

// TestCapCountsWhatAKilledProcessSpent resumes a run with a cap that would let it
// go on, were the request that died not counted.
func TestCapCountsWhatAKilledProcessSpent(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		shop, srv := newShop(t, s)
		const replyLost = "lead write 3 before"
		c := startChild(t, "shop", dsn, shop.url, shop.dir, replyLost)
		c.waitFor(t, replyLost)
		check(t, c.Process.Kill())
		wantError(t, c.Wait(), nil)
		id, err := s.Resolve(t.Context(), "last")
		check(t, err)

		exec(t, s, "UPDATE shirabe_entries SET at = at - 3600000") // so there was time for the longest reply
		limits := shirabe.WithLimits(shirabe.Limits{MaxCost: 0.25})
		_, err = shop.finish(t.Context(), id, limits)
		wantError(t, err, shirabe.ErrMaxCost)
		if len(srv.Requests()) != 1 {
			t.Errorf("%d requests were made, want only the one that died", len(srv.Requests()))
		}
		shop.wantFinish(t, id, shirabe.WithLimits(shirabe.Limits{MaxCost: 1}))

		fresh, _ := newShop(t, s)
		fresh.wantFinish(t, "", limits)
	})
}
