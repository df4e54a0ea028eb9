package shirabe_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestFaultsRepeatTheRequestAndNotTheRun(t *testing.T) {
	partial := think(ct.Text("Withdrawn"), ct.ToolUse("write", "{}"), ct.Break(), ct.Text("more"))
	for name, fault := range map[string]ct.Reply{
		"429": ct.Fail(429), "429 with no retry-after": ct.Fail(429).WithHeader("retry-after-ms", ""), "500": ct.Fail(500), "529": ct.Fail(529),
		"told to retry": ct.Fail(400).WithHeader("x-should-retry", "true"),
		"error event":   partial.ErrorEvent("overloaded_error"), "cut": partial.Cut(), "clean early end": partial.EOF(), "silence": partial.Stall(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			srv := serve(t, thinkCall("write", ""), fault, think(ct.Text("Done.")))
			writer, writes := counter("write")
			var shown string
			var o outcome
			for ev, err := range newAgent(t, srv, shirabe.Config{Tools: tools(writer), IdleTimeout: 2 * time.Second}).Stream(t.Context(), "Go.") {
				o.err = err
				switch ev := ev.(type) {
				case shirabe.TextDelta:
					shown += ev.Text
				case shirabe.Retry:
					shown = ""
				case shirabe.Done:
					o.Result = ev.Result
				}
			}
			res := o.done(t, "Done.")
			equal(t, "the text left on show", shown, "Done.")
			equal(t, "the side effects", writes.Load(), 1)
			equal(t, "whether a lost attempt is in the cost", res.Estimated, fault.Status == 0)
			if bill := srv.Bill().Dollars; res.Cost < 0.8*bill || res.Cost > 1.2*bill {
				t.Errorf("the cost is $%v for a bill of $%v", res.Cost, bill)
			}
		})
	}
}

func TestPingsAndSlowListenersAreNotSilence(t *testing.T) {
	t.Parallel()
	const idle = time.Second
	srv := serve(t, ct.Say(strings.Repeat("A long think. ", 8)).Paced(idle/8))
	first := true
	for ev, err := range newAgent(t, srv, shirabe.Config{IdleTimeout: idle}).Stream(t.Context(), "Go.") {
		if _, retried := ev.(shirabe.Retry); retried || err != nil {
			t.Fatalf("got %+v, %v", ev, err)
		}
		if _, text := ev.(shirabe.TextDelta); text && first {
			first = false
			time.Sleep(idle * 3 / 2)
		}
	}
}

func TestErrorsThatAreNotRetried(t *testing.T) {
	for want, reply := range map[string]ct.Reply{
		"check the API key":       ct.Fail(401).WithMessage("invalid key dummy-key"),
		"spend limit":             ct.Fail(429).WithCode("enforced_spend_limit_reached"),
		"raise the account's":     ct.Fail(400).WithMessage("You have reached your specified API usage limits."),
		"rate_limit_error":        ct.Fail(429).WithHeader("x-should-retry", "false"),
		"try again later":         ct.Fail(429).WithHeader("retry-after", "86400"),
		"could not be read":       ct.Fail(500).WithCode("media_processing_failed").WithMessage("The image could not be read."),
		"on two lines":            ct.Fail(403).WithMessage("on\ntwo lines"),
		"200 invalid_request_err": ct.Say("Text").ErrorEvent("invalid_request_error"),
	} {
		srv := serve(t, reply, ct.Say("Recovered."))
		o := ran(newAgent(t, srv, shirabe.Config{}).Run(t.Context(), "Go."))
		res := o.stopped(t, shirabe.StatusFailed, nil)
		contains(t, "the error", o.err.Error(), want)
		if _, ok := errors.AsType[*shirabe.APIError](o.err); !ok || len(srv.Requests()) != 1 || strings.Contains(o.err.Error()+res.Reason, "dummy-key") {
			t.Errorf("got %T %q after %d requests", o.err, o.err, len(srv.Requests()))
		}
		ran(res.Conversation().Resume(t.Context())).done(t, "Recovered.")
	}
}

