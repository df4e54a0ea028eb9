package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// binary is the command, built once. Every test runs it as a user would.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "shirabe-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "shirabe.exe")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

const (
	testKey  = "sk-test-not-a-real-key"
	patience = time.Minute
)

// user has a scratch home, a working folder, a dummy key and a fake API.
type user struct {
	t         *testing.T
	api       *claudetest.Server
	home, dir string
	env       []string
	stdin     io.Reader
}

func newUser(t *testing.T, replies ...claudetest.Reply) *user {
	return userOf(t, claudetest.NewServer(replies...))
}

func userOf(t *testing.T, api *claudetest.Server) *user {
	t.Cleanup(func() {
		api.Close()
		if len(api.Rejected()) > 0 {
			t.Errorf("the API rejected requests: %q", api.Rejected())
		}
	})
	u := &user{t: t, api: api, home: t.TempDir(), dir: t.TempDir()}
	return u.with("HOME="+u.home, "TMPDIR="+t.TempDir(), "ANTHROPIC_API_KEY="+testKey, "ANTHROPIC_BASE_URL="+api.URL, "GORACE=atexit_sleep_ms=0")
}

// needs skips a test on a machine that lacks one of the programs.
func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

func (u user) with(env ...string) *user {
	u.env = append(append([]string{}, u.env...), env...)
	return &u
}

func (u user) piping(text string) *user {
	u.stdin = strings.NewReader(text)
	return &u
}

func (u user) elsewhere() *user {
	u.dir = u.t.TempDir()
	return &u
}

func (u *user) write(name, text string) string {
	u.t.Helper()
	path := filepath.Join(u.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		u.t.Fatal(err)
	}
	return path
}

func (u *user) read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(filepath.Join(u.dir, name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

func (u *user) command(args ...string) *exec.Cmd {
	// What a test has set up comes before what its fakes do for the command, but
	// the race detector cannot see an order that passes through another process.
	// It does put any write to a file before every later read of a socket.
	if err := os.WriteFile(os.DevNull, []byte{0}, 0o600); err != nil {
		u.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env, cmd.Dir, cmd.Stdin = u.env, u.dir, u.stdin
	return cmd
}

// program is command for something other than the binary.
func (u *user) program(name string, args ...string) *exec.Cmd {
	cmd := u.command(args...)
	cmd.Args[0] = name
	cmd.Path, cmd.Err = exec.LookPath(name)
	return cmd
}

// process is a command that has been started.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
}

func (u *user) start(args ...string) *process {
	u.t.Helper()
	return u.launch(u.command(args...))
}

func (u *user) launch(cmd *exec.Cmd) *process {
	u.t.Helper()
	p := &process{t: u.t, cmd: cmd}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	return p
}

type output struct {
	t              *testing.T
	stdout, stderr string
}

// exits waits for the process, which must end with that code.
func (p *process) exits(code int) output {
	p.t.Helper()
	err := p.cmd.Wait()
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%q: exit %d (%v), want %d\nstdout: %s\nstderr: %s", p.cmd.Args[1:], got, err, code, &p.stdout, &p.stderr)
	}
	return output{p.t, p.stdout.String(), p.stderr.String()}
}

func (u *user) run(code int, args ...string) output {
	u.t.Helper()
	return u.start(args...).exits(code)
}

func decode[T any](o output) (v T) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &v); err != nil {
		o.t.Fatalf("stdout is not one JSON value: %v\n%s", err, o.stdout)
	}
	return v
}

func (o output) result() shirabe.Result {
	o.t.Helper()
	return decode[shirabe.Result](o)
}

// advice returns the arguments of the first such command that stderr suggests.
func (o output) advice(command string) []string {
	o.t.Helper()
	_, rest, ok := strings.Cut(o.stderr, "shirabe "+command+" ")
	if !ok {
		o.t.Fatalf("stderr does not suggest %s:\n%s", command, o.stderr)
	}
	return append([]string{command}, strings.Fields(rest[:strings.IndexAny(rest, "`\n")])...)
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.b.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.b.String()
}

func eventually(t *testing.T, happened func() bool, state fmt.Stringer) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting, with %q", state)
		}
	}
}

func (p *process) reaches(api *claudetest.Server, requests int) {
	p.t.Helper()
	eventually(p.t, func() bool { return len(api.Requests()) >= requests }, &p.stderr)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			t.Errorf("do not want %q in:\n%s", s, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

// searching gives the user a search provider, and returns the queries it gets.
func (u *user) searching() (*user, *transcript) {
	queries := new(transcript)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(queries, r.FormValue("q"))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"results":[{"url":"https://example.com/tea","title":"Tea","content":"Tea is a drink."}]}`)
	}))
	u.t.Cleanup(provider.Close)
	return u.with("SEARXNG_URL=" + provider.URL), queries
}

// readThenSearch is a script whose search is held, since a file has been read.
func readThenSearch(input string, then ...claudetest.Reply) []claudetest.Reply {
	return append([]claudetest.Reply{claudetest.Call("read_file", `{"path":"note.txt"}`), claudetest.Call("web_search", input)}, then...)
}
