package server_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func stored(events []event) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.id == "" })
}

// entries returns the data of the stored events in an order that does not depend
// on how the sub-agents' were interleaved.
func entries(events []event) (data []string) {
	for _, e := range stored(events) {
		data = append(data, e.data)
	}
	slices.Sort(data)
	return data
}

func TestLiveTextHasNoID(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	id := u.ask("hello").ID
	s := u.listen("/v1/runs/"+id+"/events?follow=true", "")
	s.until("run")
	u.post("/v1/runs/"+id+"/messages", `{"task":"hold on"}`).want(202)

	live := map[string]string{}
	for live["text"] != "So far, " {
		for _, e := range s.until("text") {
			var d struct{ Text string }
			check(t, json.Unmarshal([]byte(e.data), &d))
			if e.id == "" {
				live[e.name] += d.Text
			}
		}
	}
	if live["thinking"] != "Let me see." {
		t.Errorf("the live thinking was %q", live["thinking"])
	}
	u.release()
	events := s.until("run")
	if last := events[len(events)-1]; last.id != "" || !strings.Contains(last.data, `"text":"So far, so good."`) {
		t.Errorf("the last event is %v", last)
	}
}

// A listener that drops its connection after every stored event, while two
// sub-agents work, gets what one that stays gets.
func TestReconnectMissesAndRepeatsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T) {
		u := newSite(t).user("acme")
		path := "/v1/runs/" + u.start("delegate it") + "/events"
		var flaky []event
		for last, over := "", false; !over; {
			s := u.listen(path, last)
			e, ok := s.next()
			for ok && e.id == "" {
				e, ok = s.next()
			}
			over = !ok
			if ok {
				flaky, last = append(flaky, e), e.id
			}
			if e.name == "end" && strings.Contains(e.data, `"agent":"helper"`) {
				u.release() // one sub-agent has finished while the other was held
			}
			check(t, s.body.Close())
		}

		whole := stored(u.listen(path, "").until(""))
		if !slices.Equal(entries(flaky), entries(whole)) {
			t.Fatalf("with reconnections:\n%v\nwithout:\n%v", flaky, whole)
		}
		count := map[string]int{}
		for _, e := range whole {
			count[e.name]++
		}
		if count["message"] != 3 || count["reply"] != 5 || count["begun"] != 2 || count["result"] != 3 || count["end"] != 4 {
			t.Errorf("the events do not tell the whole run: %v", count)
		}
		// From any point, the rest follows at once.
		for i, e := range whole {
			if rest := stored(u.listen(path, e.id).until("")); !slices.Equal(entries(rest), entries(whole[i+1:])) {
				t.Errorf("after %s came %v, want %v", e.id, rest, whole[i+1:])
			}
		}
		if last := whole[len(whole)-1].id; strings.Contains(last, ",") {
			t.Errorf("the last id, %s, still names a sub-run that has ended", last)
		}
	})
}

func TestEventIDCannotReachAnotherRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.release()
	theirs, u := s.user("globex").ask("delegate a secret"), s.user("acme")
	path := "/v1/runs/" + u.ask("hello").ID + "/events"
	u.do(http.MethodGet, path, "", "Last-Event-ID", "0,"+theirs.ID+":0,"+theirs.SubRuns[0].ID+":0").want(200, "hello").lacks("secret", "helper")
	u.do(http.MethodGet, path, "", "Last-Event-ID", "-1").want(422, "Last-Event-ID")
	u.do(http.MethodGet, path, "", "Last-Event-ID", "9999").want(200, "event: run").lacks("id: ")
}

// stuckWriter is a connection that takes nothing until it is freed.
type stuckWriter struct {
	*httptest.ResponseRecorder
	stuck func()
	freed chan struct{}
}

func (w stuckWriter) Write(p []byte) (int, error) {
	w.stuck()
	<-w.freed
	return w.ResponseRecorder.Write(p)
}

func TestStuckListenerDoesNotHoldTheRun(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	run := "/v1/runs/" + u.start("flood it")
	w, done := stuckWriter{httptest.NewRecorder(), u.release, make(chan struct{})}, make(chan struct{})
	req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, run+"/events", nil)
	req.Header.Set("Authorization", "Bearer "+u.secret)
	go func() { defer close(done); u.handler.ServeHTTP(w, req) }()

	u.get(run+"?wait=5m").want(200, `"status":"done"`)
	close(w.freed)
	<-done
	answer{t, w.Code, nil, w.Body.String()}.want(200, "event: reply", "event: run")
}

func TestStreamsEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	u, colleague := s.user("acme"), s.user("acme")
	id := u.start("hold on")
	u.awaitRunning(id)
	run := "/v1/runs/" + id
	revoked, closed := u.listen(run+"/events", ""), colleague.listen(run+"/events", "")
	waited := make(chan answer)
	go func() { waited <- u.get(run + "?wait=1h") }()

	check(t, s.store.RevokeToken(t.Context(), u.token.ID))
	u.get(run).want(401)
	revoked.until("")
	(<-waited).want(401, "revoked")
	colleague.get("/metrics").want(200, "shirabe_listeners 1\n")

	go func() { waited <- colleague.get(run + "?wait=1h") }()
	close(s.closing)
	closed.until("")
	(<-waited).want(200, `"status":"running"`)
	colleague.get("/healthz").want(503)
}
