package shirabe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/schema"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// The errors of [Agent.BatchResults].
var (
	// ErrBatchPending means that there are no results yet. Ask again later.
	ErrBatchPending = api.ErrBatchPending
	// ErrNoBatch means that the batch never arrived, or its results have been
	// deleted, which the API does after 29 days. Its tasks can be sent again.
	ErrNoBatch = api.ErrNoBatch
)

// ErrUnanswered is matched by the [BatchResult.Err] of a task that is worth
// sending again: it expired, met a passing error, or needed a second request.
var ErrUnanswered = errors.New("shirabe: the batch ended without an answer")

const maxBatchID = 48

// BatchTask is one task of a batch.
type BatchTask struct {
	// ID is 1 to 48 ASCII letters, digits, dashes and underscores, and is unique
	// in its batch.
	ID   string
	Task string
}

// Batch stands for tasks that were given to the Batches API. Stored as JSON, it
// lets another process collect them.
type Batch struct {
	// ID is the API's. It is empty until the API has been heard to accept the batch.
	ID string `json:"id,omitempty"`
	// Tasks is how many it holds, and Reserved the most that they can cost.
	Tasks    int     `json:"tasks"`
	Reserved float64 `json:"reserved_usd"`
	// Tag and ListedBy find the batch if ID is never learnt: its requests carry
	// the tag, and if it arrived at all the API lists it by that time.
	Tag      string    `json:"tag"`
	ListedBy time.Time `json:"listed_by"`

	// reservation holds Reserved, in the process that submitted the batch. Once it
	// is settled, reading the results again costs nothing.
	reservation *budget.Reservation
	settled     bool
}

// BatchResult is what became of one [BatchTask].
type BatchResult struct {
	ID string
	// Text is the answer. With [Config.Output] it is JSON, which has been checked
	// but gets no repair: Err is then [ErrBadOutput].
	Text  string
	Spend Spend
	Err   error
}

// SubmitBatch sends tasks to the Batches API, which answers within a day at half
// price. Each is the request that [Agent.Run] would send first, so the agent
// cannot have tools or a Check, and Fallbacks and Journal are not used.
//
// It takes as many of the first tasks as fit in one batch and, at their worst
// case, in MaxCost and the budgets; [Batch.Tasks] says how many. That money is
// held until [Agent.BatchResults] settles it. If not one fits, the error is
// [ErrMaxCost].
//
// Save, unless nil, is called before the batch is sent and again with its ID.
// From whichever was stored last, BatchResults finds the batch or shows that it
// never arrived, so a crash need never lead to paying twice. For the same
// reason, a batch is returned with an error if it may have arrived.
func (a *Agent) SubmitBatch(ctx context.Context, tasks []BatchTask, save func(*Batch) error, options ...RunOption) (*Batch, error) {
	if err := checkBatchTasks(tasks); err != nil {
		return nil, err
	}
	r, err := a.newBatcher(ctx, options)
	if err != nil {
		return nil, err
	}
	if save == nil {
		save = func(*Batch) error { return nil }
	}
	b := &Batch{Tag: rand.Text()[:12], reservation: r.caps.Open(nil)}
	mayExist := false
	items, err := r.reserve(ctx, b, tasks)
	if err == nil {
		b.ID, mayExist, err = r.api.Create(ctx, items, func(listedBy time.Time) error {
			b.ListedBy = listedBy
			return save(b)
		})
	}
	if !mayExist {
		freeErr := b.reservation.Settle(ctx, budget.Spent{}, 0)
		return nil, errors.Join(err, freeErr)
	}
	if err != nil {
		return b, err
	}
	return b, save(b)
}

func checkBatchTasks(tasks []BatchTask) error {
	if len(tasks) == 0 {
		return invalid("a batch needs at least one task")
	}
	seen := make(map[string]bool, len(tasks))
	for _, t := range tasks {
		switch {
		case !schema.IsName(t.ID, "_-") || len(t.ID) > maxBatchID || seen[t.ID]:
			return invalid("the batch task id %q must be unique, and 1 to %d ASCII letters, digits, dashes or underscores", t.ID, maxBatchID)
		case wire.Blank(t.Task):
			return invalid("batch task %s is empty; say what you want done", t.ID)
		}
		seen[t.ID] = true
	}
	return nil
}

// BatchResults yields the result of each task, in any order. It does not wait.
// An error ends the sequence, and the call can be repeated, from the start.
//
// Once all results have been read, their cost is settled in place of the
// reservation. For a batch read back from JSON, it is charged to the budgets of
// this agent and call. The agent must be configured as the one that submitted it.
func (a *Agent) BatchResults(ctx context.Context, b *Batch, options ...RunOption) iter.Seq2[BatchResult, error] {
	return func(yield func(BatchResult, error) bool) {
		r, err := a.newBatcher(ctx, options)
		if err != nil {
			yield(BatchResult{}, err)
			return
		}
		spent, wanted := 0.0, true
		err = r.read(ctx, b, func(res BatchResult) bool {
			spent += res.Spend.Cost
			wanted = yield(res, nil)
			return wanted
		})
		if !wanted {
			return
		}
		if !b.settled && (err == nil || errors.Is(err, ErrNoBatch)) {
			b.settled = true
			if b.reservation == nil {
				b.reservation = r.caps.Open(nil)
			}
			settleErr := b.reservation.Settle(ctx, budget.Spent{Billed: spent}, 0)
			err = errors.Join(err, settleErr)
		}
		if err != nil {
			yield(BatchResult{}, err)
		}
	}
}

// batcher builds, prices and reads the tasks of a batch as the loop does a first
// turn. Its state is that of a run which has started and has had no message.
type batcher struct {
	state    *state
	output   Output
	client   *Client
	api      api.Batches
	requests *requestBuilder
	caps     *budget.Budget
	observer *observer
}

