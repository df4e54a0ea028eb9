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

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/store"
)

const (
	// anyRight is for a route that every token may call.
	anyRight store.Right = ""
	// givenTokenID stands for [Config.Token].
	givenTokenID = "configured"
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
			writeProblem(v, refuse(http.StatusUnauthorized, "unauthorized", "the token is missing, unknown or revoked; send Authorization: Bearer TOKEN"))
		case err != nil:
			writeProblem(v, loggedProblem(ctx.Context(), http.StatusServiceUnavailable, "the token could not be checked", err))
		case right != anyRight && !slices.Contains(v.caller.Rights, right):
			detail := fmt.Sprintf("this token lacks the right %q; ask the operator for one that has it", right)
			writeProblem(v, refuse(http.StatusForbidden, "missing_right", detail).with(figures{Right: right}))
		default:
			next(huma.WithContext(ctx, fair.WithOwner(ctx.Context(), v.caller.Tenant)))
		}
	}
}

// authenticate asks the store each time, so that a revocation holds at once.
func (s *server) authenticate(ctx context.Context, secret string) (caller, error) {
	if secret == "" {
		return caller{}, store.ErrNoToken
	}
	// Hashes are compared, so that the time taken does not tell the length.
	sent := sha256.Sum256([]byte(secret))
	configured := sha256.Sum256([]byte(s.Token))
	if subtle.ConstantTimeCompare(sent[:], configured[:]) == 1 {
		operator := store.Token{ID: givenTokenID, Tenant: DefaultTenant, Name: "operator", Rights: store.AllRights()}
		return caller{operator, secret}, nil
	}
	// The tenant is not known yet, so tokens take turns at the database in groups. A turn
	// for each would let a flood of made-up ones crowd out every tenant.
	const groups = 64
	ctx = fair.WithOwner(ctx, fmt.Sprint("\x00tokens ", sent[0]%groups))
	token, err := s.store.Authenticate(ctx, secret)
	return caller{token, secret}, err
}
