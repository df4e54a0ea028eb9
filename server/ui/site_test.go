package ui_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

const (
	// prefix is where the server is mounted, so that an absolute URL fails every test.
	prefix = "/team/shirabe"
	tenant = "Example Ferries"
)

// A site is the real server, worker and store, on a scripted Claude.
type site struct {
	t      testing.TB
	store  *store.Store
	claude *ct.Server
	http   *httptest.Server
	url    string
	// down makes every request fail, as behind a proxy whose server has gone.
	down atomic.Bool
	// driver is the process whose worker drives the runs.
	driver     *process
	stopWorker func()

	mu      sync.Mutex
	refunds []string // the inputs that the refund tool ran with
	// refundFails, if set, is what the refund tool does after it has paid.
	refundFails func(context.Context) error
	// delayed, if set, is called with the path of each request before it is served.
	delayed func(path string)
	// lost is the end of the path of the next POST that is served but not answered.
	lost string
}

// A process is what one shirabe serve holds.
type process struct {
	store   *store.Store
	queue   *worker.Queue
	catalog *server.Catalog
	handler http.Handler
}

func newSite(t testing.TB, claude *ct.Server) *site {
	t.Helper()
	s := emptySite(t, claude)
	s.driver = s.startProcess(dbtest.SQLite(t))
	s.startWorker()
	s.listen(s.driver.handler)
	return s
}

func emptySite(t testing.TB, claude *ct.Server) *site {
	t.Helper()
	t.Cleanup(claude.Close)
	needBrowser(t)
	return &site{t: t, claude: claude}
}

func (s *site) startProcess(database string) *process {
	t := s.t
	t.Helper()
	runs, err := store.Open(t.Context(), database)
	must(t, err)
	t.Cleanup(func() { runs.Close() })
	queue, err := worker.NewQueue(t.Context(), runs)
	must(t, err)
	t.Cleanup(func() { queue.Close() })
	catalog, err := server.NewCatalog(t.Context(), server.CatalogConfig{
		Store: runs, Agents: s.agents(), Base: shirabe.Config{BaseURL: s.claude.URL, APIKey: "test"},
	})
	must(t, err)
	handler, err := server.New(server.Config{Catalog: catalog, Queue: queue, MaxUpload: 1 << 20, Closing: t.Context().Done()})
	must(t, err)
	return &process{store: runs, queue: queue, catalog: catalog, handler: handler}
}

// startWorker starts a worker which, when it is stopped, cuts its calls off at once.
func (s *site) startWorker() {
	s.t.Helper()
	w, err := worker.New(worker.Config{Queue: s.driver.queue, Agent: s.driver.catalog.Open, Grace: time.Millisecond})
	must(s.t, err)
	ctx, stop := context.WithCancel(s.t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- w.Run(ctx) }()
	s.stopWorker = sync.OnceFunc(func() {
		stop()
		must(s.t, <-stopped)
	})
	s.t.Cleanup(s.stopWorker)
}

func (s *site) listen(handler http.Handler) {
	s.store = s.driver.store
	s.http = httptest.NewServer(http.StripPrefix(prefix, s.unreliable(handler)))
	s.t.Cleanup(s.http.Close)
	s.url = s.http.URL + prefix + "/"
}

func (s *site) unreliable(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		delayed := s.delayed
		lose := s.lost != "" && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, s.lost)
		if lose {
			s.lost = ""
		}
		s.mu.Unlock()
		if delayed != nil {
			delayed(r.URL.Path)
		}
		switch {
		case s.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case lose:
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// loseResponse has the next POST whose path has a suffix take effect, and then
// look to the page as if it had failed.
func (s *site) loseResponse(suffix string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = suffix
}

// afterRefund sets what the refund tool does once it has paid. Nil lets it succeed.
func (s *site) afterRefund(fail func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refundFails = fail
}

// delay holds up the next request whose path has a suffix.
func (s *site) delay(suffix string) (arrived <-chan struct{}, letThrough func()) {
	here, free := make(chan struct{}), make(chan struct{})
	var seen atomic.Bool
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delayed = func(path string) {
		if strings.HasSuffix(path, suffix) && !seen.Swap(true) {
			close(here)
			<-free
		}
	}
	letThrough = sync.OnceFunc(func() { close(free) })
	s.t.Cleanup(letThrough)
	return here, letThrough
}

// post calls the API as another person, the duty officer, and returns the run.
func (s *site) post(path, body string) *shirabe.Result {
	s.t.Helper()
	return s.call(http.MethodPost, path, body)
}

func (s *site) awaitRequests(count int) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); len(s.claude.Requests()) < count; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("Claude never got %d requests", count)
		}
	}
}

