package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
)

const maxWait = time.Hour

// wait is how long to hold a reply until the run stops.
type wait struct{ limit time.Duration }

func (w *wait) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil || d < 0 || d > maxWait {
		return errors.New("give a time such as 30s or 5m, up to 1h")
	}
	w.limit = d
	return nil
}

func (wait) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Description: "Hold the reply until the run stops, for at most this long.", Examples: []any{"30s"}}
}

type runReply struct {
	Status   int
	Location string `header:"Location"`
	Body     *runBody
}

// ownRun returns the summary of a tenant's top-level run. Every route with an id
// starts here, and any other run is [shirabe.ErrNoRun].
func (s *server) ownRun(ctx context.Context, c caller, id string) (shirabe.RunInfo, error) {
	run, err := s.store.Run(ctx, id)
	if err != nil {
		return run, err
	}
	if run.Owner != c.Tenant || run.Parent != "" {
		return shirabe.RunInfo{}, shirabe.ErrNoRun
	}
	visitOf(ctx).run = run.ID
	return run, nil
}

// result returns a tenant's run once it has stopped, or as it stands after w.
func (s *server) result(ctx context.Context, c caller, id string, w wait) (*shirabe.Result, error) {
	run, err := s.ownRun(ctx, c, id)
	if err != nil {
		return nil, err
	}
	if w.limit > 0 && !storage.Stopped(run.Status) {
		if err := s.await(ctx, c, id, w.limit); err != nil {
			return nil, err
		}
		run, err = s.ownRun(ctx, c, id)
		if err != nil {
			return nil, err
		}
	}
	res, err := readResult(ctx, s.store, id)
	if err == nil && res.Status == shirabe.StatusRunning && run.Status == shirabe.StatusInterrupted {
		res.Status = run.Status
	}
	return res, err
}

// await returns when a run has stopped, the limit has passed or the server closes.
func (s *server) await(ctx context.Context, c caller, id string, limit time.Duration) error {
	ctx, leave := s.longRequests.begin(ctx, c)
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	watch := s.Queue.Watch(ctx, id)
	for {
		select {
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), store.ErrNoToken) {
				return errRevoked()
			}
			return nil
		case <-watch.Ready():
		}
		if !watch.Take().Stored {
			continue
		}
		run, err := s.store.Run(ctx, id)
		if ctx.Err() != nil {
			continue // the next round finds out why
		}
		if err != nil || storage.Stopped(run.Status) {
			return err
		}
	}
}

// accepted answers a request that has queued a run.
func (s *server) accepted(ctx context.Context, c caller, id string, w wait) (*runReply, error) {
	res, err := s.result(ctx, c, id, w)
	if err != nil {
		return nil, err
	}
	body := s.view(ctx, c, res)
	if w.limit > 0 && storage.Stopped(res.Status) {
		return &runReply{Status: http.StatusOK, Body: body}, nil
	}
	return &runReply{Status: http.StatusAccepted, Body: body}, nil
}

type getInput struct {
	ID   string `path:"id"`
	Wait wait   `query:"wait"`
	At   int    `query:"at" minimum:"1" doc:"The seq of an end event, for the run as it stood then."`
}

func (s *server) get(ctx context.Context, c caller, in *getInput) (*reply[*runBody], error) {
	res, err := s.resultAt(ctx, c, in.ID, in.At, in.Wait)
	if err != nil {
		return nil, err
	}
	return replyWith(s.view(ctx, c, res)), nil
}

// view is as much of a run as the caller may be shown.
func (s *server) view(ctx context.Context, c caller, res *shirabe.Result) *runBody {
	if !slices.Contains(c.Rights, store.RightRead) {
		return &runBody{Result: &shirabe.Result{ID: res.ID, Status: res.Status}}
	}
	return bodyOf(ctx, s.store, res)
}

type idInput struct {
	ID string `path:"id"`
}

func (s *server) cancel(ctx context.Context, c caller, in *idInput) (*reply[*runBody], error) {
	run, err := s.ownRun(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	// A holder that is slow to stop has still been asked to, as the status will show.
	if run.Status != shirabe.StatusCanceled {
		if err := s.Queue.Cancel(ctx, run.ID); err != nil && !errors.Is(err, shirabe.ErrBusy) {
			return nil, conflict(err)
		}
	}
	return s.get(ctx, c, &getInput{ID: run.ID})
}

func (s *server) erase(ctx context.Context, c caller, in *idInput) (*struct{}, error) {
	run, err := s.ownRun(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	defer s.pictures.Drop(c.Tenant)
	defer s.shelves.Changed(c.Tenant)
	return nil, s.parts.Eraser.DeleteBriefly(ctx, c.Tenant, run.ID)
}