func TestAThrottledMessageIsNotWithdrawn(t *testing.T) {
	throttled := ct.Fail(400).WithCode("schema_compilation_rate_limit_exceeded")
	srv := serve(t, append(slices.Repeat([]ct.Reply{throttled}, 9), ct.Say("Done."))...)
	res := ran(newAgent(t, srv, shirabe.Config{}).Run(t.Context(), "first")).stopped(t, shirabe.StatusFailed, nil)
	ran(res.Conversation().Run(t.Context(), "second")).done(t, "Done.")
	equal(t, "the last turn", srv.LastRequest().LastText(), "first\nsecond")
}

func TestFailuresSayWhatToDo(t *testing.T) {
	srv := lenient(t)
	_, err := newAgent(t, srv, shirabe.Config{Model: "claude-nope"}).Run(t.Context(), "Go.")
	contains(t, "the error for a model that does not exist", err.Error(), `no model "claude-nope"`, "shirabe models")

	closed := ct.NewServer()
	closed.Close()
	res, err := newAgent(t, closed, shirabe.Config{}).Run(t.Context(), "Go.")
	contains(t, "the error for an unreachable API", err.Error(), "cannot reach", "ANTHROPIC_BASE_URL")
	equal(t, "its cost", res.Cost, 0)

	endless := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Fail(529) })
	_, err = newAgent(t, endless, shirabe.Config{}).Run(t.Context(), "Go.")
	contains(t, "the error for a lasting overload", err.Error(), "overloaded")
	equal(t, "the attempts", len(endless.Requests()), 9)
}

// throughGateway returns a client whose requests pass through edit on their way
// to srv. If it returns nil, it has answered.
func throughGateway(t *testing.T, srv *ct.Server, edit func(w http.ResponseWriter, body []byte) []byte) *shirabe.Client {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body := edit(w, must(io.ReadAll(r.Body))); body != nil {
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			srv.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(gateway.Close)
	return newClient(t, gateway.URL)
}

// tampering puts a gateway in front of srv that edits requests once armed.
func tampering(t *testing.T, srv *ct.Server, from, to string) (*shirabe.Client, *atomic.Bool) {
	armed := new(atomic.Bool)
	return throughGateway(t, srv, func(_ http.ResponseWriter, body []byte) []byte {
		if armed.Load() {
			return bytes.Replace(body, []byte(from), []byte(to), 1)
		}
		return body
	}), armed
}

func TestKeysAsTheyArePasted(t *testing.T) {
	srv := serve(t, ct.Say("Yes."), ct.Say("Yes."))
	srv.RequireKey("dummy-key")
	run := func(key string) (*shirabe.Result, error) {
		return must(shirabe.New(shirabe.Config{BaseURL: srv.URL, APIKey: key})).Run(t.Context(), "Go.")
	}
	ran(run(" dummy-key\r\n")).done(t, "Yes.")
	t.Setenv("ANTHROPIC_API_KEY", "dummy-key\r")
	ran(run("")).done(t, "Yes.")

	res, err := run("dummy\n-key")
	if err == nil || !strings.Contains(err.Error(), "line break") || strings.Contains(err.Error(), "dummy") {
		t.Errorf("the error is %v, want the cause and not the key", err)
	}
	equal(t, "the cost of what was never sent", res.Cost, 0)
}

func TestRecoveryFromARejectedSignature(t *testing.T) {
	for _, tt := range []struct {
		name, from, to string
		keepsThinking  bool
	}{
		{"the prefix changed", "Be brief", "Be terse", true},
		{"the signature is corrupt", `"signature":"`, `"signature":"AAAA`, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			srv := lenient(t, think(ct.Text("One.")), ct.Say("Two."), ct.Say("Three."))
			client, armed := tampering(t, srv, tt.from, tt.to)
			conv := newAgent(t, srv, shirabe.Config{System: "Be brief.", Client: client}).NewConversation()
			ran(conv.Run(t.Context(), "1")).done(t, "One.")
			armed.Store(true)
			ran(conv.Run(t.Context(), "2")).done(t, "Two.")
			ran(conv.Run(t.Context(), "3")).done(t, "Three.")
			equal(t, "the rejections, since the cure is stored", len(srv.Rejected()), 1)
			body := string(srv.LastRequest().Body)
			equal(t, "whether thinking is still sent", strings.Contains(body, `"signature"`), tt.keepsThinking)
			equal(t, "whether drop_block is sent", strings.Contains(body, "drop_block"), tt.keepsThinking)
		})
	}
}

