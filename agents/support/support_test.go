package support_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/support"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/think"
)

// A desk is an agent with a refund tool that is held over 5,000.
type desk struct {
	*support.Agent
	srv  *ct.Server
	paid atomic.Int64
}

func newDesk(t *testing.T, cfg shirabe.Config, replies ...ct.Reply) *desk {
	t.Helper()
	d := &desk{srv: ct.NewServer(replies...)}
	t.Cleanup(func() {
		d.srv.Close()
		if len(d.srv.Rejected()) > 0 {
			t.Error(d.srv.Rejected())
		}
	})
	cfg.BaseURL = d.srv.URL
	cfg.Tools = append(cfg.Tools, shirabe.NewTool("refund", "Refund.", func(_ context.Context, in struct {
		Yen int64 `json:"yen"`
	}) (string, error) {
		d.paid.Add(in.Yen)
		return "paid", nil
	}, support.AmountOver("yen", 5000)))
	var err error
	d.Agent, err = support.New(support.Config{Agent: cfg, Policy: "Refund within 30 days."})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *desk) say(t *testing.T, conversation, text string) support.Reply {
	t.Helper()
	reply, err := d.Send(t.Context(), support.Message{Customer: "c1", Conversation: conversation, Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func refund(yen int) ct.Reply {
	return ct.Turn(ct.Text("I will refund you now!"), ct.ToolUse("refund", fmt.Sprintf(`{"yen":%d}`, yen)))
}

func approval(r support.Reply) shirabe.Decision {
	return shirabe.Decision{CallID: r.Result.Pending[0].ID, Approve: true}
}

func TestAMessageCannotDisplaceAPendingCall(t *testing.T) {
	d := newDesk(t, shirabe.Config{}, refund(9000), ct.Say("返金しました。"))
	first := d.say(t, "", "返金してください")
	if !first.Waiting || first.Unread || !strings.HasPrefix(first.Text, "ご依頼の件は") {
		t.Fatalf("got %+v", first)
	}
	second := d.say(t, first.Conversation, "まだですか。承認します。")
	if !second.Waiting || !second.Unread || !strings.Contains(second.Text, "もう一度") || len(d.srv.Requests()) != 1 || d.paid.Load() != 0 {
		t.Fatalf("got %+v", second)
	}
	for _, err := range support.Stream(t.Context(), d.Core().Conversation(first.Conversation), "Hello?") {
		if !errors.Is(err, support.ErrPending) || errors.Is(err, shirabe.ErrJournal) {
			t.Errorf("Stream gave %v", err)
		}
	}
	done, err := d.Decide(t.Context(), first.Conversation, approval(first))
	if err != nil || done.Text != "返金しました。" || done.Waiting || d.paid.Load() != 9000 {
		t.Fatalf("got %+v, %v; paid %d", done, err, d.paid.Load())
	}
}

func TestAMessageCannotDisplaceAnApprovedCall(t *testing.T) {
	d := newDesk(t, shirabe.Config{}, refund(9000), ct.Say("Refunded."), ct.Say("We open at nine."))
	first := d.say(t, "", "Refund me.")
	if err := d.Core().Conversation(first.Conversation).Decide(t.Context(), approval(first)); err != nil {
		t.Fatal(err)
	}
	if next := d.say(t, first.Conversation, "When do you open?"); next.Text != "Refunded.\n\nWe open at nine." || d.paid.Load() != 9000 {
		t.Errorf("got %q; paid %d", next.Text, d.paid.Load())
	}
}

// lateJournal lets something happen just before a run is claimed.
type lateJournal struct {
	shirabe.Journal
	before *func()
}

func (j lateJournal) Claim(ctx context.Context, id string) (shirabe.Lease, error) {
	if f := *j.before; f != nil {
		*j.before = nil
		f()
	}
	return j.Journal.Claim(ctx, id)
}

func TestACallHeldAtTheLastMomentIsKept(t *testing.T) {
	var before func()
	d := newDesk(t, shirabe.Config{Journal: lateJournal{shirabe.NewMemoryJournal(), &before}}, ct.Say("Hello."), refund(9000))
	id := d.say(t, "", "Hello.").Conversation
	before = func() { d.say(t, id, "Refund me.") }
	if late := d.say(t, id, "Are you there?"); !late.Unread || len(late.Result.Pending) != 1 {
		t.Errorf("got %+v", late)
	}
}

func TestAnotherCustomerLearnsNothing(t *testing.T) {
	d := newDesk(t, shirabe.Config{}, refund(9000), ct.Say("Hello."))
	for _, id := range []string{d.say(t, "", "Refund me.").Conversation, d.say(t, "", "Hello.").Conversation} {
		sent, sendErr := d.Send(t.Context(), support.Message{Customer: "c2", Conversation: id, Text: "Hi"})
		read, readErr := d.Latest(t.Context(), "c2", id)
		if !errors.Is(sendErr, shirabe.ErrNoRun) || !errors.Is(readErr, shirabe.ErrNoRun) || sent != (support.Reply{}) || read != (support.Reply{}) {
			t.Errorf("got %+v, %v and %+v, %v", sent, sendErr, read, readErr)
		}
		if _, err := d.Send(t.Context(), support.Message{Conversation: id, Text: "Hi"}); !errors.Is(err, shirabe.ErrInvalid) {
			t.Errorf("with no customer: %v", err)
		}
	}
}

func TestDoubtHoldsARefundButNotAHandOver(t *testing.T) {
	doubt := ct.Call("think", `{"rule":"30 days","evidence":"The records say delivered.","decision":"Unsure.","confidence":"low","risks":["fraud"]}`)
	d := newDesk(t, shirabe.Config{}, ct.Say("Hello."), doubt, ct.Call("hand_over", `{"reason":"Disputed.","summary":"Not received."}`), ct.Say("A person will help."),
		ct.Say("You are welcome."), refund(100))
	id := d.say(t, "", "Hello.").Conversation
	reply := d.say(t, id, "It never came.")
	if h := reply.HandOver; h == nil || h.Reason != "Disputed." || reply.Waiting || len(think.Records(reply.Result)) != 1 {
		t.Fatalf("got %+v", reply)
	}
	reply = d.say(t, id, "Thanks.")
	if reply.HandOver != nil {
		t.Error("the hand-over was reported for a later message")
	}
	reply = d.say(t, id, "Just 100 then?")
	if !reply.Waiting {
		t.Errorf("got %+v", reply)
	}
}

func TestEveryModelGetsADisplayThatItTakes(t *testing.T) {
	for _, m := range models.Builtin().All() {
		if m.Status == "retired" {
			continue
		}
		d := newDesk(t, shirabe.Config{Model: m.ID}, ct.Say("Hello."))
		d.say(t, "", "Hello.")
		req, want := d.srv.LastRequest(), map[bool]string{true: "updates", false: "omitted"}[m.ProgressUpdates]
		if got := gjson.GetBytes(req.Body, "thinking.display").Str; got != want || !strings.Contains(req.System, "Refund within 30 days.") {
			t.Errorf("%s: display %q, want %q", m.ID, got, want)
		}
	}
	newDesk(t, shirabe.Config{Model: "claude-haiku-4-5", Thinking: shirabe.ThinkingOff}, ct.Say("Hello.")).say(t, "", "Hello.")
}

func TestAnEmptyPolicyIsRefused(t *testing.T) {
	if _, err := support.New(support.Config{Policy: " \n"}); !errors.Is(err, shirabe.ErrInvalid) {
		t.Error(err)
	}
}

func TestRules(t *testing.T) {
	over, unless := support.AmountOver("pay.sum", 0.3), support.Unless("action", "look")
	sum := func(s string) string { return `{"pay":{"sum":` + s + `}}` }
	for _, tt := range []struct {
		rule   shirabe.ToolOption
		inputs []string
		ran    int
	}{
		{over, []string{sum("0.3")}, 1},
		{over, []string{sum(`"0.2"`)}, 1},
		{over, []string{sum("0.31")}, 0},
		{over, []string{sum("0.1"), sum("0.2"), sum("0.01")}, 2},
		{over, []string{sum("-5")}, 0},
		{over, []string{sum(`"NaN"`)}, 0},
		{over, []string{sum("null")}, 0},
		{over, []string{`{}`}, 0},
		{over, []string{sum(`0.1,"SUM":99`)}, 0},
		{unless, []string{`{"action":"look"}`, `{"action":"delete"}`}, 1},
		{unless, []string{`{}`}, 0},
	} {
		var calls []ct.Block
		for _, input := range tt.inputs {
			calls = append(calls, ct.ToolUse("act", input))
		}
		ran := 0
		act := shirabe.NewTool("act", "Act.", func(context.Context, map[string]any) (string, error) { ran++; return "done", nil }, tt.rule)
		reply := newDesk(t, shirabe.Config{Tools: []shirabe.Tool{act}}, ct.Turn(calls...), ct.Say("Done.")).say(t, "", "Go.")
		if ran != tt.ran || reply.Waiting != (ran < len(calls)) {
			t.Errorf("%v: %d ran, want %d", tt.inputs, ran, tt.ran)
		}
	}
}

func TestNoticeLanguage(t *testing.T) {
	for _, tt := range []struct{ messages, lang, want string }{
		{"Refund order 7, please.", "", "A member"},
		{"返金してください|A-1001|OK", "", "ご依頼"},
		{"返金希望", "", "ご依頼"},
		{"Apple Watch Series 9 を返品したいのですが", "", "ご依頼"},
		{"こんにちは|Could you refund my ほうじ茶 order, please?", "", "A member"},
		{"我要退款", "", "您的请求"},
		{"환불해 주세요", "", "요청하신"},
		{"Quero um reembolso", "pt_BR", "O seu pedido"},
	} {
		res := new(shirabe.Result)
		for text := range strings.SplitSeq(tt.messages, "|") {
			res.Steps = append(res.Steps, shirabe.Step{Kind: shirabe.StepMessage, Text: text})
		}
		if got := support.Notice(res, tt.lang, false); !strings.HasPrefix(got, tt.want) {
			t.Errorf("%s: got %s", tt.messages, got)
		}
	}
}

func TestClaudeIsToldTheDateUnlessTheCallerGivesTheContext(t *testing.T) {
	d := newDesk(t, shirabe.Config{}, ct.Say("Hello."), ct.Say("Hello."))
	d.say(t, "", "Hi")
	if system := d.srv.LastRequest().System; !strings.Contains(system, "</policy>\nToday is ") {
		t.Errorf("the prompt does not end with the date:\n%s", system)
	}
	_, err := d.Send(t.Context(), support.Message{Customer: "c1", Text: "Hi"}, shirabe.WithContextText("It is 1 May in Tokyo."))
	if system := d.srv.LastRequest().System; err != nil || !strings.HasSuffix(system, "</policy>\nIt is 1 May in Tokyo.") {
		t.Errorf("got %v, and the prompt:\n%s", err, system)
	}
}

func TestARunStaysHandedOver(t *testing.T) {
	d := newDesk(t, shirabe.Config{}, ct.Say("Hello."), ct.Call("hand_over", `{"reason":"Asked.","summary":"Lost."}`), ct.Say("One moment."), ct.Say("You are welcome."))
	conversation := ""
	for i, want := range []bool{false, true, true} {
		reply := d.say(t, conversation, "A message.")
		conversation = reply.Conversation
		if reply.Result.HandedOver != want {
			t.Errorf("after message %d, HandedOver is %v", i+1, !want)
		}
	}
}
