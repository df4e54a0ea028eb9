package shirabe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// loop takes whichever step the state calls for, until the run stops. Each step
// stores what it did, so a run that is resumed simply enters here again.
func (r *run) loop(ctx context.Context) (err error) {
	s := r.state
	for err == nil {
		switch {
		case s.halt != nil:
			return s.halt.err()
		case r.cfg.Workflow != nil && s.verdict == nil:
			err = r.runWorkflow(ctx)
		case len(s.calls) > 0:
			err = r.tools.runOpenCalls(ctx)
		case r.conversation.isSteered():
			err = r.steer(ctx)
		case s.final && s.verdict == nil:
			err = r.checkAnswer(ctx)
		case s.final:
			return s.outcome()
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case s.wrapUpFor == "" && r.nearLimit() != nil:
			err = r.wrapUp(ctx, r.nearLimit())
		case r.shouldCompact():
			err = r.compact(ctx)
		default:
			err = r.turn(ctx)
		}
	}
	return err
}

// maxPauses bounds how often in a row a server-side loop is sent back to go on.
const maxPauses = 8

// nearLimit returns the limit that makes the next turn the last, if any. The
// cap is not among them: that shows when a turn cannot be reserved.
func (r *run) nearLimit() error {
	s := r.state
	switch {
	case s.replies >= s.limits.MaxTurns-1 && (s.replies > 0 || len(s.inForce.tools) > 0):
		return ErrMaxTurns
	case s.toolCalls >= s.limits.ToolCalls():
		return ErrMaxToolCalls
	case s.repeats >= s.limits.MaxRepeats, s.paused() && s.streak >= maxPauses:
		return ErrNoProgress
	case r.deadlines.late():
		return ErrTimeout
	}
	return nil
}

// What the loop says to Claude.
const (
	wrapUpNote = "This run has reached %s, so no more tools can be used. Give your answer now from what you have, " +
		"in the form and language that were asked for, and say plainly what is unfinished or unverified."
	resumeNote   = "The run was stopped and can now go on, with tools. Carry on with the task from where you left off."
	continueNote = "Your reply was cut off at the token limit. Continue from exactly where it stopped, repeating nothing."
	brieferNote  = "Your last reply passed the token limit and was discarded; none of its tool calls ran. Work in smaller steps."
	emptyNote    = "Your reply was empty. Give your answer now."
	outputNote   = "Your answer does not match the output schema: %s. Give the whole answer again, corrected."
	carryOnNote  = "Carry on."
)

// note returns words of the loop's own, or the user's, as a turn for Claude to read.
func note(why why, text string) *said { return &said{content: textContent(text), Why: why} }

// wrapUp makes the next turn the last, and stores that with all that is staged.
func (r *run) wrapUp(ctx context.Context, limit error) error {
	s, name := r.state, limitOf(limit).name
	r.observer.emit(Notice{"Near " + name + ": wrapping up."})
	text := fmt.Sprintf(wrapUpNote, name)
	if s.stop == "max_tokens" && s.lastText != "" {
		text += " " + continueNote // The two halves will be joined.
	}
	f := note(whyWrapUp, text)
	if s.history.Blocked() {
		f.blocks = "" // The API takes no text until its own call has finished.
	}
	f.Limit = reasonOf(limit)
	// This is judged now, since the next reply replaces the bound on the history
	// with a count, under which the run's own cap may seem to have room.
	f.OutOfBudget = errors.Is(limit, ErrMaxCost) && r.budget.ownCapHasRoom()
	return r.writer.commit(ctx, f)
}

func (r *run) shouldCompact() bool {
	if !r.requests.canCompact() {
		return false
	}
	s, head := r.state, &r.requests.head
	size, looped := s.history.Estimate()
	_, summarisable := s.history.Summarisable()
	// The head is never summarised, and summarising less than a quarter of the
	// context would not pay for itself.
	gain := summarisable - (head.size+len(head.context))/3
	due := size >= max(r.requests.compactAt(), r.compactAbove) && gain >= size/4 && !looped && s.wrapUpFor == ""
	return due || r.windowFull
}

// compact has the API summarise all but the last turn. If that fails, the run goes
// on as it was.
func (r *run) compact(ctx context.Context) error {
	h := &r.state.history
	r.windowFull = false
	parts, tokens := h.Summarisable()
	r.observer.emit(Notice{fmt.Sprintf("Compacting %d tokens of context.", tokens)})
	a, err := r.sender.send(ctx, &requestPlan{kind: StepCompaction, quote: r.budget.compactionQuote, build: r.requests.compaction})
	if err == nil {
		err = r.storeSummary(ctx, a, len(parts))
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrJournal) {
		return err
	}
	size, _ := h.Estimate()
	r.compactAbove = size * 5 / 4
	r.observer.warn(ctx, "Compaction failed: going on without it.")
	return nil
}

// storeSummary stores the reply to a compaction of so many parts. It returns an
// error if the reply has no summary.
func (r *run) storeSummary(ctx context.Context, a attempt, parts int) error {
	paid := settlement{Spend: a.spend}
	i := slices.IndexFunc(a.reply.Blocks, wire.Block.Summarises)
	if i < 0 {
		failure := fmt.Errorf("the compaction stopped with %s and no summary", a.reply.Stop)
		if err := r.sender.storeSpent(ctx, &spent{settlement: paid, Kind: StepFailed, Error: failure.Error()}); err != nil {
			return err
		}
		return failure
	}
	facts := []fact{&compacted{content: content{wire.Join(a.reply.Blocks[i : i+1])}, settlement: paid, Parts: parts}}
	if r.state.history.HasLooseCitations() {
		facts = append(facts, &withdrawn{What: allCitations, Why: "the summary has replaced their sources"})
	}
	r.requests.thread = ""
	r.compactAbove = 0
	err := r.writer.commit(ctx, facts...)
	r.observer.emit(a.spend)
	return err
}
