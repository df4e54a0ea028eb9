package shirabe_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// page is a tool whose result is about 3,000 tokens.
var page = tool("page", func(_ context.Context, in word) (string, error) { return in.Word + prose(3000), nil }, shirabe.ReadOnly())

// reading scripts a run that reads n pages and then answers.
func reading(n int, answer string) func(*ct.Request) ct.Reply {
	return func(r *ct.Request) ct.Reply {
		if r.Turn() >= n || r.ToolChoice == "none" {
			return think(ct.Text(answer))
		}
		return thinkCall("page", fmt.Sprint(r.Turn()))
	}
}

func steps(res *shirabe.Result, kind shirabe.StepKind) int {
	return len(slices.DeleteFunc(slices.Clone(res.Steps), func(s shirabe.Step) bool { return s.Kind != kind }))
}

func largestRequest(srv *ct.Server) (tokens int) {
	for _, r := range srv.Requests() {
		tokens = max(tokens, len(r.Body)/4)
	}
	return tokens
}

func TestCompaction(t *testing.T) {
	srv := serveFunc(t, reading(20, "Done."))
	conv := newAgent(t, srv, shirabe.Config{Tools: tools(page), CompactAt: 15_000}).NewConversation()
	if err := conv.Steer(shirabe.Steering{Instructions: "Use yen."}); err != nil {
		t.Fatal(err)
	}
	res := ran(conv.Run(t.Context(), "Go.")).done(t, "Done.")
	if n := steps(res, shirabe.StepCompaction); n < 4 || largestRequest(srv) > 19_000 {
		t.Errorf("%d compactions, and a request of %d tokens", n, largestRequest(srv))
	}
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	for _, r := range srv.Requests() {
		if r.Compaction && r.Bill().CacheWrite+r.Bill().Input > 100 {
			t.Errorf("a compaction missed the cache: %+v", r.Bill())
		}
	}
	ran(conv.Run(t.Context(), "More.")).done(t, "Done.")
	contains(t, "a request rebuilt from the journal", string(srv.LastRequest().Body), `"messages":[{"role":"assistant","content":[{"type":"compaction"`, "Use yen.")
}

func TestRunGoesOnWhenCompactionFails(t *testing.T) {
	for _, status := range []int{200, 400} {
		srv := serveFunc(t, reading(10, "Done."))
		srv.FailNextCompaction(status)
		res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(page), CompactAt: 15_000}).Run(t.Context(), "Go.")).done(t, "Done.")
		equal(t, "the failures and later compactions", fmt.Sprint(steps(res, shirabe.StepFailed), steps(res, shirabe.StepCompaction)), "1 1")
		sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	}
}

func TestNoReplyAfterAThresholdLacksTheInstructions(t *testing.T) {
	srv := serveFunc(t, reading(25, `{"word":"done"}`))
	conv := newAgent(t, srv, shirabe.Config{Tools: tools(page), CompactAt: 50_000, Output: shirabe.OutputOf[word]()}).NewConversation()
	if err := conv.Steer(shirabe.Steering{Instructions: "Use yen."}); err != nil {
		t.Fatal(err)
	}
	res := ran(conv.Run(t.Context(), "Go.")).done(t, `{"word":"done"}`)
	sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	first := slices.IndexFunc(srv.Requests(), func(r *ct.Request) bool { return strings.Contains(string(r.Body), `"type":"compaction"`) })
	if first < 0 {
		t.Fatal("nothing was compacted")
	}
	if body := string(srv.Requests()[first].Body); !strings.Contains(body, "Use yen.") || strings.Contains(body, `"type":"tool_use"`) {
		t.Errorf("Claude went on from the summary before it was told again: %s", body)
	}
}

func TestTypedOutputCompactsAtAThreshold(t *testing.T) {
	srv := serveFunc(t, reading(40, `{"word":"done"}`))
	agent := newAgent(t, srv, shirabe.Config{Tools: tools(page), CompactAt: 50_000, Output: shirabe.OutputOf[word](), Threads: true})
	res := ran(agent.Run(t.Context(), "Go.")).done(t, `{"word":"done"}`)
	sameDollars(t, "the cost with its iterations", res.Cost, srv.Bill().Dollars)
	if slices.ContainsFunc(srv.Requests(), func(r *ct.Request) bool { return r.Compaction }) || largestRequest(srv) > 60_000 {
		t.Errorf("compacted on demand, or not at all: a request had %d tokens", largestRequest(srv))
	}
}

