package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/internal/pause"
)

// mostMemory, in MB, is where a server is stopped, to spare the machine.
const mostMemory = 8000

// server is the process that is measured.
type server struct {
	cmd             *exec.Cmd
	dir, url, token string
	// peakTemporary is in bytes.
	peakTemporary atomic.Int64
}

// withServer calls use with a new server on a new SQLite file. Its proxy is the
// simulated API, so that a link in a document leads nowhere.
func (b bench) withServer(ctx context.Context, apiURL string, use func(*server) error) error {
	dir, err := os.MkdirTemp("", "shirabe-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := &server{cmd: exec.CommandContext(ctx, b.binary, "serve", "--addr", "127.0.0.1:0", "--log-level", "warn"), dir: dir, token: rand.Text()}
	if err := os.Mkdir(s.temporaryDir(), 0o700); err != nil {
		return err
	}
	s.cmd.Stderr = os.Stderr
	s.cmd.Env = []string{
		"HOME=" + dir, "TMPDIR=" + s.temporaryDir(), "XDG_CACHE_HOME=" + b.cacheDir, "PATH=" + os.Getenv("PATH"),
		"ANTHROPIC_API_KEY=" + rand.Text(), "ANTHROPIC_BASE_URL=" + apiURL, "HTTP_PROXY=" + apiURL, "HTTPS_PROXY=" + apiURL,
		"SHIRABE_DB=" + filepath.Join(dir, "runs.db"), "SHIRABE_TOKEN=" + s.token,
	}
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := s.cmd.Start(); err != nil {
		return err
	}
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go s.watch(watching)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err == nil {
		s.url = strings.TrimSpace(line)
		err = use(s)
	}
	return errors.Join(err, s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait())
}

func (s *server) temporaryDir() string { return filepath.Join(s.dir, "tmp") }

func (s *server) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, name) }

func (s *server) watch(ctx context.Context) {
	for pause.For(ctx, 100*time.Millisecond) == nil {
		s.peakTemporary.Store(max(s.peakTemporary.Load(), s.temporaryBytes()))
		if s.peakMemory() > mostMemory {
			fmt.Println("stopped at", s.usage())
			_ = s.cmd.Process.Kill() // the requests fail and say so
			return
		}
	}
}

// temporaryBytes counts the open files that have no name too.
func (s *server) temporaryBytes() (size int64) {
	add := func(path string) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
	}
	_ = filepath.WalkDir(s.temporaryDir(), func(path string, _ fs.DirEntry, _ error) error {
		add(path)
		return nil
	})
	descriptors, _ := filepath.Glob(s.proc("fd/*"))
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.HasSuffix(target, " (deleted)") {
			add(path)
		}
	}
	return size
}

// cpu includes that of the programs which the server has run.
func (s *server) cpu() (total time.Duration) {
	const firstTime, times, tick = 11, 4, 10 * time.Millisecond
	stat, _ := os.ReadFile(s.proc("stat")) // a process that has ended has none
	_, afterName, _ := strings.Cut(string(stat), ") ")
	for i, field := range strings.Fields(afterName) {
		if ticks, err := strconv.Atoi(field); err == nil && i >= firstTime && i < firstTime+times {
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// peakMemory is the most that has been resident, in MB.
func (s *server) peakMemory() (megabytes int) {
	status, _ := os.ReadFile(s.proc("status")) // as above
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}

func (s *server) usage() string {
	var database int64
	if info, err := os.Stat(filepath.Join(s.dir, "runs.db")); err == nil {
		database = info.Size()
	}
	return fmt.Sprintf("%v of CPU, %d MB of memory and %d MB of temporary files at the peak, and a database of %d MB",
		s.cpu(), s.peakMemory(), s.peakTemporary.Load()/1e6, database/1e6)
}
