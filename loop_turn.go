package shirabe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/budget"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// turn asks Claude for one reply and stores it.
func (r *run) turn(ctx context.Context) error {
	if err := r.sayPrefaces(ctx); err != nil {
		return err
	}
	r.tools.notePrivate()
	first, err := r.sender.send(ctx, &requestPlan{
		kind: StepReply, quote: r.budget.turnQuote, build: r.requests.turn, tools: r.tools, hasFallback: len(r.untriedModels()) > 0,
	})
	if err != nil {
		return r.remedy(ctx, err, first.request)
	}
	last, f, err := r.resumeCut(ctx, first)
	if err != nil {
		return err
	}
	if err := r.storeReply(ctx, dispose(r.requests, last, f)); err != nil {
		return err
	}

	r.requests.thread = ""
	if first.request.Params.Thread.Type != "" && f.Kept && len(f.Omit) == 0 {
		r.requests.thread = f.ID
	}
	r.sender.noteCacheEntry(first)
	if !f.Spend.isEmpty() {
		r.observer.emit(f.Spend)
	}
	if !f.Kept {
		r.tools.dropAll()
		if f.End == nil && !f.Final {
			r.observer.emit(Retry{Err: fmt.Errorf("the reply stopped with %s", f.Stop)})
		}
	}
	if r.state.settings.Model != first.request.Params.Model {
		return r.requests.useModel(ctx)
	}
	return nil
}

// storeReply stores a reply and what follows from it in one commit, so that a
// resumed run never has to work out again what the reply meant.
func (r *run) storeReply(ctx context.Context, d *disposal) error {
	if d.mayFallBack {
		if change := r.fallback(ctx, "refused"); change != nil {
			d.reply.End, d.then = nil, change
		}
	}
	r.windowFull = d.windowFull
	r.writer.stage(d.reply)
	if d.outOfMoney {
		return r.wrapUp(ctx, ErrMaxCost)
	}
	return r.writer.commit(ctx, d.then...)
}

var errCut = errors.New("the reply reached the token limit, and goes on in another request")

// resumeCut continues a reply for as long as it is cut in a thought or a call. It
// returns the last attempt, with all the blocks, and the fact to store for it. If
// time, money or the API stops it, the reply stays cut, with nothing left to pay.
func (r *run) resumeCut(ctx context.Context, first attempt) (last attempt, f *replied, err error) {
	last = first
	earlierThought := 0
	for i := 0; i < maxCuts && worthResuming(last.reply) && !r.deadlines.late(); i++ {
		if err := r.sender.storeSpent(ctx, &spent{settlement: settlement{Spend: last.spend}, Kind: StepCut}); err != nil {
			return last, nil, err
		}
		earlierThought += last.spend.Usage.ThinkingTokens
		last.spend = Spend{Model: last.spend.Model}
		r.tools.dropAll()
		r.observer.emit(Retry{Err: errCut})

		plan := r.resumption(first.request, last.reply)
		next, err := r.sender.send(ctx, plan)
		if api.Answered(err) || errors.Is(err, ErrMaxCost) {
			break
		}
		if err != nil {
			return last, nil, err
		}
		next.reply.Blocks = append(plan.written, next.reply.Blocks...)
		next.reply.MendStop()
		last = next
	}

	f = newReplied(last)
	// What the earlier requests wrote was input to the last, and is output of the turn.
	written := f.Prompt - first.reply.Usage.Context().Tokens().Prompt()
	f.Prompt -= written
	f.Output += written
	f.EarlierThought = earlierThought
	return last, f, nil
}

// worthResuming leaves out a reply that is cut in its text. That text is kept as it
// is, and needs no token to go on from.
func worthResuming(reply *wire.Reply) bool {
	if reply.ResumeToken == "" || reply.Stop != "max_tokens" && reply.Stop != "server_timeout" {
		return false
	}
	return reply.Stop == "server_timeout" || !endsInPlainText(reply.Blocks)
}

// resumption plans the request that continues a cut reply to first.
func (r *run) resumption(first *wire.Request, cut *wire.Reply) *requestPlan {
	written := slices.DeleteFunc(slices.Clone(cut.Blocks), func(b wire.Block) bool { return b.Incomplete })
	used := cut.Usage.Context().Tokens()
	quote := func() *budget.Quote {
		q := r.budget.turnQuote()
		q.Input = max(q.Input, used.Prompt()+used.Output)
		return q
	}
	build := func(maxTokens int) *wire.Request { return first.Resuming(cut.ResumeToken, written, maxTokens) }
	return &requestPlan{kind: StepReply, quote: quote, build: build, tools: r.tools, written: written}
}

// remedy makes a change that may let a turn through after it failed with err,
// and returns err if there is none. Each change can be made only so often.
func (r *run) remedy(ctx context.Context, err error, sent *wire.Request) error {
	s := r.state
	if errors.Is(err, ErrMaxCost) && s.turns > 0 && r.budget.mayWrapUp() {
		return r.wrapUp(ctx, ErrMaxCost)
	}
	refused, ok := errors.AsType[*APIError](err)
	if !ok || sent == nil {
		return err
	}
	switch {
	case sent.Params.Thread.Previous != "" && strings.HasPrefix(refused.Code, "thread_"):
		r.requests.thread = ""
		return nil
	case api.RefusesSchemas(err) && s.head.hasSchemas() && !s.settings.Unenforced:
		return r.stopEnforcing(ctx)
	case api.RejectedFor(err, "resumption", "beta") && slices.Contains(sent.Betas, resumptionBeta):
		r.lineage.client.refusesResumption.Store(true)
		return nil
	case api.Overloaded(err):
		change := r.fallback(ctx, "is overloaded")
		if change == nil {
			return err
		}
		r.observer.emit(Retry{Err: err})
		if err := r.writer.commit(ctx, change...); err != nil {
			return err
		}
		return r.requests.useModel(ctx)
	case api.RejectedFor(err, "invalid `signature`", "blocks in the latest assistant message cannot be modified"):
		return r.dropThinking(ctx, refused, sent)
	case api.RejectedFor(err, "citation") && s.history.HasCitations():
		return r.withdraw(ctx, allCitations, refused.Message)
	case api.TooLarge(err):
		return r.makeRoom(ctx, refused.Message)
	case api.RejectedFor(err, "media_", "image", "pdf", "document") && s.history.HasHeavyResults():
		return r.withdraw(ctx, newResults, refused.Message)
	}
	return err
}

