package shirabe

import (
	"encoding/json"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// RunOption sets something for one run, or from one message on.
type RunOption func(*input)

// input is what one call brings to a run.
type input struct {
	message string
	resume  bool
	// queue stores the message and does no work.
	queue bool

	attachments []Attachment
	carried     *carried
	context     string
	owner       string
	data        json.RawMessage
	limits      Limits
	budget      *Budget
	funds       *float64
	interactive bool
	err         error
}

func (in input) with(options []RunOption) input {
	for _, o := range options {
		o(&in)
	}
	return in
}

// isPrivate reports whether the call brings private text with it.
func (in *input) isPrivate() bool {
	return len(in.attachments) > 0 || in.carried != nil && in.carried.Private
}

func (in *input) check() error {
	switch {
	case !in.resume && wire.Blank(in.message):
		return invalid("the task is empty; say what you want done")
	case in.resume && len(in.attachments) > 0:
		return invalid("an attachment needs a message; use Run in place of Resume")
	}
	return in.checkOptions()
}

func (in *input) checkOptions() error {
	for _, a := range in.attachments {
		if err := a.check(); err != nil {
			return err
		}
	}
	if in.err != nil {
		return in.err
	}
	if err := in.limits.check(); err != nil {
		return err
	}
	return in.budget.check()
}

// Attach sends images, PDFs or text files with the message. They count as
// private, as the result of a [Private] tool does.
func Attach(attachments ...Attachment) RunOption {
	return func(in *input) { in.attachments = append(in.attachments, attachments...) }
}

// WithContextText tells Claude and its sub-agents what is particular to this
// run, such as today's date. It follows the system prompt, whose cache entry it
// leaves whole. If it differs on a later message, the change is appended.
func WithContextText(text string) RunOption {
	return func(in *input) { in.context = cleanPrompt(text) }
}

// WithOwner says whose run it is. Given for a stored run, it must match, or the
// run is reported as [ErrNoRun].
func WithOwner(owner string) RunOption { return func(in *input) { in.owner = owner } }

// WithData gives a run data of its own, such as the signed-in customer, which
// tools, approval rules and hooks read with [Data]. Claude never sees it. It is
// stored as JSON and restored on resume, so keep secrets out of it.
func WithData[T any](data T) RunOption {
	return func(in *input) {
		var err error
		in.data, err = json.Marshal(data)
		if err != nil {
			in.err = invalid("the run's data cannot be stored as JSON: %w", err)
		}
	}
}

// WithLimits replaces those limits of a run that are not zero in l.
func WithLimits(l Limits) RunOption { return func(in *input) { in.limits = l.Or(in.limits) } }

// WithBudget has the work draw on b, as well as on [Config.Budget] and the
// run's own cap.
func WithBudget(b *Budget) RunOption { return func(in *input) { in.budget = b } }

// WithFunds says how many dollars are left in the account that will pay. A
// message whose first request needs more is refused with [ErrMaxCost], and is not
// stored. It sets no money aside; [WithBudget] does that. If the option is given
// twice, the lower amount counts.
func WithFunds(dollars float64) RunOption {
	return func(in *input) {
		if in.funds == nil || dollars < *in.funds {
			in.funds = &dollars
		}
	}
}

// Interactive says that a person is waiting, so that the requests go ahead of
// others under a rate limit.
func Interactive() RunOption { return func(in *input) { in.interactive = true } }

// cleanPrompt returns text as it will read back from the journal, or "" if the
// API would refuse it as blank.
func cleanPrompt(text string) string {
	if wire.Blank(text) {
		return ""
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
