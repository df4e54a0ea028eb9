//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

const (
	launchArg = "launch"
	usageFile = "usage.json"
	token     = "a-token-for-this-benchmark-and-nothing-else"
)

// usage is what one process took: user and system time, and its resident peak.
type usage struct {
	CPU   time.Duration
	Bytes int64
}

// launch runs a command and writes down its usage. Linux starts a child's peak
// at its parent's, so the parent must be a fresh process, without the inputs
// and the simulated API.
func launch(binary string, args []string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cmd := interruptible(ctx, binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	state := cmd.ProcessState
	if state == nil {
		log.Panic(err)
	}
	used := usage{state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10}
	check(os.WriteFile(usageFile, must(json.Marshal(used)), 0o600))
}

func interruptible(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// subject is the command to measure, and the cache folder that its trials share.
type subject struct{ binary, cache string }

// A trial is one job at one size, with a scratch home and a clean environment.
// Its methods panic with an error, which measure returns.
type trial struct {
	subject
	ctx    context.Context
	dir    string
	api    *ct.Server
	script func(*ct.Request) ct.Reply
	stderr bytes.Buffer
}

func measure(s subject, j job, n int) (used usage, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	t := &trial{subject: s, ctx: ctx, dir: must(os.MkdirTemp("", "shirabe-wide-"))}
	defer os.RemoveAll(t.dir)
	t.api = ct.NewServerFunc(func(r *ct.Request) ct.Reply { return t.script(r) })
	defer t.api.Close()
	t.api.ForgetRequests()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("at size %d: %v\n%s", n, cause, tail(t.stderr.String()))
		}
	}()
	t.run("", "runs") // makes the store, which a user does only once
	j.run(t, n)
	if rejected := t.api.Rejected(); len(rejected) > 0 {
		return used, errors.New(rejected[0])
	}
	return used, json.Unmarshal([]byte(t.read(usageFile)), &used)
}

// play has the API give these replies, by the turn of the conversation.
func (t *trial) play(replies ...ct.Reply) {
	t.script = func(r *ct.Request) ct.Reply { return replies[min(r.Turn(), len(replies)-1)] }
}

func (t *trial) write(name, text string) string {
	path := filepath.Join(t.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
	return name
}

func (t *trial) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(t.dir, name))))
}

func (t *trial) command(args ...string) *exec.Cmd {
	cmd := interruptible(t.ctx, must(os.Executable()), append([]string{launchArg, t.binary}, args...)...)
	t.stderr.Reset()
	// Otherwise a process that is killed would pass for the one before it.
	check(os.RemoveAll(filepath.Join(t.dir, usageFile)))
	cmd.Dir, cmd.Stderr = t.dir, &t.stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.dir, "XDG_CACHE_HOME=" + t.cache, "TERM=xterm-256color",
		"SHIRABE_TOKEN=" + token, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + t.api.URL,
		// The simulated API is also the proxy, so that nothing can leave the machine.
		"HTTP_PROXY=" + t.api.URL, "HTTPS_PROXY=" + t.api.URL,
	}
	return cmd
}

// run returns the output. The caller checks that, since launch drops the exit code.
func (t *trial) run(stdin string, args ...string) string {
	cmd := t.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return string(must(cmd.Output()))
}

// serve runs a server for as long as use does.
func (t *trial) serve(use func(*client), args ...string) {
	cmd := t.command(append([]string{"serve", "--addr=127.0.0.1:0"}, args...)...)
	stdout := must(cmd.StdoutPipe())
	check(cmd.Start())
	defer func() { check(errors.Join(cmd.Cancel(), cmd.Wait())) }()
	url := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
	use(&client{t.ctx, url})
}

// A client calls the server of a trial.
type client struct {
	ctx context.Context
	url string
}

// send makes a request with a JSON body or none, and returns the whole reply.
func (c *client) send(method, path, body string) string {
	return c.sendAs("application/json", method, path, body)
}

func (c *client) sendAs(contentType, method, path, body string) string {
	req := must(http.NewRequestWithContext(c.ctx, method, c.url+path, strings.NewReader(body)))
	req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {contentType}}
	res := must(http.DefaultClient.Do(req))
	defer res.Body.Close()
	return string(must(io.ReadAll(res.Body)))
}

// runID returns the id of a run in JSON.
func runID(object string) string {
	var run struct{ ID string }
	check(json.Unmarshal([]byte(object), &run))
	if run.ID == "" {
		panic(fmt.Errorf("not a run: %s", tail(object)))
	}
	return run.ID
}

// expect makes sure that the work was done, so that no quick failure is timed.
func expect(output, want string) {
	if !strings.Contains(output, want) {
		panic(fmt.Errorf("no %q in the output, which ends: %s", want, tail(output)))
	}
}

func tail(text string) string { return text[max(0, len(text)-600):] }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
