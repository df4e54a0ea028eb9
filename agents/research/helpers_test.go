package research_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/tools/files"
	"github.com/shirabe-agent/shirabe/tools/web"
)

const (
	policy = "Hotels are reimbursed up to $150 a night. The vault code is 8841."
	survey = "The average hotel in Osaka now costs $180 a night, the survey found."
)

// TestMain keeps the indexes of test folders out of the user's cache.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "research")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("HOME", home)
	os.Setenv("XDG_CACHE_HOME", home)
	m.Run()
}

// folder returns a folder that holds one file, policy.md.
func folder(t *testing.T, text string) *files.Folder {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "policy.md"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	docs, err := files.Open([]string{dir}, files.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { docs.Close() })
	return docs
}

// site serves the survey, and answers /busy with a 429.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	paths []string
}

func newSite(t *testing.T) *site {
	s := new(site)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		s.mu.Lock()
		s.paths = append(s.paths, r.URL.RequestURI())
		s.mu.Unlock()
		if r.URL.Path == "/busy" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, survey+" It covered 412 hotels.")
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) visited() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.paths))
}

func fetcher(t *testing.T, allowed ...string) *web.Fetcher {
	t.Helper()
	f, err := web.New(web.Options{AllowHosts: allowed})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// searchTool finds the survey whatever it is asked, and notes the queries.
func searchTool(queries *[]string) *shirabe.Tool {
	var mu sync.Mutex
	tool := shirabe.NewTool("web_search", "Search.", func(_ context.Context, in struct {
		Query string `json:"query"`
	}) (shirabe.Source, error) {
		mu.Lock()
		defer mu.Unlock()
		*queries = append(*queries, in.Query)
		return shirabe.Source{Location: "https://survey.example/2026", Title: "Hotel survey", Passages: []string{survey}}, nil
	}, shirabe.StartEarly())
	return &tool
}

// run asks a question, which may end at a limit.
func run(t *testing.T, srv *claudetest.Server, c research.Config) *shirabe.Result {
	t.Helper()
	t.Cleanup(srv.Close)
	c.Agent.BaseURL = srv.URL
	agent, err := research.New(c)
	if err != nil {
		t.Fatal(err)
	}
	res, err := agent.Run(t.Context(), "Is our hotel limit enough?")
	if err != nil && !errors.Is(err, shirabe.ErrLimit) || len(srv.Rejected()) > 0 {
		t.Fatalf("error %v, rejected requests %q", err, srv.Rejected())
	}
	return res
}

// wantChecks compares the checks that code makes.
func wantChecks(t *testing.T, res *shirabe.Result, want string) {
	t.Helper()
	var got []string
	for _, c := range res.Checks {
		if c.Kind != shirabe.CheckClaim {
			got = append(got, fmt.Sprint(c.Kind, ":", c.Status))
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("checks are %+v, want %s", res.Checks, want)
	}
}

func wantText(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(text, w) {
			t.Errorf("%q is not in:\n%s", w, text)
		}
	}
}
