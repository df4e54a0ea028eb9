package sqldb

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

var errNoAnswer = errors.New("no answer")

// turns shares connections between owners, so that one owner's thousand runs do not all
// come before another's one.
type turns struct {
	// places has one for each connection.
	places *fair.Pool
	// answeredAt is when a call last returned in time, or nil.
	answeredAt atomic.Pointer[time.Time]
}

func newTurns(ordinary, spare int) *turns { return &turns{places: fair.NewPool(ordinary, spare)} }

// do calls f in its owner's turn. It gives up with errNoAnswer once the database has
// been silent for limit. A long line that keeps moving is no silence: a step that has
// been paid for must not be lost because the database is busy.
func (t *turns) do(ctx context.Context, limit time.Duration, f func(context.Context) error) error {
	began := time.Now()
	timeLeft := func() time.Duration {
		if at := t.answeredAt.Load(); at != nil && at.After(began) {
			return limit - time.Since(*at)
		}
		return limit - time.Since(began)
	}
	place, err := t.await(ctx, timeLeft)
	if err != nil {
		return err
	}
	defer place.Release()

	limited, cancel := context.WithTimeout(ctx, timeLeft())
	defer cancel()
	err = f(limited)
	if err != nil && limited.Err() != nil {
		return errNoAnswer
	}
	t.answeredAt.Store(new(time.Now()))
	return err
}

// await waits for a place for as long as there is time left.
func (t *turns) await(ctx context.Context, timeLeft func() time.Duration) (*fair.Place, error) {
	if place, isFree := t.places.TryTake(ctx); isFree {
		return place, nil
	}
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		for pause.For(waiting, timeLeft()) == nil {
			if timeLeft() <= 0 {
				giveUp(errNoAnswer)
			}
		}
	}()
	return t.places.Take(waiting)
}
