package platform_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

func eachCloud(t *testing.T, test func(*testing.T, cloud)) {
	for _, c := range clouds() {
		t.Run(c.name, func(t *testing.T) { test(t, c) })
	}
}

func textTool(name, result string) shirabe.Tool {
	return shirabe.NewTool(name, "Look something up.", func(context.Context, struct {
		Page int `json:"page,omitempty"`
	}) (string, error) {
		return result, nil
	}, shirabe.ReadOnly())
}

func (f *front) wantUsed(t *testing.T, feature string) {
	t.Helper()
	if used := slices.Contains(f.used, feature); used != f.has(feature) {
		t.Errorf("%s was used: %v, but is served: %v", feature, used, f.has(feature))
	}
}

func TestWholeRun(t *testing.T) {
	// Lines longer than the stream's buffer, and words that look like an error.
	long := `在庫は12個 {"error":{"type":"throttlingException"}} ` + strings.Repeat("あ", 7000)
	eachCloud(t, func(t *testing.T, c cloud) {
		f := newFront(t, c,
			claudetest.Turn(claudetest.Thinking("Look it up."), claudetest.ToolUse("stock", `{}`)),
			claudetest.Turn(claudetest.Thinking("Twelve."), claudetest.Raw(`{"type":"text","text":"`+strings.ReplaceAll(long, `"`, `\"`)+`"}`)))
		agent := newAgent(f.platform(t), shirabe.Config{Tools: []shirabe.Tool{textTool("stock", "12個")}, Threads: true})
		res, err := agent.Run(t.Context(), "A-100の在庫は?")
		if err != nil {
			t.Fatal(err)
		}
		if res.Text != long || len(res.Thinking) != 2 || f.api.LastToolResult() != "12個" {
			t.Errorf("got %d bytes of text, thinking %v and tool result %q", len(res.Text), res.Thinking, f.api.LastToolResult())
		}
		bill := f.api.Bill().Dollars
		if c.name == "vertex" { // It is set up for one region.
			bill *= 1.1
		}
		if diff := res.Cost - bill; diff*diff > 1e-18 || res.Estimated {
			t.Errorf("cost = %v (estimated: %v), but the bill is %v", res.Cost, res.Estimated, bill)
		}
		if got := f.api.LastRequest(); got.Model != models.Default || got.Header.Get("Anthropic-Version") != "2026-10-21" {
			t.Errorf("model %q, version %q", got.Model, got.Header.Get("Anthropic-Version"))
		}
		f.wantUsed(t, "threads")
		f.wantUsed(t, "diagnostics")
	})
}

func TestCompaction(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		var script []claudetest.Reply
		for _, page := range "1234" {
			script = append(script, claudetest.Turn(claudetest.Thinking("More."), claudetest.ToolUse("read", `{"page":`+string(page)+`}`)))
		}
		f := newFront(t, c, append(script, claudetest.Say("Done."))...)
		agent := newAgent(f.platform(t), shirabe.Config{
			Tools: []shirabe.Tool{textTool("read", strings.Repeat("page ", 18_000))}, Threads: true, CompactAt: 50_000,
		})
		if res, err := agent.Run(t.Context(), "Read it all."); err != nil || res.Text != "Done." {
			t.Fatal(res, err)
		}
		if first := f.api.LastRequest().Messages; !slices.ContainsFunc(first, func(m *claudetest.Message) bool {
			return len(m.Content) > 0 && m.Content[0].Type == "compaction"
		}) {
			t.Error("the last request holds no summary")
		}
		f.wantUsed(t, "on-demand")
	})
}

func TestSteeringTools(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		f := newFront(t, c, claudetest.Say("One."), claudetest.Say("Two."), claudetest.Say("Three."))
		talk := newAgent(f.platform(t), shirabe.Config{Tools: []shirabe.Tool{textTool("a", ""), textTool("b", "")}}).NewConversation()
		must(talk.Run(t.Context(), "First."))
		if err := talk.Steer(shirabe.Steering{RemoveTools: []string{"a"}, Instructions: "Be brief."}); err != nil {
			t.Fatal(err)
		}
		must(talk.Run(t.Context(), "Second."))
		if err := talk.Steer(shirabe.Steering{AddTools: []shirabe.Tool{textTool("c", "")}}); err != nil {
			t.Fatal(err)
		}
		if _, err := talk.Run(t.Context(), "Third."); c.has("inline") && err != nil || !c.has("inline") && !errors.Is(err, shirabe.ErrInvalid) {
			t.Errorf("adding a tool gave %v", err)
		}
		f.wantUsed(t, "inline")
	})
}

