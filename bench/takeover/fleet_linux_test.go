package takeover

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// fleet is the worker processes, and what has been done to them.
type fleet struct {
	t       *testing.T
	shop    shop
	cluster *cluster
	workers [3]*exec.Cmd
	faults  []fault
}

// fault is a signal to a worker, and the runs that it held then.
type fault struct {
	signal syscall.Signal
	pid    int
	at     time.Time
	runs   []string
}

// start returns once the worker has opened the database.
func (f *fleet) start(i int) {
	self, err := os.Executable()
	check(f.t, err)
	encoded, err := json.Marshal(f.shop)
	check(f.t, err)
	cmd := exec.Command(self)
	cmd.Env, cmd.Stderr = []string{shopVariable + "=" + string(encoded), "HOME=" + f.shop.Dir}, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := cmd.StdoutPipe()
	check(f.t, err)
	check(f.t, cmd.Start())
	f.workers[i] = cmd
	f.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	check(f.t, err)
}

func (f *fleet) held(pid int) []string {
	return f.cluster.column(`
		SELECT r.id FROM shirabe_leases l JOIN shirabe_queue q USING (run) JOIN shirabe_runs r ON r.num = l.run
		WHERE l.pid = $1 AND q.state = 'taken'`, pid)
}

// strike signals a worker. It is stopped first, so that its runs can be listed
// before another takes them.
func (f *fleet) strike(i int, signal syscall.Signal) fault {
	p := f.workers[i].Process
	check(f.t, p.Signal(syscall.SIGSTOP))
	struck := fault{signal: signal, pid: p.Pid, at: time.Now(), runs: f.held(p.Pid)}
	check(f.t, p.Signal(signal))
	f.faults = append(f.faults, struck)
	return struck
}

// busiest returns the worker that holds the most runs, other than spared.
func (f *fleet) busiest(spared int) (found int) {
	most := -1
	for i, w := range f.workers {
		if n := len(f.held(w.Process.Pid)); i != spared && n > most {
			found, most = i, n
		}
	}
	return found
}

const nobody = -1

// killSome kills and replaces a worker every three seconds.
func (f *fleet) killSome(times, spared int) {
	for range times {
		time.Sleep(3 * time.Second)
		i := f.busiest(spared)
		f.strike(i, syscall.SIGKILL)
		_ = f.workers[i].Wait() // it reports the signal
		f.start(i)
	}
}

// freeze stops a worker that holds runs, or there would be nothing to take over.
func (f *fleet) freeze() (i, pid int) {
	eventually(f.t, "a worker is frozen with runs", func() bool {
		i = f.busiest(nobody)
		struck := f.strike(i, syscall.SIGSTOP)
		pid = struck.pid
		if len(struck.runs) == 0 {
			f.faults = f.faults[:len(f.faults)-1]
			check(f.t, f.workers[i].Process.Signal(syscall.SIGCONT))
		}
		return len(struck.runs) > 0
	})
	return i, pid
}

// torment takes about half a minute.
func (f *fleet) torment() {
	f.killSome(2, nobody)

	time.Sleep(time.Second)
	frozen, pid := f.freeze()
	f.killSome(4, frozen)
	eventually(f.t, "the frozen worker's runs are taken from it", func() bool { return len(f.held(pid)) == 0 })
	check(f.t, f.workers[frozen].Process.Signal(syscall.SIGCONT))

	time.Sleep(2 * time.Second)
	f.cluster.crash()
	time.Sleep(2 * time.Second)
	f.cluster.start()
	f.killSome(3, nobody)
}

// stop ends the workers as an operator would. None may have died by itself.
func (f *fleet) stop() {
	for _, w := range f.workers {
		check(f.t, w.Process.Signal(syscall.SIGTERM))
		check(f.t, w.Wait())
	}
}

// takeOvers returns, by signal, how long each run that a struck worker held went
// until another took it up.
func (f *fleet) takeOvers() map[syscall.Signal][]time.Duration {
	type start struct {
		pid int
		at  int64
	}
	starts := map[string][]start{}
	for _, line := range lines(f.t, f.shop, startsFile) {
		var id string
		var s start
		_, err := fmt.Sscan(line, &id, &s.pid, &s.at)
		check(f.t, err)
		starts[id] = append(starts[id], s)
	}
	waits := map[syscall.Signal][]time.Duration{}
	for _, struck := range f.faults {
		for _, id := range struck.runs {
			for _, s := range starts[id] {
				if wait := time.UnixMilli(s.at).Sub(struck.at); wait > 0 && s.pid != struck.pid {
					waits[struck.signal] = append(waits[struck.signal], wait)
					break
				}
			}
		}
	}
	return waits
}
