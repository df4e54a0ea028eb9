package shirabe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// accountInterval is how much of an account a crash can lose.
const accountInterval = time.Second

// Account stores the spend of a job whose own runs are too many to store, such
// as the rows of a table, as one run. It is safe for concurrent use.
type Account struct {
	mu      sync.Mutex
	writer  writer
	opening []fact // stored with the first spend, so that a job which spent nothing leaves no run
	began   time.Time
	stored  time.Time
	byModel map[string]Spend
}

// NewAccount returns the account of a job that the named agent does for owner.
func NewAccount(j Journal, agent, owner, task string) *Account {
	id := newRunID()
	return &Account{
		writer: writer{folded: unread(id, nil), journal: j}, began: time.Now(), byModel: map[string]Spend{},
		opening: []fact{&started{Agent: agent, Owner: owner, Root: id}, note(whyMessage, task)},
	}
}

// Add counts one request. It has the form of [Hooks.AfterRequest].
func (a *Account) Add(ctx context.Context, _ Request, s Spend, _ error) {
	if s.isEmpty() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s.Requests = 1
	a.byModel[s.Model] = s.Add(a.byModel[s.Model])
	if time.Since(a.stored) >= accountInterval {
		a.store(ctx)
	}
}

// store leaves any failure in the writer, for Close to report.
func (a *Account) store(ctx context.Context) {
	for _, model := range slices.Sorted(maps.Keys(a.byModel)) {
		if a.opening != nil {
			a.opening[0].(*started).Settings.Model = model
		}
		_ = a.writer.commit(ctx, append(a.opening, &spent{settlement: settlement{Spend: a.byModel[model]}, Kind: StepAccount})...)
		a.opening = nil
	}
	clear(a.byModel)
	a.stored = time.Now()
}

// Close stores the rest, and how the job ended. It returns [ErrJournal] if any
// of the account could not be stored.
func (a *Account) Close(ctx context.Context, jobErr error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.store(ctx)
	if a.writer.lease == nil {
		return a.writer.broken
	}
	defer a.writer.lease.Release()
	end := endingOf(jobErr)
	end.Millis = time.Since(a.began).Milliseconds()
	return a.writer.commit(ctx, end)
}
