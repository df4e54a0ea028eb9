package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

type bench struct{ dir, binary string }

func newBench(ctx context.Context, dir string) (*bench, error) {
	b := &bench{dir, filepath.Join(dir, "shirabe.exe")}
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "github.com/shirabe-agent/shirabe/cmd/shirabe").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	return b, nil
}

type trial struct {
	name  string
	batch bool
	// throttle answers every twentieth request with a 429.
	throttle bool
	// kill ends the first process when the API has answered half of the texts. For
	// a batch, that is after it has arrived and before its id is sent back.
	kill bool
}

type figures struct {
	rows, texts, answered, throttled, batches int
	// share is the bill over that of one uncached request for each answer needed.
	dollars, share float64
	peakMB         float64
	cpu            time.Duration
}

func (f figures) String() string {
	return fmt.Sprintf("%d rows in order; %d texts, %d answers paid for, %d 429s, %d batches; $%.4f, %.3f of uncached; %.0f MB, %.1f s of CPU",
		f.rows, f.texts, f.answered, f.throttled, f.batches, f.dollars, f.share, f.peakMB, f.cpu.Seconds())
}

// reply gives a label, after a thought that brings the output to outputTokens.
func reply(label string) claudetest.Reply {
	answer := fmt.Sprintf(`{"label":%q,"confidence":0.9}`, label)
	return claudetest.Turn(claudetest.Thinking(strings.Repeat("hmm ", max(0, outputTokens-claudetest.Tokens(answer)))), claudetest.Text(answer))
}

// measure runs the command to its end, and fails unless every row comes back.
func (b *bench) measure(ctx context.Context, c *corpus, t trial) (figures, error) {
	home, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return figures{}, err
	}
	if err := c.write(filepath.Join(home, "in.csv"), filepath.Join(home, "labels.json")); err != nil {
		return figures{}, err
	}
	answers := c.answers()
	doomed, kill := context.WithCancel(ctx)
	defer kill()
	dead := make(chan struct{})
	var requests, answered atomic.Int64
	srv := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		if requests.Add(1)%20 == 0 && t.throttle {
			return claudetest.Fail(429)
		}
		if answered.Add(1) == int64(len(answers)/2) && t.kill {
			kill()
			<-dead
		}
		return reply(answers[strings.NewReplacer("<text>\n", "", "\n</text>", "", "&lt;", "<").Replace(r.Task())])
	})
	defer srv.Close()
	srv.ForgetRequests()

	command := func(ctx context.Context) *exec.Cmd {
		cmd := exec.CommandContext(ctx, b.binary, "classify", "in.csv", "--labels", "@labels.json", "-o", "out.csv", "--max-cost", "50", fmt.Sprint("--batch=", t.batch))
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "SHIRABE_DB=" + filepath.Join(home, "runs.db"), "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + srv.URL}
		return cmd
	}
	if t.kill {
		out, err := command(doomed).CombinedOutput()
		close(dead)
		if err == nil || doomed.Err() == nil {
			return figures{}, errors.Join(fmt.Errorf("the process ended before the kill: %s", out), err)
		}
	}
	cmd := command(ctx)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	peak, err := runWatchingMemory(cmd)
	if err != nil {
		return figures{}, fmt.Errorf("%w: %s", err, &stderr)
	}

	bill := srv.Bill()
	model, _ := models.Lookup(classify.DefaultModel)
	n := int(answered.Load())
	uncached := model.Cost(models.Tokens{Input: (bill.Input + bill.CacheRead + bill.CacheWrite) / n, Output: outputTokens})
	return figures{
		rows: len(c.records) - 1, texts: len(answers), answered: n, throttled: int(requests.Load()) - n, batches: srv.Batches(),
		dollars: bill.Dollars, share: bill.Dollars / (uncached * float64(len(answers))),
		peakMB: peak / 1e6, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
	}, c.check(filepath.Join(home, "out.csv"))
}

// runWatchingMemory returns the most bytes that cmd was seen to have had resident,
// or zero where there is no /proc. The figure from wait4 would include this
// process's own memory at the fork.
func runWatchingMemory(cmd *exec.Cmd) (peak float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for tick := time.Tick(5 * time.Millisecond); ; {
		select {
		case err := <-ended:
			return peak, err
		case <-tick:
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, line, _ := strings.Cut(string(status), "VmHWM:")
			var kilobytes float64
			_, _ = fmt.Sscan(line, &kilobytes) // it stays zero once the process has gone
			peak = max(peak, kilobytes*1024)
		}
	}
}
