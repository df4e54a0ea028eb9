package spec

import (
	"context"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// Support answers a customer by the rules in [Settings.Policy].
const Support Kind = "support"

// ErrUnread means that a message was not sent, since a call waits for a decision.
var ErrUnread = support.ErrPending

func supportEntry() entry {
	return entry{
		kind:        Support,
		build:       buildSupport,
		check:       checkSupport,
		describe:    describeSupport,
		takesTools:  true,
		ownTools:    []string{"think", "hand_over"},
		guardedSend: support.Stream,
		waitingText: func(s *Spec, res *shirabe.Result, unread bool) string {
			return support.Notice(res, s.Lang, unread)
		},
	}
}

func buildSupport(s *Spec, cfg shirabe.Config, env Env) (*Agent, error) {
	cfg.Check = runs.BothChecks(checkCited, cfg.Check)
	if err := s.equip(&cfg, env.Toolbox); err != nil {
		return nil, err
	}
	agent, err := support.New(support.Config{Agent: cfg, Policy: s.Policy, Think: env.Toolbox.Think})
	if err != nil {
		return nil, err
	}
	return &Agent{Agent: agent.Core()}, nil
}

func checkSupport(s *Spec) error {
	switch {
	case s.Policy == "":
		return shirabe.Invalid("the support agent needs its rules; add --policy FILE")
	case s.Schema != "":
		return shirabe.Invalid("the support agent answers in words; leave out --schema")
	}
	return nil
}

func describeSupport(*Spec) Description {
	return Description{
		ForPeople: "Answers a customer by the support policy.",
		ForModels: "Answer one message from a customer, by the company's support policy.",
	}
}

// HandOverNote tells staff that a person should take over, or is empty.
func HandOverNote(res *shirabe.Result) string {
	if h := support.HandOverOf(res); h != nil {
		return "Handed over to a person: " + h.Reason + " " + h.Summary
	}
	return ""
}

// CustomerMeta is what an MCP server is told of [Spec.Customer], with the call
// that ctx was made for.
func CustomerMeta(ctx context.Context) map[string]string {
	stored, err := shirabe.Data[Spec](ctx)
	if err != nil || stored.Customer == "" {
		return nil
	}
	return map[string]string{"shirabe/customer": stored.Customer}
}
