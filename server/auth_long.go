package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/store"
)

// recheckEvery is how soon the long requests of a revoked token end.
const recheckEvery = time.Second

var errClosing = errors.New("the server is shutting down")

// longRequests ends event streams and waits when their token is revoked, or when the
// server closes. It checks each token once for all the requests that use it.
type longRequests struct {
	authenticate func(ctx context.Context, secret string) (caller, error)
	closing      <-chan struct{}

	mu      sync.Mutex
	byToken map[string]*tokenInUse
}

// tokenInUse is a token that some long requests came with.
type tokenInUse struct {
	// ctx is done when the requests must end.
	ctx      context.Context
	end      context.CancelCauseFunc
	requests int
}

// begin returns the context for a long request, and a function to call when the
// request is over. If the token is revoked, the cause is [store.ErrNoToken].
func (l *longRequests) begin(ctx context.Context, c caller) (_ context.Context, leave func()) {
	token := l.join(c)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(token.ctx, func() { cancel(context.Cause(token.ctx)) })
	return ctx, func() {
		stop()
		cancel(nil)
		l.leave(c)
	}
}

func (l *longRequests) join(c caller) *tokenInUse {
	l.mu.Lock()
	defer l.mu.Unlock()
	token := l.byToken[c.ID]
	if token == nil {
		token = new(tokenInUse)
		token.ctx, token.end = context.WithCancelCause(context.Background())
		l.byToken[c.ID] = token
		go l.keepChecking(token, c.secret)
	}
	token.requests++
	return token
}

func (l *longRequests) leave(c caller) {
	l.mu.Lock()
	defer l.mu.Unlock()
	token := l.byToken[c.ID]
	token.requests--
	if token.requests == 0 {
		token.end(nil)
		delete(l.byToken, c.ID)
	}
}

func (l *longRequests) keepChecking(token *tokenInUse, secret string) {
	tick := time.NewTicker(recheckEvery)
	defer tick.Stop()
	for {
		select {
		case <-token.ctx.Done():
			return
		case <-l.closing:
			token.end(errClosing)
		case <-tick.C:
			// Any other error is an outage, which a stream outlasts.
			if _, err := l.authenticate(token.ctx, secret); errors.Is(err, store.ErrNoToken) {
				token.end(err)
			}
		}
	}
}
