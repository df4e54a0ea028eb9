package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/claudetest"
)

const (
	longTask = "Write at length."
	// longAnswer, in bytes, outlasts the measurement.
	longAnswer = 30_000
)

// model is the simulated API.
type model struct {
	*claudetest.Server
	lastAsked atomic.Pointer[time.Time]
	started   atomic.Int64
	// flow is closed to let the long answers go on past their first word.
	flow chan struct{}
}

func newModel(gap time.Duration) *model {
	m, long := &model{flow: make(chan struct{})}, strings.Repeat("word ", longAnswer/5)
	m.Server = claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		m.lastAsked.Store(new(time.Now()))
		switch {
		case len(r.Tools) == 0:
			return claudetest.Say(`{"label":"billing","confidence":0.95}`)
		case strings.Contains(r.Messages[0].Text(), longTask):
			return claudetest.Turn(claudetest.Text("So"), claudetest.Hold(m.stagger(gap)), claudetest.Text(long)).Paced(gap)
		}
		return claudetest.Say("Nothing was found.")
	})
	m.ForgetRequests()
	return m
}

// stagger returns a channel that closes within gap of flow, since real replies do
// not send their pieces in step.
func (m *model) stagger(gap time.Duration) <-chan struct{} {
	const steps = 1000
	own, delay := make(chan struct{}), gap*time.Duration(m.started.Add(1)*37%steps)/steps
	go func() {
		<-m.flow
		time.Sleep(delay)
		close(own)
	}()
	return own
}

// ask sends the model a request of the kind that classifying makes.
func (m *model) ask(ctx context.Context, text string) error {
	body := `{"model":"claude-haiku-5-5","max_tokens":1000,"stream":true,"messages":[{"role":"user","content":"` + text + `"}]}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+"/v1/messages", strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{"X-Api-Key": {"dummy"}, "Anthropic-Version": {"2026-10-21"}, "Content-Type": {"application/json"}}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("the simulated model said %s", reply)
	}
	return err
}

// server is the process that is measured, as one tenant sees it.
type server struct {
	cmd             *exec.Cmd
	dir, url, token string
	// proxy refuses whatever the process sends beyond this machine.
	proxy *httptest.Server
}

// startServer gives the process a clean environment, and a stored token.
func startServer(ctx context.Context, binary, db, apiURL string) (*server, error) {
	dir, err := os.MkdirTemp("", "shirabe-bench-")
	if err != nil {
		return nil, err
	}
	logFile, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	s := &server{dir: dir, proxy: httptest.NewServer(http.NotFoundHandler())}
	s.cmd = exec.CommandContext(ctx, binary, "serve", "--addr", "127.0.0.1:0", "--grace", "1ms")
	s.cmd.Stderr = logFile
	s.cmd.Env = []string{
		"HOME=" + dir, "TMPDIR=" + dir, "SHIRABE_DB=" + cmp.Or(db, filepath.Join(dir, "runs.db")),
		"ANTHROPIC_API_KEY=" + rand.Text(), "ANTHROPIC_BASE_URL=" + apiURL, "HTTP_PROXY=" + s.proxy.URL, "HTTPS_PROXY=" + s.proxy.URL,
	}
	s, err = s.asTenant(ctx, "default")
	if err != nil {
		return nil, err
	}
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the server did not start; see %s", logFile.Name())
	}
	s.url = strings.TrimSpace(line)
	return s, nil
}

// asTenant returns the same server with a new token.
func (s *server) asTenant(ctx context.Context, tenant string) (*server, error) {
	// With a cap, every request also goes through the tenant's account.
	create := exec.CommandContext(ctx, s.cmd.Path, "token", "create", "--tenant", tenant, "--monthly-cap", "100000")
	create.Env = s.cmd.Env
	token, err := create.Output()
	if err != nil {
		return nil, fmt.Errorf("making a token: %w", err)
	}
	other := *s
	other.token = strings.TrimSpace(string(token))
	return &other, nil
}

func (s *server) stop() error {
	defer s.proxy.Close()
	began := time.Now()
	err := errors.Join(s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait())
	fmt.Printf("handing the runs over and exiting took %.1f s\n", time.Since(began).Seconds())
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *server) send(ctx context.Context, method, path, body string) (*http.Response, error) {
	return s.sendAs(ctx, method, path, "application/json", strings.NewReader(body))
}

func (s *server) sendAs(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	req.Header.Set("Content-Type", contentType)
	res, err := http.DefaultClient.Do(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return res, err
	}
	defer res.Body.Close()
	problem, _ := io.ReadAll(res.Body)
	return nil, fmt.Errorf("%s %s: %s", method, path, problem)
}

// proc returns the words of a file in /proc that follow a mark.
func (s *server) proc(file, mark string) []string {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, file))
	if err != nil {
		panic(err) // it is there until the process is waited for
	}
	_, rest, _ := strings.Cut(string(data), mark)
	return strings.Fields(rest)
}

func (s *server) megabytes(figure string) int {
	kib, _ := strconv.Atoi(s.proc("status", figure+":")[0])
	return kib * 1024 / 1e6
}

// cpu adds the user and system times, which /proc gives in hundredths of a second.
func (s *server) cpu() time.Duration {
	fields := s.proc("stat", ") ")
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond
}
