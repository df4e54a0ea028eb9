package server_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

const apiKey = "sk-dummy-key-for-tests"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// site is a server and a worker on one database, and the fake API behind them.
type site struct {
	t       *testing.T
	handler http.Handler
	url     string
	// client is the site's own: closing any httptest server breaks the connections
	// that the default one is about to use.
	client  *http.Client
	store   *store.Store
	claude  *claudetest.Server
	log     lockedBuffer
	closing chan struct{}
	// release lets the replies to the task "hold" finish.
	release func()
	refunds atomic.Int64
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// script replies to the first word of the latest task.
func script(held <-chan struct{}) func(*claudetest.Request) claudetest.Reply {
	return func(r *claudetest.Request) claudetest.Reply {
		last := r.Messages[len(r.Messages)-1]
		if found := r.SearchResults(); len(found) > 0 {
			return claudetest.Turn(claudetest.Cite("日当は3,000円です。", "日当は3,000円"))
		}
		for i := len(r.Messages) - 1; last.Role != "user"; i-- {
			last = r.Messages[i]
		}
		word, _, _ := strings.Cut(last.Text(), " ")
		switch {
		case strings.Contains(last.Text(), "classify me"):
			return claudetest.Say(`{"label":"billing","confidence":0.9,"urgent":"yes"}`)
		case word == "hold":
			return claudetest.Turn(claudetest.Thinking("Let me see."), claudetest.Text("So far, "), claudetest.Hold(held), claudetest.Text("so good."))
		case word == "flood":
			return claudetest.Turn(claudetest.Text("Here: "), claudetest.Hold(held), claudetest.Text(strings.Repeat("many words ", 2000)))
		case word == "refund":
			return claudetest.Call("refund", `{"yen":500}`)
		case word == "refunds":
			return claudetest.Turn(claudetest.ToolUse("refund", `{"yen":1}`), claudetest.ToolUse("refund", `{"yen":2}`), claudetest.ToolUse("refund", `{"yen":3}`))
		case word == "delegate":
			return claudetest.Turn(claudetest.ToolUse("helper", `{"task":"look a"}`), claudetest.ToolUse("helper", `{"task":"hold b"}`))
		case word == "look":
			return claudetest.Call("look", `{}`)
		case word == "search":
			return claudetest.Call("search_files", `{"query":"日当"}`)
		}
		return claudetest.Say("Done.")
	}
}

func (s *site) shop(r server.Request) (*shirabe.Agent, error) {
	look := shirabe.NewTool("look", "Look.", func(context.Context, struct{}) (string, error) { return "seen", nil }, shirabe.ReadOnly())
	refund := shirabe.NewTool("refund", "Pay back.", func(context.Context, struct {
		Yen int `json:"yen"`
	}) (int64, error) {
		return s.refunds.Add(1), nil
	}, shirabe.NeedsApproval())
	helper, err := shirabe.New(shirabe.Config{Name: "helper", Tools: []shirabe.Tool{look}})
	if err != nil {
		return nil, err
	}
	r.Config.Tools = []shirabe.Tool{look, refund, helper.AsTool("helper", "Help.")}
	return shirabe.New(r.Config)
}

func newSite(t *testing.T, adjust ...func(*server.CatalogConfig, *server.Config)) *site {
	t.Helper()
	return newSiteOn(t, database(t), adjust...)
}

// answeredBy has a site ask another fake API than its own.
func answeredBy(t *testing.T, claude *claudetest.Server) func(*server.CatalogConfig, *server.Config) {
	t.Cleanup(claude.Close)
	return func(c *server.CatalogConfig, _ *server.Config) { c.Base.BaseURL = claude.URL }
}

// newSiteOn starts a site on a database that others may share.
func newSiteOn(t *testing.T, dsn string, adjust ...func(*server.CatalogConfig, *server.Config)) *site {
	t.Helper()
	held := make(chan struct{})
	s := &site{t: t, claude: claudetest.NewServerFunc(script(held)), closing: make(chan struct{}), release: sync.OnceFunc(func() { close(held) })}
	t.Cleanup(s.claude.Close)
	var err error
	s.store, err = store.Open(t.Context(), dsn)
	check(t, err)
	t.Cleanup(func() { check(t, s.store.Close()) })
	queue, err := worker.NewQueue(t.Context(), s.store)
	check(t, err)
	t.Cleanup(func() { check(t, queue.Close()) })

	log, metrics := slog.New(slog.NewJSONHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug})), new(server.Metrics)
	offer := server.CatalogConfig{
		Store: s.store, Models: []string{"claude-sonnet-5-6", "claude-haiku-5-5"},
		Base:   shirabe.Config{BaseURL: s.claude.URL, APIKey: apiKey, MaxCost: 3, Logger: log, Hooks: shirabe.Hooks{AfterRequest: metrics.AfterRequest}},
		Agents: []server.Agent{{Name: "shop", New: s.shop}, server.Research(research.Config{Search: new(shirabe.WebSearch(shirabe.SearchOptions{}))})},
	}
	cfg := server.Config{Queue: queue, Logger: log, Metrics: metrics, Closing: s.closing}
	for _, f := range adjust {
		f(&offer, &cfg)
	}
	cfg.Catalog, err = server.NewCatalog(t.Context(), offer)
	check(t, err)
	t.Cleanup(func() { check(t, cfg.Catalog.Close()) })
	s.handler, err = server.New(cfg)
	check(t, err)
	w, err := worker.New(worker.Config{Queue: queue, Agent: cfg.Catalog.Open, Logger: log, OnStop: metrics.RunStopped})
	check(t, err)
	done := make(chan error)
	go func() { done <- w.Run(t.Context()) }()
	t.Cleanup(func() { check(t, <-done) })

	// Every test goes through a prefix, as behind a proxy.
	web := httptest.NewServer(http.StripPrefix("/ai", s.handler))
	t.Cleanup(web.Close)
	s.url, s.client = web.URL+"/ai", web.Client()
	return s
}

