package store

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
)

// seed stores five top-level runs, a day apart. The first has two levels of
// sub-runs, and the last is still held.
func seed(t *testing.T, s *Store) (held shirabe.Lease) {
	t.Helper()
	for i, r := range []shirabe.RunInfo{
		{ID: "aa1", Agent: "research", Owner: "kim", Model: "opus", Status: shirabe.StatusDone, Task: "出張の経費精算をＡＢＣ社に確認", Cost: 1},
		{ID: "aa2", Agent: "review", Owner: "kim", Model: "haiku", Status: shirabe.StatusWaiting, Task: "Cut 100% of the_cost", Cost: 8},
		{ID: "bb1", Agent: "research", Owner: "lee", Model: "haiku", Status: shirabe.StatusRunning, Task: "CUT 1000 of the cost in École \x1b[2J"},
		{ID: "cc1", Agent: "research", Model: "opus", Status: shirabe.StatusLimit, Reason: "max_turns", Turns: 3, Task: `ﾃﾞｰﾀ in C:\tmp? It's $1`},
		{ID: "dd1", Agent: "review", Owner: "max", Model: "opus", Status: shirabe.StatusRunning},
	} {
		r.Root, r.Created, r.Updated = r.ID, noon(i+1), noon(i+1)
		held = create(t, s, r)
		if r.ID != "dd1" {
			held.Release()
		}
	}
	for _, r := range []shirabe.RunInfo{{ID: "bbsub", Parent: "aa1", Cost: 2}, {ID: "subsub", Parent: "bbsub", Cost: 4}} {
		r.Root, r.Status, r.Task, r.Created, r.Updated = "aa1", shirabe.StatusDone, "経費", noon(9), noon(9)
		create(t, s, r).Release()
	}
	return held
}

func TestRuns(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		seed(t, s)
		for f, want := range map[Filter]string{
			{}:                                  "dd1 cc1 bb1 aa2 aa1",
			{Limit: 2}:                          "dd1 cc1",
			{Status: shirabe.StatusDone}:        "aa1",
			{Status: shirabe.StatusRunning}:     "dd1",
			{Status: shirabe.StatusInterrupted}: "bb1",
			{Agent: "research", Model: "opus"}:  "cc1 aa1",
			{Owner: "kim"}:                      "aa2 aa1",
			{Owner: "' OR ''='\x00"}:            "",
			{Since: noon(2), Until: noon(4)}:    "bb1 aa2",
			{Search: "経費"}:                      "aa1",
			{Search: "abc社　出張"}:                 "aa1",
			{Search: "データ"}:                     "cc1",
			{Search: "cost cut"}:                "bb1 aa2",
			{Search: "cut", Owner: "lee"}:       "bb1",
			{Search: "éCOLE"}:                   "bb1",
			{Search: "100%"}:                    "aa2",
			{Search: "the_cost"}:                "aa2",
			{Search: `\tmp? it's $1`}:           "cc1",
			{Search: "\xff"}:                    "",
		} {
			runs, err := s.Runs(t.Context(), f)
			check(t, err)
			if ids(runs) != want {
				t.Errorf("%+v gives %q, want %q", f, ids(runs), want)
			}
		}
		for f, want := range map[Filter]string{{Status: "finished"}: "waiting", {Limit: -1}: "negative", {Search: strings.Repeat("a ", 101)}: "at most 100"} {
			_, err := s.Runs(t.Context(), f)
			wantError(t, err, shirabe.ErrInvalid, want)
		}
	})
}

func TestRun(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		seed(t, s)
		got, err := s.Run(t.Context(), "cc1")
		want := shirabe.RunInfo{
			ID: "cc1", Root: "cc1", Agent: "research", Model: "opus", Status: shirabe.StatusLimit, Reason: "max_turns", Turns: 3,
			Task: `ﾃﾞｰﾀ in C:\tmp? It's $1`, Created: noon(4), Updated: noon(4),
		}
		check(t, err)
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		for id, want := range map[string]float64{"aa1": 7, "bbsub": 6, "subsub": 4, "aa2": 8} {
			got, err := s.Run(t.Context(), id)
			check(t, err)
			if got.Cost != want {
				t.Errorf("%s cost $%v with its sub-runs, want $%v", id, got.Cost, want)
			}
		}
		_, err = s.Run(t.Context(), "")
		wantError(t, err, shirabe.ErrNoRun)
	})
}

