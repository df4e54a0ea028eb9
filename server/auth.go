package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe/store"
)

const (
	// anyRight is for a route that every token may call.
	anyRight store.Right = ""
	// givenTokenID stands for [Config.Token].
	givenTokenID = "configured"
	// patrolEvery is how soon a revoked token's streams end.
	patrolEvery = time.Second
)

// caller is the token that a request came with.
type caller struct {
	store.Token
	secret string
}

// signature is how a decision names who made it.
func (c caller) signature() string {
	return strings.TrimSpace(fmt.Sprintf("%s (token %s)", c.Name, c.ID))
}

// require lets only tokens with a right pass, before the body is read.
func (s *server) require(right store.Right) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		v := visitOf(ctx.Context())
		scheme, secret, _ := strings.Cut(ctx.Header("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			secret = ""
		}
		var err error
		v.caller, err = s.authenticate(ctx.Context(), strings.TrimSpace(secret))
		switch {
		case errors.Is(err, store.ErrNoToken):
			ctx.SetHeader("WWW-Authenticate", "Bearer")
			writeProblem(v, http.StatusUnauthorized, "the token is missing, unknown or revoked; send Authorization: Bearer TOKEN")
		case err != nil:
			p := hidden(ctx.Context(), http.StatusServiceUnavailable, "the token could not be checked", err)
			writeProblem(v, p.GetStatus(), p.Error())
		case right != anyRight && !slices.Contains(v.caller.Rights, right):
			writeProblem(v, http.StatusForbidden, fmt.Sprintf("this token lacks the right %q; ask the operator for one that has it", right))
		default:
			next(ctx)
		}
	}
}

// authenticate asks the store each time, so that a revocation holds at once.
func (s *server) authenticate(ctx context.Context, secret string) (caller, error) {
	if secret == "" {
		return caller{}, store.ErrNoToken
	}
	// Hashes are compared, so that the time taken does not tell the length.
	if sent, given := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(s.Token)); subtle.ConstantTimeCompare(sent[:], given[:]) == 1 {
		return caller{store.Token{ID: givenTokenID, Tenant: DefaultTenant, Name: "operator", Rights: store.AllRights()}, secret}, nil
	}
	token, err := s.store.Authenticate(ctx, secret)
	return caller{token, secret}, err
}

// A patrol watches one token on behalf of all its long requests.
type patrol struct {
	ended    context.Context
	end      context.CancelCauseFunc
	requests int
}

var errClosing = errors.New("the server is shutting down")

// linger returns the context for a long request. It also ends when the server
// closes, and with the cause [store.ErrNoToken] when the token is revoked.
func (s *server) linger(ctx context.Context, c caller) (_ context.Context, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.patrols[c.ID]
	if p == nil {
		p = new(patrol)
		p.ended, p.end = context.WithCancelCause(context.Background())
		s.patrols[c.ID] = p
		go s.walk(p, c)
	}
	p.requests++

	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(p.ended, func() { cancel(context.Cause(p.ended)) })
	return ctx, func() {
		stop()
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		p.requests--
		if p.requests == 0 {
			p.end(nil)
			delete(s.patrols, c.ID)
		}
	}
}

func (s *server) walk(p *patrol, c caller) {
	tick := time.NewTicker(patrolEvery)
	defer tick.Stop()
	for {
		select {
		case <-p.ended.Done():
			return
		case <-s.Closing:
			p.end(errClosing)
		case <-tick.C:
			// Any other error is an outage, which a stream outlasts.
			if _, err := s.authenticate(p.ended, c.secret); errors.Is(err, store.ErrNoToken) {
				p.end(err)
			}
		}
	}
}