// database is on PostgreSQL in that half of onBoth, and otherwise on SQLite.
func database(t *testing.T) string {
	if strings.HasSuffix(t.Name(), "/postgres") {
		return dbtest.Postgres(t)
	}
	return filepath.Join(t.TempDir(), "runs.db")
}

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(*testing.T)) {
	t.Run("sqlite", test)
	t.Run("postgres", func(t *testing.T) {
		dbtest.PostgresServer(t) // skips if there is none
		test(t)
	})
}

// user is a client with one token.
type user struct {
	*site
	token  store.Token
	secret string
}

// user makes a token, with every right unless some are named.
func (s *site) user(tenant string, rights ...store.Right) *user {
	if rights == nil {
		rights = store.AllRights()
	}
	token, secret, err := s.store.CreateToken(s.t.Context(), store.Token{Tenant: tenant, Name: tenant + "-desk", Rights: rights})
	check(s.t, err)
	return &user{s, token, secret}
}

// open sends a request. Headers are names and values in turn.
func (u *user) open(method, path, body string, headers ...string) *http.Response {
	u.t.Helper()
	req, err := http.NewRequestWithContext(u.t.Context(), method, u.url+path, strings.NewReader(body))
	check(u.t, err)
	if u.secret != "" {
		req.Header.Set("Authorization", "Bearer "+u.secret)
	}
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := u.client.Do(req)
	check(u.t, err)
	return res
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (u *user) do(method, path, body string, headers ...string) answer {
	u.t.Helper()
	res := u.open(method, path, body, headers...)
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	check(u.t, err)
	return answer{u.t, res.StatusCode, res.Header, string(text)}
}

func (u *user) get(path string) answer { u.t.Helper(); return u.do(http.MethodGet, path, "") }

func (u *user) post(path, body string, headers ...string) answer {
	u.t.Helper()
	return u.do(http.MethodPost, path, body, headers...)
}

// want requires a status, and each of words in the body.
func (a answer) want(status int, words ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("got status %d, want %d: %.600s", a.status, status, a.body)
	}
	for _, w := range words {
		if !strings.Contains(a.body, w) {
			a.t.Errorf("the body lacks %q: %.1500s", w, a.body)
		}
	}
	return a
}

func (a answer) lacks(words ...string) {
	a.t.Helper()
	for _, w := range words {
		if strings.Contains(a.body, w) {
			a.t.Errorf("the body has %q: %.1500s", w, a.body)
		}
	}
}

func decode[T any](a answer) (v T) {
	a.t.Helper()
	check(a.t, json.Unmarshal([]byte(a.body), &v))
	return v
}

func (a answer) run() shirabe.Result { a.t.Helper(); return decode[shirabe.Result](a) }

func task(text string) string { return `{"agent":"shop","task":"` + text + `"}` }

// start queues a run, and ask also waits for it to stop.
func (u *user) start(text string) string {
	u.t.Helper()
	return u.post("/v1/runs", task(text)).want(http.StatusAccepted).run().ID
}

func (u *user) ask(text string) shirabe.Result {
	u.t.Helper()
	return u.post("/v1/runs?wait=5m", task(text)).want(http.StatusOK).run()
}

func (u *user) awaitRunning(id string) {
	u.t.Helper()
	eventually(u.t, "it runs", func() bool { return u.get("/v1/runs/"+id).run().Status == shirabe.StatusRunning })
}

// upload sends names and contents in turn.
func (u *user) upload(files ...string) answer {
	u.t.Helper()
	return u.send("/v1/uploads", files...)
}

// send posts a form of files, which are names and contents in turn.
func (u *user) send(path string, files ...string) answer {
	u.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(files); i += 2 {
		part, err := form.CreateFormFile("file", files[i])
		check(u.t, err)
		_, err = io.WriteString(part, files[i+1])
		check(u.t, err)
	}
	check(u.t, form.Close())
	return u.post(path, body.String(), "Content-Type", form.FormDataContentType())
}

func (a answer) documents() []storage.Upload {
	a.t.Helper()
	return decode[struct{ Documents []storage.Upload }](a.want(http.StatusCreated)).Documents
}

type event struct{ id, name, data string }

type stream struct {
	t     *testing.T
	body  io.Closer
	lines *bufio.Reader
}

func (u *user) listen(path, lastID string) *stream {
	u.t.Helper()
	res := u.open(http.MethodGet, path, "", "Last-Event-ID", lastID) //nolint:bodyclose // at cleanup
	u.t.Cleanup(func() { res.Body.Close() })
	if got := res.Header.Get("Content-Type"); got != "text/event-stream" {
		u.t.Fatalf("got status %d and the type %q, want a stream", res.StatusCode, got)
	}
	return &stream{u.t, res.Body, bufio.NewReader(res.Body)}
}

// next reports false at the end of the stream.
func (s *stream) next() (e event, ok bool) {
	for {
		line, err := s.lines.ReadString('\n')
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		switch {
		case err != nil:
			return e, false
		case field == "id":
			e.id = value
		case field == "event":
			e.name = value
		case field == "data":
			e.data = value
		case field == "" && e.name != "":
			return e, true
		}
	}
}

// until returns the events up to the first with a name, or all if it is empty.
func (s *stream) until(name string) (events []event) {
	s.t.Helper()
	for e, ok := s.next(); ok; e, ok = s.next() {
		events = append(events, e)
		if e.name == name {
			return events
		}
	}
	if name != "" {
		s.t.Fatalf("the stream ended with no %q: %v", name, events)
	}
	return events
}
