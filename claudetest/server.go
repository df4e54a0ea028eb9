package claudetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/models"
)

// A Server is a fake Claude API on a loopback port. Its methods are safe for
// concurrent use, also from the function given to [NewServerFunc].
type Server struct {
	// URL is the base URL to give the client.
	URL string

	script   func(*Request) (Reply, error)
	listener *httptest.Server
	routes   *http.ServeMux
	stop     func()
	stopped  <-chan struct{}
	serial   atomic.Uint64
	skew     atomic.Int64 // how far Advance has moved the clock

	decoder     decoder
	cache       cache
	threads     threads
	resumptions resumptions
	limiter     limiter
	batches     batches
	account     account

	mu                 sync.Mutex
	key                string
	rules              Rules
	models             map[string]models.Model
	window             int
	compactionFailures []int
	paused             map[uint64]bool // conversations that end in a pause_turn reply
	forget             bool
	requests           []*Request
	rejected           []string
	judge              func(*Request) Reply
	judgeRequests      []*Request
}

// NewServer starts a server that plays the replies in order, one for each
// request that it accepts. A request after the last gets an error that clients
// do not retry.
//
// Keep-alives (max_tokens 0), compactions and requests that resume a cut reply
// are answered by the server itself, and use no reply. So is the judge of a
// report's claims; see [Server.Judge].
func NewServer(replies ...Reply) *Server {
	var played atomic.Int64
	return start(func(*Request) (Reply, error) {
		n := int(played.Add(1))
		if n > len(replies) {
			return Reply{}, fmt.Errorf("the script is exhausted: reply %d was asked for and it has %d", n, len(replies))
		}
		return replies[n-1], nil
	})
}

// NewServerFunc starts a server that calls reply for each request that it
// accepts. Use it for concurrent, long or resumed runs. Calls can overlap.
func NewServerFunc(reply func(*Request) Reply) *Server {
	return start(func(r *Request) (Reply, error) { return reply(r), nil })
}

func start(script func(*Request) (Reply, error)) *Server {
	stopped := make(chan struct{})
	s := &Server{
		routes:  http.NewServeMux(),
		stop:    sync.OnceFunc(func() { close(stopped) }),
		stopped: stopped,
		models:  map[string]models.Model{},
		paused:  map[uint64]bool{},
	}
	s.script = s.withJudge(script)
	s.route("POST /v1/messages", s.serveMessage)
	s.route("POST /v1/messages/count_tokens", s.serveCount)
	s.route("GET /v1/models/{id}", s.serveModel)
	s.routeBatches()
	s.route("/", func(_ http.ResponseWriter, r *http.Request) *apiError {
		return &apiError{status: http.StatusNotFound, message: "claudetest does not serve " + r.Method + " " + r.URL.Path}
	})
	s.listener = httptest.NewServer(s)
	s.URL = s.listener.URL
	return s
}

// ServeHTTP serves the API, so that a test can put its own gateway in front.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

func (s *Server) route(pattern string, serve func(http.ResponseWriter, *http.Request) *apiError) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("request-id", newID("req", s.serial.Add(1)))
		err := s.authenticate(r.Header)
		if err == nil {
			err = serve(w, r)
		}
		if err == nil {
			return
		}
		if err.status == http.StatusBadRequest && !err.scripted {
			s.locked(func() { s.rejected = append(s.rejected, err.message) })
		}
		err.write(w)
	})
}

func (s *Server) authenticate(h http.Header) *apiError {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key != "" && h.Get("Authorization") != "Bearer "+s.key && h.Get("x-api-key") != s.key {
		return &apiError{status: http.StatusUnauthorized, message: "API key is invalid."}
	}
	return s.rules.checkWorkspace(h)
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

func (s *Server) record(r *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forget {
		s.judgeRequests = nil
	}
	if r.isForJudge() {
		s.judgeRequests = append(s.judgeRequests, r)
		return
	}
	if s.forget {
		s.requests = nil
	}
	s.requests = append(s.requests, r)
}

// Close drops any response that is still waiting and shuts the server down.
// The bill is final once it returns.
func (s *Server) Close() {
	s.stop()
	s.listener.Close()
}

// RequireKey makes the server answer 401 to any other key. By default it
// accepts any key, or none.
func (s *Server) RequireKey(key string) { s.locked(func() { s.key = key }) }

// Advance moves the server's clock forward, so that cache entries and threads
// expire and rate limits refill.
func (s *Server) Advance(d time.Duration) { s.skew.Add(int64(d)) }

// ForgetRequests makes the server keep only the latest request from now on, so
// that its memory stays flat in a long run.
func (s *Server) ForgetRequests() {
	s.locked(func() {
		s.forget = true
		s.requests = slices.Clone(s.requests[max(0, len(s.requests)-1):])
	})
}

// Requests returns the requests for a message in order of arrival, including
// those that were rejected, failed or rate limited. Those of a judge are in
// [Server.JudgeRequests].
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// LastRequest returns the latest request, or nil if there has been none.
func (s *Server) LastRequest() *Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.requests) == 0 {
		return nil
	}
	return s.requests[len(s.requests)-1]
}

// LastToolResult returns the text of the last tool result in the latest
// request, or "" if it holds none.
func (s *Server) LastToolResult() string {
	r := s.LastRequest()
	if r == nil {
		return ""
	}
	for _, m := range slices.Backward(r.Messages) {
		if results := ofType(m.Content, "tool_result"); len(results) > 0 {
			return joinText(results[len(results)-1].Content)
		}
	}
	return ""
}

// Rejected returns the message of each 400 that the server gave because a
// request broke a rule of the API. Errors that the script caused are left out.
func (s *Server) Rejected() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejected)
}

// Bill returns what all requests have cost so far. Output is billed as it is
// sent, so the bill is up to date by the time a client sees a reply end.
func (s *Server) Bill() Bill { return s.account.read() }

func oneOf(s string, values ...string) bool { return slices.Contains(values, s) }

// isName reports whether s is 1 to limit ASCII letters, digits and extra characters.
func isName(s, extra string, limit int) bool {
	return s != "" && len(s) <= limit && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(extra, r)
	})
}
