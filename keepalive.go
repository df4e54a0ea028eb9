package shirabe

import (
	"cmp"
	"context"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// keepAliveMargin is how long before a cache entry expires it is refreshed.
const keepAliveMargin = time.Minute

// warmth is the cache entry of the last turn, while tools run.
type warmth struct {
	request   *wire.Request // nil if it cannot be refreshed
	touched   time.Time
	refreshes int
}

func newWarmth(x exchange) warmth {
	p, u := x.request.Params, x.Spend.Usage
	// The API takes no request for zero tokens that has any of these.
	barred := p.Thinking.Budget > 0 || len(p.Output.Format) > 0 || p.ToolChoice.Type != "" || p.Thread.Type != "" || p.ContextManagement != nil
	if barred || len(x.request.Marks) == 0 || u.CacheReadTokens+u.CacheWriteTokens == 0 {
		return warmth{}
	}
	return warmth{request: x.request, touched: x.sent}
}

// keepAliveDue fires when the entry should be refreshed. It never does once the
// refreshes would cost more than the miss that they are to avoid.
func (r *run) keepAliveDue() <-chan time.Time {
	price, ttl := r.model.Price, r.state.settings.cacheTTL()
	write := price.CacheWrite5m
	if r.state.settings.HourCache {
		write = price.CacheWrite1h
	}
	if r.warm.request == nil || float64(r.warm.refreshes+1)*price.CacheRead >= write-price.CacheRead {
		return nil
	}
	return time.After(time.Until(r.warm.touched.Add(cmp.Or(r.client.keepAliveEvery, ttl-keepAliveMargin))))
}

// keepAlive sends the last request again for no output, which restarts the
// entry's clock at the price of a read.
func (r *run) keepAlive(ctx context.Context) error {
	req, held := *r.warm.request, r.purse.held
	req.Params.MaxTokens, req.Params.Stream, req.Params.Diagnostics = 0, false, nil
	req.Params.Resumption = wire.Resumption{}
	x, err := r.send(ctx, order{
		kind: StepKeepAlive,
		quote: quote{
			share:    1,
			price:    func(int) float64 { return r.callPrice(r.state.history.bound(), 0) },
			input:    r.state.history.bound,
			holdBack: func(int) float64 { return held },
		},
		build: func(int) *wire.Request { return &req },
	})
	if err != nil {
		r.warm = warmth{}
		return r.broken
	}
	r.warm.touched = x.sent
	r.warm.refreshes++
	if x.Spend.Usage.CacheReadTokens == 0 {
		r.warm = warmth{} // it is paying for writes
	}
	return r.storeSpent(ctx, &spent{settlement: x.settlement, Kind: StepKeepAlive})
}
