package shirabe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// turn asks Claude for one reply and stores it.
func (r *run) turn(ctx context.Context) error {
	r.afterPrivate = r.team.reach.private.Load()
	x, err := r.send(ctx, order{kind: StepReply, quote: r.turnQuote(), build: r.turnRequest})
	if err != nil {
		return r.remedy(ctx, err, x.request)
	}
	x, err = r.resumeCut(ctx, x)
	if err != nil {
		return err
	}
	d := r.dispose(ctx, x)
	if err := r.commit(ctx, append([]fact{d.reply}, d.then...)...); err != nil {
		return err
	}
	r.thread = ""
	if x.request.Params.Thread.Type != "" && d.reply.Kept && len(d.reply.Omit) == 0 {
		r.thread = d.reply.ID
	}
	r.warm = newWarmth(x)
	if !d.reply.Spend.isEmpty() || x.earlier == nil {
		r.emit(d.reply.Spend)
	}
	if !d.reply.Kept {
		r.dropJobs()
		if d.reply.End == nil && !d.reply.Final {
			r.emit(Retry{Err: fmt.Errorf("the reply stopped with %s", x.reply.Stop)})
		}
	}
	if r.state.settings.Model != x.request.Params.Model {
		return r.useModel(ctx)
	}
	return nil
}

// remedy makes a change that may let a turn through after it failed with err,
// and returns err if there is none. Each can be made only so often.
func (r *run) remedy(ctx context.Context, err error, sent *wire.Request) error {
	s := r.state
	if errors.Is(err, ErrMaxCost) && s.wrapping == "" && s.turns > 0 && len(s.told.tools) > 0 {
		return r.wrapUp(ctx, ErrMaxCost)
	}
	refused, ok := errors.AsType[*APIError](err)
	if !ok {
		return err
	}
	mentions := func(words ...string) bool {
		return refused.rejectsRequest() && slices.ContainsFunc(words, func(w string) bool {
			return strings.Contains(strings.ToLower(refused.Code+" "+refused.Message), w)
		})
	}
	switch {
	case sent.Params.Thread.Previous != "" && strings.HasPrefix(refused.Code, "thread_"):
		r.thread = ""
		return nil
	case refused.refusesSchemas() && s.head.hasSchemas() && !s.settings.Unenforced:
		return r.stopEnforcing(ctx)
	case slices.Contains(sent.Betas, resumptionBeta) && mentions("resumption", "beta"):
		r.client.refusesResumption.Store(true)
		return nil
	case refused.overloaded():
		if change := r.fallback(ctx, "is overloaded"); change != nil {
			r.emit(Retry{Err: err})
			return cmp.Or(r.commit(ctx, change...), r.useModel(ctx))
		}
	case mentions("invalid `signature`", "blocks in the latest assistant message cannot be modified"):
		return r.dropThinking(ctx, refused, sent)
	case mentions("citation") && slices.ContainsFunc(s.history.replyBlocks(0), wire.Block.Cites):
		return r.withdraw(ctx, allCitations, refused.Message)
	case mentions("prompt is too long") || refused.tooLarge():
		return r.makeRoom(ctx, refused.Message)
	case mentions("media_", "image", "pdf", "document") && len(s.history.heavyResults()) > 0:
		return r.withdraw(ctx, newResults, refused.Message)
	}
	return err
}

// dropThinking recovers from a signature that the API refuses. The API is first
// asked to drop just the blocks that no longer match; if that is no cure, all
// thinking so far is left out for good.
func (r *run) dropThinking(ctx context.Context, refused *APIError, sent *wire.Request) error {
	s := r.state
	if strings.Contains(refused.Message, "bound to a different conversation") && !s.settings.DropStale && Thinking(sent.Params.Thinking.Type).shows() {
		change := &changed{Settings: s.settings, Limits: s.limits, Data: s.data, Why: "The API refused earlier thinking: it will drop what no longer matches."}
		change.Settings.DropStale = true
		r.warn(ctx, change.Why)
		return r.commit(ctx, change)
	}
	if !slices.ContainsFunc(s.history.replyBlocks(0), wire.Block.Thinks) {
		return refused
	}
	return r.withdraw(ctx, allThinking, refused.Message)
}

func (r *run) withdraw(ctx context.Context, what withdrawal, why string) error {
	r.thread = ""
	r.warn(ctx, fmt.Sprintf("The API refused the %s so far: going on without.", what))
	return r.commit(ctx, &withdrawn{What: what, Why: why})
}

func (r *run) warn(ctx context.Context, text string) {
	r.log.WarnContext(ctx, text, "run", r.state.id)
	r.emit(Notice{text})
}

// laterModels lists the fallbacks that have not been tried for this message.
func (r *run) laterModels() []string {
	s := r.state
	return slices.DeleteFunc(slices.Clone(r.cfg.Fallbacks), func(id string) bool {
		return id == s.settings.Model || slices.Contains(s.failedModels, id)
	})
}

// fallback returns the change to the next model that can take over, or nil.
func (r *run) fallback(ctx context.Context, because string) []fact {
	s := r.state
	for _, id := range r.laterModels() {
		change := &changed{Settings: s.settings, Limits: s.limits, Data: s.data, Why: fmt.Sprintf("%s %s: going on with %s.", s.settings.Model, because, id)}
		change.Settings.Model, change.FellBack = id, true
		m, err := r.vet(ctx, change.Settings, s.limits)
		if err != nil {
			continue
		}
		change.Settings.DropStale = s.settings.DropStale || r.reshapes(m)
		r.warn(ctx, change.Why)
		if s.midReply() {
			return []fact{change, note(whyCut, carryOnNote)} // the pause was the other model's
		}
		return []fact{change}
	}
	return nil
}

// vet returns the rules of the model in set, if it can serve this run.
func (r *run) vet(ctx context.Context, set settings, limits Limits) (models.Model, error) {
	m := r.client.model(ctx, set.Model)
	switch summary := r.state.history.summary; {
	case summary == onDemandSummary && !m.CompactOnDemand, summary == thresholdSummary && !m.CompactThreshold:
		return m, invalid("%s cannot read this run's compacted history; use another model", m.ID)
	case searches(r.state.head.Tools) > searches(r.state.told.tools) && !r.changesToolsOn(m):
		return m, invalid("%s cannot be told that this run's web search was removed; use another model", m.ID)
	}
	return m, set.check(m, limits.MaxTokens)
}
