// Package limits moves a run's limits between the two forms that they have: a
// [shirabe.Limits], and the fields of a [shirabe.Config] with the same names.
package limits

import (
	"cmp"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Of returns the limits that cfg sets.
func Of(cfg shirabe.Config) shirabe.Limits {
	return shirabe.Limits{
		MaxCost:      cfg.MaxCost,
		MaxTurns:     cfg.MaxTurns,
		MaxToolCalls: cfg.MaxToolCalls,
		MaxTokens:    cfg.MaxTokens,
		MaxRepeats:   cfg.MaxRepeats,
		Timeout:      cfg.Timeout,
	}
}

// Set replaces all the limits of cfg.
func Set(cfg *shirabe.Config, l shirabe.Limits) {
	cfg.MaxCost = l.MaxCost
	cfg.MaxTurns = l.MaxTurns
	cfg.MaxToolCalls = l.MaxToolCalls
	cfg.MaxTokens = l.MaxTokens
	cfg.MaxRepeats = l.MaxRepeats
	cfg.Timeout = l.Timeout
}

// Lower returns the lower of each two limits, or the one that is set.
func Lower(a, b shirabe.Limits) shirabe.Limits {
	return shirabe.Limits{
		MaxCost:      lower(a.MaxCost, b.MaxCost),
		MaxTurns:     lower(a.MaxTurns, b.MaxTurns),
		MaxToolCalls: lower(a.MaxToolCalls, b.MaxToolCalls),
		MaxTokens:    lower(a.MaxTokens, b.MaxTokens),
		MaxRepeats:   lower(a.MaxRepeats, b.MaxRepeats),
		Timeout:      lower(a.Timeout, b.Timeout),
	}
}

func lower[T int | float64 | time.Duration](a, b T) T {
	if a == 0 || b == 0 {
		return cmp.Or(a, b)
	}
	return min(a, b)
}
