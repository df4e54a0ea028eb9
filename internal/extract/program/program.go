// Package program runs another program on a file that is not trusted.
package program

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
)

// ErrTimeLimit is the cause of a run that took too long.
var ErrTimeLimit = errors.New("time limit")

// Find returns the path of the first of names that is on the PATH, or that exists
// if it is a path itself. It returns "" if there is none.
func Find(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Command returns a command that ends, with all that it started, when ctx does.
// It gets none of this process's keys: of the environment, it has only the
// variables that a program needs to start, and those named in keep.
func Command(ctx context.Context, path string, args []string, keep ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{}
	for _, name := range append(keep, "PATH", "LD_LIBRARY_PATH", "SYSTEMROOT") {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	endWithChildren(cmd)
	cmd.WaitDelay = time.Second
	return cmd
}

// A Limiter bounds how many runs of a program there are at once, and how long each takes.
type Limiter struct {
	places *fair.Pool
	// Timeout is for one run, without its wait for a turn.
	Timeout time.Duration
}

// NewLimiter returns a Limiter that lets runs through count at a time, shared fairly
// between their owners. A run cannot be interrupted, so one more may start for an
// owner who has none going.
func NewLimiter(count int, timeout time.Duration) *Limiter {
	return &Limiter{places: fair.NewPool(count, 1), Timeout: timeout}
}

// Do waits for a turn and calls run. If run fails because its time ran out, the
// error is [ErrTimeLimit], and if ctx ended, it is ctx's.
func (l *Limiter) Do(ctx context.Context, run func(ctx context.Context) error) error {
	place, err := l.places.Take(ctx)
	if err != nil {
		return ctx.Err()
	}
	defer place.Release()
	limited, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	err = run(limited)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return ErrTimeLimit
	}
	return err
}