func TestOptionalRequests(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		f := newFront(t, c, claudetest.Say("Read."), claudetest.Say("Found."))
		future, _ := models.Lookup(models.Default)
		future.ID = "claude-sonnet-9"
		f.api.AddModel(future)
		pdf := shirabe.Attachment{Name: "a.pdf", Data: []byte("%PDF-1.4\n<< /Type /Page >>\n%%EOF")}
		must(newAgent(f.platform(t), shirabe.Config{Model: future.ID}).Run(t.Context(), "Read this.", shirabe.Attach(pdf)))
		f.wantUsed(t, "counting")
		f.wantUsed(t, "models")

		_, err := newAgent(f.platform(t), shirabe.Config{Tools: []shirabe.Tool{shirabe.WebSearch(shirabe.SearchOptions{})}}).Run(t.Context(), "Search.")
		if c.has("search") && err != nil || !c.has("search") && !errors.Is(err, shirabe.ErrInvalid) {
			t.Errorf("searching gave %v", err)
		}
		f.wantUsed(t, "search")
	})
}

// Without this, the tests above could pass because the fakes see nothing.
func TestFakesRefuseWhatIsLacking(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		f := newFront(t, c, claudetest.Say("Hello."))
		f.wantProblems = true
		p := f.platform(t)
		p.Lacks = 0
		_, err := newAgent(p, shirabe.Config{Tools: []shirabe.Tool{textTool("a", "")}}).Run(t.Context(), "Greet me.")
		wantError(t, err, "diagnostics is not served")
	})
}

func TestBetasFromSeveralHeaders(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		f := newFront(t, c, claudetest.Say("Hello."))
		const extra = "thinking-token-count-2026-05-13"
		p := f.platform(t)
		p.Options = append(p.Options, option.WithHeaderAdd("anthropic-beta", extra))
		must(newAgent(p, shirabe.Config{Display: shirabe.DisplayTitles}).Run(t.Context(), "Greet me."))
		if got, want := f.api.LastRequest().Betas, []string{extra, "thinking-display-titles-2026-12-01", "resumption-2026-10-08"}; !slices.Equal(got, want) {
			t.Errorf("betas = %q, want %q", got, want)
		}
	})
}

// outgoing returns the request that would go out for a model, and dials nothing.
func outgoing(t *testing.T, p shirabe.Platform, model string) (url, body string) {
	t.Helper()
	stop := errors.New("not sent")
	p.Options = append(slices.Clip(p.Options), option.WithMiddleware(func(r *http.Request, _ option.MiddlewareNext) (*http.Response, error) {
		url, body = r.URL.String(), string(must(io.ReadAll(must(r.GetBody()))))
		return nil, stop
	}))
	if _, err := newAgent(p, shirabe.Config{Model: model}).Run(t.Context(), "Greet me."); !errors.Is(err, stop) {
		t.Fatalf("%s: %v", model, err)
	}
	return url, body
}

