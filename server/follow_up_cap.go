package server

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/internal/budget"
)

// checkCeiling refuses a cap that is higher than the operator allows.
func checkCeiling(dollars, highest float64) error {
	if dollars <= highest {
		return nil
	}
	detail := fmt.Sprintf("a cap of $%g is over this server's limit of $%g for a run of this agent", dollars, highest)
	return refuse(http.StatusUnprocessableEntity, "cap_too_high", detail).with(figures{HighestCap: highest})
}

// spent is what counts against the run's cap.
func (r *stoppedRun) spent() float64 { return r.Cost + r.Unconfirmed }

// raiseCap gives the run a new cap, unless that is zero. The present cap is accepted,
// since a program may send the same one with every message.
func (r *stoppedRun) raiseCap(dollars float64) error {
	if err := checkCeiling(dollars, r.highestCap); err != nil {
		return err
	}
	if dollars != 0 && dollars < r.allowed.MaxCost {
		return r.capTooLow()
	}
	r.allowed.MaxCost = cmp.Or(dollars, r.allowed.MaxCost)
	r.chosen.MaxCost = r.allowed.MaxCost
	return nil
}

// checkResumesUnder refuses to resume a run that its own cap stopped, unless newCap is higher.
func (r *stoppedRun) checkResumesUnder(newCap float64) error {
	atOwnCap := r.Status == shirabe.StatusLimit && r.Reason == "max_cost" && !r.OutOfBudget
	switch {
	case !atOwnCap || newCap > r.Limits.MaxCost:
		return nil
	case r.Limits.MaxCost >= r.highestCap:
		return r.capUsed(0)
	}
	return r.capTooLow()
}

// blameCap puts into words that the run's own cap cannot pay for its next request.
// It returns any other error as it is.
func (r *stoppedRun) blameCap(err error) error {
	shortfall, isShort := errors.AsType[*budget.Shortfall](err)
	if _, isMonth := errors.AsType[*allowance.Refusal](err); isMonth || !isShort {
		return err
	}
	// A run holds a part of its cap back for the answer and its check, so the cap must
	// rise by more than is lacking.
	lacking := r.spent() + shortfall.Need - r.allowed.MaxCost
	return r.capUsed(math.Ceil((r.allowed.MaxCost+1.5*lacking)*100) / 100)
}

// capUsed takes a cap that would do, or zero if none is known.
func (r *stoppedRun) capUsed(needed float64) *problem {
	advice := "this server allows no cap that is high enough, so continue in a new run"
	if needed > 0 && needed <= r.highestCap {
		advice = fmt.Sprintf("raise the cap to $%g or more, or continue in a new run", needed)
	}
	detail := fmt.Sprintf("the run has used $%.2f of its cap of $%g, and the rest cannot pay for another request; %s", r.spent(), r.allowed.MaxCost, advice)
	f := figures{Cap: r.allowed.MaxCost, Spent: r.spent(), Needed: needed, HighestCap: r.highestCap}
	return refuse(http.StatusPaymentRequired, "cap_used", detail).with(f)
}

func (r *stoppedRun) capTooLow() *problem {
	detail := fmt.Sprintf("the run's cap is already $%g; give a higher one", r.allowed.MaxCost)
	return refuse(http.StatusUnprocessableEntity, "cap_too_low", detail).with(figures{Cap: r.allowed.MaxCost, HighestCap: r.highestCap})
}
