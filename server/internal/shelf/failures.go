package shelf

import (
	"context"
	"log/slog"
)

// failures logs those of a task that is repeated, but only the first of a row.
type failures struct {
	log       *slog.Logger
	task      string
	isFailing bool
}

func (f *failures) note(ctx context.Context, err error) {
	if err != nil && !f.isFailing && ctx.Err() == nil {
		f.log.ErrorContext(ctx, "a task failed and will be tried again", "task", f.task, "error", err)
	}
	f.isFailing = err != nil
}
