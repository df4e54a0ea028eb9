package api

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// drainTimeout is how long to wait, after the last event, for the end of the
// response, without which the connection cannot be used again.
const drainTimeout = 250 * time.Millisecond

// Message is one request for a reply.
type Message struct {
	Body  *wire.Body
	Model string
	Betas []string
	// IdleTimeout is how long the API may stay silent.
	IdleTimeout time.Duration
	Listener    wire.Listener
	// OnHeader is called with the response's headers, if any come.
	OnHeader func(h http.Header, accepted bool)
}

// Send sends a request once. The reply is never nil: with an error it is as
// much as came.
func (c *Client) Send(ctx context.Context, m Message) (*wire.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	dog := newWatchdog(m.IdleTimeout, func() { cancel(ErrIdle) })
	defer dog.stop()

	var res *http.Response
	err := c.sdk.Post(ctx, "v1/messages", sizedBody{m.Body.Reader(), m.Body}, &res, withBetas(m.Betas)...)
	if res != nil {
		defer res.Body.Close()
		c.reached.Store(true)
		m.OnHeader(res.Header, err == nil)
	}
	if err != nil {
		return new(wire.Reply), c.explain(ctx, err, m.Model, res)
	}

	dog.rest()
	res.Body = watchedBody{res.Body, dog}
	reply, err := wire.Read(res, m.Listener)
	if err != nil {
		return reply, c.explain(ctx, err, m.Model, res)
	}
	giveUp := time.AfterFunc(drainTimeout, func() { cancel(nil) })
	defer giveUp.Stop()
	_, _ = io.CopyN(io.Discard, res.Body, 4096)
	return reply, nil
}

func withBetas(betas []string) []option.RequestOption {
	if len(betas) == 0 {
		return nil
	}
	return []option.RequestOption{option.WithHeaderAdd("anthropic-beta", strings.Join(betas, ","))}
}

// sizedBody carries a body's length through the SDK, which knows the length
// only of one that is contiguous in memory.
type sizedBody struct {
	io.Reader
	body *wire.Body
}

func (sizedBody) Close() error { return nil }

func setBodyLength(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	if b, ok := req.Body.(sizedBody); ok {
		req.ContentLength = b.body.Len()
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(b.body.Reader()), nil }
	}
	return next(req)
}