func TestFullWindow(t *testing.T) {
	start := func(t *testing.T, cfg shirabe.Config) (*ct.Server, *shirabe.Conversation) {
		srv := ct.NewServerFunc(reading(10, "Answer."))
		t.Cleanup(srv.Close)
		srv.SetContextWindow(14_000)
		cfg.Tools = tools(page)
		return srv, newAgent(t, srv, cfg).NewConversation()
	}
	t.Run("is compacted when the API says so", func(t *testing.T) {
		srv, conv := start(t, shirabe.Config{})
		res := ran(conv.Run(t.Context(), "Go.")).done(t, "Answer.")
		equal(t, "the compactions", steps(res, shirabe.StepCompaction), len(srv.Rejected()))
	})
	t.Run("ends with a wrap-up if it may not be", func(t *testing.T) {
		_, conv := start(t, shirabe.Config{NoCompact: true})
		equal(t, "the text", ran(conv.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrContextFull).Text, "Answer.")
	})
	t.Run("by one message leaves the conversation usable", func(t *testing.T) {
		srv, conv := start(t, shirabe.Config{})
		ran(conv.Run(t.Context(), prose(20_000))).stopped(t, shirabe.StatusLimit, shirabe.ErrContextFull)
		ran(conv.Run(t.Context(), "Shorter.")).done(t, "Answer.")
		if strings.Contains(srv.LastRequest().Task(), "wordword") {
			t.Error("the message that did not fit was sent again")
		}
	})
	t.Run("in the middle of a reply", func(t *testing.T) {
		srv := serve(t, thinkCall("page", ""), think(ct.Text("Cut")).StopWith("model_context_window_exceeded"), ct.Say("Done."))
		res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(page)}).Run(t.Context(), "Go.")).done(t, "Done.")
		equal(t, "the compactions", steps(res, shirabe.StepCompaction), 1)
	})
}

// toolsOnOffer applies a request's tool changes to its tools.
func toolsOnOffer(r *ct.Request) string {
	names := slices.Clone(r.Tools)
	for _, m := range r.Messages {
		for _, c := range m.Content {
			switch c.Type {
			case "tool_addition":
				names = append(names, c.Name)
			case "tool_removal":
				names = slices.DeleteFunc(names, func(name string) bool { return name == c.Name })
			}
		}
	}
	return fmt.Sprint(names)
}

func TestToolChangesOutliveACompaction(t *testing.T) {
	added, _ := counter("added")
	for name, output := range map[string]shirabe.Output{"on demand": {}, "at a threshold": shirabe.OutputOf[word]()} {
		t.Run(name, func(t *testing.T) {
			srv := serveFunc(t, reading(20, input("done")))
			conv := newAgent(t, srv, shirabe.Config{Tools: tools(page, echo), CompactAt: 50_000, Output: output}).NewConversation()
			say := func(s shirabe.Steering) {
				t.Helper()
				if err := conv.Steer(s); err != nil {
					t.Fatal(err)
				}
				ran(conv.Run(t.Context(), "Go.")).done(t, input("done"))
			}
			say(shirabe.Steering{AddTools: tools(added), RemoveTools: []string{"echo"}})
			equal(t, "the first block", srv.LastRequest().Messages[0].Content[0].Type, "compaction")
			equal(t, "the tools", toolsOnOffer(srv.LastRequest()), "[page added]")
			say(shirabe.Steering{RemoveTools: []string{"added"}})
			equal(t, "the tools after a further change", toolsOnOffer(srv.LastRequest()), "[page]")
		})
	}
}

func TestCompactionIsGivenRoomOrNotTried(t *testing.T) {
	var tried int
	for limit := 0.4; limit < 0.9; limit += 0.05 {
		srv := serveFunc(t, reading(6, "Done."))
		agent := newAgent(t, srv, shirabe.Config{Model: "claude-opus-5-6", Tools: tools(page), CompactAt: 10_000, MaxCost: limit})
		_, _ = agent.Run(t.Context(), "Go.")
		for _, r := range srv.Requests() {
			if !r.Compaction {
				continue
			}
			tried++
			if r.MaxTokens < 16_000 {
				t.Errorf("under a cap of $%.2f, a compaction was allowed %d tokens", limit, r.MaxTokens)
			}
		}
	}
	if tried == 0 {
		t.Error("no compaction was tried")
	}
}

func TestARefusedCompactionIsBilled(t *testing.T) {
	srv := serveFunc(t, reading(6, "Done."))
	var refused atomic.Int64
	client := throughGateway(t, srv, func(w http.ResponseWriter, body []byte) []byte {
		if !bytes.Contains(body, []byte(`"summarize"`)) {
			return body
		}
		refused.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"content":[],"stop_reason":"refusal","usage":{"iterations":[{"type":"compaction","input_tokens":10000}]}}`)
		return nil
	})
	res := ran(newAgent(t, srv, shirabe.Config{Client: client, Tools: tools(page), CompactAt: 10_000}).Run(t.Context(), "Go.")).done(t, "Done.")
	sameDollars(t, "the cost of each refusal", (res.Cost-srv.Bill().Dollars)/float64(max(1, refused.Load())), 0.02)
}

func TestResultsThatPassALimitOfTheRequestAreLeftOut(t *testing.T) {
	for name, refusal := range map[string]ct.Reply{
		"bytes":       ct.Fail(413),
		"JSON values": ct.Fail(400).WithCode("request_json_values_limit_exceeded"),
	} {
		t.Run(name, func(t *testing.T) {
			srv := serveFunc(t, func(r *ct.Request) ct.Reply {
				if len(r.Body) > 10_000 {
					return refusal
				}
				return reading(1, "Done.")(r)
			})
			res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(page), NoCompact: true}).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrContextFull)
			ran(res.Conversation().Run(t.Context(), "More.")).done(t, "Done.")
		})
	}
}
