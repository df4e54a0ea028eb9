package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

const (
	// heartbeat is well within the minute after which proxies drop a silent stream.
	heartbeat = 15 * time.Second
	// liveTextEvery is the least time between two writes of live text, so that a fast
	// reply costs a few writes a second and not one for each token.
	liveTextEvery = 50 * time.Millisecond
)

type eventsInput struct {
	ID     string `path:"id"`
	Last   string `header:"Last-Event-ID" doc:"The id of the last event that was received."`
	Follow bool   `query:"follow" doc:"Stay open when the run stops, for decisions and follow-ups."`
}

// storedEvent is an entry of a run or of one of its sub-runs.
type storedEvent struct {
	RunID string `json:"run_id"`
	// Parent is set for a sub-run.
	Parent string `json:"parent,omitempty"`
	Agent  string `json:"agent"`
	shirabe.Update
	// ReasonCode is set for an end that is short of an answer, and for a failed request.
	ReasonCode string `json:"reason_code,omitempty"`
}

func (s *server) events(ctx context.Context, c caller, in *eventsInput) (*huma.StreamResponse, error) {
	run, err := s.ownRun(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	at, err := parseCursor(run.ID, in.Last)
	if err != nil {
		return nil, err
	}
	at[0].found = true
	at[0].agent = run.Agent
	return &huma.StreamResponse{Body: func(h huma.Context) {
		h.SetHeader("Content-Type", "text/event-stream")
		h.SetHeader("X-Accel-Buffering", "no")
		s.Metrics.addListeners(ctx, 1)
		defer s.Metrics.addListeners(ctx, -1)
		ctx, leave := s.longRequests.begin(ctx, c)
		defer leave()

		v := visitOf(ctx)
		l := &listener{store: s.store, out: v, at: at, follow: in.Follow, mayHaveStopped: storage.Stopped(run.Status)}
		// Whatever ends a stream, the client's remedy is to connect again.
		err := l.listen(ctx, s.Queue.Watch(ctx, run.ID))
		if ctx.Err() == nil && !errors.Is(err, shirabe.ErrNoRun) {
			v.err = err
		}
	}}, nil
}

// A listener writes one stream of events. It reads the store for itself, so the
// run never waits for it.
type listener struct {
	store  *store.Store
	out    *visit
	at     cursor
	follow bool
	// mayHaveStopped is set until the run's status has been looked at.
	mayHaveStopped bool
}

func (l *listener) listen(ctx context.Context, watch *worker.Watch) error {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-beat.C:
			_, _ = io.WriteString(l.out, ":\n\n") // flush reports it
		case <-watch.Ready():
		}
		change := watch.Take()
		if change.Stored {
			if over, err := l.catchUp(ctx); over || err != nil {
				return err
			}
		}
		for _, d := range change.Live {
			if t := l.at.find(d.RunID); t != nil && t.replied < d.Seq {
				l.send("", string(d.Kind), d)
			}
		}
		if l.flush() != nil {
			return nil //nolint:nilerr // the client has gone
		}
		if len(change.Live) > 0 {
			_ = pause.For(ctx, liveTextEvery) // the next round sees if ctx is done
		}
	}
}

// catchUp sends the stored events, and the run itself if it has stopped.
func (l *listener) catchUp(ctx context.Context) (over bool, err error) {
	top := l.at[0]
	if err := l.drain(ctx, top); err != nil || !l.mayHaveStopped {
		return false, err
	}
	res, err := readResult(ctx, l.store, top.id)
	l.mayHaveStopped = false
	if err != nil || !storage.Stopped(res.Status) {
		return false, err
	}
	// The result may be newer than the events that were sent.
	if err := l.drain(ctx, top); err != nil {
		return false, err
	}
	l.send("", "run", bodyOf(ctx, l.store, res))
	return !l.follow, nil
}

// drain sends the new entries of a run and of the runs below it.
func (l *listener) drain(ctx context.Context, t *track) error {
	for e, err := range l.store.EntriesFrom(ctx, t.id, t.next) {
		if err != nil {
			return err
		}
		u, err := readUpdate(e)
		if err != nil {
			return err
		}
		// What a sub-agent did comes before what its parent made of it.
		if u.Kind == shirabe.StepResult || u.Kind == shirabe.StepChecks || u.Kind == shirabe.StepEnd {
			if err := l.drainBelow(ctx, t); err != nil {
				return err
			}
		}
		l.advance(t, &u)
		if u.Kind != "" {
			l.send(l.at.String(), string(u.Kind), storedEvent{t.id, t.parent, t.agent, u, reasonCodeOf(u)})
		}
	}
	return l.drainBelow(ctx, t)
}

func (l *listener) drainBelow(ctx context.Context, parent *track) error {
	for _, t := range l.at[1:] {
		if !t.found {
			// A sub-run's id is stored before the run is. And this id may be the
			// client's invention, so the run must prove to be part of this one.
			run, err := l.store.Run(ctx, t.id)
			if err != nil && !errors.Is(err, shirabe.ErrNoRun) {
				return err
			}
			if err != nil || run.Root != l.at[0].id {
				continue
			}
			t.found = true
			t.parent = run.Parent
			t.agent = run.Agent
		}
		if t.parent == parent.id {
			if err := l.drain(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance moves the cursor past an entry.
func (l *listener) advance(t *track, u *shirabe.Update) {
	t.next = u.Seq + 1
	switch {
	case u.Kind == shirabe.StepReply:
		t.replied = u.Seq
	case u.Kind == shirabe.StepBegun && u.ToolCalls[0].SubRun != "" && l.at.find(u.ToolCalls[0].SubRun) == nil:
		l.at = append(l.at, newTrack(u.ToolCalls[0].SubRun, 0))
	case u.Kind == shirabe.StepEnd && t == l.at[0]:
		l.mayHaveStopped = storage.Stopped(u.Status)
	case u.Status == shirabe.StatusDone || u.Status == shirabe.StatusLimit || u.Status == shirabe.StatusRefused:
		l.at = l.at.without(t) // such a sub-run is never taken up again
	}
}

// send writes an event. A client that has gone shows at the next flush.
func (l *listener) send(id, name string, data any) {
	if id != "" {
		fmt.Fprintf(l.out, "id: %s\n", id)
	}
	fmt.Fprintf(l.out, "event: %s\ndata: ", name)
	enc := json.NewEncoder(l.out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(data)
	fmt.Fprintln(l.out)
}

func (l *listener) flush() error {
	l.out.setWriteDeadline(time.Now().Add(writeTime))
	return http.NewResponseController(l.out).Flush()
}
