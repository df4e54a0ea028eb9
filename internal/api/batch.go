package api

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// The errors of [Batches].
var (
	ErrBatchPending = errors.New("shirabe: the batch has not ended")
	ErrNoBatch      = errors.New("shirabe: the API does not have the batch")
)

const (
	batchesPath = "v1/messages/batches"
	// MaxBatchItems is the most requests that one batch holds.
	MaxBatchItems = 100_000
	maxBatchBytes = 255_000_000
	// itemOverhead bounds the bytes around one request in a batch.
	itemOverhead   = 100
	maxResultBytes = 64 << 20

	// An upload is given up after uploadTime, and a second more for each uploadRate
	// bytes. The API then has listingTime to list a batch that did arrive.
	uploadTime  = 30 * time.Second
	uploadRate  = 128 << 10
	listingTime = 30 * time.Second
	// searchWindow is how much older than expected a batch can seem, by a clock that
	// is not ours.
	searchWindow = 24 * time.Hour
)

// BatchItems is the body of a batch. The requests share their head's memory.
type BatchItems struct {
	Betas  []string
	ids    []string
	bodies []*wire.Body
	size   int64
}

// HasRoomFor reports whether another request keeps the batch within its size.
func (items *BatchItems) HasRoomFor(body *wire.Body) bool {
	return items.size+body.Len()+itemOverhead <= maxBatchBytes
}

// Add adds a request, whose id must need no escaping in JSON.
func (items *BatchItems) Add(id string, body *wire.Body) {
	items.ids = append(items.ids, id)
	items.bodies = append(items.bodies, body)
	items.size += body.Len() + itemOverhead
}

// reader returns the body and its length.
func (items *BatchItems) reader() (io.Reader, int64) {
	var parts []io.Reader
	var size int64
	addText := func(text string) {
		parts = append(parts, strings.NewReader(text))
		size += int64(len(text))
	}
	lead := `{"requests":[`
	for i, body := range items.bodies {
		addText(lead + `{"custom_id":"` + items.ids[i] + `","params":`)
		parts = append(parts, body.Reader())
		size += body.Len()
		lead = "},"
	}
	addText("}]}")
	return io.MultiReader(parts...), size
}

// Batches is the Batches API, for requests to one model.
type Batches struct {
	Client      *Client
	Model       string
	IdleTimeout time.Duration
}

// Create sends a batch and returns its id. With an error, it reports whether the
// batch may exist all the same. Only an attempt that is known to have failed is
// repeated.
//
// Before each attempt it calls prepare with the time by which the API will list
// the batch, if it arrives. An error from prepare stops it.
func (b Batches) Create(ctx context.Context, items *BatchItems, prepare func(listedBy time.Time) error) (id string, mayExist bool, err error) {
	limit := uploadTime + time.Duration(items.size/uploadRate)*time.Second
	err = b.Client.Retry(ctx, Retries{}, func(int) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		deadline := time.Now().Add(limit)
		if err := prepare(deadline.Add(listingTime)); err != nil {
			return finalError{err}
		}
		var err error
		id, err = b.upload(ctx, items, deadline)
		mayExist = err == nil || mayHaveArrived(err)
		if err != nil && mayExist {
			return finalError{err}
		}
		return err
	})
	return id, mayExist, err
}

func (b Batches) upload(ctx context.Context, items *BatchItems, deadline time.Time) (id string, err error) {
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, ErrIdle)
	defer cancel()
	body, size := items.reader()
	setLength := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		req.ContentLength = size
		return next(req)
	}
	var res *http.Response
	var answer []byte
	options := append(withBetas(items.Betas), option.WithResponseInto(&res), option.WithMiddleware(setLength))
	if err := b.Client.sdk.Post(ctx, batchesPath, body, &answer, options...); err != nil {
		return "", b.Client.explain(ctx, err, b.Model, res)
	}
	id = gjson.GetBytes(answer, "id").Str
	if id == "" {
		return "", fmt.Errorf("shirabe: %w: a new batch has no id", wire.ErrMalformed)
	}
	return id, nil
}

// mayHaveArrived is true of every passing error but a rate limit, since the error
// can come from a gateway that has passed the request on.
func mayHaveArrived(err error) bool {
	if Answered(err) {
		return refusal(err).Status >= http.StatusInternalServerError || Retryable(err) && !Throttled(err)
	}
	return !Unsent(err)
}

