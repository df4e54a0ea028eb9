package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/tools/calc"
)

// A kind is one way to write an answer from a passage.
type kind struct {
	name string
	// fault is the check that must fail. It is empty for a faithful answer.
	fault shirabe.CheckKind
	// write returns nil if the passage does not lend itself to it.
	write func(*draft) []claudetest.Block
}

type score struct {
	kind
	answers, flagged int
	mistakes         []string
}

func (s score) share() float64 { return float64(s.flagged) / float64(s.answers) }

func totals(scores []score) (faults, faithful score) {
	for _, s := range scores {
		sum := &faults
		if s.fault == "" {
			sum = &faithful
		}
		sum.answers, sum.flagged = sum.answers+s.answers, sum.flagged+s.flagged
	}
	return faults, faithful
}

func measure(ctx context.Context, dir string, lang *language, cases int, seed uint64) (scores []score, err error) {
	passages, err := readCorpus(filepath.Join(dir, lang.code))
	if err != nil {
		return nil, err
	}
	stage, err := newStage()
	if err != nil {
		return nil, err
	}
	defer stage.server.Close()
	for i, k := range slices.Concat(faithfulKinds(), faultyKinds()) {
		s, random := score{kind: k}, rand.New(rand.NewPCG(seed, uint64(i)))
		for _, at := range random.Perm(len(passages)) {
			if s.answers == cases {
				break
			}
			// The next passage is on the same subject, and so the likeliest to mislead.
			d := &draft{language: lang, Rand: random, cited: passages[at], other: passages[(at+1)%len(passages)]}
			d.answer = k.write(d)
			if d.answer == nil {
				continue
			}
			res, err := stage.play(ctx, d)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", k.name, d.cited.ID, err)
			}
			s.add(d, res)
		}
		scores = append(scores, s)
	}
	return scores, nil
}

func (s *score) add(d *draft, res *shirabe.Result) {
	i := slices.IndexFunc(res.Checks, func(c shirabe.Check) bool {
		return c.Status == shirabe.NotFound && (s.fault == "" || c.Kind == s.fault)
	})
	s.answers++
	if i >= 0 {
		s.flagged++
	}
	if i >= 0 && s.fault == "" {
		s.mistakes = append(s.mistakes, fmt.Sprintf("%s: flagged %q in %q", d.cited.ID, res.Checks[i].Text, res.Text))
	} else if i < 0 && s.fault != "" {
		s.mistakes = append(s.mistakes, fmt.Sprintf("%s: missed %s in %q", d.cited.ID, d.planted, res.Text))
	}
}

// A stage runs one draft at a time: Claude looks up two passages, perhaps
// calculates, and answers. Asked for a repair, it gives the same answer.
type stage struct {
	server *claudetest.Server
	agent  *shirabe.Agent
	draft  atomic.Pointer[draft]
}

func newStage() (s *stage, err error) {
	s = new(stage)
	s.server = claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		d := s.draft.Load()
		switch {
		case r.Turn() == 0:
			return claudetest.Call("look_up", `{}`)
		case r.Turn() == 1 && d.expression != "":
			return claudetest.Call("calculate", fmt.Sprintf(`{"expression":%q}`, d.expression))
		}
		return claudetest.Turn(d.answer...)
	})
	s.server.ForgetRequests()
	lookUp := shirabe.NewTool("look_up", "", func(context.Context, struct{}) ([]shirabe.Source, error) {
		d := s.draft.Load()
		return []shirabe.Source{d.cited.source(), d.other.source()}, nil
	})
	s.agent, err = shirabe.New(shirabe.Config{BaseURL: s.server.URL, APIKey: "none", Tools: []shirabe.Tool{lookUp, calc.Tool()}, Check: check.Checker{}.Check})
	return s, err
}

func (s *stage) play(ctx context.Context, d *draft) (*shirabe.Result, error) {
	s.draft.Store(d)
	return s.agent.Run(ctx, "Report on the subject.")
}
