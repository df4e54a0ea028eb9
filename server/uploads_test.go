package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/server"
)

const rules = "# 旅費規程\n\n国内出張の日当は3,000円とする。<img src=x onerror=alert(1)>\n"

func over(agent string, ids ...string) string {
	return fmt.Sprintf(`{"agent":%q,"task":"search 日当は? <script>alert(1)</script>","documents":["%s"]}`, agent, strings.Join(ids, `","`))
}

func TestResearchOverUploads(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		scratch := t.TempDir()
		t.Setenv("TMPDIR", scratch)
		s := newSite(t)
		u := s.user("acme")
		docs := u.upload(`C:\Users\me\規程.md`, rules, "../../規程.md", "別の文書。", "old.txt", "\x8c\x6f\x94\xef\x82\xcc\x98\x62").documents()
		if docs[0].Name != "規程.md" || docs[1].Name != "規程.md" || docs[0].Warning != "" || !strings.Contains(docs[2].Warning, "UTF-8") {
			t.Fatalf("got %+v", docs)
		}
		s.user("globex").post("/v1/runs", over("research", docs[0].ID)).want(422, "there is no document")

		got := u.post("/v1/runs?wait=5m", over("research", docs[1].ID, docs[0].ID, docs[2].ID)).want(200, `"status":"done"`, `"source":"規程 (2).md"`, `"status":"found"`)
		got.lacks(scratch, "not_found")
		for _, r := range s.claude.Requests() {
			if strings.Contains(string(r.Body), scratch) || strings.Contains(strings.Join(r.Tools, " "), "web_") {
				t.Errorf("Claude was sent a server path or a web tool: %s", r.Body)
			}
		}
		run := "/v1/runs/" + got.run().ID
		u.get(run+"/report").want(200, "日当は3,000円です。", "規程 (2).md", "old.txt").lacks(scratch)
		page := u.get(run+"/report?format=html").want(200, "&lt;script&gt;")
		page.lacks("<script", "<img", scratch)
		if !strings.HasPrefix(page.header.Get("Content-Security-Policy"), "sandbox ") {
			t.Errorf("the report's policy is %q", page.header.Get("Content-Security-Policy"))
		}

		// A document goes with the last run that uses it.
		second := u.post("/v1/runs?wait=5m", over("research", docs[0].ID)).want(200).run().ID
		u.do(http.MethodDelete, run, "").want(204)
		u.post("/v1/runs", over("research", docs[1].ID)).want(422, "there is no document")
		u.post("/v1/runs/"+second+"/messages?wait=5m", `{"task":"search again"}`).want(200, `"status":"done"`)
		u.do(http.MethodDelete, "/v1/runs/"+second, "").want(204)
		u.post("/v1/runs", over("research", docs[0].ID)).want(422, "there is no document")
		eventually(t, "no copy is left on disk", func() bool {
			left, err := os.ReadDir(scratch)
			return err == nil && len(left) == 0
		})
	})
}

func TestAgentFileReadsOnlyTheRunsDocuments(t *testing.T) {
	t.Parallel()
	file, err := agents.Parse([]byte("---\nname: clerk\ntools: search_files\nlimits:\n  max_cost: 0.5\n---\nYou are the clerk."), ".")
	check(t, err)
	u := newSite(t, func(c *server.CatalogConfig, _ *server.Config) {
		c.Agents = append(c.Agents, server.FromFile(file, agents.Toolbox{}))
	}).user("acme")
	u.get("/v1/agents").want(200, `"name":"clerk","description":"","documents":true,"max_cost_usd":0.5`)
	u.post("/v1/runs?wait=5m", over("clerk", u.upload("a.md", rules).documents()[0].ID)).want(200, `"source":"a.md"`, `"max_cost_usd":0.5`)
	u.post("/v1/runs?wait=5m", `{"agent":"clerk","task":"search"}`).want(200, `"status":"done"`).lacks("a.md")
}

func TestBadUploads(t *testing.T) {
	t.Parallel()
	u := newSite(t, func(_ *server.CatalogConfig, c *server.Config) { c.MaxUpload, c.UploadQuota = 100, 150 }).user("acme")
	u.upload().want(422, "no file")
	u.upload("a.txt", "").want(422, "a.txt is empty")
	u.upload("a.txt", strings.Repeat("a", 101)).want(413, "limit of 100 bytes")
	u.upload("..", "a").want(422, "cannot name a document")
	u.upload(".gitignore", "*").want(422, "cannot name a document")
	u.upload("id_rsa", "a").want(422, "may hold secrets")
	u.upload(strings.Repeat("長", 100), "a").want(422, "at most 240")
	u.post("/v1/uploads", "--b\r\nContent-Disposition: form-data; name=file; filename=a.txt\r\n\r\ncut", "Content-Type", "multipart/form-data; boundary=b").want(400, "cut short")
	u.upload("a.txt", strings.Repeat("a", 100)).want(201)
	u.upload("again.txt", strings.Repeat("a", 100)).want(201) // the same content counts once
	u.upload("b.txt", strings.Repeat("b", 100)).want(413, "more than 150 bytes")
	u.user("globex").upload("b.txt", strings.Repeat("a", 100)).want(201)
}

// A proxy that cannot send all of a body answers 502, whatever the server said.
func TestRefusedBodyIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	for _, tt := range []struct {
		path, secret string
		status       int
	}{{"/v1/uploads", "wrong", 401}, {"/v1/uploads", u.secret, 415}, {"/v1/runs", u.secret, 413}} {
		body, w := strings.NewReader(strings.Repeat("a", 2<<20)), httptest.NewRecorder()
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, tt.path, body)
		req.Header.Set("Authorization", "Bearer "+tt.secret)
		u.handler.ServeHTTP(w, req)
		if w.Code != tt.status || body.Len() > 0 {
			t.Errorf("%s gave %d with %d bytes unread, want %d and none", tt.path, w.Code, body.Len(), tt.status)
		}
	}
}

func TestFailureToBuildAnAgentNamesNoPath(t *testing.T) {
	t.Parallel()
	var builds atomic.Int32
	s := newSite(t, func(c *server.CatalogConfig, _ *server.Config) {
		c.Agents[0].New = func(r server.Request) (*shirabe.Agent, error) {
			if builds.Add(1) > 2 { // after the catalog's trial and the submission
				return nil, &os.PathError{Op: "open", Path: "/srv/private/policy.md", Err: os.ErrNotExist}
			}
			return shirabe.New(r.Config)
		}
	})
	u := s.user("acme")
	u.post("/v1/runs?wait=5m", task("hello")).want(200, `"status":"failed"`, "its log has the cause").lacks("/srv")
	failed := u.post("/v1/runs", task("hello"))
	failed.want(500, failed.header.Get("X-Request-Id")).lacks("/srv")
	eventually(t, "the log has both causes", func() bool { return strings.Count(s.log.String(), "/srv/private/policy.md") == 2 })
}
