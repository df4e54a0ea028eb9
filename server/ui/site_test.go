package ui_test

import (
	"context"
	"encoding/json"
	"io"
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
	"github.com/shirabe-agent/shirabe/agents/support"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/tools/web"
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
	// tenant is that of every token.
	tenant string
	// offered are the operator's folders, for the processes that start from now on.
	offered []server.Collection
	// officer is the secret with which the test itself calls the API.
	officer string
	// pages, if set, has research use Claude's own search.
	pages *web.Fetcher
	// down makes every call of the API fail, as behind a proxy whose server has gone.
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
	return &site{t: t, claude: claude, tenant: tenant}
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
		Store: runs, Agents: s.agents(), Base: shirabe.Config{BaseURL: s.claude.URL, APIKey: "test"}, Collections: s.offered,
	})
	must(t, err)
	t.Cleanup(func() { catalog.Close() })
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
		case s.down.Load() && strings.HasPrefix(r.URL.Path, "/v1/"):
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

// hangRefunds has each refund pay and then hang until it is cut off.
func (s *site) hangRefunds() (begun <-chan struct{}) {
	paid := make(chan struct{})
	s.afterRefund(func(ctx context.Context) error {
		paid <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	})
	return paid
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
	run := new(shirabe.Result)
	must(s.t, json.Unmarshal(s.send(method, path, "application/json", strings.NewReader(body)), run))
	return run
}

// send calls the API as the duty officer, and returns the body of a reply that must be a success.
func (s *site) send(method, path, mediaType string, body io.Reader) []byte {
	s.t.Helper()
	status, reply := s.try(method, path, mediaType, body)
	if status >= http.StatusBadRequest {
		s.t.Fatalf("%s was answered with %d: %s", path, status, reply)
	}
	return reply
}

// try is send for a request that may be refused.
func (s *site) try(method, path, mediaType string, body io.Reader) (status int, reply []byte) {
	s.t.Helper()
	if s.officer == "" {
		_, secret, err := s.store.CreateToken(s.t.Context(), store.Token{Tenant: s.tenant, Name: "duty officer", Rights: store.AllRights()})
		must(s.t, err)
		s.officer = secret
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+"v1/"+path, body)
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+s.officer)
	req.Header.Set("Content-Type", mediaType)
	res, err := s.http.Client().Do(req)
	must(s.t, err)
	defer res.Body.Close()
	reply, err = io.ReadAll(res.Body)
	must(s.t, err)
	return res.StatusCode, reply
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
	const policy = "Refund a crossing that was late."
	desk := server.Support(support.Config{Policy: policy})
	desk.New = func(r server.Request) (*shirabe.Agent, error) {
		r.Config.Tools = []shirabe.Tool{lookUp, refund}
		r.Config.MaxTurns, r.Config.MaxToolCalls = 2000, 2000
		r.Config.Display = shirabe.DisplaySummarized
		agent, err := support.New(support.Config{Agent: r.Config, Policy: policy})
		if err != nil {
			return nil, err
		}
		return agent.Core(), nil
	}
	if s.pages != nil {
		return []server.Agent{server.Research(research.Config{Web: s.pages})}
	}
	noWeb := shirabe.NewTool("web_search", "Search the web.", func(context.Context, struct{}) (string, error) { return "no results", nil })
	return []server.Agent{server.Research(research.Config{Search: &noWeb}), server.Research(research.Config{Search: &noWeb, Deep: true}), desk}
}

// token returns a new token and its secret. No rights means all.
func (s *site) token(rights ...store.Right) (store.Token, string) {
	s.t.Helper()
	if rights == nil {
		rights = store.AllRights()
	}
	token, secret, err := s.store.CreateToken(s.t.Context(), store.Token{Tenant: s.tenant, Name: "operations", Rights: rights})
	must(s.t, err)
	return token, secret
}

// visit opens the page by a sign-in link.
func (s *site) visit(rights ...store.Right) *tab {
	s.t.Helper()
	return s.visitIn("en-US", rights...)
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