func (a *Agent) newBatcher(ctx context.Context, options []RunOption) (*batcher, error) {
	in := input{}.with(options)
	if len(a.tools.tools) > 0 || a.cfg.Check != nil || a.cfg.Workflow != nil || len(in.attachments) > 0 {
		return nil, invalid("a task in a batch is one request with no tools, Check or attachments; use Run")
	}
	if err := in.checkOptions(); err != nil {
		return nil, err
	}
	l, err := lineageOf(a, in, nil)
	if err != nil {
		return nil, err
	}
	if !l.client.has(FeatureBatches) {
		return nil, invalid("%s has no Batches API; send the tasks without a batch", l.client.cfg.Platform.Name)
	}
	s := new(state)
	s.add(newStart(ctx, a, &l, in, nil), time.Time{})
	requests := newRequestBuilder(s, &a.cfg, l.client)
	requests.inBatch = true
	if err := requests.useModel(ctx); err != nil {
		return nil, err
	}
	return &batcher{
		state:    s,
		output:   a.cfg.Output,
		client:   l.client,
		api:      api.Batches{Client: l.client.api, Model: requests.model.ID, IdleTimeout: cmp.Or(a.cfg.IdleTimeout, DefaultIdleTimeout)},
		requests: requests,
		caps:     budget.New(s.limits.MaxCost, 0).Within(l.budget),
		observer: l.observer("", func(Event) {}),
	}, nil
}

// describe returns what hooks are told of the request with that id in the batch.
func (r *batcher) describe(id string) Request {
	return Request{
		RunID: id, Agent: r.state.head.Agent, Model: r.state.settings.Model,
		Kind: StepReply, Turn: 1, Attempt: 1, MaxTokens: r.requests.maxTokens(),
	}
}

// reserve builds the requests that fit, and holds their price in b.
func (r *batcher) reserve(ctx context.Context, b *Batch, tasks []BatchTask) (*api.BatchItems, error) {
	prices, maxTokens := r.requests.prices(), r.requests.maxTokens()
	price := func(message content) float64 {
		return models.BatchRate * prices.Call(r.state.history.Bound()+len(message.blocks), maxTokens)
	}
	tasks = tasks[:min(len(tasks), api.MaxBatchItems)]
	need := budget.Need{Min: price(textContent(tasks[0].Task))}
	for _, t := range tasks {
		need.Max += price(textContent(t.Task))
		if need.Max > r.state.limits.MaxCost {
			break
		}
	}
	if err := b.reservation.Cover(ctx, need); err != nil {
		return nil, shortOf(need.Min, err)
	}

	req := r.requests.turn(maxTokens)
	items := &api.BatchItems{Betas: req.Betas}
	for _, t := range tasks {
		message := textContent(t.Task)
		req.History = []wire.Part{{Role: wire.User, Content: message.blocks}}
		body, err := req.Body()
		if err != nil {
			return nil, err
		}
		info := r.describe(b.Tag + "-" + t.ID)
		info.Reserved = price(message)
		info.Body = body.Reader
		if b.Tasks > 0 && (b.Reserved+info.Reserved > b.reservation.Held() || !items.HasRoomFor(body)) {
			break
		}
		if err := r.observer.beforeRequest(ctx, info); err != nil {
			return nil, err
		}
		items.Add(info.RunID, body)
		b.Tasks++
		b.Reserved += info.Reserved
	}
	return items, b.reservation.Settle(ctx, budget.Spent{}, b.Reserved)
}

func (r *batcher) read(ctx context.Context, b *Batch, yield func(BatchResult) bool) (err error) {
	if b.ID == "" {
		b.ID, err = r.api.Find(ctx, b.Tasks, b.Tag+"-", b.ListedBy)
		if err != nil {
			return err
		}
	}
	return r.api.Results(ctx, b.ID, b.Tasks, func(item api.BatchResult) bool {
		res := r.result(ctx, item)
		res.ID = strings.TrimPrefix(item.ID, b.Tag+"-")
		return yield(res)
	})
}

// result bills one item, and finds out whether it is an answer.
func (r *batcher) result(ctx context.Context, item api.BatchResult) BatchResult {
	info := r.describe(item.ID)
	info.Body = func() io.Reader { return http.NoBody }
	a := attempt{request: &wire.Request{Params: wire.Params{MaxTokens: info.MaxTokens}}, reply: item.Reply, sent: time.Now()}
	res := BatchResult{Spend: r.client.bill(info.Model, item.Reply, item.Err), Err: item.Err}
	if item.Err != nil {
		res.Spend.Estimated = item.Reply.Begun
	}
	if api.Retryable(item.Err) || errors.Is(item.Err, api.ErrExpired) {
		res.Err = fmt.Errorf("%w: %w", ErrUnanswered, item.Err)
	}
	a.spend = res.Spend
	r.observer.afterRequest(ctx, info, a, res.Err)
	if res.Err != nil {
		return res
	}

	res.Text = textOf(item.Reply.Blocks)
	f := dispose(r.requests, a, newReplied(a)).reply
	switch format := r.state.head.Format; {
	case f.End != nil:
		res.Err = f.End.err()
	case !f.Final:
		res.Err = fmt.Errorf("%w: the reply stopped with %s", ErrUnanswered, f.Stop)
	case format != "":
		output, err := r.output.accept(format, res.Text)
		if err != nil {
			res.Err = fmt.Errorf("%w: %s", ErrBadOutput, wire.Clip(err.Error(), 2000))
		} else {
			res.Text = string(output)
		}
	}
	return res
}
