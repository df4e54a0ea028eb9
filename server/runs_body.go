package server

import (
	"context"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/allowance"
	"github.com/shirabe-agent/shirabe/internal/disclose"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

// runBody is a run as the API gives it.
type runBody struct {
	*shirabe.Result
	ReasonCode string           `json:"reason_code,omitempty" doc:"A stable name for why the run stopped short."`
	Earlier    []earlierMessage `json:"earlier,omitempty" doc:"How the work on each message before the latest ended."`

	Documents   []storage.Upload `json:"documents,omitempty" doc:"Its uploads, under the names that it knows them by."`
	Collections []string         `json:"collections,omitempty" doc:"The names of its collections."`

	Detail     string  `json:"detail,omitempty" doc:"If the tenant's monthly cap has stopped the run, a sentence that says so."`
	Month      string  `json:"month,omitempty" doc:"The month of that cap, such as 2027-01."`
	MonthlyCap float64 `json:"monthly_cap_usd,omitempty" doc:"That cap."`
}

type earlierMessage struct {
	Task       string         `json:"task" doc:"The start of the message."`
	Status     shirabe.Status `json:"status"`
	Reason     string         `json:"reason,omitempty"`
	ReasonCode string         `json:"reason_code,omitempty"`
}

func bodyOf(ctx context.Context, s *store.Store, res *shirabe.Result) *runBody {
	body := &runBody{Result: res, ReasonCode: disclose.ReasonCode(res.Status, res.Reason, res.OutOfBudget)}
	body.Documents, body.Collections = broughtBy(res)
	for _, e := range res.Earlier() {
		body.Earlier = append(body.Earlier, earlierMessage{
			Task:       abridge(e.Task),
			Status:     e.Status,
			Reason:     disclose.Reason(e.Status, e.Reason),
			ReasonCode: disclose.ReasonCode(e.Status, e.Reason, e.OutOfBudget),
		})
	}
	if stop, stopped := allowance.StopOf(ctx, s, res); stopped {
		body.Detail = stop.String()
		body.Month = stop.At.Format(monthLayout)
		body.MonthlyCap = stop.Tenant.MonthlyCap
	}
	return body
}
