package classify

import (
	"context"
	"errors"
	"slices"

	"github.com/shirabe-agent/shirabe"
)

// DefaultWorkers is what zero stands for in [Options.Workers].
const DefaultWorkers = 32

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
	result := &Result{Rows: make([]Row, len(texts))}
	items, firstRow := distinctTexts(texts, result.Rows)
	budget := shirabe.WithBudget(shirabe.NewBudget(c.cfg.Agent.MaxCost))

	var stop error
	for _, s := range c.stages {
		p := &pass{Options: o, stage: s, budget: budget, result: result, stop: stop}
		p.run(ctx, items)
		stop = p.stop
		items = slices.DeleteFunc(items, func(it *item) bool { return !c.doubts(it.row) })
	}
	for i, first := range firstRow {
		if first != nil {
			repeat := *first
			repeat.Usage = shirabe.Usage{}
			repeat.Cost = 0
			result.Rows[i] = repeat
		}
	}
	return result, stop
}

// distinctTexts returns an item for each text that is new and can be sent. One that
// cannot gets its error in rows, and one that is a repeat gets, in firstRow, the row
// in which it first appeared.
func distinctTexts(texts []string, rows []Row) (items []*item, firstRow []*Row) {
	firstRow = make([]*Row, len(texts))
	rowOf := make(map[string]*Row, len(texts))
	for i, given := range texts {
		text, err := clean(given)
		switch {
		case err != nil:
			rows[i].Err = err
		case rowOf[text] != nil:
			firstRow[i] = rowOf[text]
		default:
			rowOf[text] = &rows[i]
			items = append(items, &item{text: text, row: &rows[i]})
		}
	}
	return items, firstRow
}
