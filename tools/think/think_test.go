package think_test

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/think"
)

const (
	sure    = `{"rule":"Refund within 30 days","evidence":"Bought 3 days ago; no risk","decision":"Refund","confidence":"high"}`
	worried = `{"rule":"返金は本人のみ","evidence":"本人かどうか不明","decision":"返金する","confidence":"medium","risks":["取り消せない"]}`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// watch closes srv after the test, which fails if srv refused a request.
func watch(t *testing.T, srv *claudetest.Server) *claudetest.Server {
	t.Cleanup(func() {
		srv.Close()
		if len(srv.Rejected()) > 0 {
			t.Errorf("the API refused: %q", srv.Rejected())
		}
	})
	return srv
}

func newAgent(srv *claudetest.Server, cfg shirabe.Config) *shirabe.Agent {
	cfg.BaseURL, cfg.APIKey = srv.URL, "dummy"
	return must(shirabe.New(cfg))
}

func counter(name string, calls *int, options ...shirabe.ToolOption) shirabe.Tool {
	return shirabe.NewTool(name, "Act.", func(context.Context, struct{}) (string, error) {
		*calls++
		return "ok", nil
	}, options...)
}

func TestFormFollowsTheModel(t *testing.T) {
	definition := func(o think.Options) gjson.Result {
		srv := watch(t, claudetest.NewServer(claudetest.Say("Hello.")))
		must(newAgent(srv, shirabe.Config{Tools: []shirabe.Tool{think.Tool(o), think.Notes()}}).Run(t.Context(), "Greet me."))
		return gjson.GetBytes(srv.LastRequest().Body, "tools")
	}
	asksForReasoning := regexp.MustCompile(`(?i)think|thought|reason|scratch|step.by.step|trace|rationale|explain|why|analy|reflect|deliberat`)
	for _, model := range []string{"", "claude-next", models.Default, "claude-opus-5", "global.anthropic.claude-fable-5-2"} {
		tools := definition(think.Options{Model: model})
		if word := asksForReasoning.FindString(strings.Replace(tools.Raw, `"name":"think"`, "", 1)); word != "" {
			t.Errorf("%q is sent the word %q", model, word)
		}
		if got := tools.Get(`#(name="think").input_schema.required`).Raw; got != `["rule","evidence","decision","confidence"]` {
			t.Errorf("%q requires %s", model, got)
		}
	}
	own := must(models.Builtin().Extend(strings.NewReader(`[{"id":"claude-opus-5","reasoning_refusals":false}]`)))
	for _, o := range []think.Options{{Model: "claude-haiku-4-5"}, {Model: "claude-opus-5", Models: own}} {
		o.LengthHint = 250
		tool := definition(o).Get(`#(name="think")`)
		if tool.Get("input_schema.required").Raw != `["thought"]` || !tool.Get("input_schema.properties.risks").Exists() ||
			!strings.Contains(tool.Get("description").Str, "250 characters") {
			t.Errorf("%q is sent %s", o.Model, tool.Raw)
		}
	}
}

func TestHold(t *testing.T) {
	thinks := func(input string) claudetest.Reply {
		return claudetest.Turn(claudetest.Thinking("Is this allowed?"), claudetest.ToolUse("think", input))
	}
	refund := claudetest.Call("refund", `{}`)
	for _, tt := range []struct {
		name, model string
		script      []claudetest.Reply
		rule        []shirabe.ToolOption
		allow       []string
		held        bool
	}{
		{name: "sure", script: []claudetest.Reply{thinks(sure), refund}},
		{name: "worried", script: []claudetest.Reply{thinks(worried), refund}, held: true},
		{name: "free thought", model: "claude-haiku-4-5", script: []claudetest.Reply{thinks(`{"thought":"This might be fraud."}`), refund}, held: true},
		{name: "doubt alone", model: "claude-sonnet-5", script: []claudetest.Reply{thinks(`{"thought":"Hm.","open_questions":["Who?"]}`), refund}},
		{name: "in one reply", script: []claudetest.Reply{claudetest.Turn(claudetest.ToolUse("think", worried), claudetest.ToolUse("refund", `{}`))}, held: true},
		{name: "second thoughts do not lift it", script: []claudetest.Reply{thinks(worried), thinks(sure), refund}, held: true},
		{name: "nor does AllowTools", script: []claudetest.Reply{thinks(worried), refund}, allow: []string{"refund"}, held: true},
		{name: "reads and notes do not use it up", held: true, script: []claudetest.Reply{
			thinks(worried), claudetest.Call("lookup", `{}`), claudetest.Call("notes", `{"action":"write","topic":"a","text":"b"}`), refund,
		}},
		{name: "a tool's own rule stands", script: []claudetest.Reply{thinks(sure), refund}, rule: []shirabe.ToolOption{shirabe.NeedsApproval()}, held: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			srv := watch(t, claudetest.NewServer(append(tt.script, claudetest.Say("Done."))...))
			var refunds int
			res, err := newAgent(srv, shirabe.Config{Model: tt.model, AllowTools: tt.allow, Tools: []shirabe.Tool{
				think.Tool(think.Options{Model: tt.model}), think.Notes(), counter("refund", &refunds, tt.rule...), counter("lookup", new(int), shirabe.ReadOnly()),
			}}).Run(t.Context(), "Refund my order.")
			if tt.held && (!errors.Is(err, shirabe.ErrWaiting) || refunds != 0 || res.Pending[0].Name != "refund") || !tt.held && (err != nil || refunds != 1) {
				t.Errorf("%d refunds, pending %+v, error %v", refunds, res.Pending, err)
			}
			if got := res.ToolCalls[0].Result; got != "Recorded." {
				t.Errorf("Claude was answered %q", got)
			}
		})
	}
}

