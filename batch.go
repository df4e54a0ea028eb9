package shirabe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/schema"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

const (
	batchesPath   = "v1/messages/batches"
	maxBatchTasks = 100_000
	maxBatchBytes = 255_000_000
	maxBatchID    = 48
	// itemOverhead bounds the bytes around one request in a batch.
	itemOverhead = 100

	// An upload is given up after uploadTime and a second for each uploadRate
	// bytes. The API then has listingTime to list a batch that did arrive.
	uploadTime, listingTime = 30 * time.Second, 30 * time.Second
	uploadRate              = 128 << 10
)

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

	purse *purse // holds Reserved, in the process that submitted it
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
	r, err := a.batchRun(ctx, options)
	if err != nil {
		return nil, err
	}
	defer r.release(ctx)
	if save == nil {
		save = func(*Batch) error { return nil }
	}
	b := &Batch{Tag: rand.Text()[:12], purse: &purse{budget: r.budget}}
	sent := false
	items, err := r.reserveBatch(ctx, b, tasks)
	if err == nil {
		sent, err = r.submit(ctx, b, items, save)
	}
	if !sent {
		return nil, errors.Join(err, b.purse.settle(ctx, 0, 0))
	}
	if err == nil {
		err = save(b)
	}
	return b, err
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

// batchRun opens a run with a stand-in for a task. It is never worked: it lends
// the loop's way of building, pricing and judging a request to every task.
func (a *Agent) batchRun(ctx context.Context, options []RunOption) (*run, error) {
	in := input{message: "."}.with(options)
	if len(a.tools.tools) > 0 || a.cfg.Check != nil || len(in.attachments) > 0 {
		return nil, invalid("a task in a batch is one request with no tools, Check or attachments; use Run")
	}
	plain := *a
	plain.cfg.Journal, plain.cfg.Fallbacks, plain.cfg.Threads = nil, nil, false
	c := plain.NewConversation()
	c.oneShot = true
	r, err := c.newRun(in, nil, func(Event) {})
	if err != nil {
		return nil, err
	}
	if !r.client.has(FeatureBatches) {
		return nil, invalid("%s has no Batches API; send the tasks without a batch", r.client.cfg.Platform.Name)
	}
	if _, err := r.open(ctx, in); err != nil {
		r.release(ctx)
		return nil, err
	}
	return r, nil
}

// batchItems is the body of a batch. The requests share their head's memory.
type batchItems struct {
	ids    []string
	bodies []*wire.Body
	size   int64
	betas  []string
}

func (r *run) batchRequest(b *Batch, id string) Request {
	return Request{RunID: b.Tag + "-" + id, Agent: r.cfg.Name, Model: r.state.settings.Model, Kind: StepReply, Turn: 1, Attempt: 1, MaxTokens: r.maxTokens()}
}

// reserveBatch builds the requests that fit, and holds their price in b.
func (r *run) reserveBatch(ctx context.Context, b *Batch, tasks []BatchTask) (*batchItems, error) {
	price := func(content string) float64 {
		return models.BatchRate * r.callPrice(r.state.history.bound()+len(content), r.maxTokens())
	}
	contentOf := func(t BatchTask) string { return r.message(ctx, input{message: t.Task}).blocks }
	tasks = tasks[:min(len(tasks), maxBatchTasks)]
	least, most := price(contentOf(tasks[0])), 0.0
	for _, t := range tasks {
		most += price(contentOf(t))
		if most > r.state.limits.MaxCost {
			break
		}
	}
	if err := b.purse.cover(ctx, need{least: least, most: most}); errors.Is(err, ErrMaxCost) {
		return nil, fmt.Errorf("%w: the next request needs $%g", ErrMaxCost, roundUp(least))
	} else if err != nil {
		return nil, err
	}

	req := r.turnRequest(r.maxTokens())
	req.Params.Stream = false
	req.Params.Resumption = wire.Resumption{}
	req.Betas = slices.DeleteFunc(req.Betas, func(beta string) bool { return beta == resumptionBeta })
	items := &batchItems{betas: req.Betas}
	for _, t := range tasks {
		content := contentOf(t)
		req.History = []wire.Part{{Role: wire.User, Content: content}}
		body, err := req.Body()
		if err != nil {
			return nil, err
		}
		info := r.batchRequest(b, t.ID)
		info.Reserved, info.Body = price(content), body.Reader
		if b.Tasks > 0 && (b.Reserved+info.Reserved > b.purse.held || items.size+body.Len()+itemOverhead > maxBatchBytes) {
			break
		}
		if err := r.beforeRequest(ctx, info); err != nil {
			return nil, err
		}
		b.Tasks, b.Reserved = b.Tasks+1, b.Reserved+info.Reserved
		items.ids, items.bodies, items.size = append(items.ids, info.RunID), append(items.bodies, body), items.size+body.Len()+itemOverhead
	}
	return items, b.purse.settle(ctx, 0, b.Reserved)
}

// reader returns the body and its length.
func (items *batchItems) reader() (io.Reader, int64) {
	var parts []io.Reader
	var size int64
	text := func(s string) { parts, size = append(parts, strings.NewReader(s)), size+int64(len(s)) }
	lead := `{"requests":[`
	for i, body := range items.bodies {
		text(lead + `{"custom_id":"` + items.ids[i] + `","params":`)
		parts, size, lead = append(parts, body.Reader()), size+body.Len(), "},"
	}
	text("}]}")
	return io.MultiReader(parts...), size
}

// submit creates the batch, and reports whether it may exist. Only an attempt
// that is known to have failed is repeated.
func (r *run) submit(ctx context.Context, b *Batch, items *batchItems, save func(*Batch) error) (sent bool, err error) {
	limit := uploadTime + time.Duration(items.size/uploadRate)*time.Second
	err = r.retry(ctx, StepReply, func(int) (safe bool, err error) {
		deadline := time.Now().Add(limit)
		b.ListedBy = deadline.Add(listingTime)
		if err := cmp.Or(context.Cause(ctx), save(b)); err != nil {
			return false, err
		}
		ctx, cancel := context.WithDeadlineCause(ctx, deadline, errIdle)
		defer cancel()
		body, size := items.reader()
		var res *http.Response
		opts := append(withBetas(items.betas), option.WithResponseInto(&res), option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.ContentLength = size
			return next(req)
		}))
		var answer []byte
		if err := r.client.sdk.Post(ctx, batchesPath, body, &answer, opts...); err != nil {
			err = r.client.explain(ctx, err, r.model.ID, res)
			sent = mayHaveArrived(err)
			return !sent, err
		}
		b.ID, sent = gjson.GetBytes(answer, "id").Str, true
		if b.ID == "" {
			return false, fmt.Errorf("shirabe: %w: a new batch has no id", wire.ErrMalformed)
		}
		return false, nil
	}, nil)
	return sent, err
}

// mayHaveArrived counts in every error that a message would be sent again after,
// but for a rate limit: it can come from a gateway that has passed the request on.
func mayHaveArrived(err error) bool {
	if refused, ok := errors.AsType[*APIError](err); ok {
		return refused.Status >= http.StatusInternalServerError || refused.retryable() && !refused.throttled()
	}
	return billed(err, nil)
}
