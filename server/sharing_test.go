package server_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/server"
)

func TestSlowUploadsHoldUpNoOtherTenant(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	slow := s.user("acme")
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for range 4 {
		body, sender := io.Pipe()
		defer sender.Close()
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/uploads", body)
		req.Header.Set("Authorization", "Bearer "+slow.secret)
		req.Header.Set("Content-Type", "multipart/form-data; boundary=b")
		handlers.Go(func() { s.handler.ServeHTTP(httptest.NewRecorder(), req) })
		// The second write returns once the document is being read.
		for _, piece := range []string{"--b\r\nContent-Disposition: form-data; name=file; filename=a.txt\r\n\r\nThe start", " and more"} {
			_, err := io.WriteString(sender, piece)
			check(t, err)
		}
	}
	s.user("globex").upload("a.md", rules).want(201)
}

func TestOutageWhileDocumentsAreFetchedFailsNoRun(t *testing.T) {
	t.Parallel()
	var builds atomic.Int32
	submitted := make(chan struct{})
	u := newSite(t, func(c *server.CatalogConfig, _ *server.Config) {
		db := storage.Of(c.Store).DB.Pool()
		research := c.Agents[1].New
		c.Agents[1].New = func(r server.Request) (*shirabe.Agent, error) {
			if builds.Add(1) != 3 { // the worker's first, after the catalog's trial and the submission
				return research(r)
			}
			select { // the submission needs the table too
			case <-submitted:
			case <-t.Context().Done():
			}
			_, lost := db.ExecContext(t.Context(), "ALTER TABLE shirabe_documents RENAME TO away")
			agent, err := research(r)
			_, back := db.ExecContext(t.Context(), "ALTER TABLE away RENAME TO shirabe_documents")
			return agent, errors.Join(lost, err, back)
		}
	}).user("acme")
	id := u.post("/v1/runs", over("research", u.upload("a.md", rules).documents()[0].ID)).want(202).run().ID
	close(submitted)
	u.get("/v1/runs/"+id+"?wait=5m").want(200, `"status":"done"`)
	if log := u.log.String(); !strings.Contains(log, "left for a take-over") {
		t.Errorf("the run met no outage: %s", log)
	}
}

func TestRunOfAnotherProgramIsNotDecidedOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	agent, err := s.shop(server.Request{Config: shirabe.Config{Name: "shop", BaseURL: s.claude.URL, APIKey: apiKey, Journal: s.store}})
	check(t, err)
	res, err := agent.Run(t.Context(), "refund it", shirabe.WithOwner("acme"))
	if !errors.Is(err, shirabe.ErrWaiting) {
		t.Fatal(err)
	}
	u, run := s.user("acme"), "/v1/runs/"+res.ID
	u.post(run+"/decisions", fmt.Sprintf(`{"call_id":%q,"approve":true}`, res.Pending[0].ID)).want(409, "not started through this server")
	u.get(run).want(200, `"status":"waiting"`)
}

func TestFollowUpObeysWhatIsOfferedNow(t *testing.T) {
	t.Parallel()
	var offer server.CatalogConfig
	var cfg server.Config
	s := newSite(t, func(c *server.CatalogConfig, sc *server.Config) { offer, cfg = *c, *sc })
	u := s.user("acme")
	withdrawn := u.post("/v1/runs?wait=5m", `{"agent":"shop","task":"hi","model":"claude-haiku-5-5"}`).want(200).run().ID
	plain := u.ask("hi").ID

	offer.Models, offer.Base.MaxCost = offer.Models[:1], 1
	var err error
	cfg.Catalog, err = server.NewCatalog(t.Context(), offer)
	check(t, err)
	handler, err := server.New(cfg)
	check(t, err)
	restarted := httptest.NewServer(handler)
	defer restarted.Close()
	s.url = restarted.URL
	u.post("/v1/runs/"+withdrawn+"/messages", `{"task":"more"}`).want(409, "does not offer")
	u.post("/v1/runs/"+plain+"/messages?wait=5m", `{"task":"more"}`).want(200, `"max_cost_usd":1,`)
}