func TestErrors(t *testing.T) {
	aws := func(status int, name, message string) http.HandlerFunc {
		return answer(status, `{"message":"`+message+`"}`, "X-Amzn-Errortype", name+":http://internal.example/", "X-Amzn-Requestid", "aws-1")
	}
	events := func(text string) http.HandlerFunc { return answer(200, text, "Content-Type", "text/event-stream") }
	b, v, a := bedrockCloud(), vertexCloud(), foundryCloud()
	for _, tt := range []struct {
		name  string
		cloud cloud
		fault http.HandlerFunc
		// retried is the type of an error that passes; fatal is part of one that does not.
		retried, fatal string
	}{
		{"throttled", b, aws(429, "ThrottlingException", "Too many requests."), "rate_limit_error", ""},
		{"over quota", b, aws(400, "ServiceQuotaExceededException", "Later."), "rate_limit_error", ""},
		{"model error", b, aws(424, "ModelErrorException", "Oops."), "api_error", ""},
		{"throttled in the stream", b, exception("throttlingException"), "rate_limit_error", ""},
		{"unavailable in the stream", b, exception("serviceUnavailableException"), "overloaded_error", ""},
		{"unknown in the stream", b, exception("novelException"), "api_error", ""},
		{"invalid in the stream", b, exception("validationException"), "", "invalid_request_error"},
		{"denied", b, aws(403, "InvalidSignatureException", "Expected token "+awsSession), "", "[credential]; check the AWS credentials"},
		{"no model", b, aws(400, "ValidationException", "The provided model identifier is invalid."), "", "offers it from ap-northeast-1"},
		{"too long", b, aws(400, "ValidationException", "Input is too long for requested model."), "", "context"},
		{"throttled", v, answer(429, `[{"error":{"code":429,"message":"Quota.","status":"RESOURCE_EXHAUSTED"}}]`), "rate_limit_error", ""},
		{"throttled in the stream", v, events(`data: {"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}` + "\n\n"), "rate_limit_error", ""},
		{"overloaded in the stream", v, events("event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error"}}` + "\n\n"), "overloaded_error", ""},
		{"denied", v, answer(401, `[{"error":{"code":401,"message":"Bad token.","status":"UNAUTHENTICATED"}}]`), "", "Bad token; check the Google credentials"},
		{"wrong place", v, answer(404, "<html>Not Found</html>"), "", "Model Garden"},
		{"throttled", a, answer(429, `{"error":{"code":"RateLimitReached","message":"Wait."}}`, "Retry-After-Ms", "1"), "rate_limit_error", ""},
		{"throttled in the stream", a, events(`data: {"error":{"code":"429","message":"Wait."}}` + "\n\n"), "rate_limit_error", ""},
		{"gateway down", a, answer(502, ""), "api_error", ""},
		{"denied", a, answer(401, `{"error":{"code":"401","message":"Bad key `+foundryKey+`."}}`), "", "[credential]; check the Foundry key"},
		{"no deployment", a, answer(404, `{"error":{"code":"DeploymentNotFound","message":"None."}}`), "", "a deployment of that name"},
	} {
		t.Run(tt.cloud.name+" "+tt.name, func(t *testing.T) {
			f := newFront(t, tt.cloud, claudetest.Say("Hello."))
			f.faults = append(f.faults, tt.fault)
			var retried string
			var last error
			for ev, err := range newAgent(f.platform(t), shirabe.Config{}).Stream(t.Context(), "Greet me.") {
				if retry, ok := ev.(shirabe.Retry); ok {
					refused, _ := errors.AsType[*shirabe.APIError](retry.Err)
					retried = refused.Type
				}
				last = err
			}
			if retried != tt.retried || (last == nil) != (tt.fatal == "") {
				t.Fatalf("retried after %q and ended with %v; want %q and %q", retried, last, tt.retried, tt.fatal)
			}
			if last == nil {
				return
			}
			wantError(t, last, tt.fatal)
			if text := last.Error(); strings.Contains(text, "ANTHROPIC_API_KEY") || strings.Contains(text, "ANTHROPIC_BASE_URL") {
				t.Errorf("the advice is for the Claude API: %v", last)
			}
		})
	}
}

func BenchmarkMegabyteRequest(b *testing.B) {
	task := strings.Repeat("word ", 200_000)
	stop := errors.New("not sent")
	direct := cloud{name: "direct", open: func(context.Context, string) (shirabe.Platform, error) { return shirabe.Platform{Name: "direct"}, nil }}
	for _, c := range append(clouds(), direct) {
		b.Run(c.name, func(b *testing.B) {
			p := must(c.open(b.Context(), "http://127.0.0.1"))
			p.Options = append(p.Options, option.WithMiddleware(func(*http.Request, option.MiddlewareNext) (*http.Response, error) { return nil, stop }))
			agent := newAgent(p, shirabe.Config{MaxCost: 100})
			b.ReportAllocs()
			for b.Loop() {
				if _, err := agent.Run(b.Context(), task); !errors.Is(err, stop) {
					b.Fatal(err)
				}
			}
		})
	}
}
