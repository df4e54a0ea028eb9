package shirabe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

const (
	onDemandBeta = "compact-2026-09-04"
	// leastThreshold is the lowest trigger that the API accepts.
	leastThreshold = 50_000
	// leastSummaryTokens is the room that a summary and its thinking need. One
	// that is cut is billed and useless.
	leastSummaryTokens = 16_000
)

// compactAt is the context size at which to compact.
func (r *run) compactAt() int {
	ceiling := r.model.ContextWindow * 3 / 4
	if long := r.model.LongContext; long != nil && r.cfg.CompactAt == 0 {
		ceiling = min(ceiling, long.AboveTokens*9/10)
	}
	return min(ceiling, cmp.Or(r.cfg.CompactAt, DefaultCompactAt))
}

// onDemand reports whether the run compacts by a request of its own, which
// keeps the last turn whole. Otherwise the API may do it within a turn.
func (r *run) onDemand() bool {
	s := r.state
	return r.model.CompactOnDemand && r.client.has(FeatureOnDemandCompaction) && s.head.Format == "" && s.history.summary != thresholdSummary
}

// thresholdTrigger is the size at which the API compacts within a turn, or zero.
func (r *run) thresholdTrigger() int {
	if r.state.history.summary != thresholdSummary && (r.cfg.NoCompact || r.onDemand() || !r.model.CompactThreshold) {
		return 0
	}
	return max(leastThreshold, r.compactAt())
}

// compactInRequest lets the API compact within req, if it could come to that.
func (r *run) compactInRequest(req *wire.Request) bool {
	trigger, h := r.thresholdTrigger(), &r.state.history
	if trigger == 0 || h.bound() < trigger && h.summary != thresholdSummary {
		return false
	}
	req.Betas = append(req.Betas, "compact-2026-01-12")
	req.Params.ContextManagement = fmt.Appendf(nil, `{"edits":[{"type":"compact_20260112","trigger":{"type":"input_tokens","value":%d}}]}`, trigger)
	return true
}

func (r *run) canCompact() bool {
	return !r.cfg.NoCompact && r.onDemand() && r.state.history.cut.parts > 0
}

func (r *run) shouldCompact() bool {
	h := &r.state.history
	// Summarising less than a quarter of the context would not pay for itself, and
	// the head is never summarised.
	gain := h.cut.tokens - (r.head.size+len(r.head.context))/3
	due := h.estimate() >= max(r.compactAt(), r.compactAbove) && gain >= h.estimate()/4 && !h.looped && r.state.wrapping == ""
	return r.canCompact() && (due || r.full)
}

// compact has the API summarise exactly the messages of the last request. Those
// are in the cache, and the thinking that follows them stays valid. If it
// fails, the run goes on as it was.
func (r *run) compact(ctx context.Context) error {
	h := &r.state.history
	r.full = false
	r.emit(Notice{fmt.Sprintf("Compacting %d tokens of context.", h.cut.tokens)})
	most := min(r.model.MaxOutput, r.state.settings.usualMaxTokens())
	x, err := r.send(ctx, order{
		kind: StepCompaction,
		quote: quote{
			least: min(most, leastSummaryTokens), fair: min(most, leastSummaryTokens), most: most, share: 1,
			price:    func(tokens int) float64 { return r.callPrice(h.bound()+2000, tokens) }, // with the API's own instructions
			input:    func() int { return h.bound() + 2000 },
			holdBack: func(int) float64 { return r.wrapUpPrice(0) },
		},
		build: func(maxTokens int) *wire.Request {
			req := r.request(h.parts[:h.cut.parts], maxTokens)
			req.Marks, req.Params.Compaction = cacheMarks(req.History), json.RawMessage(`{"type":"summarize"}`)
			if !slices.Contains(req.Betas, onDemandBeta) {
				req.Betas = append(req.Betas, onDemandBeta)
			}
			return req
		},
	})
	if err == nil {
		if i := slices.IndexFunc(x.reply.Blocks, wire.Block.Summarises); i >= 0 {
			r.thread, r.compactAbove = "", 0
			defer r.emit(x.Spend)
			facts := []fact{&compacted{content: content{wire.Join(x.reply.Blocks[i : i+1])}, settlement: x.settlement, Parts: h.cut.parts}}
			if h.canDropCitations(h.cut.parts) {
				facts = append(facts, &withdrawn{What: allCitations, Why: "the summary has replaced their sources"})
			}
			return r.commit(ctx, facts...)
		}
		err = fmt.Errorf("the compaction stopped with %s and no summary", x.reply.Stop)
		err = cmp.Or(r.storeSpent(ctx, &spent{settlement: x.settlement, Kind: StepFailed, Error: err.Error()}), err)
	}
	if ctx.Err() != nil || errors.Is(err, ErrJournal) {
		return err
	}
	r.compactAbove = h.estimate() * 5 / 4
	r.warn(ctx, "Compaction failed: going on without it.")
	return nil
}

// makeRoom answers the API's word that the request is too large: by compacting,
// or else by wrapping up without the results that did not fit.
func (r *run) makeRoom(ctx context.Context, why string) error {
	h := &r.state.history
	if r.canCompact() {
		if err := r.compact(ctx); err != nil || !r.canCompact() {
			return err
		}
	}
	if len(h.heavyResults()) == 0 {
		end := atLimit(ErrContextFull)
		end.Detail, end.Rejected = why, true
		return end.err()
	}
	if err := r.withdraw(ctx, newResults, why); err != nil || r.state.wrapping != "" {
		return err
	}
	return r.wrapUp(ctx, ErrContextFull)
}