// stopEnforcing has Claude shown the schemas that the API has refused. Answers and
// tool inputs are validated here in any case.
func (r *run) stopEnforcing(ctx context.Context) error {
	s := r.state
	r.lineage.client.refusedSchemas.Store(schemasKey(s.settings.Model, &s.head), true)
	change := s.change("The API will not enforce the schema: Claude is shown it instead, and what it writes is still validated.")
	change.Settings.Unenforced = true
	// The head changes, and any thinking so far is bound to the head as it was.
	change.Settings.DropStale = s.settings.DropStale || s.turns > 0
	r.requests.thread = ""
	r.observer.warn(ctx, change.Why)
	return r.writer.commit(ctx, change)
}

// dropThinking recovers from a signature that the API refuses. The API is first
// asked to drop just the blocks that no longer match; if that is no cure, all
// thinking so far is left out for good.
func (r *run) dropThinking(ctx context.Context, refused *APIError, sent *wire.Request) error {
	s := r.state
	stale := strings.Contains(refused.Message, "bound to a different conversation")
	if stale && !s.settings.DropStale && Thinking(sent.Params.Thinking.Type).shows() {
		change := s.change("The API refused earlier thinking: it will drop what no longer matches.")
		change.Settings.DropStale = true
		r.observer.warn(ctx, change.Why)
		return r.writer.commit(ctx, change)
	}
	if !s.history.HasThinking() {
		return refused
	}
	return r.withdraw(ctx, allThinking, refused.Message)
}

// makeRoom answers the API's word that the request is too large: by compacting,
// or else by wrapping up without the results that did not fit.
func (r *run) makeRoom(ctx context.Context, why string) error {
	if r.requests.canCompact() {
		err := r.compact(ctx)
		if compacted := !r.requests.canCompact(); compacted || err != nil {
			return err
		}
	}
	if !r.state.history.HasHeavyResults() {
		end := atLimit(ErrContextFull)
		end.Detail = why
		end.Rejected = true
		return end.err()
	}
	if err := r.withdraw(ctx, newResults, why); err != nil || r.state.wrapUpFor != "" {
		return err
	}
	return r.wrapUp(ctx, ErrContextFull)
}

func (r *run) withdraw(ctx context.Context, what withdrawal, why string) error {
	r.requests.thread = ""
	r.observer.warn(ctx, fmt.Sprintf("The API refused the %s so far: going on without.", what))
	return r.writer.commit(ctx, &withdrawn{What: what, Why: why})
}

// untriedModels lists the fallbacks that have not been tried for this message.
func (r *run) untriedModels() []string {
	s := r.state
	return slices.DeleteFunc(slices.Clone(r.cfg.Fallbacks), func(id string) bool {
		return id == s.settings.Model || slices.Contains(s.failedModels, id)
	})
}

// fallback returns the change to the next model that can take over, or nil.
func (r *run) fallback(ctx context.Context, because string) []fact {
	s := r.state
	for _, id := range r.untriedModels() {
		change := s.change(fmt.Sprintf("%s %s: going on with %s.", s.settings.Model, because, id))
		change.Settings.Model = id
		change.FellBack = true
		m, err := r.requests.checkModel(ctx, change.Settings, s.limits)
		if err != nil {
			continue
		}
		change.Settings.DropStale = s.settings.DropStale || r.requests.reshapesFor(m)
		r.observer.warn(ctx, change.Why)
		if s.midReply() {
			return []fact{change, note(whyCut, carryOnNote)} // One model cannot go on from another's pause.
		}
		return []fact{change}
	}
	return nil
}

// sayPrefaces adds those of the tools to the run's first message. That is done at
// the first turn, since a queued message is stored by a process that runs no tool.
func (r *run) sayPrefaces(ctx context.Context) error {
	s, tools := r.state, r.tools.set
	if s.turns > 0 || s.prefaced || s.wrapUpFor != "" {
		return nil
	}
	if tools.mayNeedApproval() && len(r.lineage.team.exposure.privateFrom()) == 0 {
		return nil
	}
	var attachments []Attachment
	for _, p := range tools.prefaces() {
		text, err := p.text(ctx)
		text = cleanPrompt(strings.ReplaceAll(text, "\x00", ""))
		if err == nil && text != "" {
			attachments = append(attachments, Attachment{Name: p.name, Data: []byte(text)})
		}
	}
	if len(attachments) == 0 {
		return nil
	}
	attached := r.tools.attacher.attach(ctx, attachments)
	blocks := wire.Join(attached.blocks)
	if !r.budget.hasRoomFor(ctx, len(blocks)) {
		return nil
	}
	return r.writer.commit(ctx, &said{content: content{blocks}, Why: whyPreface, Sources: attached.sources, Surplus: attached.surplus})
}