func TestHoldSurvivesAResume(t *testing.T) {
	srv := watch(t, claudetest.NewServer(
		claudetest.Turn(claudetest.Thinking("Unsure."), claudetest.ToolUse("think", worried)),
		claudetest.Fail(403),
		claudetest.Call("refund", `{}`), claudetest.Call("refund", `{}`), claudetest.Say("Done.")))
	journal, refunds := shirabe.NewMemoryJournal(), 0
	fresh := func() *shirabe.Agent {
		return newAgent(srv, shirabe.Config{Journal: journal, Tools: []shirabe.Tool{think.Tool(think.Options{}), counter("refund", &refunds)}})
	}
	res, err := fresh().Run(t.Context(), "返金して。")
	if err == nil {
		t.Fatal("the run did not stop")
	}
	for range 2 {
		res, err = fresh().Resume(t.Context(), res.ID)
		if !errors.Is(err, shirabe.ErrWaiting) || refunds != 0 {
			t.Fatalf("%d refunds, error %v", refunds, err)
		}
	}
	if got, want := res.Pending[0].Reason, "Claude recorded both doubt (不明) and risk (取り消せない, listed risks)"; got != want {
		t.Errorf("reason = %q, want %q", got, want)
	}
	if err := shirabe.Decide(t.Context(), journal, res.ID, shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}); err != nil {
		t.Fatal(err)
	}
	res = must(fresh().Resume(t.Context(), res.ID))
	if records := think.Records(res); refunds != 2 || len(res.Thinking) != 1 || len(records) != 1 || records[0].Assessment.Rating != think.Caution {
		t.Errorf("%d refunds, thinking %v, records %+v", refunds, res.Thinking, records)
	}
}

func TestRecordsAndShare(t *testing.T) {
	srv := watch(t, claudetest.NewServer(
		claudetest.Call("lookup", `{}`),
		claudetest.Turn(claudetest.ToolUse("think", sure), claudetest.ToolUse("think", `{"rule":7}`)),
		claudetest.Call("helper", `{"task":"Check."}`),
		claudetest.Call("think", worried), claudetest.Say("Checked."),
		claudetest.Call("think", sure), claudetest.Say(strings.Repeat("Done. ", 200))))
	tool := think.Tool(think.Options{})
	helper := must(shirabe.New(shirabe.Config{Name: "helper", Tools: []shirabe.Tool{tool}})).AsTool("helper", "Delegate.")
	res := must(newAgent(srv, shirabe.Config{Name: "lead", Tools: []shirabe.Tool{tool, helper, counter("lookup", new(int))}}).Run(t.Context(), "Go."))

	type place struct {
		run, agent    string
		step          int
		before, after string
		decision      string
		rating        think.Rating
	}
	var got []place
	for _, r := range think.Records(res) {
		got = append(got, place{r.RunID, r.Agent, r.Step, r.Before, r.After, r.Decision, r.Assessment.Rating})
		if r.At.Before(res.Created) {
			t.Errorf("a record is dated %v", r.At)
		}
	}
	want := []place{
		{res.ID, "lead", 2, "lookup", "helper", "Refund", think.Clear},
		{res.SubRuns[0].ID, "helper", 1, "", "", "返金する", think.Caution},
		{res.ID, "lead", 4, "helper", "", "Refund", think.Clear},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	share := float64(claudetest.Tokens(sure+sure+worried+`{"rule":7}`)) / float64(srv.Bill().Output)
	if got := think.Share(res); math.Abs(got-share) > 0.01 {
		t.Errorf("Share = %.3f, want %.3f", got, share)
	}
	if think.Share(nil)+think.Share(new(shirabe.Result)) != 0 || think.Records(nil) != nil {
		t.Error("a run with no output has a share or a log")
	}
}
