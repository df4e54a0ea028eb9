package shirabe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"
)

// The errors of a [Journal].
var (
	// ErrNoRun means that no run has the id.
	ErrNoRun = errors.New("shirabe: no such run")
	// ErrBusy means that another process or goroutine holds the run.
	ErrBusy = errors.New("shirabe: the run is being driven elsewhere")
)

// Journal stores runs as append-only lists of entries. Package store has one
// for SQLite and PostgreSQL. It is safe for concurrent use.
type Journal interface {
	// Create stores the first commit of a run and returns its lease. It returns
	// [ErrBusy] if the id is taken.
	Create(ctx context.Context, first Commit) (Lease, error)
	// Claim takes the lease on a stored run, or returns [ErrNoRun] or [ErrBusy].
	Claim(ctx context.Context, runID string) (Lease, error)
	// Entries yields a run's entries in order, or [ErrNoRun]. It needs no lease.
	Entries(ctx context.Context, runID string) iter.Seq2[Entry, error]
}

// TailReader is a [Journal] that can start to read in the middle of a run, as
// those of this module can. A [Conversation] then reads only what others have
// added since its last message.
type TailReader interface {
	// EntriesFrom is Entries, starting at the entry numbered seq.
	EntriesFrom(ctx context.Context, runID string, seq int) iter.Seq2[Entry, error]
}

// Lease is the sole right to append to a run.
type Lease interface {
	// Append stores all of a commit or none of it. It fails with [ErrBusy] once
	// the lease has passed to another holder or been released.
	Append(ctx context.Context, c Commit) error
	// Context is done when the holder should stop. Its cause is
	// [context.Canceled] if someone asked for that, and otherwise says how the
	// lease was lost.
	Context() context.Context
	// Release gives the lease up. Only the first call counts.
	Release()
}

// Entry is one step of a run. A journal returns Kind, Data and Body byte for
// byte, and At to the millisecond, without looking into them.
type Entry struct {
	Seq  int // from 0, with no gaps
	At   time.Time
	Kind string
	Data string // JSON that describes the step
	Body string // content blocks, exactly as they go to or came from the API
}

// Commit is a step to store, and what a journal may index it by.
type Commit struct {
	// Run is the run's summary once the entries are added.
	Run     RunInfo
	Entries []Entry
	// Spend is the bill that these entries settle, if any.
	Spend *Spend
	// Sync asks that the commit survive a loss of power, and not only the death
	// of the process. It is set for decisions and around side effects.
	Sync bool
}

// RunInfo is the summary of a run.
type RunInfo struct {
	ID string `json:"id"`
	// Parent is the run that started this one as a sub-agent, and Root the one
	// at the top. For that one, Parent is empty and Root is ID.
	Parent string `json:"parent,omitempty"`
	Root   string `json:"root"`
	Agent  string `json:"agent"`
	Owner  string `json:"owner,omitempty"`
	Model  string `json:"model"`
	// Task is the start of the first message.
	Task   string `json:"task"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	Turns  int    `json:"turns"`
	// HandedOver is as in [Result].
	HandedOver bool `json:"handed_over,omitempty"`
	// Cost and Unconfirmed are as in [Spend]. In a [Commit] they leave out
	// sub-agents.
	Cost        float64   `json:"cost_usd"`
	Unconfirmed float64   `json:"unconfirmed_usd,omitempty"`
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated"`
}

// NewMemoryJournal returns a journal that lasts as long as the process, and
// never forgets a run.
func NewMemoryJournal() Journal { return &memoryJournal{runs: map[string]*memoryRun{}} }

type memoryJournal struct {
	mu   sync.Mutex
	runs map[string]*memoryRun
}

type memoryRun struct {
	entries []Entry
	holder  *memoryLease
}

type memoryLease struct {
	journal *memoryJournal
	run     *memoryRun
}

func (j *memoryJournal) Create(_ context.Context, first Commit) (Lease, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.runs[first.Run.ID] != nil {
		return nil, ErrBusy
	}
	r := &memoryRun{entries: append([]Entry(nil), first.Entries...)}
	j.runs[first.Run.ID], r.holder = r, &memoryLease{j, r}
	return r.holder, nil
}

func (j *memoryJournal) Claim(_ context.Context, id string) (Lease, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := j.runs[id]
	switch {
	case r == nil:
		return nil, fmt.Errorf("%w: %s", ErrNoRun, id)
	case r.holder != nil:
		return nil, ErrBusy
	}
	r.holder = &memoryLease{j, r}
	return r.holder, nil
}

func (j *memoryJournal) Entries(ctx context.Context, id string) iter.Seq2[Entry, error] {
	return j.EntriesFrom(ctx, id, 0)
}

func (j *memoryJournal) EntriesFrom(_ context.Context, id string, seq int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		j.mu.Lock()
		var entries []Entry
		if r := j.runs[id]; r != nil {
			entries = r.entries
		}
		j.mu.Unlock()
		if entries == nil {
			yield(Entry{}, fmt.Errorf("%w: %s", ErrNoRun, id))
		}
		for _, e := range entries[min(max(seq, 0), len(entries)):] {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (l *memoryLease) Append(_ context.Context, c Commit) error {
	l.journal.mu.Lock()
	defer l.journal.mu.Unlock()
	if l.run.holder != l {
		return ErrBusy
	}
	l.run.entries = append(l.run.entries, c.Entries...)
	return nil
}

func (l *memoryLease) Context() context.Context { return context.Background() }

func (l *memoryLease) Release() {
	l.journal.mu.Lock()
	defer l.journal.mu.Unlock()
	if l.run.holder == l {
		l.run.holder = nil
	}
}
