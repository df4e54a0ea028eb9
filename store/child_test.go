package store

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"iter"
	"os"
	osexec "os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/shirabe-agent/shirabe"
)

// TestMain lets the test binary stand in for another shirabe process.
func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[1] != "child" {
		os.Exit(m.Run())
	}
	if err := childMain(context.Background(), os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func childMain(ctx context.Context, role, dsn string, args []string) error {
	if role == "append" {
		fmt.Println("ready")
		_, _ = io.ReadAll(os.Stdin) // the starting gun
	}
	s, err := open(ctx, dsn, patientTiming())
	if err != nil {
		return err
	}
	defer s.Close()
	if role == "append" {
		return appendSteps(ctx, s, args[0])
	}
	// It runs the shop and prints each point that it reaches. At args[2] its disk
	// fills, or it stays until it is killed.
	var printing sync.Mutex
	reach := func(point string) {
		printing.Lock()
		defer printing.Unlock()
		fmt.Println(point)
		if point == args[2] && role == "fill" {
			limitFileSize()
		} else if point == args[2] {
			_, _ = io.ReadAll(os.Stdin) // which only the parent's end closes
		}
	}
	writes := &watched{Journal: s, at: func(point string) error { reach(point); return nil }}
	_, err = shop{journal: writes, url: args[0], key: "child", dir: args[1], reach: reach}.finish(ctx, "")
	return err
}

const childSteps = 30

func appendSteps(ctx context.Context, s *Store, id string) error {
	l, err := s.Create(ctx, step(info(id), 0))
	for seq := 1; seq < childSteps && err == nil; seq++ {
		err = l.Append(ctx, step(info(id), seq))
	}
	return err
}

type child struct {
	*osexec.Cmd
	name  string // of its connections to PostgreSQL
	stdin io.Closer
	lines *bufio.Scanner
}

func startChild(t *testing.T, args ...string) child {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	cmd := osexec.CommandContext(t.Context(), self, append([]string{"child"}, args...)...)
	name := rand.Text()
	cmd.Env = []string{"HOME=" + t.TempDir(), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "GORACE=atexit_sleep_ms=0", "PGAPPNAME=" + name}
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return child{cmd, name, stdin, bufio.NewScanner(stdout)}
}

func (c child) waitFor(t *testing.T, line string) {
	t.Helper()
	var last string
	for c.lines.Scan() {
		last = c.lines.Text()
		if strings.Contains(last, line) {
			return
		}
	}
	t.Fatalf("the child ended with %q, before %q", last, line)
}

// awaitLastCommit waits until PostgreSQL has done all that a killed child sent it.
func (c child) awaitLastCommit(t *testing.T, s *Store) {
	t.Helper()
	eventually(t, "the child's connections are closed", func() (closed bool) {
		const query = "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = $1"
		return s.db().Postgres() == nil || s.db().Pool().QueryRowContext(t.Context(), query, c.name).Scan(&closed) == nil && closed
	})
}

// watched is a journal that names the points around its writes, such as "lead
// write 3 before", and fails where at says so. With reads set, claims and reads
// are points too.
type watched struct {
	shirabe.Journal
	at    func(point string) error
	reads bool

	mu     sync.Mutex
	counts map[string]int
}

func (w *watched) next(what string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.counts == nil {
		w.counts = map[string]int{}
	}
	w.counts[what]++
	return fmt.Sprint(what, " ", w.counts[what])
}

func (w *watched) write(c shirabe.Commit, write func() error) error {
	point := w.next(c.Run.Agent + " write")
	if err := w.at(point + " before"); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return w.at(point + " after")
}

func (w *watched) read(what string) error {
	if !w.reads {
		return nil
	}
	return w.at(w.next(what))
}

func (w *watched) Create(ctx context.Context, c shirabe.Commit) (l shirabe.Lease, err error) {
	err = w.write(c, func() (err error) {
		l, err = w.Journal.Create(ctx, c)
		return err
	})
	if err == nil {
		return watchedLease{l, w}, nil
	} else if l != nil {
		l.Release()
	}
	return nil, err
}

func (w *watched) Claim(ctx context.Context, id string) (shirabe.Lease, error) {
	if err := w.read("claim"); err != nil {
		return nil, err
	}
	l, err := w.Journal.Claim(ctx, id)
	return watchedLease{l, w}, err
}

func (w *watched) Entries(ctx context.Context, id string) iter.Seq2[shirabe.Entry, error] {
	if err := w.read("read"); err != nil {
		return func(yield func(shirabe.Entry, error) bool) { yield(shirabe.Entry{}, err) }
	}
	return w.Journal.Entries(ctx, id)
}

type watchedLease struct {
	shirabe.Lease
	journal *watched
}

func (l watchedLease) Append(ctx context.Context, c shirabe.Commit) error {
	return l.journal.write(c, func() error { return l.Lease.Append(ctx, c) })
}
