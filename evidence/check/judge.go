package check

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
)

// The values of [shirabe.Check.Opinion], in runs that were stored before claims had verdicts.
const (
	Supports    = "supports"
	Partly      = "partly"
	Unsupported = "unsupported"
)

// JudgeName is the [shirabe.Result.Agent] of a judge's sub-runs.
const JudgeName = "judge"

// DefaultScreen is the model that screens claims unless another is named.
const DefaultScreen = "claude-haiku-5-5"

// Reserve is a [shirabe.Config.CheckReserve] that pays for judging a long report.
const Reserve = 0.25

//go:embed judge.md
var judgePrompt string

// Judge gives each factual sentence a verdict. A cheap model screens them all, and
// the run's own model decides those that it doubts. Both run as sub-agents, so
// their cost is part of the run's and counts against the cap. What they could not
// judge is [shirabe.NotChecked].
type Judge struct{ screen string }

// NewJudge returns a judge that screens with a model, or with [DefaultScreen] if
// that is empty. If it is the run's own model, or the API does not offer it, the
// run's own model judges every claim.
func NewJudge(model string) (*Judge, error) {
	if model == "" {
		model = DefaultScreen
	}
	if _, err := screening.agent(model); err != nil {
		return nil, err
	}
	return &Judge{screen: model}, nil
}

type answer string

// noClaim is the answer for a sentence that states no fact.
const noClaim answer = "no_claim"

func (answer) Enum() []string {
	return []string{string(shirabe.Supported), string(shirabe.Contradicted), string(shirabe.Unsupported), string(noClaim)}
}

func (a answer) isFault() bool {
	return a == answer(shirabe.Contradicted) || a == answer(shirabe.Unsupported)
}

type screened struct {
	Claims []struct {
		ID      int    `json:"id"`
		Verdict answer `json:"verdict"`
	} `json:"claims"`
}

type ruling struct {
	ID      int    `json:"id"`
	Verdict answer `json:"verdict"`
	Reason  string `json:"reason" jsonschema:"for a fault, what the sources say instead or lack: one short clause in the claim's language; otherwise empty"`
}

type rulings struct {
	Claims []ruling `json:"claims"`
}

// A stage is one of the two passes over the claims.
type stage struct {
	instruction string
	isFinal     bool
}

var (
	screening  = stage{instruction: "Each fault that you find is looked at again, and what you pass is not. So if you are in doubt, do not pass it."}
	confirming = stage{isFinal: true, instruction: "Your verdict is final, and a fault is shown to the reader. Find one only where a careful editor would ask for a correction."}
)

func (s stage) agent(model string) (*shirabe.Agent, error) {
	const maxTokens = 8000
	cfg := shirabe.Config{Name: JudgeName, Model: model, System: judgePrompt + "\n" + s.instruction, MaxTurns: 2, MaxTokens: maxTokens}
	cfg.Output = shirabe.OutputOf[screened]()
	if s.isFinal {
		cfg.Output = shirabe.OutputOf[rulings]()
	}
	if known, _ := models.Lookup(model); slices.Contains(known.Efforts, string(shirabe.EffortLow)) {
		cfg.Effort = shirabe.EffortLow
	}
	return shirabe.New(cfg)
}

// decide gives a verdict to each claim that has none, unless it claims nothing.
func (j *Judge) decide(ctx context.Context, e *examiner, claims []*claim) {
	open := slices.DeleteFunc(slices.Clone(claims), func(c *claim) bool { return c.verdict != "" })
	if j.screen != e.res.Model {
		heard := screening.hear(ctx, e, j.screen, open)
		open = slices.DeleteFunc(open, func(c *claim) bool {
			switch heard[c].Verdict {
			case answer(shirabe.Supported):
				if !c.needsConfirming() {
					c.verdict = shirabe.Supported
				}
				return c.verdict != ""
			case noClaim:
				return !c.statesFact()
			}
			return false
		})
	}
	heard := confirming.hear(ctx, e, e.res.Model, open)
	for _, c := range open {
		c.accept(heard[c])
	}
}

