package classify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

const (
	firstPoll   = time.Second
	slowestPoll = time.Minute
	// batchesLast is how long the API keeps results, and a day more.
	batchesLast = 30 * 24 * time.Hour
	// maxLost bounds the batches of a pass that may vanish before it gives up.
	maxLost = 2
)

// receipt is what is remembered of a batch from before it is sent until its
// answers are stored.
type receipt struct {
	Batch *shirabe.Batch `json:"batch"`
	Keys  []string       `json:"keys"`

	name string // its key in the memory
}

func (s *stage) receiptPrefix() string { return "batch-" + s.id + "-" }

func (s *stage) forget(ctx context.Context, r *receipt) error {
	return memoryError(s.memory.Delete(context.WithoutCancel(ctx), r.name))
}

func byKey(items []*item) map[string]*item {
	m := make(map[string]*item, len(items))
	for _, it := range items {
		m[it.key] = it
	}
	return m
}

// collectEarlier collects the batches of earlier calls that hold any of open.
func (p *pass) collectEarlier(ctx context.Context, open []*item) error {
	s := p.stage
	names, err := s.memory.Keys(context.WithoutCancel(ctx), s.receiptPrefix())
	if err != nil || len(names) == 0 {
		return memoryError(err)
	}
	wanted := byKey(open)
	var receipts []*receipt
	for _, name := range names {
		r := &receipt{name: name}
		stored, err := s.memory.Get(context.WithoutCancel(ctx), name)
		switch {
		case err != nil:
			return memoryError(err)
		case json.Unmarshal(stored, r) != nil || r.Batch == nil: // another process has just collected it
		case time.Since(r.Batch.ListedBy) > batchesLast:
			if err := s.forget(ctx, r); err != nil {
				return err
			}
		case slices.ContainsFunc(r.Keys, func(key string) bool { return wanted[key] != nil }):
			receipts = append(receipts, r)
		}
	}
	_, err = p.collect(ctx, receipts, wanted)
	return err
}

// askInBatches sends all that the cap allows, collects it, and repeats with the
// money that this frees.
func (p *pass) askInBatches(ctx context.Context, open []*item) {
	s := p.stage
	lost := 0
	for {
		open = undone(open)
		if p.stop != nil || len(open) == 0 {
			return
		}
		// One text goes ahead. It writes the cache for the rest, and shows at once
		// a mistake that a batch would show only at its end.
		first := open[0]
		p.settle(ctx, first, s.ask(ctx, s.batcher, first.key, first.text, p.budget))
		open = open[1:]
		if p.stop != nil || len(open) == 0 || p.failuresInRow > 0 {
			continue
		}
		receipts, unsent := p.submit(ctx, open)
		n, err := p.collect(ctx, receipts, byKey(open))
		lost += n
		switch {
		case err != nil:
			p.stop = err
		case len(receipts) == 0:
			p.stop = unsent
		case lost >= maxLost:
			p.stop = errors.Join(shirabe.ErrNoBatch, unsent)
		}
	}
}

// submit returns the batches that may have arrived, and the error that kept the
// rest of the items back.
func (p *pass) submit(ctx context.Context, items []*item) (receipts []*receipt, err error) {
	s := p.stage
	tasks := make([]shirabe.BatchTask, len(items))
	keys := make([]string, len(items))
	for i, it := range items {
		tasks[i] = shirabe.BatchTask{ID: it.key, Task: task(it.text)}
		keys[i] = it.key
	}
	for len(tasks) > 0 && err == nil {
		r := &receipt{name: s.receiptPrefix() + rand.Text()}
		r.Batch, err = s.batcher.SubmitBatch(ctx, tasks, func(b *shirabe.Batch) error {
			stored, err := json.Marshal(receipt{Batch: b, Keys: keys[:b.Tasks]})
			if err != nil {
				return err
			}
			return memoryError(s.memory.Put(context.WithoutCancel(ctx), r.name, stored))
		}, p.budget)
		if r.Batch == nil {
			return receipts, errors.Join(err, s.forget(ctx, r))
		}
		receipts = append(receipts, r)
		tasks = tasks[r.Batch.Tasks:]
		keys = keys[r.Batch.Tasks:]
	}
	return receipts, err
}

// collect waits for batches and takes their results. It returns how many of them
// the API does not have.
func (p *pass) collect(ctx context.Context, receipts []*receipt, items map[string]*item) (lost int, err error) {
	defer p.progress.endWait()
	for wait := firstPoll; ; wait = min(2*wait, slowestPoll) {
		var pending []*receipt
		p.progress.endWait()
		for _, r := range receipts {
			switch err := p.take(ctx, r, items); {
			case errors.Is(err, shirabe.ErrBatchPending):
				pending = append(pending, r)
				p.progress.Batched += r.Batch.Tasks
				continue
			case errors.Is(err, shirabe.ErrNoBatch):
				lost++
			case err != nil:
				return lost, err
			}
			if err := p.stage.forget(ctx, r); err != nil {
				return lost, err
			}
		}
		receipts = pending
		if len(pending) == 0 {
			return lost, nil
		}
		if p.NoWait {
			return lost, shirabe.ErrBatchPending
		}
		p.progress.Waiting = true
		p.report()
		if pause.For(ctx, wait) != nil {
			return lost, context.Cause(ctx)
		}
	}
}

func (p *Progress) endWait() {
	p.Waiting = false
	p.Batched = 0
}

// take remembers every answer in a batch, also those for another call's texts.
func (p *pass) take(ctx context.Context, r *receipt, items map[string]*item) error {
	seen := map[string]bool{}
	for res, err := range p.stage.batcher.BatchResults(ctx, r.Batch, p.budget) {
		if err != nil {
			return err
		}
		seen[res.ID] = true
		o := outcome{spend: res.Spend}
		o.answer, o.err = p.stage.accept(ctx, res.ID, res.Text, res.Err)
		if errors.Is(o.err, ErrMemory) {
			return o.err
		}
		switch it := items[res.ID]; {
		case it == nil || it.done:
			p.result.Spend = p.result.Spend.Add(o.spend)
		case !it.retried && (errors.Is(o.err, shirabe.ErrUnanswered) || errors.Is(o.err, shirabe.ErrBadOutput)):
			it.retried = true
			p.pay(it.row, o.spend)
		default:
			p.finish(it, o)
		}
	}
	for _, key := range r.Keys {
		if it := items[key]; it != nil && !it.done && !seen[key] {
			p.finish(it, outcome{err: shirabe.ErrUnanswered})
		}
	}
	return nil
}
