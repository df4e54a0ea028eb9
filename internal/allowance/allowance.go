// Package allowance says what is left of a tenant's month, and puts into words that
// it has run out.
package allowance

import (
	"context"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/store"
)

// Allowance is a tenant's limits and what it has spent in the present month.
type Allowance struct {
	Tenant store.Tenant
	Month  store.Month
}

// Read returns a tenant's allowance. If the tenant has no cap, Month is not read.
func Read(ctx context.Context, s *store.Store, tenant string) (a Allowance, err error) {
	a.Tenant, err = s.Tenant(ctx, tenant)
	if err != nil || !a.Capped() {
		return a, err
	}
	a.Month, err = s.Month(ctx, tenant)
	return a, err
}

// Capped reports whether the tenant has a monthly cap.
func (a Allowance) Capped() bool { return a.Tenant.MonthlyCap > 0 }

// Left returns the dollars that the cap still allows.
func (a Allowance) Left() float64 { return max(0, a.Tenant.MonthlyCap-a.Month.Spent) }

// Refuse turns the [shirabe.ErrMaxCost] of a message that was not accepted into
// one that names the month.
func (a Allowance) Refuse(cause error) error {
	reason := "which is too little"
	if need, found := strings.CutPrefix(cause.Error(), shirabe.ErrMaxCost.Error()+": the first request needs "); found {
		reason = "and the first request needs " + need
	}
	return &refusal{cause: cause, text: fmt.Sprintf("tenant %q has $%.2f left of its monthly cap of $%g for %s, %s; %s",
		a.Tenant.Name, a.Left(), a.Tenant.MonthlyCap, a.Month.Title, reason, advice)}
}

const advice = "raise the monthly cap, or wait for next month"

type refusal struct {
	cause error
	text  string
}

func (e *refusal) Error() string { return e.text }
func (e *refusal) Unwrap() error { return e.cause }

// ExplainStop returns a sentence about a run that its tenant's monthly cap has
// stopped. For any other run it returns "".
func ExplainStop(ctx context.Context, s *store.Store, res *shirabe.Result) string {
	if !res.OutOfBudget || len(res.Steps) == 0 {
		return ""
	}
	// A tenant with no cap has met a budget of the operator's own.
	tenant, err := s.Tenant(ctx, res.Owner)
	if err != nil || tenant.MonthlyCap == 0 {
		return ""
	}
	month := res.Steps[len(res.Steps)-1].At.UTC().Format("January 2006")
	return fmt.Sprintf("the run stopped because too little was left of the monthly cap of tenant %q for %s, and not at its own cap; %s", tenant.Name, month, advice)
}
