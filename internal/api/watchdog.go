package api

import (
	"io"
	"sync"
	"time"
)

// watchdog acts when one wait has lasted too long. A stream has a wait for each
// event, so a wait only notes the time, and the timer checks when it fires.
type watchdog struct {
	mu    sync.Mutex
	since time.Time   // zero between waits
	timer *time.Timer // nil once stopped
}

// newWatchdog begins with a wait.
func newWatchdog(limit time.Duration, onTimeout func()) *watchdog {
	w := &watchdog{since: time.Now()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		switch waited := time.Since(w.since); {
		case w.timer == nil:
		case w.since.IsZero():
			w.timer.Reset(limit)
		case waited < limit:
			w.timer.Reset(limit - waited)
		default:
			onTimeout()
		}
	})
	return w
}

func (w *watchdog) wait() { w.note(time.Now()) }

func (w *watchdog) rest() { w.note(time.Time{}) }

func (w *watchdog) note(since time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = since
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
