package worker

import (
	"context"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/background"
)

// Change is what has happened to a run since it was last looked at.
type Change struct {
	// Stored hints that the run or one of its sub-runs has new entries: read them
	// with [store.Store.EntriesFrom]. The first change has it set.
	Stored bool
	Live   []Delta
}

// Delta is a piece of a reply in progress. It is never stored, and the reply that
// is stored replaces it.
type Delta struct {
	// RunID is that of the run or sub-run that is replying.
	RunID string `json:"run_id"`
	// Seq is how many entries that run had when the reply began. A piece can arrive
	// after its reply was stored: drop it if you have a reply numbered Seq or later.
	Seq  int       `json:"seq"`
	Kind DeltaKind `json:"kind"`
	Text string    `json:"text,omitempty"`
}

// DeltaKind says what a [Delta] holds.
type DeltaKind string

// The kinds of [Delta].
const (
	DeltaText     DeltaKind = "text"
	DeltaThinking DeltaKind = "thinking"
	// DeltaReset withdraws the reply's pieces so far, since it is to be tried again.
	DeltaReset DeltaKind = "reset"
	// DeltaGap stands for pieces that this watcher was too late or too slow to get.
	DeltaGap DeltaKind = "gap"
)

// note is what a run makes known: a piece of a reply, or else that it has stored
// entries.
type note struct {
	Root string `json:"root"`
	// Offset is how many bytes of the reply, with its thinking, came before.
	Offset int   `json:"offset,omitempty"`
	Delta  Delta `json:"delta,omitzero"`
}

// maxUnread bounds the memory that a slow watcher takes, in bytes. Each piece
// counts as deltaOverhead more than its text.
const (
	maxUnread     = 64 << 10
	deltaOverhead = 64
)

// Watch follows one run. It is for one goroutine, and never makes the run wait.
type Watch struct {
	ready background.Signal

	mu      sync.Mutex
	stored  bool
	live    []unread
	size    int
	replies map[string]place // by run
}

// unread is a [Delta] that can still grow.
type unread struct {
	Delta
	text []byte
}

// A place is a reply, and a number of bytes into it.
type place struct{ seq, offset int }

// Watch follows a top-level run and its sub-runs, on whichever worker, until ctx
// is done. Between processes on SQLite, it brings no live text.
func (q *Queue) Watch(ctx context.Context, runID string) *Watch {
	w := &Watch{ready: background.NewSignal(), stored: true, replies: map[string]place{}}
	w.ready.Raise()
	q.hub.add(runID, w)
	q.relay.ask(runID)
	context.AfterFunc(ctx, func() { q.hub.remove(runID, w) })
	return w
}

// Ready gets a value when there is a change to [Watch.Take]. It is never closed.
func (w *Watch) Ready() <-chan struct{} { return w.ready }

// Take returns what has happened since the last call, which may be nothing.
func (w *Watch) Take() Change {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := Change{Stored: w.stored}
	for _, u := range w.live {
		u.Text = string(u.text)
		c.Live = append(c.Live, u.Delta)
	}
	w.stored = false
	w.live = nil
	w.size = 0
	return c
}

func (w *Watch) receive(n note) {
	defer w.ready.Raise()
	w.mu.Lock()
	defer w.mu.Unlock()
	d := n.Delta
	if d.Kind == "" {
		w.stored = true
		return
	}
	if w.size > maxUnread {
		w.dropUnread()
	}
	at, known := w.replies[d.RunID]
	if known && at.seq != d.Seq {
		at = place{}
	}
	if d.Kind != DeltaReset && at.offset != n.Offset {
		w.add(Delta{RunID: d.RunID, Seq: d.Seq, Kind: DeltaGap})
	}
	w.replies[d.RunID] = place{d.Seq, n.Offset + len(d.Text)}
	w.add(d)
}

// add joins a piece to the last unread one, if that is of the same kind and reply.
func (w *Watch) add(d Delta) {
	text := d.Text
	d.Text = ""
	if len(w.live) == 0 || w.live[len(w.live)-1].Delta != d {
		w.live = append(w.live, unread{Delta: d})
		w.size += deltaOverhead
	}
	last := &w.live[len(w.live)-1]
	last.text = append(last.text, text...)
	w.size += len(text)
}

// dropUnread replaces the unread pieces of each run with a gap. It keeps a run's last
// [DeltaReset], since the watcher must still drop the pieces that it read before.
func (w *Watch) dropUnread() {
	resets, gaps := map[string]Delta{}, map[string]Delta{}
	for _, u := range w.live {
		if u.Kind == DeltaReset {
			resets[u.RunID] = u.Delta
			delete(gaps, u.RunID)
		} else {
			gaps[u.RunID] = Delta{RunID: u.RunID, Seq: u.Seq, Kind: DeltaGap}
		}
	}
	w.live = nil
	w.size = 0
	for _, d := range resets {
		w.add(d)
	}
	for _, d := range gaps {
		w.add(d)
	}
}
