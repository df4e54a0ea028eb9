package host

import (
	"context"

	"github.com/shirabe-agent/shirabe"
)

// Workflow is work that a command does itself, as one run. The agents that it uses
// add their bills to that run with [shirabe.Record].
type Workflow struct {
	Name, Owner, Task, Model string
	Client                   *shirabe.Client
	MaxCost                  float64
	NoStore                  bool
}

// RunWorkflow calls work, and returns its run and its error. The run is nil if it
// could not begin.
func (h *Host) RunWorkflow(ctx context.Context, w Workflow, work func(context.Context) error) (res *shirabe.Result, err error) {
	cfg := shirabe.Config{Name: w.Name, Model: w.Model, Client: w.Client, MaxCost: w.MaxCost}
	cfg.Workflow = func(ctx context.Context, _ *shirabe.Result) (string, error) { return "", work(ctx) }
	if !w.NoStore {
		cfg.Journal, err = h.Store(ctx)
		if err != nil {
			return nil, err
		}
	}
	agent, err := shirabe.New(cfg)
	if err != nil {
		return nil, err
	}
	res, err = agent.Run(ctx, w.Task, shirabe.WithOwner(w.Owner))
	if res != nil && w.NoStore {
		res.ID = "" // No command could find it.
	}
	return res, err
}
