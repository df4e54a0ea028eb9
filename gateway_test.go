package shirabe_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// bend is what a gateway does to the events of a stream, each with its blank line.
type bend func(events []string) []string

func bending(t *testing.T, srv *ct.Server, change bend) *shirabe.Client {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		srv.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, strings.Join(change(strings.SplitAfter(answer.Body.String(), "\n\n")), ""))
	}))
	t.Cleanup(gateway.Close)
	return newClient(t, gateway.URL)
}

func replacing(pattern, with string) bend {
	return func(events []string) []string {
		return []string{regexp.MustCompile(pattern).ReplaceAllString(strings.Join(events, ""), with)}
	}
}

func repeating(marker string) bend {
	return func(events []string) (bent []string) {
		for _, e := range events {
			bent = append(bent, e)
			if strings.Contains(e, marker) {
				bent = append(bent, e)
			}
		}
		return bent
	}
}

func dropping(marker string) bend {
	return func(events []string) []string {
		return slices.DeleteFunc(events, func(e string) bool { return strings.Contains(e, marker) })
	}
}

// repeatingLastBlock sends all the events of the last block again, at the given index.
func repeatingLastBlock(index string) bend {
	return func(events []string) []string {
		end := slices.IndexFunc(events, func(e string) bool { return strings.Contains(e, "message_delta") })
		start := end
		for !strings.Contains(events[start], "content_block_start") {
			start--
		}
		if !strings.Contains(events[start], "tool_use") {
			return events
		}
		return slices.Insert(events, end, replacing(`"index":2`, `"index":`+index)(events[start:end])...)
	}
}

func TestAGatewayMayBendTheStream(t *testing.T) {
	for name, change := range map[string]bend{
		"end_turn for a call":       replacing(`"stop_reason":"tool_use"`, `"stop_reason":"end_turn"`),
		"stop_sequence for a call":  replacing(`"stop_reason":"tool_use"`, `"stop_reason":"stop_sequence"`),
		"pause_turn for a call":     replacing(`"stop_reason":"tool_use"`, `"stop_reason":"pause_turn"`),
		"tool_use for an answer":    replacing(`"stop_reason":"end_turn"`, `"stop_reason":"tool_use"`),
		"another API's reason":      replacing(`"stop_reason":"\w+"`, `"stop_reason":"STOP"`),
		"no reason":                 replacing(`"stop_reason":"\w+"`, `"stop_reason":null`),
		"message_start twice":       repeating("message_start"),
		"content_block_start twice": repeating("content_block_start"),
		"content_block_stop twice":  repeating("content_block_stop"),
		"the signature twice":       repeating("signature_delta"),
		"message_delta twice":       repeating("message_delta"),
		"a call twice":              repeatingLastBlock("2"),
		"a call twice, renumbered":  repeatingLastBlock("3"),
		"no content_block_stop":     dropping("content_block_stop"),
		"no start for text":         dropping(`"content_block":{"type":"text"`),
		"no message_stop":           dropping("message_stop"),
		"[DONE] for message_stop":   replacing(`event: message_stop\n.*`, "data: [DONE]"),
		"no last blank line":        replacing(`\n\n$`, ""),
		"no event names":            replacing(`event: \w+\n`, ""),
		"one event name":            replacing(`event: \w+\n`, "event: message\n"),
		"CRLF":                      replacing(`\n`, "\r\n"),
		"one index for all":         replacing(`"index":\d`, `"index":0`),
		"indexes with a gap":        replacing(`"index":(\d)`, `"index":1$1`),
		"null content at the start": replacing(`"content":\[\]`, `"content":null`),
		"zeros for the input":       replacing(`(message_delta.*"usage":\{)[^}]*"output_tokens":`, `$1"input_tokens":0,"cache_read_input_tokens":0,"cache_creation_input_tokens":0,"output_tokens":`),
	} {
		t.Run(name, func(t *testing.T) {
			srv := serve(t, think(ct.Text("Paying."), ct.ToolUse("pay", input("a"))), think(ct.Text("Paid.")))
			pay, paid := counter("pay")
			res := ran(newAgent(t, srv, shirabe.Config{Client: bending(t, srv, change), Tools: tools(pay)}).Run(t.Context(), "Pay.")).done(t, "Paid.")
			equal(t, "the payments", paid.Load(), 1)
			sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
		})
	}
}

func TestCallsThatAGatewayGivesOneIDAllRun(t *testing.T) {
	srv := serve(t, ct.Turn(ct.ToolUse("pay", input("a")), ct.ToolUse("pay", input("b"))), ct.Say("Paid."))
	pay, paid := counter("pay")
	client := bending(t, srv, replacing(`toolu_\w+`, "call"))
	ran(newAgent(t, srv, shirabe.Config{Client: client, Tools: tools(pay)}).Run(t.Context(), "Pay.")).done(t, "Paid.")
	equal(t, "the payments", paid.Load(), 2)
}

