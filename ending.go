package shirabe

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// endError is an error whose ending has already been worked out.
type endError struct {
	end *ended
	error
}

func (e *endError) Unwrap() error { return e.error }

// endingOf says how an error from the loop ends a run.
func endingOf(err error) *ended {
	if known, ok := errors.AsType[*endError](err); ok {
		end := *known.end
		return &end
	}
	switch {
	case err == nil:
		return &ended{Status: StatusDone}
	case errors.Is(err, ErrWaiting):
		return &ended{Status: StatusWaiting}
	case errors.Is(err, ErrLimit):
		return &ended{Status: StatusLimit, Reason: reasonOf(err)}
	case errors.Is(err, context.Canceled):
		return &ended{Status: StatusCanceled}
	}
	refused, ok := errors.AsType[*APIError](err)
	return &ended{Status: StatusFailed, Reason: strings.TrimPrefix(err.Error(), "shirabe: "), Rejected: ok && refused.rejectsRequest()}
}

func atLimit(limit error) *ended { return &ended{Status: StatusLimit, Reason: reasonOf(limit)} }

func failure(format string, args ...any) *ended {
	return &ended{Status: StatusFailed, Reason: fmt.Sprintf(format, args...)}
}

// err is the error that a caller gets for an ending.
func (e *ended) err() error {
	var err error
	switch e.Status {
	case StatusDone:
		return nil
	case StatusLimit:
		err = limitNamed(e.Reason)
	case StatusRefused:
		err = ErrRefused
		if e.Reason != "" {
			err = fmt.Errorf("%w (%s)", err, e.Reason)
		}
	default:
		err = errors.New("shirabe: " + e.Reason)
	}
	if e.Detail != "" {
		err = fmt.Errorf("%w: %s", err, e.Detail)
	}
	return &endError{e, err}
}

// Cancel ends a run that is queued, waits or was interrupted; it can still be
// resumed. It returns [ErrBusy] if a process is driving the run.
func Cancel(ctx context.Context, j Journal, runID string) error {
	return endStored(ctx, j, runID, &ended{Status: StatusCanceled})
}

// Fail is [Cancel], but ends the run as [StatusFailed]. It is for a queued run
// that cannot be started.
func Fail(ctx context.Context, j Journal, runID, reason string) error {
	return endStored(ctx, j, runID, failure("%s", reason))
}

// endStored ends a run that nobody is driving.
func endStored(ctx context.Context, j Journal, runID string, end *ended) error {
	w, err := openWriter(ctx, j, unread(runID, nil))
	if err != nil {
		return err
	}
	defer w.lease.Release()
	if w.state.hasEnded() {
		return invalid("run %s has already ended (%s)", runID, w.state.status())
	}
	if err := w.recover(ctx); err != nil {
		return err
	}
	return w.commit(ctx, end)
}
