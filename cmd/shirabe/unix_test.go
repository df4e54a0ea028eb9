//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// terminal is a process on a pseudo-terminal. All its output is in stdout.
type terminal struct {
	*process
	pty  *os.File
	seen int
}

const (
	ctrlC, ctrlD, arrowUp = "\x03", "\x04", "\x1b[A"
	// editorReady turns bracketed paste on, which the editor does for each message.
	editorReady = "\x1b[?2004h"
)

func (u *user) atTerminal(args ...string) *terminal {
	u.t.Helper()
	term := &terminal{process: &process{t: u.t, cmd: u.with("TERM=xterm").command(args...)}}
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { term.pty.Close() })
	go io.Copy(&term.stdout, term.pty) //nolint:errcheck // it ends in an error when the process does
	return term
}

// shows waits for each text in turn.
func (term *terminal) shows(texts ...string) *terminal {
	term.t.Helper()
	for _, text := range texts {
		eventually(term.t, func() bool {
			i := strings.Index(term.stdout.String()[term.seen:], text)
			if i >= 0 {
				term.seen += i + len(text)
			}
			return i >= 0
		}, &term.stdout)
	}
	return term
}

func (term *terminal) types(keys string) *terminal {
	fmt.Fprint(term.pty, keys)
	return term
}

func TestChatHasHelpAndASecondLine(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("Both read."))
	chat := u.atTerminal("chat")
	chat.shows(editorReady).types("/help\r").shows("begin another line")
	chat.shows(editorReady).types("一行目\\\r").types("C:\\dir\r").shows("Both read.", editorReady).types(ctrlD).exits(0)
	equal(t, "the message", u.api.LastRequest().Task(), "一行目\nC:\\dir")
}

func TestChatAtATerminal(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	u := newUser(t, ct.Say("First **answer**."), ct.Turn(ct.Text("Unfinished words"), ct.Hold(never)), ct.Say("Third answer."), ct.Say("Fourth answer."))
	chat := u.atTerminal("chat")
	chat.shows(editorReady).types("abandoned" + ctrlC)
	chat.shows(editorReady).types("café と経費X\x7f\r").shows("First \x1b[1manswer", "cached")
	equal(t, "the first message", u.api.LastRequest().LastText(), "café と経費")

	chat.shows(editorReady).types("\x1b[200~一行目\r二行目\x1b[201~").shows("二行目").types("\r")
	chat.shows("Unfinished words", "of $5").types(ctrlC).shows("interrupted")
	equal(t, "the paste", u.api.LastRequest().LastText(), "一行目\n二行目")
	chat.shows(editorReady).types("go on\r").shows("Third answer.", editorReady).types(ctrlD).exits(0)
	equal(t, "the start of the conversation", u.api.LastRequest().Task(), "café と経費")

	u.atTerminal("chat").shows(editorReady).types("/exit\r").exits(0)

	again := u.elsewhere().atTerminal("chat", "--continue")
	again.shows(editorReady).types(arrowUp).shows("go on").types("\r").shows("Fourth answer.", editorReady)
	if err := again.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	again.exits(130)
	equal(t, "the message from history", u.api.LastRequest().LastText(), "go on")
}

