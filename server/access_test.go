package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

// TestEveryRoute takes the routes from the OpenAPI document, so a new one is
// tried without anyone thinking of it. If it takes a body, the test fails until
// it is given one that is valid.
func TestEveryRoute(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	owner, revoked, nobody := s.user("acme"), s.user("acme"), &user{site: s}
	check(t, s.store.RevokeToken(t.Context(), revoked.token.ID))
	run, doc := owner.ask("refund the secret"), owner.upload("secret.md", "secret").documents()[0]
	owner.fill("hoard", "secret.md", "secret")
	state := func() string { return owner.get("/v1/runs/"+run.ID).body + owner.get("/v1/collections/hoard").body }
	before := state()
	theirs := strings.NewReplacer("uploads/{id}", "uploads/"+doc.ID, "{id}", run.ID, "{place}", "1", "{name}", "hoard", "{document}", "secret.md")
	// unknown turns a path into one that names nothing, and a reply into the one for that path.
	unknown := strings.NewReplacer(run.ID, "nosuchrun", doc.ID, "doc_nosuch", "hoard", "nosuch")
	bodies := map[string]string{
		"start-run":       over("research", doc.ID),
		"resume-run":      `{}`,
		"close-hand-over": `{"closed":true}`,
		"send-message":    `{"task":"more"}`,
		"decide":          fmt.Sprintf(`{"call_id":%q,"approve":true}`, run.Pending[0].ID),
		"classify":        `{"text":"classify me","labels":["billing"],"fields":{"urgent":["yes","no"]}}`,
		"upload":          "",
		"add-documents":   "",
		"set-encoding":    `{"encoding":"euc-jp"}`,
	}

	spec := decode[struct {
		Paths map[string]map[string]struct {
			OperationID string
			RequestBody *struct{}
			Security    []struct{ Token []store.Right }
		}
	}](nobody.get("/openapi.json").want(200))
	walked := 0
	for pattern, methods := range spec.Paths {
		for method, op := range methods {
			walked++
			method, path := strings.ToUpper(method), theirs.Replace(pattern)
			body, known := bodies[op.OperationID]
			if op.RequestBody != nil && !known || strings.Contains(path, "{") {
				t.Fatalf("teach this test to call %s %s", method, pattern)
			}
			t.Log(method, pattern)
			for _, u := range []*user{nobody, revoked, {site: s, secret: "shirabe_guess"}} {
				u.do(method, path, body).want(401)
			}
			for _, needed := range op.Security[0].Token {
				others := slices.DeleteFunc(store.AllRights(), func(r store.Right) bool { return r == needed })
				s.user("acme", others...).do(method, path, body).want(403)
			}
			if method != http.MethodGet {
				owner.do(method, path, body, "Sec-Fetch-Site", "cross-site").want(403, "another site")
				owner.do(method, path, body, "Origin", "https://elsewhere.example").want(403, "another site")
			}

			stranger := s.user("stranger to " + op.OperationID)
			got := stranger.do(method, path, body)
			got.lacks(run.ID, "secret", "acme", `"agent":"shop"`)
			switch {
			case op.OperationID == "create-collection":
				got.want(201, `"documents":0`) // one of its own
			case path != pattern:
				// Nothing tells it from what does not exist.
				stranger.do(method, unknown.Replace(path), body).want(404, unknown.Replace(got.want(404).body))
			}
			if got.header.Get("Content-Security-Policy") == "" || got.header.Get("X-Content-Type-Options") != "nosniff" {
				t.Errorf("the headers are %v", got.header)
			}
		}
	}
	if walked < 15 {
		t.Errorf("only %d routes were found", walked)
	}
	if after := state(); after != before || s.refunds.Load() > 0 {
		t.Errorf("the run or the collection was changed:\n%s\n%s", before, after)
	}
	owner.get("/v1/runs").want(200, run.ID).lacks("research")
}

func TestConfiguredToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(_ *server.CatalogConfig, c *server.Config) { c.Token = "from-the-environment" })
	(&user{site: s, secret: "from-the-environment"}).get("/v1/me").want(200, `"tenant":"default"`, `"rights":["read","run","approve","curate"]`)
	(&user{site: s}).do(http.MethodGet, "/v1/me", "", "Authorization", "Basic from-the-environment").want(401)
	// With none configured, an empty token must not match it.
	(&user{site: newSite(t)}).do(http.MethodGet, "/v1/me", "", "Authorization", "Bearer ").want(401)
}

func TestOperationsHoldNoSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	u, nobody := s.user("acme"), &user{site: s}
	id := u.ask("look at my diary").ID
	u.get("/v1/runs/" + u.secret).want(404)
	nobody.get("/v1/me?token=" + u.secret).want(401)
	nobody.get("/healthz").want(200, `"ok"`)
	eventually(t, "the run is counted", func() bool {
		return strings.Contains(nobody.get("/metrics").body, `shirabe_runs_total{agent="shop",status="done"} 1`+"\n")
	})
	nobody.get("/metrics").want(200,
		`shirabe_http_requests_total{code="200",route="POST /v1/runs"} 1`+"\n",
		`shirabe_http_request_seconds_bucket{route="POST /v1/runs",le="+Inf"} 1`+"\n",
		`shirabe_claude_requests_total{model="claude-sonnet-5-6",outcome="ok"} 2`+"\n",
		"# TYPE shirabe_runs_queued gauge\nshirabe_runs_queued 0\n",
	).lacks("acme", id)
	answer{t, 200, nil, s.log.String()}.want(200, `"route":"POST /v1/runs"`, `"token_id":"`+u.token.ID, `"run":"`+id).lacks(u.secret, apiKey, "diary")
}

func TestRepliesNeedTheRightToRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.user("acme").ask("look at my diary").ID
	s.user("acme", store.RightRun).post("/v1/runs/"+id+"/messages", `{"task":"more"}`).want(202, id).lacks("diary")
}