func TestResolve(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		_, err := s.Resolve(t.Context(), "last")
		wantError(t, err, shirabe.ErrNoRun, "no runs are stored")
		seed(t, s)
		for ref, want := range map[string]string{"aa1": "aa1", "b": "bb1", "bbsub": "bbsub", "last": "dd1"} {
			id, err := s.Resolve(t.Context(), ref)
			check(t, err)
			if id != want {
				t.Errorf("%q is run %s, want %s", ref, id, want)
			}
		}
		const all = "dd1 cc1 bb1 aa2 aa1"
		for ref, want := range map[string]string{"aa": "aa2 aa1", "zz": all, "": all, "%": all, "b_1": all, "\x00": all} {
			_, err := s.Resolve(t.Context(), ref)
			wantError(t, err, shirabe.ErrInvalid, "aa2  waiting", "経費精算")
			e, _ := errors.AsType[*RefError](err)
			if ids(e.Candidates) != want || e.Ambiguous != (ref == "aa") || errors.Is(err, shirabe.ErrNoRun) == e.Ambiguous || strings.Contains(e.Error(), "\x1b") {
				t.Errorf("%q gives %q, want the candidates %s", ref, err, want)
			}
		}
	})
}

func TestCosts(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		usage := shirabe.Usage{InputTokens: 1, CacheReadTokens: 2, CacheWriteTokens: 3, OutputTokens: 5, ThinkingTokens: 4, WebSearches: 6}
		midnight := time.Date(2026, 3, 1, 18, 15, 0, 0, time.UTC) // in Kathmandu
		bill := func(r shirabe.RunInfo, at time.Time, model string, estimated bool) {
			r.Updated = at
			c := step(r, 0)
			c.Spend = &shirabe.Spend{Model: model, Usage: usage, Cost: 0.5, Saved: 0.25, Estimated: estimated}
			_, err := s.Create(t.Context(), c)
			check(t, err)
		}
		bill(shirabe.RunInfo{ID: "a", Root: "a", Agent: "research", Owner: "kim"}, midnight.Add(-time.Millisecond), "opus", false)
		bill(shirabe.RunInfo{ID: "sub", Root: "a", Parent: "a", Agent: "reader"}, midnight, "opus", true)
		bill(shirabe.RunInfo{ID: "b", Root: "b", Agent: "review"}, midnight, "haiku", false)

		row := func(day, model, agent string, estimated bool) CostRow {
			return CostRow{Day: day, Model: model, Agent: agent, Requests: 1, Usage: usage, Cost: 0.5, Saved: 0.25, Estimated: estimated}
		}
		both := CostRow{Day: "2026-03-01", Model: "opus", Agent: "research", Requests: 2, Usage: usage.Add(usage), Cost: 1, Saved: 0.5, Estimated: true}
		review := row("2026-03-01", "haiku", "review", false)
		for q, want := range map[CostQuery][]CostRow{
			{Location: time.UTC}: {review, both},
			{Location: time.FixedZone("Kathmandu", 345*60)}: {
				row("2026-03-01", "opus", "research", false), row("2026-03-02", "haiku", "review", false), row("2026-03-02", "opus", "research", true),
			},
			{Location: time.UTC, Owner: "kim"}:                    {both},
			{Location: time.UTC, Agent: "review"}:                 {review},
			{Location: time.UTC, Model: "haiku", Since: midnight}: {review},
			{Location: time.UTC, Until: midnight}:                 {row("2026-03-01", "opus", "research", false)},
			{Since: noon(2)}:                                      {},
		} {
			got, err := s.Costs(t.Context(), q)
			check(t, err)
			if !slices.Equal(got, want) {
				t.Errorf("%+v gives\n%+v, want\n%+v", q, got, want)
			}
		}
	})
}

func TestLastIsTheRunLastActive(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	create(t, s, shirabe.RunInfo{ID: "resumed", Created: noon(1), Updated: noon(3)}).Release()
	create(t, s, shirabe.RunInfo{ID: "newer", Created: noon(2), Updated: noon(2)}).Release()
	if id, err := s.Resolve(t.Context(), "last"); id != "resumed" {
		t.Errorf("last is %q, %v", id, err)
	}
}
