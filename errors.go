package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/budget"
)

// Errors that callers can test for with [errors.Is].
var (
	// ErrInvalid marks a mistake in a configuration, an option or an input.
	// Nothing was sent to Claude because of it.
	ErrInvalid = errors.New("shirabe: invalid input")
	// ErrNoCredentials is also an [ErrInvalid].
	ErrNoCredentials = invalid("no API key found; set ANTHROPIC_API_KEY (keys are at https://platform.claude.com/settings/keys)")
	// ErrSearchesWeb means that a run which has Anthropic's search was to be given
	// files, whose text Claude could then put in a query. It is also an [ErrInvalid].
	ErrSearchesWeb = invalid("the run can search the web unasked, so it cannot be given files; start a new run")
	// ErrWaiting means that a call in [Result.Pending] needs a decision.
	ErrWaiting = errors.New("shirabe: waiting for a decision on a tool call")
	// ErrRefused means that Claude declined. [Result.Reason] has the category.
	ErrRefused = errors.New("shirabe: Claude refused")
	// ErrBadOutput means that the answer did not match [Config.Output], even
	// after a repair.
	ErrBadOutput = errors.New("shirabe: the answer does not match the output schema")
	// ErrJournal means that a step could not be stored or read back, so no more
	// were taken. The run can be resumed once the journal works again.
	ErrJournal = errors.New("shirabe: the run could not be stored")
	// ErrOutcomeUnknown is for a tool to wrap when it cannot tell whether its side
	// effect happened, as after a connection that broke. The call is then recorded
	// as [OutcomeUnknown], and Claude is told to find out before it repeats it.
	ErrOutcomeUnknown = errors.New("the call did not report back")
	// ErrLimit matches each of the errors below.
	ErrLimit = errors.New("shirabe: stopped at a limit")
)

// The limits that can stop a run. The result holds the work so far, and the run
// can be resumed with a higher limit.
var (
	ErrMaxCost      error = &limitError{"max_cost", "the spending cap"}
	ErrMaxTurns     error = &limitError{"max_turns", "the turn limit"}
	ErrMaxToolCalls error = &limitError{"max_tool_calls", "the limit on tool calls"}
	ErrMaxTokens    error = &limitError{"max_tokens", "the limit on tokens in a reply"}
	ErrTimeout      error = &limitError{"timeout", "the time limit"}
	ErrContextFull  error = &limitError{"context_window", "the end of the context window"}
	ErrNoProgress   error = &limitError{"no_progress", "the limit on repeating a step without progress"}
)

type limitError struct{ reason, name string }

func (e *limitError) Error() string { return "shirabe: stopped at " + e.name }

func (e *limitError) Unwrap() error { return ErrLimit }

// Is lets a budget know the refusal of a user's [Ledger], which is [ErrMaxCost].
func (e *limitError) Is(target error) bool {
	return target == budget.ErrShort && error(e) == ErrMaxCost
}

// limitNamed returns the limit with that [Result.Reason].
func limitNamed(reason string) error {
	for _, err := range []error{ErrMaxCost, ErrMaxTurns, ErrMaxToolCalls, ErrMaxTokens, ErrTimeout, ErrContextFull, ErrNoProgress} {
		if reasonOf(err) == reason {
			return err
		}
	}
	return ErrLimit
}

// limitOf returns the limit in err, or an empty one.
func limitOf(err error) *limitError {
	limit, _ := errors.AsType[*limitError](err)
	return cmp.Or(limit, new(limitError))
}

// reasonOf returns the [Result.Reason] of a limit.
func reasonOf(err error) string { return limitOf(err).reason }

// journalError is an [ErrJournal] that keeps its own text.
type journalError struct{ error }

func (e *journalError) Unwrap() []error { return []error{e.error, ErrJournal} }

// fromJournal marks err as a failure of the journal, unless it is an answer.
func fromJournal(err error) error {
	if errors.Is(err, ErrNoRun) || errors.Is(err, ErrBusy) || errors.Is(err, context.Canceled) {
		return err
	}
	return &journalError{err}
}

type invalidError struct{ error }

func (e *invalidError) Unwrap() []error { return []error{e.error, ErrInvalid} }

// Invalid is [fmt.Errorf] for an error that also matches [ErrInvalid].
func Invalid(format string, args ...any) error { return &invalidError{fmt.Errorf(format, args...)} }

func invalid(format string, args ...any) error { return Invalid("shirabe: "+format, args...) }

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
	return &ended{Status: StatusFailed, Reason: strings.TrimPrefix(err.Error(), "shirabe: "), Rejected: api.Rejected(err)}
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
