package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

type server struct {
	scenario
	base    string
	cache   cache
	stats   stats
	bucket  bucket
	threads sync.Map // message id -> []*message
	tries   sync.Map // attempt -> *atomic.Int32
	ids     atomic.Int64
}

type (
	attempt struct {
		run  digest
		step int
	}
	connKey struct{}
)

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newServer(sc scenario, base string) *server {
	s := &server{scenario: sc, base: base}
	s.cache.entries = map[cacheKey]*cacheEntry{}
	s.stats.Statuses, s.stats.Rejected, s.stats.Wrong = map[int]int{}, map[string]int{}, map[string]int{}
	s.bucket.rate = sc.rps
	return s
}

func (s *server) http() *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.messages)
	mux.HandleFunc("GET /stats", s.stats.serve)
	mux.HandleFunc("GET /page/{n}", servePage)
	return &http.Server{Handler: mux, ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
		s.stats.update(func(t *stats) { t.Connections++ })
		return context.WithValue(ctx, connKey{}, new(atomic.Bool))
	}}
}

func (s *server) messages(w http.ResponseWriter, hr *http.Request) {
	body := bodies.Get().(*bytes.Buffer)
	body.Reset()
	size, _ := body.ReadFrom(http.MaxBytesReader(w, hr.Body, 32<<20))
	now := time.Now()
	req, err := parseRequest(body.Bytes())
	bodies.Put(body)
	s.stats.arrived(now, size, !hr.Context().Value(connKey{}).(*atomic.Bool).Swap(true))
	defer s.stats.update(func(t *stats) { t.Last = time.Now() })
	w.Header().Set("Request-Id", fmt.Sprintf("req_%d", s.ids.Add(1)))

	switch {
	case hr.Header.Get("X-Api-Key") == "" && hr.Header.Get("Authorization") == "":
		s.refuse(w, 401, "x-api-key header is required", nil)
	case hr.Header.Get("Anthropic-Version") == "":
		s.refuse(w, 400, "anthropic-version header is required", nil)
	case err != nil:
		s.refuse(w, 400, err.Error(), nil)
	case !s.bucket.take(w.Header()):
		s.refuse(w, 429, "This request would exceed your rate limit", nil)
	default:
		if err := s.answer(hr.Context(), w, req, now); err != nil {
			s.refuse(w, 400, err.Error(), nil)
		}
	}
}

// answer plays the step that req has reached. An error means 400.
func (s *server) answer(ctx context.Context, w http.ResponseWriter, req *request, now time.Time) error {
	if req.Thread != nil && req.Thread.Type == "continue" {
		held, ok := s.threads.Load(req.Thread.Previous)
		if !ok {
			s.refuse(w, 404, "thread not found", object{"error_code": "thread_not_found"})
			return nil
		}
		if req.System != nil || req.Tools != nil {
			return errors.New("system and tools cannot be sent when continuing a thread")
		}
		req.history = slices.Concat(held.([]*message), req.history[2:])
	}
	c, err := check(req.history)
	if err != nil {
		return err
	}
	marks, err := breakpoints(c.points, req.CacheControl)
	if err != nil {
		return err
	}
	r, err := s.next(c)
	if err != nil {
		return err
	}
	if r.status != 0 {
		s.refuse(w, r.status, "Overloaded", nil)
		return nil
	}
	u := s.cache.bill(req.Model, c.points, marks, now, now.Add(r.wait))
	stored, tokens := r.seal(c.last().prefix)
	u.Output = tokens
	s.stats.billed(u)

	id := fmt.Sprintf("msg_%012d", s.ids.Add(1))
	if req.Thread != nil && r.breaks == "" {
		s.threads.Store(id, append(unmarked(req.history), stored))
	}
	head := object{"id": id, "type": "message", "role": "assistant", "model": req.Model, "stop_reason": nil, "stop_sequence": nil}
	e := &emitter{ctx, w, bufio.NewWriterSize(w, 16<<10), now}
	e.pause(r.wait)
	send := e.whole
	if req.Stream {
		send = e.stream
	}
	if send(r, head, u) && r.isOK() {
		s.stats.update(func(t *stats) { t.Finished++ })
	}
	e.buf.Flush()
	return nil
}

// next judges the client's last move and picks the reply to it.
func (s *server) next(c *conversation) (reply, error) {
	if c.prefill && !s.pauses {
		return reply{}, errors.New("assistant prefill is not supported: the conversation must end with a user message")
	}
	if c.step > 0 {
		previous := s.play(cue{step: c.step - 1, base: s.base})
		if err := previous.echoed(c); err != nil {
			return reply{}, err
		}
		if err := previous.answered(c); err != nil {
			s.stats.update(func(t *stats) { t.Wrong[err.Error()]++ })
			return say("end_turn", think(4, 0), text("REFEREE-FAIL: "+err.Error(), 1, 0)), nil
		}
	}
	n, _ := s.tries.LoadOrStore(attempt{c.run, c.step}, new(atomic.Int32))
	return s.play(cue{c.step, int(n.(*atomic.Int32).Add(1)), c.prefill, s.base}), nil
}

// unmarked returns history without its cache markers, as a thread holds it.
func unmarked(history []*message) []*message {
	for i, m := range history {
		if slices.ContainsFunc(m.blocks, func(b *block) bool { return b.marks > 0 }) {
			history[i] = &message{role: m.role}
			for _, b := range m.blocks {
				plain := *b
				plain.marks = 0
				history[i].blocks = append(history[i].blocks, &plain)
			}
		}
	}
	return history
}

func (s *server) refuse(w http.ResponseWriter, status int, why string, details object) {
	s.stats.update(func(t *stats) {
		t.Statuses[status]++
		if status == 400 {
			t.Rejected[why]++
		}
	})
	writeError(w, status, why, details)
}

var errorTypes = map[int]string{400: "invalid_request_error", 401: "authentication_error",
	404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}

func writeError(w http.ResponseWriter, status int, why string, details object) {
	e := object{"type": errorTypes[status], "message": why}
	if details != nil {
		e["details"] = details
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(marshal(object{"type": "error", "error": e}))
}
