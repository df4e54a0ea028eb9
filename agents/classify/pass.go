package classify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/models"
)

// maxFailures is how many texts in a row may fail, for a reason that is not
// plainly their own, before the rest are spared.
const maxFailures = 10

// item is a distinct text, and where it stands with the present model.
type item struct {
	text string
	row  *Row
	key  string
	done bool
	// retried is set once a batch has failed to answer it.
	retried bool
}

func undone(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.done })
}

// A pass puts the texts of one call of [Classifier.All] to one model.
type pass struct {
	Options
	stage *stage
	// budget is the cap that all the passes of the call share.
	budget shirabe.RunOption

	mu     sync.Mutex
	result *Result
	// stop is why no more is to be asked, or nil.
	stop          error
	failuresInRow int
	progress      Progress
	forecast      forecast
}

// run gives each item the model's answer, or an error. After a stop it still
// reads the memory, so that nothing that was paid for is left out.
func (p *pass) run(ctx context.Context, items []*item) {
	open := p.recall(ctx, items)
	if p.stop == nil && len(open) > 0 {
		p.progress = Progress{Model: p.stage.model.ID, Total: len(open)}
		p.report()
		// Even with Batch unset, a batch that is under way has been paid for.
		p.stop = p.collectEarlier(ctx, open)
		if p.Batch {
			p.askInBatches(ctx, open)
		} else {
			p.askEach(ctx, undone(open))
		}
	}
	skipped := outcome{err: fmt.Errorf("%w: %w", ErrNotReached, p.stop)}
	for _, it := range undone(open) {
		it.row.update(skipped)
	}
}

// recall fills in the answers that the memory has, and returns the other items.
func (p *pass) recall(ctx context.Context, items []*item) (open []*item) {
	ctx = context.WithoutCancel(ctx)
	for _, it := range items {
		it.key = p.stage.key(it.text)
		it.retried = false
		o, known := p.stage.recall(ctx, it.key)
		it.done = known && o.err == nil
		if it.done {
			it.row.update(o)
			continue
		}
		p.stopFor(o.err)
		p.forecast.expect(p.guess(it))
		open = append(open, it)
	}
	return open
}

// stopFor keeps the first reason to stop. A nil reason changes nothing.
func (p *pass) stopFor(reason error) {
	if p.stop == nil {
		p.stop = reason
	}
}

func (p *pass) askEach(ctx context.Context, items []*item) {
	next := func() *item {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.stop != nil || len(items) == 0 {
			return nil
		}
		it := items[0]
		items = items[1:]
		return it
	}
	workers := min(len(items), max(1, cmp.Or(p.Workers, DefaultWorkers)))
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for it := next(); it != nil; it = next() {
				p.settle(ctx, it, p.stage.ask(ctx, p.stage.agent, it.key, it.text, p.budget))
			}
		})
	}
	wg.Wait()
}

// settle takes the outcome of a request outside a batch.
func (p *pass) settle(ctx context.Context, it *item, o outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(o.err, shirabe.ErrMaxCost) {
		o.err = shirabe.ErrMaxCost // the rest is about the request's own run, which the caller never sees
	}
	switch {
	case o.err == nil, errors.Is(o.err, shirabe.ErrRefused), errors.Is(o.err, shirabe.ErrBadOutput):
		p.failuresInRow = 0
	case ctx.Err() != nil || runs.StopsAll(o.err) || errors.Is(o.err, ErrMemory):
		p.stopFor(context.Cause(ctx))
		p.stopFor(o.err)
		p.pay(it.row, o.spend)
		return
	default:
		p.failuresInRow++
		if p.failuresInRow == maxFailures {
			p.stopFor(o.err)
		}
	}
	p.finish(it, o)
}

// pay counts a request that left its text unanswered.
func (p *pass) pay(row *Row, spend shirabe.Spend) {
	p.result.Spend = p.result.Spend.Add(spend)
	row.pay(spend)
}

// finish gives an item its last outcome of this pass.
func (p *pass) finish(it *item, o outcome) {
	it.done = true
	it.row.update(o)
	p.result.Spend = p.result.Spend.Add(o.spend)
	p.result.Asked++
	p.forecast.settle(p.guess(it), o.spend.Cost)
	p.progress.Done++
	p.report()
}

// guess is the likely price of asking about an item.
func (p *pass) guess(it *item) float64 {
	if p.Batch {
		return p.stage.guess(it.text) * models.BatchRate
	}
	return p.stage.guess(it.text)
}

func (p *pass) report() {
	if p.Progress == nil {
		return
	}
	p.progress.Cost = p.result.Spend.Cost
	p.progress.Estimate = p.result.Spend.Cost + p.forecast.remaining()
	p.Progress(p.progress)
}

// A forecast says what the rest of a pass will cost. It corrects the guesses for
// the texts to come by how those for the texts so far have fared.
type forecast struct {
	// toGo is the sum of the guesses for the texts that are not done.
	toGo float64
	// guessed and paid are the guesses and the real prices of those that are.
	guessed, paid float64
	warm          bool
}

func (f *forecast) expect(guess float64) { f.toGo += guess }

func (f *forecast) settle(guess, price float64) {
	f.toGo -= guess
	if !f.warm {
		f.warm = true // the first text also paid to write the cache, so it is no guide
		return
	}
	f.guessed += guess
	f.paid += price
}

func (f *forecast) remaining() float64 {
	toGo := max(0, f.toGo)
	if f.paid > 0 {
		return toGo * f.paid / f.guessed
	}
	return toGo
}
