package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

// grace is how long a program has to heed each request to end.
const grace = time.Second

// A child is a server that runs as our process.
type child struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages io.ReadCloser
	log      tail
	// exited is closed once the program has ended and its output has been read.
	exited chan struct{}
}

// environment is what a program needs to run, and the variables in named.
func environment(named map[string]string) []string {
	env := []string{} // nil would mean all of ours
	for name := range strings.FieldsSeq(`PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LC_ALL LC_CTYPE
		APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE`) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range named {
		env = append(env, name+"="+value)
	}
	return env
}

func startChild(s Server) (_ *child, err error) {
	// Starting would blame the program for a folder that is not there.
	if info, err := os.Stat(cmp.Or(s.Dir, ".")); err != nil || !info.IsDir() {
		return nil, fmt.Errorf(`%s is not a folder; check "cwd"`, s.Dir)
	}
	c := &child{cmd: exec.Command(s.Command, s.Args...), exited: make(chan struct{})}
	output, stdout := io.Pipe()
	c.cmd.Env, c.cmd.Dir, c.cmd.SysProcAttr = environment(s.Env), s.Dir, processAttributes()
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = stdout, &c.log, grace/4
	c.stdin, err = c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	started, filtered := make(chan error), make(chan struct{})
	go func() {
		// Linux ends the child with the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := c.cmd.Start()
		started <- err
		if err != nil {
			return
		}
		_ = c.cmd.Wait() // fate reads the state
		kill(c.cmd.Process)
		stdout.Close()
		<-filtered
		close(c.exited)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf(`%w; "command" is a program alone, and its arguments go in "args"`, err)
	}
	messages, kept := io.Pipe()
	c.messages = messages
	go func() {
		defer close(filtered)
		kept.CloseWithError(c.filter(output, kept))
		_, _ = io.Copy(io.Discard, output) // so that the program is never stuck in a write
	}()
	return c, nil
}

// filter passes on the lines that are messages. Many servers also print banners
// and logs, at which the SDK would hang up.
func (c *child) filter(output io.Reader, messages io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line, to := bytes.TrimSpace(lines.Bytes()), messages
		if !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			to = &c.log
		}
		if _, err := to.Write(append(line[:len(line):len(line)], '\n')); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong{}
	}
	return lines.Err()
}

type errTooLong struct{}

func (errTooLong) Error() string {
	return fmt.Sprintf("it sent a message of over %d MiB", maxMessage>>20)
}

func (c *child) exitsWithin(d time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// fate returns how the program ended, if that is why its connection failed.
func (c *child) fate(failure error) error {
	if errors.Is(failure, errTooLong{}) || !c.exitsWithin(grace) || c.cmd.ProcessState.Success() && !hungUp(failure) {
		return failure
	}
	return fmt.Errorf("it exited (%v)", c.cmd.ProcessState)
}

// hungUp tells a program that left from one that ended because we hung up on it.
func hungUp(failure error) bool {
	_, unwritable := errors.AsType[*os.PathError](failure)
	return unwritable || strings.HasSuffix(failure.Error(), io.EOF.Error())
}

// stop ends the program in the order that the protocol asks for.
func (c *child) stop() {
	c.stdin.Close()
	c.messages.Close()
	for _, end := range []func(*os.Process){terminate, kill} {
		if c.exitsWithin(grace) {
			return
		}
		end(c.cmd.Process)
	}
	<-c.exited
}

// A tail keeps the last lines that are written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const size = 1000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-size-1):]...)
	if len(t.text) > size {
		// A whole word goes, since part of a secret would not be recognised.
		t.text = t.text[len(t.text)-size:]
		t.text = t.text[cmp.Or(bytes.IndexAny(t.text, " \n")+1, size):]
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(t.text), "")), " ")
}
