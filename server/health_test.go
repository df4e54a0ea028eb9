package server_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

// wantProbesAnswered counts on the log's words for the time: a probe that waited for the
// database's own limit would say so.
func wantProbesAnswered(t *testing.T, u *user) {
	t.Helper()
	var probes sync.WaitGroup
	for range 20 {
		probes.Go(func() { u.get("/healthz").want(http.StatusServiceUnavailable, `"code":"unavailable"`) })
	}
	u.get("/metrics").want(http.StatusOK, "shirabe_goroutines")
	probes.Wait()
	answer{t: t, body: u.log.String()}.want(0, "no answer within 1.5s")
}

func TestProbesAnswerWhilePostgreSQLIsFrozen(t *testing.T) {
	t.Parallel()
	proxy := dbtest.NewProxy(t, dbtest.Postgres(t))
	u := newSiteOn(t, proxy.DSN).user("acme")
	u.get("/healthz").want(http.StatusOK)
	proxy.Mute.Store(true)
	wantProbesAnswered(t, u)

	// What was dropped has spoiled the connections that were in use.
	proxy.Mute.Store(false)
	proxy.HangUp()
	eventually(t, "the server is healthy again", func() bool { return u.get("/healthz").status == http.StatusOK })
}

func TestProbesAnswerWhileSQLiteIsLocked(t *testing.T) {
	t.Parallel()
	dsn := database(t)
	u := newSiteOn(t, dsn).user("acme")
	other, err := store.Open(t.Context(), dsn)
	check(t, err)
	defer other.Close()
	lock, err := storage.Of(other).DB.Pool().BeginTx(t.Context(), nil)
	check(t, err)
	wantProbesAnswered(t, u)

	check(t, lock.Rollback())
	eventually(t, "the server is healthy again", func() bool { return u.get("/healthz").status == http.StatusOK })
}