func TestFallbacks(t *testing.T) {
	const second = "claude-opus-4-6"
	for name, tt := range map[string]struct {
		first ct.Reply
		model string
	}{
		"refusal":              {ct.Refuse("cyber", ct.Text("I was")), second},
		"lasting overload":     {ct.Fail(529), second},
		"reasoning extraction": {ct.Refuse("reasoning_extraction"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			srv := serveFunc(t, func(r *ct.Request) ct.Reply {
				switch {
				case r.Turn() == 0:
					return thinkCall("echo", "")
				case r.Model == second:
					return think(ct.Text("Done."))
				}
				return tt.first
			})
			o := ran(newAgent(t, srv, shirabe.Config{Tools: tools(echo), Fallbacks: []string{second}}).Run(t.Context(), "Go."))
			sameDollars(t, "the cost", o.Cost, srv.Bill().Dollars)
			if tt.model == "" {
				o.stopped(t, shirabe.StatusRefused, shirabe.ErrRefused)
				return
			}
			equal(t, "the model", o.done(t, "Done.").Model, second)
			ran(o.Conversation().Run(t.Context(), "More.")).done(t, "Done.")
		})
	}
}

func TestThreads(t *testing.T) {
	var srv *ct.Server
	var cut sync.Once
	srv = serveFunc(t, func(r *ct.Request) (reply ct.Reply) {
		reply = busy(r)
		switch r.Turn() {
		case 4:
			cut.Do(func() { reply = reply.Cut() })
		case 6:
			return ct.Say("Done.")
		}
		return reply
	})
	agent := newAgent(t, srv, shirabe.Config{System: prose(2000), Tools: tools(echo), Threads: true})
	var o outcome
	for ev, err := range agent.Stream(t.Context(), "Go.") {
		o.err = err
		switch ev := ev.(type) {
		case shirabe.ToolEnd:
			if ev.Turn == 2 {
				srv.Advance(6 * time.Minute)
			}
		case shirabe.Done:
			o.Result = ev.Result
		}
	}
	if share := o.done(t, "Done.").Usage.CacheShare(); share < 0.6 {
		t.Errorf("only %.0f%% of the input came from the cache", 100*share)
	}
	var whole []bool
	for _, r := range srv.Requests() {
		whole = append(whole, len(r.Body) > 8000)
	}
	// The history is sent whole at first, after the thread expires, and after the cut.
	if want := []bool{true, false, false, true, false, false, true, false, false}; !slices.Equal(whole, want) {
		t.Errorf("whole histories were sent in %v, want %v", whole, want)
	}
}

func TestACrowdFinishesUnderARateLimit(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]ct.RateLimit{
		"requests":     {RequestsPerMinute: 6000, Burst: 10},
		"input tokens": {InputTokensPerMinute: 600_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			srv := serveFunc(t, func(*ct.Request) ct.Reply { return ct.Say("Done.") })
			srv.ForgetRequests()
			srv.SetRateLimit(limit)
			agent := newAgent(t, srv, shirabe.Config{})
			var wg sync.WaitGroup
			for range 100 {
				wg.Go(func() {
					if _, err := agent.Run(t.Context(), prose(6200)); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			// Unpaced, each wave of retries draws most of a hundred. Package pace has
			// the exact tests, on a simulated clock.
			if n := srv.RateLimited(); n > 200 {
				t.Errorf("100 runs drew %d 429s", n)
			}
		})
	}
}
