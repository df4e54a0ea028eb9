//go:build unix

package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// measure reports the process's CPU time for each of the units in one call of f.
// It leaves out a PostgreSQL server's.
func measure(b *testing.B, units int, unit string, f func()) {
	cpu := func() time.Duration {
		var u syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	began := cpu()
	for b.Loop() {
		f()
	}
	b.ReportMetric((cpu()-began).Seconds()*1000/float64(b.N*units), "cpu-ms/"+unit)
}

// longRun has an agent take turns of 300 bytes of thinking, a call, and a result
// of 2 KB.
func longRun(b *testing.B, j shirabe.Journal, turns int) string {
	srv := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if r.Turn() == turns-1 {
			return claudetest.Say("Done.")
		}
		return claudetest.Turn(claudetest.Thinking(strings.Repeat("think ", 50)), claudetest.ToolUse("read", fmt.Sprintf(`{"page":%d}`, r.Turn())))
	})
	defer srv.Close()
	srv.ForgetRequests()
	type input struct {
		Page int `json:"page"`
	}
	read := shirabe.NewTool("read", "Reads a page.", func(context.Context, input) (string, error) { return strings.Repeat("text ", 400), nil }, shirabe.ReadOnly())
	agent, err := shirabe.New(shirabe.Config{
		Tools: []shirabe.Tool{read}, Journal: j, BaseURL: srv.URL, APIKey: "dummy", MaxTurns: turns + 1, MaxToolCalls: turns + 1, MaxCost: 1e4,
	})
	check(b, err)
	res, err := agent.Run(b.Context(), "Read it all.")
	check(b, err)
	return res.ID
}

// BenchmarkTurn runs the whole loop and the fake API. What storing adds is the
// difference from memory.
func BenchmarkTurn(b *testing.B) {
	const turns = 50
	run := func(b *testing.B, j shirabe.Journal) { measure(b, turns, "turn", func() { longRun(b, j, turns) }) }
	b.Run("memory", func(b *testing.B) { run(b, shirabe.NewMemoryJournal()) })
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) { run(b, openStore(b, dsn(b))) })
	}
}

func BenchmarkFileGrowth(b *testing.B) {
	for _, turns := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			for b.Loop() {
				path := dbtest.SQLite(b)
				size := func(s *Store) int64 {
					check(b, s.Close())
					info, err := os.Stat(path)
					check(b, err)
					return info.Size()
				}
				empty, s := size(openStore(b, path)), openStore(b, path)
				longRun(b, s, turns)
				b.ReportMetric(float64(size(s)-empty)/float64(turns), "file-B/turn")
			}
		})
	}
}

func BenchmarkLoad1000Turns(b *testing.B) {
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) {
			s := openStore(b, dsn(b))
			id := longRun(b, s, 1000)
			measure(b, 1, "op", func() {
				_, err := shirabe.ReadResult(b.Context(), s, id)
				check(b, err)
			})
		})
	}
}

func BenchmarkOpenAndClose(b *testing.B) {
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) {
			dsn := dsn(b)
			check(b, openStore(b, dsn).Close())
			measure(b, 1, "op", func() {
				s, err := Open(b.Context(), dsn)
				check(b, err)
				check(b, s.Close())
			})
		})
	}
}

// fill stores the rows of runs, a minute apart, with a bill each and tasks in
// English or Japanese, within 100 bytes of taskBytes. Every third run has a follow-up.
func fill(b *testing.B, s *Store, runs, taskBytes int) {
	random := rand.New(rand.NewPCG(1, 2))
	words := [][]string{
		strings.Fields("compare the market share of battery makers and summarise recent reports on their prices"),
		strings.Split("国内の 電池 メーカーの 市場 シェアを 比較し、 最近の 価格 動向を まとめて", " "),
	}
	s.db().Timing.Call = time.Hour
	check(b, s.db().Write(b.Context(), sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		insert, err := tx.PrepareContext(ctx, `
			INSERT INTO shirabe_runs (id, parent, root, epoch, entries, agent, owner, model, status, reason, turns, cost, created, updated, task, search)
			VALUES ($1, '', $1, 1, 0, $2, $3, 'claude-sonnet-5-6', 'done', '', 1, 0.01, $4, $4, $5, $6)`)
		for i := 0; i < runs && err == nil; i++ {
			var task string
			for size := taskBytes - 100 + random.IntN(200); len(task) < size; {
				task += words[i%2][random.IntN(len(words[i%2]))] + " "[i%2:]
			}
			_, err = insert.ExecContext(ctx, fmt.Sprintf("%016x", random.Uint64()), fmt.Sprint("agent", i%5), fmt.Sprint("owner", i%1000),
				noon(1).UnixMilli()+int64(i)*60_000, task, storage.SearchText(task))
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO shirabe_spend SELECT num, 0, created, model, 1, 1, 1, 1, 1, 0, cost, 0, FALSE, 1, 0 FROM shirabe_runs")
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO shirabe_message_words SELECT num, 5, substr(search, 1, 60) FROM shirabe_runs WHERE num % 3 = 0")
		}
		return err
	}))
	if s.db().Postgres() != nil {
		exec(b, s, "VACUUM ANALYZE shirabe_runs, shirabe_spend, shirabe_message_words") // as autovacuum would have
	}
}

// BenchmarkWith100000Runs uses filters that match nothing, which are the slowest.
func BenchmarkWith100000Runs(b *testing.B) {
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) {
			ctx, s := b.Context(), openStore(b, dsn(b))
			fill(b, s, 100_000, 150)
			run := func(name string, f func() error) {
				b.Run(name, func(b *testing.B) { measure(b, 1, "op", func() { check(b, f()) }) })
			}
			for name, f := range map[string]Filter{
				"newest": {}, "dates": {Since: noon(5), Until: noon(6)}, "status": {Status: shirabe.StatusInterrupted},
				"mixed":  {Status: shirabe.StatusDone, Agent: "agent1", Model: "claude-sonnet-5-6", Owner: "nobody"},
				"search": {Search: "expenses"}, "search_ja": {Search: "経費"}, "search_common": {Search: "電池 価格"},
			} {
				run(name, func() error { _, err := s.Runs(ctx, f); return err })
			}
			last, err := s.Resolve(ctx, "last")
			check(b, err)
			run("resolve", func() error { _, err := s.Resolve(ctx, last[:10]); return err })
			run("costs", func() error { _, err := s.Costs(ctx, CostQuery{}); return err })
			run("delete_one", func() error {
				id, _ := s.Resolve(ctx, "last")
				_, err := s.Delete(ctx, Selection{ID: id})
				return err
			})
		})
	}
}

func BenchmarkSearchLongTasks(b *testing.B) {
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) {
			s := openStore(b, dsn(b))
			fill(b, s, 100_000, 850)
			measure(b, 1, "op", func() {
				_, err := s.Runs(b.Context(), Filter{Search: "expenses"})
				check(b, err)
			})
		})
	}
}