func TestAGatewayThatReportsNoUsageCannotPassTheCap(t *testing.T) {
	srv := serveFunc(t, reading(1000, "Done."))
	client := bending(t, srv, replacing(`"usage":`, `"other":`))
	res := ran(newAgent(t, srv, shirabe.Config{Client: client, Tools: tools(page), MaxCost: 0.5}).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusLimit, shirabe.ErrMaxCost)
	if bill := srv.Bill().Dollars; res.Text != "Done." || res.Cost+res.Unconfirmed < bill || bill > 0.5 {
		t.Errorf("the answer is %q, with $%v counted for a bill of $%v", res.Text, res.Cost+res.Unconfirmed, bill)
	}
}

func TestFallbacksAheadOfTheCurrentModelAreTried(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Model == "claude-opus-5-6" {
			return ct.Say("Fine.")
		}
		return ct.Refuse("cyber")
	})
	cfg := shirabe.Config{Model: "claude-sonnet-5-6", Fallbacks: []string{"claude-opus-5-6", "claude-sonnet-5-6"}}
	ran(newAgent(t, srv, cfg).Run(t.Context(), "Go.")).done(t, "Fine.")
}

// citeThenRepair is a run that is compacted between its cited answer and the repair.
func citeThenRepair(t *testing.T, srv *ct.Server) {
	source := shirabe.NewTool("source", "Read.", func(context.Context, word) (shirabe.Source, error) {
		return shirabe.Source{Location: "a.md", Passages: []string{"The gate opens at seven.", prose(3000)}}, nil
	}, shirabe.ReadOnly())
	check := func(context.Context, *shirabe.Result) (shirabe.Verdict, error) {
		return shirabe.Verdict{Repair: "Again."}, nil
	}
	cfg := shirabe.Config{Tools: tools(source), Check: check, CompactAt: 3000}
	res := ran(newAgent(t, srv, cfg).Run(t.Context(), "When?")).done(t, "At seven.")
	equal(t, "the compactions", steps(res, shirabe.StepCompaction), 1)
}

func TestCitationsDoNotOutliveTheirSources(t *testing.T) {
	cited := ct.Cite("At six.", "opens at seven")
	t.Run("they are dropped with them", func(t *testing.T) {
		citeThenRepair(t, serve(t, thinkCall("source", ""), think(cited), ct.Say("At seven.")))
	})
	t.Run("or once refused, if thinking is bound to them", func(t *testing.T) {
		srv := lenient(t, thinkCall("source", ""), think(cited, ct.Thinking("More."), ct.Text(" Surely.")), ct.Say("At seven."))
		citeThenRepair(t, srv)
		contains(t, "the first refusal", srv.Rejected()[0], "Could not find search result for citation")
	})
}

func TestACutThoughtOrCallIsResumedAndPaidForOnce(t *testing.T) {
	const long = 40_000 // tokens, where a reply has room for 32,000
	for name, reply := range map[string]ct.Reply{
		"a thought":      ct.Turn(ct.Thinking(prose(long)), ct.ToolUse("pay", input("a"))),
		"a call":         think(ct.Text("Paying."), ct.ToolUse("pay", input(prose(long)))),
		"after thinking": think(ct.ToolUse("pay", input(prose(long)))),
		"after a call":   think(ct.ToolUse("pay", input("a")), ct.ToolUse("echo", input(prose(long)))),
	} {
		t.Run(name, func(t *testing.T) {
			srv := serve(t, reply, ct.Say("Paid."))
			pay, paid := counter("pay")
			res := ran(newAgent(t, srv, shirabe.Config{Tools: tools(pay, echo), Hooks: withinReservations(t)}).Run(t.Context(), "Pay.")).done(t, "Paid.")
			equal(t, "the payments", paid.Load(), 1)
			equal(t, "the turns", res.Turns, 2)
			sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
			if out := srv.Bill().Output; out < long || out > long+100 {
				t.Errorf("%d tokens of output were billed, want about %d", out, long)
			}
		})
	}
}

func TestResumptionIsGivenUpWhereItIsRefused(t *testing.T) {
	t.Run("the beta", func(t *testing.T) {
		srv := serveFunc(t, func(r *ct.Request) ct.Reply {
			if len(r.Betas) > 0 {
				return ct.Fail(400).WithMessage("invalid beta flag")
			}
			return ct.Say("Done.")
		})
		agent := newAgent(t, srv, shirabe.Config{})
		ran(agent.Run(t.Context(), "Go.")).done(t, "Done.")
		ran(agent.Run(t.Context(), "Go.")).done(t, "Done.")
		equal(t, "the requests", len(srv.Requests()), 3)
	})
	t.Run("the token", func(t *testing.T) {
		srv := lenient(t, ct.Turn(ct.Thinking(prose(40_000)), ct.Text("Long.")), ct.Say("Done."))
		client := bending(t, srv, replacing(`"token":"`, `"token":"x`))
		res := ran(newAgent(t, srv, shirabe.Config{Client: client}).Run(t.Context(), "Go.")).done(t, "Done.")
		sameDollars(t, "the cost", res.Cost, srv.Bill().Dollars)
	})
}
