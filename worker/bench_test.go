package worker

import (
	"slices"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// BenchmarkStart times an idle worker from the call of Submit to the run's first
// request. On PostgreSQL the two are different nodes.
func BenchmarkStart(b *testing.B) {
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) {
			requested, dsn := make(chan time.Time, 1), dsn(b)
			back, front := pair(b, dsn, fakeAPI(b, func(r *claudetest.Request) claudetest.Reply {
				requested <- time.Now()
				return echo(r)
			}))
			back.work(Config{})
			time.Sleep(time.Second)
			var waits []time.Duration
			for b.Loop() {
				began := time.Now()
				id := front.submit("acme", "one")
				waits = append(waits, (<-requested).Sub(began))
				front.await(id, shirabe.StatusDone)
				time.Sleep(30 * time.Millisecond)
			}
			slices.Sort(waits)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(waits[len(waits)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}

// BenchmarkBacklog times a worker through b.N queued runs of one request each.
func BenchmarkBacklog(b *testing.B) {
	for name, dsn := range dbtest.Kinds {
		b.Run(name, func(b *testing.B) {
			api := fakeAPI(b, echo)
			api.ForgetRequests()
			n := newNode(b, dsn(b), api)
			for range b.N {
				n.submit("acme", "one")
			}
			b.ResetTimer()
			n.work(Config{Concurrency: 100})
			n.awaitDepth(storage.Depth{})
			b.StopTimer()
		})
	}
}