// Find returns the id of a batch whose creation was not heard of, given its size
// and the prefix of its requests' ids. The API shows what is in a batch only at
// its end, so any recent one of that size may be it.
func (b Batches) Find(ctx context.Context, size int, prefix string, listedBy time.Time) (string, error) {
	notFound := ErrNoBatch
	if time.Now().Before(listedBy) {
		notFound = ErrBatchPending
	}
	query := "?limit=100"
	for {
		page, err := b.getJSON(ctx, query)
		if err != nil {
			return "", err
		}
		for _, listed := range page.Get("data").Array() {
			switch id := listed.Get("id").Str; {
			case listedBy.Sub(listed.Get("created_at").Time()) > searchWindow:
				return "", notFound
			case sizeOf(listed) != size:
			case !hasEnded(listed):
				notFound = ErrBatchPending
			default:
				found, err := b.startsWith(ctx, id, prefix)
				if err != nil {
					return "", err
				}
				if found {
					return id, nil
				}
			}
		}
		if !page.Get("has_more").Bool() {
			return "", notFound
		}
		query = "?limit=100&after_id=" + url.QueryEscape(page.Get("last_id").Str)
	}
}

// startsWith reports whether the id of a batch's first result has the prefix.
func (b Batches) startsWith(ctx context.Context, id, prefix string) (found bool, err error) {
	err = b.eachLine(ctx, id, func(line gjson.Result) bool {
		found = strings.HasPrefix(line.Get("custom_id").Str, prefix)
		return false
	})
	if errors.Is(orNoBatch(err), ErrNoBatch) {
		return false, nil
	}
	return found, err
}

func sizeOf(batch gjson.Result) (size int) {
	for _, count := range batch.Get("request_counts").ForEach {
		size += int(count.Int())
	}
	return size
}

func hasEnded(batch gjson.Result) bool { return batch.Get("processing_status").Str == "ended" }

func orNoBatch(err error) error {
	// A gateway's own 404 says nothing about the batch.
	if refused, ok := errors.AsType[*Error](err); ok && refused.Type == "not_found_error" {
		return ErrNoBatch
	}
	return err
}

// ErrExpired is the error of a request that its batch did not get to in time.
var ErrExpired = errors.New("the request expired")

// BatchResult is what became of one request of a batch. Its Reply is never nil.
type BatchResult struct {
	ID    string
	Reply *wire.Reply
	Err   error
}

// Results calls yield with the results of a batch of that size, until it returns
// false.
func (b Batches) Results(ctx context.Context, id string, size int, yield func(BatchResult) bool) error {
	status, err := b.getJSON(ctx, "/"+url.PathEscape(id))
	if err != nil {
		return orNoBatch(err)
	}
	if !hasEnded(status) {
		return ErrBatchPending
	}
	count := 0
	err = b.eachLine(ctx, id, func(line gjson.Result) bool {
		count++
		reply, err := b.readResult(line.Get("result"))
		reply.Usage.Tier = "batch"
		return yield(BatchResult{ID: strings.Clone(line.Get("custom_id").Str), Reply: reply, Err: err})
	})
	if err == nil && count < size {
		return &connectionError{cause: fmt.Errorf("%d of the %d results of batch %s came", count, size, id)}
	}
	return orNoBatch(err)
}

func (b Batches) readResult(result gjson.Result) (*wire.Reply, error) {
	switch kind := result.Get("type").Str; kind {
	case "succeeded":
		return wire.Parse(result.Get("message").Raw)
	case "errored":
		return new(wire.Reply), b.Client.newError(result.Get("error").Raw, b.Model, &http.Response{StatusCode: http.StatusOK})
	case "expired":
		return new(wire.Reply), ErrExpired
	default:
		return new(wire.Reply), fmt.Errorf("shirabe: the request in the batch was %s", wire.Clip(kind, 40))
	}
}

// eachLine does not follow the batch's results_url, which could lead the key to
// another host.
func (b Batches) eachLine(ctx context.Context, id string, yield func(line gjson.Result) bool) error {
	return b.get(ctx, "/"+url.PathEscape(id)+"/results", func(body io.Reader) error {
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

func (b Batches) getJSON(ctx context.Context, path string) (answer gjson.Result, err error) {
	err = b.get(ctx, path, func(body io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(body, maxResultBytes))
		answer = gjson.ParseBytes(data)
		if err == nil && !answer.Get("id").Exists() && !answer.Get("data").IsArray() {
			return wire.ErrMalformed
		}
		return err
	})
	return answer, err
}

// get reads a response from below batchesPath. Only a failure before the response
// begins is tried again.
func (b Batches) get(ctx context.Context, path string, read func(io.Reader) error) error {
	c := b.Client
	return c.Retry(ctx, Retries{}, func(int) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		dog := newWatchdog(b.IdleTimeout, func() { cancel(ErrIdle) })
		defer dog.stop()
		var res *http.Response
		err := c.sdk.Get(ctx, batchesPath+path, nil, &res)
		if res != nil {
			defer res.Body.Close()
			c.reached.Store(true)
		}
		if err != nil {
			return c.explain(ctx, err, b.Model, res)
		}
		dog.rest()
		if err := read(watchedBody{res.Body, dog}); err != nil {
			return finalError{c.explain(ctx, err, b.Model, res)}
		}
		return nil
	})
}