func (s *site) awaitStop(runID string) {
	s.t.Helper()
	s.call(http.MethodGet, "runs/"+runID+"?wait=2m", "")
}

func (s *site) call(method, path, body string) *shirabe.Result {
	s.t.Helper()
	_, secret, err := s.store.CreateToken(s.t.Context(), store.Token{Tenant: tenant, Name: "duty officer", Rights: store.AllRights()})
	must(s.t, err)
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+"v1/"+path, strings.NewReader(body))
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+secret)
	req.Header.Set("Content-Type", "application/json")
	res, err := s.http.Client().Do(req)
	must(s.t, err)
	defer res.Body.Close()
	if res.StatusCode >= http.StatusBadRequest {
		s.t.Fatalf("%s was answered with %s", path, res.Status)
	}
	run := new(shirabe.Result)
	must(s.t, json.NewDecoder(res.Body).Decode(run))
	return run
}

func (s *site) agents() []server.Agent {
	refund := shirabe.NewRawTool("refund", "Refund an order.", []byte(`{"type":"object"}`),
		func(ctx context.Context, input json.RawMessage) (shirabe.ToolResult, error) {
			s.mu.Lock()
			s.refunds = append(s.refunds, string(input))
			fail := s.refundFails
			s.mu.Unlock()
			if fail != nil {
				return shirabe.ToolResult{}, fail(ctx)
			}
			return shirabe.ToolResult{Text: "refunded"}, nil
		}, shirabe.NeedsApproval())
	type order struct {
		ID string `json:"id"`
	}
	lookUp := shirabe.NewTool("look_up", "Look an order up.",
		func(_ context.Context, o order) (string, error) { return "order " + o.ID + " was paid", nil }, shirabe.ReadOnly())
	support := server.Agent{Name: "support", Description: "Looks orders up, and refunds them once you approve.",
		New: func(r server.Request) (*shirabe.Agent, error) {
			r.Config.Tools, r.Config.MaxTurns, r.Config.MaxToolCalls = []shirabe.Tool{lookUp, refund}, 2000, 2000
			return shirabe.New(r.Config)
		}}
	noWeb := shirabe.NewTool("web_search", "Search the web.", func(context.Context, struct{}) (string, error) { return "no results", nil })
	return []server.Agent{server.Research(research.Config{Search: &noWeb}), server.Research(research.Config{Search: &noWeb, Deep: true}), support}
}

// token returns a new token and its secret. No rights means all.
func (s *site) token(rights ...store.Right) (store.Token, string) {
	s.t.Helper()
	if rights == nil {
		rights = store.AllRights()
	}
	token, secret, err := s.store.CreateToken(s.t.Context(), store.Token{Tenant: tenant, Name: "operations", Rights: rights})
	must(s.t, err)
	return token, secret
}

// visit opens the page by a sign-in link.
func (s *site) visit(rights ...store.Right) *tab {
	s.t.Helper()
	_, secret := s.token(rights...)
	p := newTab(s.t, s.url)
	p.open("#token=" + secret)
	p.see(".account", tenant)
	return p
}

func (s *site) wantRefunds(want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.refunds, want) {
		s.t.Errorf("the refund tool ran with %q, want %q", s.refunds, want)
	}
}

// file writes a document to attach, and returns its path.
func file(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
