package main

import (
	"net/http"
	"sync"
	"time"
)

// stats is the body of GET /stats.
type stats struct {
	mu             sync.Mutex
	Requests       int            `json:"requests"`
	Statuses       map[int]int    `json:"statuses"`
	Rejected       map[string]int `json:"rejected"`      // 400s by reason
	Wrong          map[string]int `json:"wrong_results"` // REFEREE-FAIL answers by reason
	Finished       int            `json:"finished"`      // REFEREE-OK answers sent whole
	RequestBytes   int64          `json:"request_bytes"`
	Tokens         usage          `json:"tokens"`
	Dollars        float64        `json:"dollars"`
	Connections    int            `json:"connections"`     // all, pages and /stats included
	APIConnections int            `json:"api_connections"` // those that carried /v1/messages
	First          time.Time      `json:"first"`           // first request read
	Last           time.Time      `json:"last"`            // last response written
}

func (s *stats) update(f func(*stats)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(s)
}

func (s *stats) arrived(now time.Time, size int64, newConn bool) {
	s.update(func(t *stats) {
		t.Requests++
		if t.First.IsZero() {
			t.First = now
		}
		t.RequestBytes += size
		if newConn {
			t.APIConnections++
		}
	})
}

func (s *stats) billed(u usage) {
	s.update(func(t *stats) {
		t.Statuses[200]++
		t.Tokens.Input += u.Input
		t.Tokens.CacheWrite += u.CacheWrite
		t.Tokens.CacheRead += u.CacheRead
		t.Tokens.Output += u.Output
		t.Dollars += u.dollars()
	})
}

func (s *stats) serve(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	s.update(func(t *stats) { _, _ = w.Write(marshal(t)) })
}
