// Package runs holds what several tools and agents need to know of a run, on
// the public API only.
package runs

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// Tree yields res and all the runs below it, level by level. Nil yields nothing.
func Tree(res *shirabe.Result) iter.Seq[*shirabe.Result] {
	return func(yield func(*shirabe.Result) bool) {
		for queue := []*shirabe.Result{res}; len(queue) > 0 && queue[0] != nil && yield(queue[0]); {
			queue = append(queue[1:], queue[0].SubRuns...)
		}
	}
}

// Follow passes each event of a run to note, and returns what [shirabe.Agent.Run] would.
func Follow(events iter.Seq2[shirabe.Event, error], note func(shirabe.Event)) (res *shirabe.Result, err error) {
	var ev shirabe.Event
	for ev, err = range events {
		if done, ok := ev.(shirabe.Done); ok {
			res = done.Result
		}
		note(ev)
	}
	return res, err
}

// StopsAll reports whether every other run with the same settings and budget
// would meet the same error, such as a wrong key or model.
func StopsAll(err error) bool {
	refused, ok := errors.AsType[*shirabe.APIError](err)
	return ok && refused.Status >= http.StatusUnauthorized && refused.Status <= http.StatusNotFound ||
		errors.Is(err, shirabe.ErrMaxCost) || errors.Is(err, shirabe.ErrInvalid) || errors.Is(err, shirabe.ErrJournal)
}

// A Check is a [shirabe.Config.Check].
type Check = func(context.Context, *shirabe.Result) (shirabe.Verdict, error)

// BothChecks runs an agent's own check and then, unless that fails, its user's,
// which may be nil. One repair turn is asked for all that they find.
func BothChecks(own, users Check) Check {
	if users == nil {
		return own
	}
	return func(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		first, err := own(ctx, res)
		if err != nil {
			return first, err
		}
		second, err := users(ctx, res)
		return shirabe.Verdict{Checks: append(first.Checks, second.Checks...), Repair: strings.TrimSpace(first.Repair + "\n\n" + second.Repair)}, err
	}
}