// An outcome is the ruling on a claim, or why there is none.
type outcome struct {
	ruling
	err error
}

func (c *claim) accept(o outcome) {
	const longestReason = 400
	unseen := slices.IndexFunc(c.cited, func(c *citation) bool { return !c.canBeSeen() })
	switch {
	case errors.Is(o.err, shirabe.ErrMaxCost):
		c.verdict, c.why = shirabe.NotChecked, WhyNoMoney
	case o.Verdict == "":
		c.verdict, c.why = shirabe.NotChecked, WhyJudgeFailed
	case o.Verdict == answer(shirabe.Unsupported) && unseen >= 0:
		c.verdict, c.why = shirabe.NotChecked, c.cited[unseen].check.Why
	case o.Verdict.isFault():
		c.verdict, c.why, c.reason = shirabe.ClaimVerdict(o.Verdict), WhyJudge, excerpt(o.Reason, longestReason)
	case o.Verdict != noClaim:
		c.verdict = shirabe.Supported
	}
}

// hear puts claims to a model, several briefs at a time. It asks nothing that the
// run has paid for before, as after a repair or a crash.
func (s stage) hear(ctx context.Context, e *examiner, model string, claims []*claim) map[*claim]outcome {
	const parallel = 8
	heard := map[*claim]outcome{}
	if len(claims) == 0 {
		return heard
	}
	earlier := s.earlierRulings(e.res)
	var dossiers []dossier
	for _, c := range claims {
		d := e.dossierOf(c, s.isFinal)
		alone := briefsOf(e.res.Task, []dossier{d})[0]
		if r, ok := earlier[alone.key(alone.Claims[0])]; ok {
			heard[c] = outcome{ruling: r}
		} else {
			dossiers = append(dossiers, d)
		}
	}
	var mu sync.Mutex
	var wg sync.WaitGroup
	slots := make(chan struct{}, parallel)
	for _, b := range briefsOf(e.res.Task, dossiers) {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			byID, err := s.ask(ctx, model, b)
			mu.Lock()
			defer mu.Unlock()
			for i, c := range b.claims {
				heard[c] = outcome{byID[b.Claims[i].ID], err}
			}
		})
	}
	wg.Wait()
	return heard
}

func (s stage) ask(ctx context.Context, model string, b *brief) (map[int]ruling, error) {
	agent, err := s.agent(model)
	if err != nil {
		return nil, err
	}
	text, attachments := b.message()
	res, err := shirabe.RunSub(ctx, agent, text, attachments...)
	if res == nil || res.Output == nil {
		return nil, fmt.Errorf("the judge gave no answer: %w", err)
	}
	return rulingsOf(res), nil
}

// rulingsOf returns those of a judge's run by id. Of two for one claim, a fault stands.
func rulingsOf(res *shirabe.Result) map[int]ruling {
	var out rulings
	if res.Decode(&out) != nil {
		return nil
	}
	byID := map[int]ruling{}
	for _, r := range out.Claims {
		if !byID[r.ID].Verdict.isFault() {
			byID[r.ID] = r
		}
	}
	return byID
}

// earlierRulings returns what this stage has said in the run so far, by the key of each claim.
func (s stage) earlierRulings(res *shirabe.Result) map[string]ruling {
	earlier := map[string]ruling{}
	for _, run := range res.SubRuns {
		var b brief
		isFinal := strings.Contains(string(run.Output), `"reason"`)
		if run.Agent != JudgeName || isFinal != s.isFinal || json.Unmarshal([]byte(run.Task), &b) != nil {
			continue
		}
		byID := rulingsOf(run)
		for _, c := range b.Claims {
			if r, ok := byID[c.ID]; ok {
				earlier[b.key(c)] = r
			}
		}
	}
	return earlier
}
