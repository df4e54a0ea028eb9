package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// shop is the run that the tests break: parallel reads, a write, a write that
// needs approval, and two sub-agents, one of which has such a write too.
//
// The runs in testdata were made with it, so its tools must keep their names.
type shop struct {
	journal  shirabe.Journal
	url, key string
	// dir gets a file for each tool with a side effect, and a byte for each time.
	dir string
	// reach, if set, is told of each point inside a tool.
	reach func(point string)
}

const shopAnswer = "返金しました。"

// shopReply scripts Claude. It answers with whatever goes wrong in a result.
func shopReply(r *claudetest.Request) claudetest.Reply {
	for _, result := range r.ToolResults() {
		if !strings.Contains(result.Text, "ok") && !strings.Contains(result.Text, "It was not run again") {
			return claudetest.Say(fmt.Sprintf("A call brought %q.", result.Text))
		}
	}
	use, think := claudetest.ToolUse, claudetest.Thinking("注文を確認する <&>")
	script := map[string][]claudetest.Reply{
		"lead": {
			claudetest.Turn(think, use("order", `{}`), use("stock", `{}`), use("policy", `{}`), use("note", `{}`)),
			claudetest.Turn(think, use("clerk", `{"task":"Check."}`), use("courier", `{"task":"Ship."}`)),
			claudetest.Turn(use("refund", `{"yen": 1.0e3}`)),
			claudetest.Say(shopAnswer),
		},
		"clerk":   {claudetest.Call("ledger", `{}`), claudetest.Say("ok, checked")},
		"courier": {claudetest.Turn(think, use("ship", `{}`)), claudetest.Say("ok, shipped")},
	}[r.System]
	if r.ToolChoice == "none" {
		return claudetest.Say("Unfinished.")
	}
	// A wrap-up takes no step of the script.
	turn := r.Turn() - bytes.Count(r.Body, []byte("Unfinished."))
	return script[min(turn, len(script)-1)]
}

var shopEffects = []string{"note", "ship", "refund"}

func (s shop) tool(name string, options ...shirabe.ToolOption) shirabe.Tool {
	type input struct {
		Yen float64 `json:"yen,omitempty"`
	}
	reach := func(point string) {
		if s.reach != nil {
			s.reach("tool " + name + " " + point)
		}
	}
	return shirabe.NewTool(name, "Does "+name+".", func(ctx context.Context, _ input) (string, error) {
		if customer, err := shirabe.Data[string](ctx); customer != "customer 7" {
			return "", fmt.Errorf("the run's data is %q: %w", customer, err)
		}
		reach("begun")
		if !slices.Contains(shopEffects, name) {
			return "ok 在庫", nil
		}
		f, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return "", err
		}
		defer f.Close()
		_, err = f.WriteString("x")
		reach("took effect")
		return "ok", err
	}, options...)
}

func (s shop) effects(name string) int {
	b, _ := os.ReadFile(filepath.Join(s.dir, name))
	return len(b)
}

func (s shop) agent() *shirabe.Agent {
	must := func(cfg shirabe.Config) *shirabe.Agent {
		cfg.System = cfg.Name
		a, err := shirabe.New(cfg)
		if err != nil {
			panic(err)
		}
		return a
	}
	clerk := must(shirabe.Config{Name: "clerk", Tools: []shirabe.Tool{s.tool("ledger", shirabe.ReadOnly())}})
	courier := must(shirabe.Config{Name: "courier", Tools: []shirabe.Tool{s.tool("ship", shirabe.NeedsApproval())}})
	return must(shirabe.Config{Name: "lead", Journal: s.journal, BaseURL: s.url, APIKey: s.key, Tools: []shirabe.Tool{
		s.tool("order", shirabe.StartEarly()), s.tool("stock", shirabe.ReadOnly()), s.tool("policy", shirabe.ReadOnly()),
		s.tool("note"), s.tool("refund", shirabe.NeedsApproval()),
		clerk.AsTool("clerk", "Checks."), courier.AsTool("courier", "Ships."),
	}})
}

func (s shop) start(ctx context.Context, options ...shirabe.RunOption) (*shirabe.Result, error) {
	return s.agent().Run(ctx, "注文 42 を返金して", append(options, shirabe.WithData("customer 7"))...)
}

// finish drives a run to its end, or a new one if id is empty, deciding as a
// careful person would: a call of unknown outcome runs again only if it had no
// effect.
func (s shop) finish(ctx context.Context, id string, options ...shirabe.RunOption) (res *shirabe.Result, err error) {
	if id == "" {
		res, err = s.start(ctx, options...)
	} else {
		res, err = s.agent().Resume(ctx, id, options...)
	}
	if !errors.Is(err, shirabe.ErrWaiting) {
		return res, err
	}
	if len(res.Pending) == 0 {
		return res, errors.New("the run waits for nothing")
	}
	for _, p := range res.Pending {
		if !slices.Contains(shopEffects, p.Name) {
			return res, fmt.Errorf("%s has no side effect, yet waits: %s", p.Name, p.Why)
		}
		d := shirabe.Decision{CallID: p.ID, Approve: p.Why == shirabe.WhyApproval || s.effects(p.Name) == 0}
		if err := shirabe.Decide(ctx, s.journal, res.ID, d); err != nil {
			return res, err
		}
	}
	return s.finish(ctx, res.ID)
}

// newShop returns a shop on a fake API of its own.
func newShop(t testing.TB, j shirabe.Journal) (shop, *claudetest.Server) {
	srv := claudetest.NewServerFunc(shopReply)
	t.Cleanup(func() {
		srv.Close()
		if len(srv.Rejected()) > 0 {
			t.Errorf("the API answered 400: %q", srv.Rejected())
		}
	})
	return shop{journal: j, url: srv.URL, key: "dummy", dir: t.TempDir()}, srv
}

// wantFinish requires the run to end well, with each side effect done once.
func (s shop) wantFinish(t testing.TB, id string, options ...shirabe.RunOption) *shirabe.Result {
	t.Helper()
	res, err := s.finish(t.Context(), id, options...)
	check(t, err)
	if res.Status != shirabe.StatusDone || res.Text != shopAnswer {
		t.Fatalf("the run is %s (%s), and says %q", res.Status, res.Reason, res.Text)
	}
	for _, name := range shopEffects {
		if n := s.effects(name); n != 1 {
			t.Errorf("%s took effect %d times", name, n)
		}
	}
	return res
}
