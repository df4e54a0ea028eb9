package shirabe

import (
	"cmp"
	"context"
	"errors"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// finishJob stores the result of a job that has returned.
func (r *run) finishJob(ctx context.Context, j *job) error {
	c := r.state.call(j.call.id)
	switch {
	case c.id == "":
		return nil // it started early, and its call was not kept
	case j.unfinished:
		return nil // it stays open, for a resume
	case j.tool.delegates() && errors.Is(j.err, ErrJournal):
		return j.err
	}
	f := &answered{Call: c.id, Outcome: OutcomeRan, Millis: j.took.Milliseconds(), Private: j.tool.private, Starved: j.starved, sync: j.tool.writes()}
	if j.err == nil {
		j.err = j.result.check()
	}
	if j.err == nil {
		j.err = r.admit(j.result.Attachments)
	}
	f.IsError = j.err != nil
	if f.IsError {
		j.result = ToolResult{Text: cmp.Or(cleanPrompt(j.err.Error()), "The tool failed.")}
	}
	if j.timedOut && j.tool.writes() {
		f.Outcome, j.result.Text = OutcomeUnknown, j.result.Text+". "+unknownOutcome
	}
	f.Record, f.Caution, f.Respelled = j.result.Record, j.result.Caution, j.respelled
	r.fitResult(ctx, f, j.result, cmp.Or(j.tool.maxResult, DefaultMaxResult))
	return r.storeResult(ctx, c, f)
}

// fitResult writes result into f, cut to its tool's limit and to what the run
// can still pay to show Claude in a wrap-up.
func (r *run) fitResult(ctx context.Context, f *answered, result ToolResult, limit int) {
	advice := "To see the rest, call again with a narrower input or a later offset."
	media := r.attach(ctx, result.Attachments)
	for covered := false; ; covered = true {
		cut := result.cut(limit, advice)
		f.blocks = wire.ToolResult(f.Call, append(cut.blocks(r.cites()), media.blocks...), f.IsError)
		f.Sources, f.Surplus = media.sources, media.surplus
		for _, s := range cut.Sources {
			s.Passages = nil
			f.Sources = append(f.Sources, s)
		}
		price := r.wrapUpPrice(len(f.blocks) + f.Surplus)
		small := len(f.blocks) < smallResult
		if !covered && r.holdFor(ctx, price, !small) != nil || price <= r.purse.held || small {
			return
		}
		if r.affordsOnceCounted(ctx, f) {
			return
		}
		advice = "The spending cap leaves no room for more."
		limit = min(limit, len(f.blocks)) / 2
		if len(media.blocks) > 0 {
			media, result.Text = attached{}, result.Text+"\n[An attachment was left out. "+advice+"]"
		}
		if limit == 0 {
			return
		}
	}
}

// affordsOnceCounted asks the API for the size of a result, and of those before
// it, and reports whether the money on hand then pays for it.
func (r *run) affordsOnceCounted(ctx context.Context, f *answered) bool {
	r.measure(ctx)
	tokens := r.countAtMost(ctx, len(f.blocks)+f.Surplus, f.blocks)
	f.Surplus = tokens - len(f.blocks)
	return r.wrapUpPrice(tokens) <= r.purse.held
}

// smallResult is the size in bytes of a result that is never cut for money, nor
// left unstored to wait for it. The wrap-up is planned with room to shrink, which
// pays for these.
const smallResult = 400

// holdFor sets money aside for the wrap-up, as far as there is any.
func (r *run) holdFor(ctx context.Context, dollars float64, worthAWait bool) error {
	n := need{most: dollars}
	// A sub-agent's requests cannot settle while nobody takes its events.
	if worthAWait && !r.isDelegating() {
		n.fair = dollars
	}
	return r.cover(ctx, n)
}

// refuse returns an error result that comes from the loop and not from a tool.
// Whatever stops a call now, one that began before may have taken effect.
func (c *openCall) refuse(outcome Outcome, text string) *answered {
	if c.begun && outcome != OutcomeUnknown {
		outcome, text = OutcomeUnknown, unknownOutcome+" As for running it again: "+text
	}
	result := wire.ToolResult(c.id, []wire.Block{wire.Text(text)}, true)
	return &answered{content: content{result}, Call: c.id, Outcome: outcome, IsError: true}
}

func (r *run) storeResult(ctx context.Context, c *openCall, f *answered) error {
	if err := r.commit(ctx, f); err != nil {
		return err
	}
	call := c.toolCall(r.state)
	f.fill(&call)
	r.log.DebugContext(ctx, "tool call", "run", r.state.id, "tool", c.name, "call", c.id, "outcome", f.Outcome, "is_error", f.IsError, "ms", f.Millis)
	r.emit(ToolEnd{call})
	return nil
}
