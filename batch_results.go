package shirabe

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// The errors of [Agent.BatchResults].
var (
	// ErrBatchPending means that there are no results yet. Ask again later.
	ErrBatchPending = errors.New("shirabe: the batch has not ended")
	// ErrNoBatch means that the batch never arrived, or its results have been
	// deleted, which the API does after 29 days. Its tasks can be sent again.
	ErrNoBatch = errors.New("shirabe: the API does not have the batch")
)

// ErrUnanswered is matched by the [BatchResult.Err] of a task that is worth
// sending again: it expired, met a passing error, or needed a second request.
var ErrUnanswered = errors.New("shirabe: the batch ended without an answer")

const (
	maxResultBytes = 64 << 20
	// searchWindow is how much older than its ListedBy a batch can seem, by a clock
	// that is not ours.
	searchWindow = 24 * time.Hour
)

// BatchResult is what became of one [BatchTask].
type BatchResult struct {
	ID string
	// Text is the answer. With [Config.Output] it is JSON, which has been checked
	// but gets no repair: Err is then [ErrBadOutput].
	Text  string
	Spend Spend
	Err   error
}

// BatchResults yields the result of each task, in any order. It does not wait.
// An error ends the sequence, and the call can be repeated, from the start.
//
// Once all results have been read, their cost is settled in place of the
// reservation. For a batch read back from JSON, it is charged to the budgets of
// this agent and call. The agent must be configured as the one that submitted it.
func (a *Agent) BatchResults(ctx context.Context, b *Batch, options ...RunOption) iter.Seq2[BatchResult, error] {
	return func(yield func(BatchResult, error) bool) {
		r, err := a.batchRun(ctx, options)
		if err != nil {
			yield(BatchResult{}, err)
			return
		}
		defer r.release(ctx)
		spent, wanted := 0.0, true
		err = r.readBatch(ctx, b, func(res BatchResult) bool {
			spent, wanted = spent+res.Spend.Cost, yield(res, nil)
			return wanted
		})
		if !wanted {
			return
		}
		if err == nil || errors.Is(err, ErrNoBatch) {
			b.purse = cmp.Or(b.purse, &purse{budget: r.budget})
			err = errors.Join(err, b.purse.settle(ctx, spent, 0))
			b.purse.budget = &Budget{pool: new(pool)} // so that reading it again costs nothing
		}
		if err != nil {
			yield(BatchResult{}, err)
		}
	}
}

func (r *run) readBatch(ctx context.Context, b *Batch, yield func(BatchResult) bool) error {
	if b.ID == "" {
		if err := r.findBatch(ctx, b); err != nil {
			return err
		}
	}
	status, err := r.getBatchJSON(ctx, "/"+url.PathEscape(b.ID))
	if err != nil {
		return orNoBatch(err)
	}
	if !hasEnded(status) {
		return ErrBatchPending
	}
	count := 0
	err = r.eachResult(ctx, b.ID, func(line gjson.Result) bool {
		count++
		return yield(r.batchResult(ctx, b, line))
	})
	if err == nil && count < b.Tasks {
		return &connectionError{cause: fmt.Errorf("%d of the %d results of batch %s came", count, b.Tasks, b.ID)}
	}
	return orNoBatch(err)
}

func hasEnded(batch gjson.Result) bool { return batch.Get("processing_status").Str == "ended" }

func orNoBatch(err error) error {
	// A gateway's own 404 says nothing about the batch.
	if refused, ok := errors.AsType[*APIError](err); ok && refused.Type == "not_found_error" {
		return ErrNoBatch
	}
	return err
}

// findBatch sets the ID of a batch whose creation was not heard of. The API shows
// what is in a batch only at its end, so any recent one of that size may be it.
func (r *run) findBatch(ctx context.Context, b *Batch) error {
	verdict := ErrNoBatch
	if time.Now().Before(b.ListedBy) {
		verdict = ErrBatchPending
	}
	for query := "?limit=100"; ; {
		page, err := r.getBatchJSON(ctx, query)
		if err != nil {
			return err
		}
		for _, listed := range page.Get("data").Array() {
			size := 0
			for _, count := range listed.Get("request_counts").ForEach {
				size += int(count.Int())
			}
			switch id := listed.Get("id").Str; {
			case b.ListedBy.Sub(listed.Get("created_at").Time()) > searchWindow:
				return verdict
			case size != b.Tasks:
			case !hasEnded(listed):
				verdict = ErrBatchPending
			default:
				err := orNoBatch(r.eachResult(ctx, id, func(line gjson.Result) bool {
					if strings.HasPrefix(line.Get("custom_id").Str, b.Tag+"-") {
						b.ID = id
					}
					return false
				}))
				if b.ID != "" || err != nil && !errors.Is(err, ErrNoBatch) {
					return err
				}
			}
		}
		if !page.Get("has_more").Bool() {
			return verdict
		}
		query = "?limit=100&after_id=" + url.QueryEscape(page.Get("last_id").Str)
	}
}

