package shirabe

import (
	"context"
	"errors"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

const resumptionBeta = "resumption-2026-10-08"

var errCut = errors.New("the reply reached the token limit, and goes on in another request")

// resumes reports whether a reply that is cut in a thought or a call can be
// continued. The API gives no token for typed output, and a limit that the user
// set is for the whole reply.
func (r *run) resumes() bool {
	s := r.state
	return r.model.Resumption && r.client.has(FeatureResumption) && !r.client.refusesResumption.Load() &&
		s.head.Format == "" && s.limits.MaxTokens == 0 && !r.cfg.Threads
}

// earlierRequests describes the requests that the last one of a reply continued.
type earlierRequests struct {
	// prompt is the tokens that the first read, and thought those of all their thinking.
	prompt, thought int
}

// resumeCut continues a reply for as long as it is cut in a thought or a call, and
// returns the whole. If the money or the API does not allow that, it returns the
// reply as far as it came, with nothing left to pay.
func (r *run) resumeCut(ctx context.Context, x exchange) (exchange, error) {
	first := x.request
	for range maxCuts {
		if !worthResuming(x.reply) {
			break
		}
		if err := r.storeSpent(ctx, &spent{settlement: x.settlement, Kind: StepCut}); err != nil {
			return x, err
		}
		last := x.reply.Usage.Context().Tokens()
		if x.earlier == nil {
			x.earlier = &earlierRequests{prompt: last.Prompt()}
		}
		x.earlier.thought += x.Spend.Usage.ThinkingTokens
		x.Spend = Spend{Model: x.Spend.Model}
		r.dropJobs()
		r.emit(Retry{Err: errCut})

		written := slices.DeleteFunc(slices.Clone(x.reply.Blocks), func(b wire.Block) bool { return b.Incomplete })
		next, err := r.send(ctx, order{
			kind:    StepReply,
			quote:   r.quoteAfter(max(0, last.Prompt()+last.Output-r.state.history.bound())),
			build:   func(maxTokens int) *wire.Request { return resuming(first, written, x.reply.ResumeToken, maxTokens) },
			written: written,
		})
		if _, refused := errors.AsType[*APIError](err); refused || errors.Is(err, ErrMaxCost) {
			return x, nil
		} else if err != nil {
			return x, err
		}
		next.reply.Blocks = append(written, next.reply.Blocks...)
		next.reply.MendStop()
		next.request = withMaxTokens(first, next.request.Params.MaxTokens)
		next.earlier = x.earlier
		x = next
	}
	return x, nil
}

// worthResuming leaves out a reply that is cut in its text. That text is kept as it
// is, and needs no token to go on from.
func worthResuming(reply *wire.Reply) bool {
	if reply.ResumeToken == "" || reply.Stop != "max_tokens" && reply.Stop != "server_timeout" {
		return false
	}
	return reply.Stop == "server_timeout" || !endsInPlainText(reply.Blocks)
}

// resuming returns the request that continues the reply to first. The API lets
// nothing else differ.
func resuming(first *wire.Request, written []wire.Block, token string, maxTokens int) *wire.Request {
	req := withMaxTokens(first, maxTokens)
	req.Params.Resumption.Token = token
	if len(written) > 0 {
		req.History = append(slices.Clip(req.History), wire.Part{Role: wire.Assistant, Content: wire.Join(written)})
	}
	return req
}

func withMaxTokens(req *wire.Request, maxTokens int) *wire.Request {
	changed := *req
	changed.Params.MaxTokens = maxTokens
	return &changed
}
