// Package allowance says what is left of a tenant's month, and puts into words that
// it has run out.
package allowance

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/budget"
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

// Refuse turns the [shirabe.ErrMaxCost] of a message that was not accepted into a
// [Refusal].
func (a Allowance) Refuse(cause error) error { return &Refusal{Allowance: a, cause: cause} }

const advice = "raise the monthly cap, or wait for next month"

// A Refusal says that what is left of a tenant's month cannot pay for a message.
type Refusal struct {
	Allowance
	cause error
}

func (e *Refusal) Error() string {
	reason := "which is too little"
	if shortfall, ok := errors.AsType[*budget.Shortfall](e.cause); ok {
		reason = "and " + shortfall.Error()
	}
	return fmt.Sprintf("tenant %q has $%.2f left of its monthly cap of $%g for %s, %s; %s",
		e.Tenant.Name, e.Left(), e.Tenant.MonthlyCap, e.Month.Title, reason, advice)
}

func (e *Refusal) Unwrap() error { return e.cause }

// A Stop is the end of a run at its tenant's monthly cap.
type Stop struct {
	Tenant store.Tenant
	// At is in UTC, as months are.
	At time.Time
}

// StopOf reports whether its tenant's monthly cap has stopped a run.
func StopOf(ctx context.Context, s *store.Store, res *shirabe.Result) (Stop, bool) {
	if !res.OutOfBudget || len(res.Steps) == 0 {
		return Stop{}, false
	}
	// A tenant with no cap has met a budget of the operator's own.
	tenant, err := s.Tenant(ctx, res.Owner)
	if err != nil || tenant.MonthlyCap == 0 {
		return Stop{}, false
	}
	return Stop{Tenant: tenant, At: res.Steps[len(res.Steps)-1].At.UTC()}, true
}

func (s Stop) String() string {
	return fmt.Sprintf("the run stopped because too little was left of the monthly cap of tenant %q for %s, and not at its own cap; %s",
		s.Tenant.Name, s.At.Format("January 2006"), advice)
}

// ExplainStop returns a sentence about a run that its tenant's monthly cap has
// stopped. For any other run it returns "".
func ExplainStop(ctx context.Context, s *store.Store, res *shirabe.Result) string {
	stop, stopped := StopOf(ctx, s, res)
	if !stopped {
		return ""
	}
	return stop.String()
}