// getBatch reads a response from below batchesPath. Only a failure before it
// begins is tried again.
func (r *run) getBatch(ctx context.Context, path string, read func(io.Reader) error) error {
	idle := cmp.Or(r.cfg.IdleTimeout, DefaultIdleTimeout)
	return r.retry(ctx, StepReply, func(int) (safe bool, err error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		dog := newWatchdog(idle, func() { cancel(errIdle) })
		defer dog.stop()
		var res *http.Response
		err = r.client.sdk.Get(ctx, batchesPath+path, nil, &res)
		if res != nil {
			defer res.Body.Close()
			r.client.reached.Store(true)
		}
		safe = err != nil
		if !safe {
			dog.rest()
			err = read(watchedBody{res.Body, dog})
		}
		if err != nil {
			return safe, r.client.explain(ctx, err, r.model.ID, res)
		}
		return false, nil
	}, nil)
}

func (r *run) getBatchJSON(ctx context.Context, path string) (answer gjson.Result, err error) {
	err = r.getBatch(ctx, path, func(body io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(body, maxResultBytes))
		answer = gjson.ParseBytes(data)
		if err == nil && !answer.Get("id").Exists() && !answer.Get("data").IsArray() {
			return wire.ErrMalformed
		}
		return err
	})
	return answer, err
}

// eachResult does not follow the batch's results_url, which could lead the key to
// another host.
func (r *run) eachResult(ctx context.Context, id string, yield func(line gjson.Result) bool) error {
	return r.getBatch(ctx, "/"+url.PathEscape(id)+"/results", func(body io.Reader) error {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxResultBytes)
		for lines.Scan() {
			switch line := strings.TrimSpace(lines.Text()); {
			case line == "":
			case !gjson.Valid(line):
				return cmp.Or(lines.Err(), wire.ErrMalformed)
			case !yield(gjson.Parse(line)):
				return nil
			}
		}
		return lines.Err()
	})
}

// batchResult bills and judges one line of results, as the loop does a reply.
func (r *run) batchResult(ctx context.Context, b *Batch, line gjson.Result) BatchResult {
	res := BatchResult{ID: strings.Clone(strings.TrimPrefix(line.Get("custom_id").Str, b.Tag+"-"))}
	info := r.batchRequest(b, res.ID)
	info.Body = func() io.Reader { return http.NoBody }
	reply, err := r.batchReply(line.Get("result"))
	reply.Usage.Tier = "batch"
	x := exchange{request: &wire.Request{Params: wire.Params{MaxTokens: info.MaxTokens}}, reply: reply, sent: time.Now()}
	x.settlement = r.bill(reply, err)
	r.observeRequest(ctx, info, x, err)
	res.Spend, res.Err = x.Spend, err
	if err != nil {
		res.Spend.Estimated = reply.Begun
		return res
	}
	var text passage
	for _, block := range reply.Blocks {
		text.add(block)
	}
	res.Text = string(text.text)
	switch d := r.dispose(ctx, x); {
	case d.reply.End != nil:
		res.Err = d.reply.End.err()
	case !d.reply.Final:
		res.Err = fmt.Errorf("%w: the reply stopped with %s", ErrUnanswered, reply.Stop)
	case !r.cites():
		if output, err := r.cfg.Output.accept(r.state.head.Format, res.Text); err != nil {
			res.Err = fmt.Errorf("%w: %s", ErrBadOutput, clip(err.Error(), 2000))
		} else {
			res.Text = string(output)
		}
	}
	return res
}

// batchReply returns the message in a result. It is never nil.
func (r *run) batchReply(result gjson.Result) (*wire.Reply, error) {
	switch kind := result.Get("type").Str; kind {
	case "succeeded":
		return wire.Parse(result.Get("message").Raw)
	case "errored":
		refused := r.client.apiError(result.Get("error").Raw, r.model.ID, &http.Response{StatusCode: http.StatusOK})
		if refused.retryable() {
			return new(wire.Reply), fmt.Errorf("%w: %w", ErrUnanswered, refused)
		}
		return new(wire.Reply), refused
	case "expired":
		return new(wire.Reply), fmt.Errorf("%w: the request expired", ErrUnanswered)
	default:
		return new(wire.Reply), fmt.Errorf("shirabe: the request in the batch was %s", clip(kind, 40))
	}
}
