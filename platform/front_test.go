package platform_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// claudeKey stands for a key to the Claude API, which no cloud may see.
const claudeKey = "sk-ant-dummy-not-for-clouds"

// TestMain leaves the tests no credential of the machine's, and no way to ask
// for one.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "platform")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Clearenv()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "TMPDIR": home, "AWS_EC2_METADATA_DISABLED": "true",
		"GOOGLE_APPLICATION_CREDENTIALS": home + "/absent.json", "ANTHROPIC_API_KEY": claudeKey,
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// cloud is a fake of one platform's side of the wire.
type cloud struct {
	name string
	open func(ctx context.Context, endpoint string) (shirabe.Platform, error)
	// unwrap checks a request, and turns it into one for the Claude API.
	unwrap func(r *http.Request, body []byte) ([]byte, error)
	// stream writes server-sent events in the cloud's own form. Nil leaves them.
	stream func(w http.ResponseWriter, events []byte)
	// lacks is stated apart from the code under test.
	lacks []string
}

func clouds() []cloud { return []cloud{bedrockCloud(), vertexCloud(), foundryCloud()} }

func (c cloud) has(feature string) bool { return !slices.Contains(c.lacks, feature) }

// features names the optional parts of the API that a request uses.
func features(r *http.Request, body []byte) (used []string) {
	betas := r.Header.Get("Anthropic-Beta")
	has := func(path string) bool { return gjson.GetBytes(body, path).Exists() }
	for name, uses := range map[string]bool{
		"threads":     has("thread") || strings.Contains(betas, "message-threads"),
		"inline":      strings.Contains(betas, "inline-tools"),
		"on-demand":   has("compaction") || strings.Contains(betas, "compact-2026-09-04"),
		"threshold":   has("context_management") && strings.Contains(betas, "compact-2026-01-12"),
		"diagnostics": has("diagnostics"),
		"search":      has(`tools.#(type%"web_search_*")`),
		"counting":    strings.HasSuffix(r.URL.Path, "count_tokens"),
		"models":      strings.Contains(r.URL.Path, "/v1/models"),
	} {
		if uses {
			used = append(used, name)
		}
	}
	return used
}

// front is a cloud on a loopback port, with claudetest behind it.
type front struct {
	cloud
	api *claudetest.Server
	url string

	mu sync.Mutex
	// faults answer the next requests in place of the API.
	faults       []http.HandlerFunc
	used         []string
	problems     []string
	wantProblems bool
}

func newFront(t *testing.T, c cloud, replies ...claudetest.Reply) *front {
	f := &front{cloud: c, api: claudetest.NewServer(replies...)}
	srv := httptest.NewServer(f)
	f.url = srv.URL
	t.Cleanup(func() {
		srv.Close()
		f.api.Close()
		if problems := slices.Concat(f.problems, f.api.Rejected()); len(problems) > 0 && !f.wantProblems {
			t.Errorf("%s refused: %q", c.name, problems)
		}
	})
	return f
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.admit(r); err != nil {
		f.problems = append(f.problems, err.Error())
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if len(f.faults) > 0 {
		f.faults[0](w, r)
		f.faults = f.faults[1:]
		return
	}
	reply := httptest.NewRecorder()
	f.api.ServeHTTP(reply, r)
	kind := reply.Header().Get("Content-Type")
	if f.stream != nil && strings.HasPrefix(kind, "text/event-stream") {
		f.stream(w, reply.Body.Bytes())
		return
	}
	answer(reply.Code, reply.Body.String(), "Content-Type", kind)(w, r)
}

func (f *front) admit(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil:
		return err
	case r.ContentLength != int64(len(body)):
		return fmt.Errorf("Content-Length is %d for %d bytes", r.ContentLength, len(body))
	case strings.Contains(fmt.Sprint(r.Header), claudeKey):
		return fmt.Errorf("the key to the Claude API arrived: %v", r.Header)
	}
	body, err = f.unwrap(r, body)
	if err != nil {
		return err
	}
	for _, feature := range features(r, body) {
		f.used = append(f.used, feature)
		if !f.has(feature) {
			return fmt.Errorf("%s is not served", feature)
		}
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return nil
}

// answer is a fixed response. The header is given as names and values in turn.
func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f *front) platform(t *testing.T) shirabe.Platform { return must(f.open(t.Context(), f.url)) }

// newAgent also gives the client a key to the Claude API, as a careless caller might.
func newAgent(p shirabe.Platform, cfg shirabe.Config) *shirabe.Agent {
	cfg.Client = must(shirabe.NewClient(shirabe.ClientConfig{Platform: p, APIKey: claudeKey, Backoff: time.Millisecond}))
	return must(shirabe.New(cfg))
}

func greet(t *testing.T, p shirabe.Platform) {
	t.Helper()
	if res, err := newAgent(p, shirabe.Config{}).Run(t.Context(), "Greet me."); err != nil || res.Text != "Hello." {
		t.Fatalf("Run = %+v, %v; want Hello.", res, err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
