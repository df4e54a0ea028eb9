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

// DefaultWorkers is what zero stands for in [Options.Workers].
const DefaultWorkers = 32

// maxFailures is how many texts in a row may fail, for a reason that is not
// plainly their own, before the rest are spared.
const maxFailures = 10

// Options say how [Classifier.All] works through its texts. All are optional.
type Options struct {
	// Workers caps the requests in flight. The client paces them as well.
	Workers int
	// Batch uses the Batches API, which costs half and can take a day. With a
	// [Config.Memory], a later call collects a batch that this one leaves behind.
	Batch bool
	// NoWait returns [shirabe.ErrBatchPending] in place of waiting for a batch.
	NoWait bool
	// Progress is called before each model is asked, and then at each change. The
	// calls do not overlap, and the work waits for them.
	Progress func(Progress)
}

// Progress is how far one model has got. All texts go to the first model before
// any goes to the stronger one.
type Progress struct {
	Model string
	// Done and Total count the distinct texts that it has to be asked about.
	Done, Total int
	// Cost is what the call has spent. Estimate is what it will probably have
	// spent when this model is done.
	Cost, Estimate float64
	// Waiting is set while Batched texts are in a batch that has not ended.
	Waiting bool
	Batched int
}

// Result is what [Classifier.All] got.
type Result struct {
	// Rows has an element for each text, in order. A text that is repeated has
	// its usage and cost in the first of its rows.
	Rows []Row
	// Spend is the sum of all requests. Its Model is empty.
	Spend shirabe.Spend
	// Asked counts the distinct texts that a request was answered or refused for,
	// once for each model.
	Asked int
}

// ErrNotReached is matched by the [Row.Err] of a text that the work stopped short
// of. So is the reason for the stop.
var ErrNotReached = errors.New("not classified yet")

// All labels many texts under one cap. Texts that are the same, or that
// [Config.Memory] has an answer for, cost nothing more, so repeating a call that
// was stopped carries it on.
//
// One text's failure is only its row's. An error means that the work stopped, as
// at [shirabe.ErrMaxCost]; the result then holds what was done.
func (c *Classifier) All(ctx context.Context, texts []string, o Options) (*Result, error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	j := &job{Options: o, result: &Result{Rows: make([]Row, len(texts))}, budget: shirabe.WithBudget(shirabe.NewBudget(c.cfg.Agent.MaxCost))}
	rows := j.result.Rows

	var items []*item
	first := make([]*Row, len(texts))
	distinct := make(map[string]*Row, len(texts))
	for i, text := range texts {
		text, rows[i].Err = clean(text)
		if rows[i].Err != nil {
			continue
		}
		first[i] = distinct[text]
		if first[i] == nil {
			distinct[text], items = &rows[i], append(items, &item{text: text, row: &rows[i]})
		}
	}

	for _, s := range c.stages {
		j.pass(ctx, s, items)
		items = slices.DeleteFunc(items, func(it *item) bool { return !c.doubts(it.row) })
	}
	for i, same := range first {
		if same != nil {
			rows[i] = *same
			rows[i].Usage, rows[i].Cost = shirabe.Usage{}, 0
		}
	}
	return j.result, j.stop
}

// item is a distinct text, and where it stands with the present model.
type item struct {
	text string
	row  *Row
	key  string
	done bool
	// retried is set once a batch has failed to answer it.
	retried bool
}

// job is one call of All.
type job struct {
	Options
	budget shirabe.RunOption

	mu       sync.Mutex
	result   *Result
	stop     error // why no more is to be asked
	failures int   // in a row

	// Of the present pass:
	stage    *stage
	progress Progress
	// Of its texts, guessed is the price that was guessed for those that are done
	// and paid what they did cost; toGo is the guess for the rest.
	guessed, paid, toGo float64
}

// pass gives each item the stage's answer, or an error. After a stop it still
// reads the memory, so that nothing that was paid for is left out.
func (j *job) pass(ctx context.Context, s *stage, items []*item) {
	j.stage, j.guessed, j.paid, j.toGo = s, 0, 0, 0
	var open []*item
	for _, it := range items {
		it.key, it.retried = s.key(it.text), false
		o, known := s.recall(context.WithoutCancel(ctx), it.key)
		it.done = known && o.err == nil
		if it.done {
			it.row.update(o)
			continue
		}
		j.stop, j.toGo, open = cmp.Or(j.stop, o.err), j.toGo+j.guess(it), append(open, it)
	}
	if j.stop == nil && len(open) > 0 {
		j.progress = Progress{Model: s.model.ID, Total: len(open)}
		j.report()
		// Even with Batch unset, a batch that is under way has been paid for.
		j.stop = j.collectEarlier(ctx, open)
		if j.Batch {
			j.askInBatches(ctx, open)
		} else {
			j.askEach(ctx, undone(open))
		}
	}
	skipped := outcome{err: fmt.Errorf("%w: %w", ErrNotReached, j.stop)}
	for _, it := range undone(open) {
		it.row.update(skipped)
	}
}

func undone(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.done })
}

func (j *job) askEach(ctx context.Context, items []*item) {
	next := func() (it *item) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.stop == nil && len(items) > 0 {
			it, items = items[0], items[1:]
		}
		return it
	}
	workers := min(len(items), max(1, cmp.Or(j.Workers, DefaultWorkers)))
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for it := next(); it != nil; it = next() {
				j.settle(ctx, it, j.stage.ask(ctx, j.stage.agent, it.key, it.text, j.budget))
			}
		})
	}
	wg.Wait()
}

// settle takes the outcome of a request outside a batch.
func (j *job) settle(ctx context.Context, it *item, o outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case o.err == nil, errors.Is(o.err, shirabe.ErrRefused), errors.Is(o.err, shirabe.ErrBadOutput):
		j.failures = 0
	case ctx.Err() != nil || runs.StopsAll(o.err) || errors.Is(o.err, ErrMemory):
		j.stop = cmp.Or(j.stop, context.Cause(ctx), o.err)
		j.pay(it.row, o.spend)
		return
	default:
		j.failures++
		if j.failures == maxFailures {
			j.stop = cmp.Or(j.stop, o.err)
		}
	}
	j.finish(it, o)
}

// pay counts a request that settled nothing.
func (j *job) pay(row *Row, spend shirabe.Spend) {
	addSpend(&j.result.Spend, spend)
	row.Usage, row.Cost = row.Usage.Add(spend.Usage), row.Cost+spend.Cost
}

func (j *job) finish(it *item, o outcome) {
	it.done = true
	it.row.update(o)
	addSpend(&j.result.Spend, o.spend)
	guess := j.guess(it)
	j.toGo -= guess
	if j.progress.Done > 0 { // the first also wrote the cache
		j.guessed, j.paid = j.guessed+guess, j.paid+o.spend.Cost
	}
	j.result.Asked++
	j.progress.Done++
	j.report()
}

func (j *job) guess(it *item) float64 {
	if j.Batch {
		return j.stage.guess(it.text) * models.BatchRate
	}
	return j.stage.guess(it.text)
}

// report corrects the guess for the rest by how the guesses so far have fared.
func (j *job) report() {
	if j.Progress == nil {
		return
	}
	toGo := max(0, j.toGo)
	if j.paid > 0 {
		toGo *= j.paid / j.guessed
	}
	j.progress.Cost, j.progress.Estimate = j.result.Spend.Cost, j.result.Spend.Cost+toGo
	j.Progress(j.progress)
}
