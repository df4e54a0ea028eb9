package classify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
)

// stage is the question as it is put to one model.
type stage struct {
	question *question
	model    models.Model
	memory   Memory
	// id is a hash of everything but the text that an answer depends on.
	id string
	// prefix is about how many tokens the requests share.
	prefix int
	// batcher is agent with the cache kept for an hour.
	agent, batcher *shirabe.Agent
}

// lowEffortTokens leaves room for a short thought before the answer. Each request
// reserves the price of that many, so more would let fewer run under a small cap.
const lowEffortTokens = 2048

func newStage(cfg Config, q *question, model models.Model) (*stage, error) {
	system, schema := q.system(), q.schema()
	a := requestConfig(cfg.Agent, model.ID)
	a.System = system
	a.Output = shirabe.OutputSchema([]byte(schema))

	s := &stage{question: q, model: model, memory: cfg.Memory, prefix: tokens(system)}
	s.id = hash(fmt.Sprintf("%q %q %q %q %d", system, schema, a.Effort, a.Thinking, a.ThinkingBudget), model.ID)
	var err error
	s.agent, err = shirabe.New(a)
	if err != nil {
		return nil, err
	}
	a.CacheTTL = time.Hour
	s.batcher, err = shirabe.New(a)
	return s, err
}

// requestConfig fits the caller's settings to a run of one request on a model.
func requestConfig(base shirabe.Config, model string) shirabe.Config {
	a := base
	a.Name = cmp.Or(a.Name, "classify")
	a.Model = model
	a.Effort = cmp.Or(a.Effort, shirabe.EffortLow)
	a.Tools = nil
	a.Check = nil
	// With one turn, the loop does not pay to repair a label's letter case.
	a.MaxTurns = 1
	// The caller's cap and time limit are for a whole call, and the classifier keeps
	// them. A negative one stays, for [shirabe.New] to refuse.
	if a.MaxCost > 0 {
		a.MaxCost = max(a.MaxCost, shirabe.DefaultMaxCost)
	}
	if a.Timeout > 0 {
		a.Timeout = 0
	}
	if model != base.Model { // the way of thinking was chosen for the first model
		a.Thinking = ""
		a.ThinkingBudget = 0
	}
	if a.Thinking == "" || a.Thinking == shirabe.ThinkingAdaptive {
		a.Display = cmp.Or(a.Display, shirabe.DisplayOmitted)
	}
	if a.Effort == shirabe.EffortLow && a.ThinkingBudget == 0 {
		a.MaxTokens = cmp.Or(a.MaxTokens, lowEffortTokens)
	}
	return a
}

func hash(a, b string) string {
	sum := sha256.Sum256([]byte(a + "\x00" + b))
	return hex.EncodeToString(sum[:16])
}

// key names the answer for a text, in memory and in a batch.
func (s *stage) key(text string) string { return hash(s.id, text) }

// outcome is the result of putting the question about one text.
type outcome struct {
	answer Answer
	spend  shirabe.Spend
	err    error
}

// recall reports false if the answer has to be asked for.
func (s *stage) recall(ctx context.Context, key string) (outcome, bool) {
	stored, err := s.memory.Get(ctx, key)
	if err != nil {
		return outcome{err: memoryError(err)}, true
	}
	if stored == nil {
		return outcome{}, false
	}
	answer, err := s.question.parse(string(stored))
	answer.Model = s.model.ID
	return outcome{answer: answer}, err == nil
}

// ask puts the question, twice if the first reply is of no use.
func (s *stage) ask(ctx context.Context, agent *shirabe.Agent, key, text string, options ...shirabe.RunOption) (o outcome) {
	for range 2 {
		res, err := agent.Run(ctx, task(text), options...)
		if res == nil {
			o.err = err
			break
		}
		o.spend = o.spend.Add(res.Spend())
		o.answer, o.err = s.accept(ctx, key, cmp.Or(string(res.Output), res.Text), err)
		if !errors.Is(o.err, shirabe.ErrBadOutput) {
			break
		}
	}
	wasCut := errors.Is(o.err, context.Canceled) || errors.Is(o.err, context.DeadlineExceeded)
	if wasCut && ctx.Err() != nil {
		o.err = context.Cause(ctx) // such as the time limit
	}
	return o
}

// accept reads and remembers a reply that ended with err.
func (s *stage) accept(ctx context.Context, key, reply string, err error) (Answer, error) {
	// A reply may be whole though its case is wrong, or it took a second request.
	if err != nil && !errors.Is(err, shirabe.ErrBadOutput) && !errors.Is(err, shirabe.ErrMaxTurns) {
		return Answer{}, err
	}
	answer, err := s.question.parse(reply)
	if err != nil {
		return Answer{}, err
	}
	answer.Model = s.model.ID
	// Only listed values are stored, so that nothing of the text can be.
	members := map[string]any{"label": answer.Label, "confidence": answer.Confidence}
	for name, value := range answer.Fields {
		members[name] = value
	}
	stored, err := json.Marshal(members)
	if err == nil {
		err = s.memory.Put(context.WithoutCancel(ctx), key, stored)
	}
	if err != nil {
		return Answer{}, memoryError(err)
	}
	return answer, nil
}

// tokens guesses the tokens in a text: one for each Japanese character, or for
// three letters.
func tokens(text string) int { return len(text) / 3 }

// guess is the likely price of asking about a text.
func (s *stage) guess(text string) float64 {
	t := models.Tokens{Input: tokens(task(text)), CacheRead: s.prefix, Output: 40 + 10*len(s.question.Fields)}
	if s.prefix < s.model.MinCacheTokens {
		t.Input += s.prefix
		t.CacheRead = 0
	}
	return s.model.Cost(t)
}
