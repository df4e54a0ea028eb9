package api

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// watchdog acts when one wait has lasted too long. A stream has a wait for each
// event, so a wait only notes the time, and the timer checks when it fires.
type watchdog struct {
	born time.Time
	// waitBegan is the watchdog's age when the wait began, or notWaiting.
	waitBegan atomic.Int64

	mu    sync.Mutex
	timer *time.Timer // nil once stopped
}

const notWaiting = -1

// newWatchdog begins with a wait.
func newWatchdog(limit time.Duration, onTimeout func()) *watchdog {
	w := &watchdog{born: time.Now()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		switch waited := w.waited(); {
		case w.timer == nil:
		case waited < limit:
			w.timer.Reset(limit - waited)
		default:
			onTimeout()
		}
	})
	return w
}

func (w *watchdog) wait() { w.waitBegan.Store(int64(time.Since(w.born))) }

func (w *watchdog) rest() { w.waitBegan.Store(notWaiting) }

// waited is how long the wait has lasted, and zero between waits.
func (w *watchdog) waited() time.Duration {
	age, began := time.Since(w.born), w.waitBegan.Load()
	if began == notWaiting {
		return 0
	}
	return age - time.Duration(began)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.timer = nil
}

// watchedBody counts only the time spent waiting for the API, so that a slow
// listener is not taken for silence.
type watchedBody struct {
	io.ReadCloser
	dog *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.dog.wait()
	defer b.dog.rest()
	return b.ReadCloser.Read(p)
}