func TestApprovalAtThePrompt(t *testing.T) {
	t.Parallel()
	typed := make(chan struct{})
	script := readThenSearch(`{"query":"one`+"\u202e\u200b"+`"}`,
		ct.Call("web_search", `{"query":"two"}`), ct.Call("web_search", `{"query":"three"}`))
	script[0].Blocks = append(script[0].Blocks, ct.Hold(typed))
	u, queries := newUser(t, script...).searching()
	u.write("note.txt", "private")
	run := u.with("NO_COLOR=1").atTerminal("run", "Go", "--tools=read_file,web_search")
	run.shows("of $5").types("yes\r").shows("yes") // too early to count
	close(typed)
	run.shows(`{"query":"one\u202e\u200b"}`, "Run it?").types("\r").shows("Run it?").types("n it names a customer\r")
	run.shows(`{"query":"two"}`, "Run it?")
	contains(t, u.api.LastToolResult(), "it names a customer")
	run.types("y\r").shows(`{"query":"three"}`, "Run it?").types("later\r").shows("shirabe approve", "cached").exits(5)
	equal(t, "the searches", queries.String(), "two\n")
	if screen := run.stdout.String(); regexp.MustCompile("\x1b\\[[0-9;]*m|\u202e").MatchString(screen) {
		t.Errorf("there is colour or a bidi control in %q", screen)
	}

	u.atTerminal("resume", "last").shows("Run it?").types(ctrlC).exits(130)
	equal(t, "the searches after Ctrl-C", queries.String(), "two\n")
}

func TestAPromptThatWasOvertakenSaysWhoDecided(t *testing.T) {
	t.Parallel()
	const input = `{"query":"coffee","query":"tea"}`
	u, queries := newUser(t, readThenSearch(input, ct.Say("Done."))...).searching()
	u.write("note.txt", "private")
	prompt := u.with("NO_COLOR=1").atTerminal("run", "Go", "--tools=read_file,web_search").shows(input, "Run it?")
	call := u.run(0, "show", "last", "--json").result().Pending[0]
	if err := prompt.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	// This succeeds once the lease of the suspended process has run out.
	eventually(t, func() bool {
		time.Sleep(time.Second)
		return u.command("deny", "last", call.ID, "--by=duty officer").Run() == nil
	}, &prompt.stdout)
	prompt.types("y\r")
	if err := prompt.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	prompt.shows("already denied by duty officer").exits(1)
	equal(t, "the searches", queries.String(), "")
}

func TestSignalsLeaveARunThatResumes(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		u := newUser(t, ct.Say("Never finished").Stall(), ct.Say("Finished."))
		live := u.start("run", "Go", "--json")
		live.reaches(u.api, 1)
		if err := live.cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		out := live.exits(130)
		equal(t, "the status", out.result().Status, shirabe.StatusCanceled)
		equal(t, "stdout", u.run(0, out.advice("resume")...).stdout, "Finished.\n")
	}
}

func TestSilentStdin(t *testing.T) {
	t.Parallel()
	silent := func(t *testing.T) (*user, *os.File) {
		t.Parallel()
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { r.Close(); w.Close() })
		u := newUser(t, ct.Say("OK"))
		u.stdin = r
		return u, w
	}
	t.Run("an inherited pipe is left", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux can tell who writes to a pipe")
		}
		u, _ := silent(t)
		contains(t, u.run(0, "run", "Go").stderr, "Nothing came on stdin")
	})
	t.Run("a slow command is waited for", func(t *testing.T) {
		needs(t, "cat")
		u, w := silent(t)
		slow := exec.CommandContext(t.Context(), "cat")
		slow.Stdout = w
		feed, err := slow.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := slow.Start(); err != nil {
			t.Fatal(err)
		}
		w.Close()
		run := u.start("run", "Go")
		eventually(t, func() bool { return strings.Contains(run.stderr.String(), "Waiting for piped input") }, &run.stderr)
		fmt.Fprint(feed, "late words")
		feed.Close()
		run.exits(0)
		if err := slow.Wait(); err != nil {
			t.Error(err)
		}
		contains(t, string(u.api.LastRequest().Body), "late words")
	})
}

func TestFullDiskSaysHowToResume(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say(strings.Repeat("long ", 48_000)), ct.Say("Finished."))
	u.run(0, "runs")
	out := u.cramped("200", "run", "Go", "--max-tokens=64000")
	equal(t, "the length of the answer that could not be stored", len(out.stdout), 5*48_000+1)
	contains(t, out.stderr, "could not be stored")
	equal(t, "stdout", u.run(0, out.advice("resume")...).stdout, "Finished.\n")
}
