package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

// probeTime is how long /healthz and /metrics wait for the database. It leaves them
// time to answer within two seconds.
const probeTime = 1500 * time.Millisecond

// probeOwner gives probes turns of their own at the database. No tenant has such a name.
const probeOwner = "\x00probes"

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.Closing:
		writeProblem(w, refuse(http.StatusServiceUnavailable, "unavailable", "the server is shutting down"))
		return
	default:
	}
	if _, err := probe(r.Context(), &s.probes, "health", s.checkDatabase); err != nil {
		writeProblem(w, loggedProblem(r.Context(), http.StatusServiceUnavailable, "the database does not answer the server", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, `{"status":"ok"}`)
}

// checkDatabase also begins a write, since a SQLite file that another process has
// locked can still be read.
func (s *server) checkDatabase(ctx context.Context) (storage.Depth, error) {
	if err := s.parts.DB.CheckWritable(ctx); err != nil {
		return storage.Depth{}, err
	}
	return s.parts.Queue.Depth(ctx)
}

// probe asks the database for a caller who cannot wait. A driver may take long to give
// a call up, so the call is left to end by itself. Callers share the one that is under
// way, and so hold one connection however many they are.
func probe(ctx context.Context, calls *singleflight.Group, name string, ask func(context.Context) (storage.Depth, error)) (storage.Depth, error) {
	answered := calls.DoChan(name, func() (any, error) {
		ctx, cancel := context.WithTimeout(fair.WithOwner(context.WithoutCancel(ctx), probeOwner), 2*probeTime)
		defer cancel()
		return ask(ctx)
	})
	select {
	case answer := <-answered:
		depth, _ := answer.Val.(storage.Depth)
		return depth, answer.Err
	case <-time.After(probeTime):
		return storage.Depth{}, fmt.Errorf("the database gave no answer within %v", probeTime)
	}
}
