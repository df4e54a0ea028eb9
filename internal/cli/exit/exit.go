// Package exit turns an error into an exit code, and into words for the user.
package exit

import (
	"context"
	"errors"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/store"
)

// The exit codes, as the manual lists them.
const (
	Done        = 0
	Failed      = 1
	BadUsage    = 2
	Limit       = 3
	Refused     = 4
	Waiting     = 5
	Threshold   = 6
	Interrupted = 130
)

// Code returns the exit code of a command that ended with err.
func Code(err error) int {
	switch {
	case err == nil:
		return Done
	case errors.Is(err, shirabe.ErrJournal):
		return Failed
	case errors.Is(err, context.Canceled):
		return Interrupted
	case errors.Is(err, shirabe.ErrInvalid), errors.Is(err, shirabe.ErrNoRun):
		return BadUsage
	case errors.Is(err, shirabe.ErrLimit):
		return Limit
	case errors.Is(err, shirabe.ErrRefused):
		return Refused
	case errors.Is(err, shirabe.ErrWaiting):
		return Waiting
	case errors.Is(err, spec.ErrThreshold):
		return Threshold
	}
	return Failed
}

// Usage returns the error for a mistake in what the user gave.
func Usage(format string, args ...any) error { return shirabe.Invalid(format, args...) }

type reported struct{ error }

func (e reported) Unwrap() error { return e.error }

// Reported marks an error that the user has already been told of. Nil stays nil.
func Reported(err error) error {
	if err == nil {
		return nil
	}
	return reported{err}
}

// NeedsReport reports whether err is an error that the user has yet to be told of.
func NeedsReport(err error) bool {
	_, told := errors.AsType[reported](err)
	return err != nil && !told
}

// Message returns the text of an error: one line, unless it lists runs.
func Message(err error) string {
	if Code(err) == Interrupted {
		return "interrupted"
	}
	text := strings.ReplaceAll(err.Error(), "shirabe: ", "")
	text = strings.TrimPrefix(text, "store: ")
	if _, listsRuns := errors.AsType[*store.RefError](err); listsRuns {
		return term.Safe(text)
	}
	return term.OneLine(text)
}
