package shirabe_test

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

// longRun reads a source in each of so many turns, in a store on disk, and then
// cites the last one. It calls each at the start of every turn.
func longRun(tb testing.TB, turns int, each func(turn int)) (*shirabe.Result, *ct.Server) {
	fact := func(n int) string { return fmt.Sprintf("Fact number %d.", n) }
	srv := serveFunc(tb, func(r *ct.Request) ct.Reply {
		if n := r.Turn(); n < turns-1 {
			return thinkCall("read", fmt.Sprint(n))
		}
		return ct.Turn(ct.Cite("The last.", fact(turns-2)))
	})
	srv.ForgetRequests()
	db := must(store.Open(tb.Context(), filepath.Join(tb.TempDir(), "runs.db")))
	defer db.Close()
	read := shirabe.NewTool("read", "", func(_ context.Context, in word) (shirabe.Source, error) {
		return shirabe.Source{Location: "doc-" + in.Word, Passages: []string{prose(250), "Fact number " + in.Word + "."}}, nil
	}, shirabe.ReadOnly())
	hooks := shirabe.Hooks{BeforeRequest: func(_ context.Context, r shirabe.Request) error { each(r.Turn); return nil }}
	agent := newAgent(tb, srv, shirabe.Config{Tools: tools(read), Journal: db, Hooks: hooks, MaxTurns: turns + 1, MaxCost: 1000, CompactAt: 50_000})
	return ran(agent.Run(tb.Context(), "Read them all.")).done(tb, "The last."), srv
}

func TestTwoThousandTurns(t *testing.T) {
	turns := 2000
	if testing.Short() {
		turns = 600
	}
	res, srv := longRun(t, turns, func(int) {})
	compactions := steps(res, shirabe.StepCompaction)
	t.Logf("%d turns, %d compactions", res.Turns, compactions)
	if compactions < 3 || res.Turns != turns {
		t.Error("the run did not go as scripted")
	}
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	// The API numbered this source from the last compaction, not from the start.
	c := res.Citations[0]
	i := slices.IndexFunc(res.Sources, func(s shirabe.Source) bool { return s.Location == c.Location })
	if i != turns-2 || !slices.Contains(res.Sources[i].Passages, c.Quote) {
		t.Errorf("the citation %+v leads to source %d", c, i)
	}
}

// BenchmarkLongRunMemory reports the peak of the live heap in each quarter of a
// 2,000-turn run. That includes the fake API, which is in the same process.
func BenchmarkLongRunMemory(b *testing.B) {
	var peaks [4]uint64
	for b.Loop() {
		longRun(b, 2000, func(turn int) {
			if turn%10 == 1 {
				var m runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&m)
				peaks[turn/500] = max(peaks[turn/500], m.HeapAlloc)
			}
		})
	}
	for i, peak := range peaks {
		b.ReportMetric(float64(peak)/1e6, fmt.Sprintf("MB-quarter-%d", i+1))
	}
}
