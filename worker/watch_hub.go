package worker

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/storage"
)

// A hub passes notes to the watchers of one process.
type hub struct {
	mu      sync.RWMutex
	watches map[string][]*Watch // by run
	lengths map[string]int      // of the runs, at the last poll
}

func newHub() *hub { return &hub{watches: map[string][]*Watch{}} }

func (h *hub) add(runID string, w *Watch) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watches[runID] = append(h.watches[runID], w)
}

func (h *hub) remove(runID string, w *Watch) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watches[runID] = slices.DeleteFunc(h.watches[runID], func(other *Watch) bool { return other == w })
	if len(h.watches[runID]) == 0 {
		delete(h.watches, runID)
	}
}

func (h *hub) watched() []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.watches))
}

func (h *hub) deliver(n note) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, w := range h.watches[n.Root] {
		w.receive(n)
	}
}

// poll finds the entries that no note told of, with one read for all watchers.
func (h *hub) poll(ctx context.Context, journal *storage.Journal) error {
	ids := h.watched()
	if len(ids) == 0 {
		return nil
	}
	lengths, err := journal.Lengths(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		// A run that was deleted is hinted at every time, until its watchers leave.
		if lengths[id] != h.lengths[id] || lengths[id] == 0 {
			h.deliver(note{Root: id})
		}
	}
	h.lengths = lengths
	return nil
}
