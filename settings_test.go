package shirabe_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

var allEfforts = []shirabe.Effort{"", shirabe.EffortLow, shirabe.EffortMedium, shirabe.EffortHigh, shirabe.EffortXHigh, shirabe.EffortMax}

// TestNoAcceptedSettingIsRefused tries settings on every served model: New
// reports a mistake, or a tool loop runs with no 400.
func TestNoAcceptedSettingIsRefused(t *testing.T) {
	srv := serveFunc(t, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return think(ct.Progress("Calling."), ct.ToolUse("echo", "{}"))
		}
		return think(ct.Text("Done."))
	})
	srv.ForgetRequests()
	client := newClient(t, srv.URL)
	variants := []shirabe.Config{
		{}, {Thinking: shirabe.ThinkingAdaptive}, {Thinking: shirabe.ThinkingOff}, {Thinking: shirabe.ThinkingBetweenTools},
		{ThinkingBudget: 4000}, {MaxTokens: 1500}, {MaxCost: 0.4}, {CacheTTL: time.Hour},
		{Display: shirabe.DisplayOmitted}, {Display: shirabe.DisplayUpdates}, {Display: shirabe.DisplayTitles},
		{ToolChoice: shirabe.ToolChoiceAny}, {ToolChoice: shirabe.ForceTool("echo"), Thinking: shirabe.ThinkingOff}, {ToolChoice: shirabe.ToolChoiceNone},
	}
	accepted := make([]int, len(variants))
	for _, m := range models.Builtin().All() {
		for i, cfg := range variants {
			for _, effort := range allEfforts {
				if m.Status == models.Retired || i > 3 && effort != "" {
					continue
				}
				cfg.Model, cfg.Effort, cfg.Client, cfg.Tools = m.ID, effort, client, tools(echo)
				agent, err := shirabe.New(cfg)
				if i > 0 && errors.Is(err, shirabe.ErrInvalid) {
					continue
				}
				accepted[i]++
				if err == nil {
					_, err = agent.Run(t.Context(), "Go.")
				}
				if err != nil {
					t.Errorf("%s at effort %q with variant %d: %v", m.ID, effort, i, err)
				}
			}
		}
	}
	if slices.Contains(accepted, 0) {
		t.Errorf("a variant was accepted for no model: %v", accepted)
	}
}

func TestSettingsOnTheWire(t *testing.T) {
	for _, tt := range []struct {
		cfg  shirabe.Config
		want string
	}{
		{shirabe.Config{}, `["claude-sonnet-5-6",32000,{"type":"adaptive","display":"summarized"},{"effort":"medium"}] resumption-2026-10-08`},
		{shirabe.Config{Effort: shirabe.EffortMax, Display: shirabe.DisplayUpdates}, `["claude-sonnet-5-6",64000,{"type":"adaptive","display":"updates"},{"effort":"max"}] thinking-display-updates-2026-08-18,resumption-2026-10-08`},
		{shirabe.Config{Model: "claude-haiku-4-5", Effort: shirabe.EffortHigh}, `["claude-haiku-4-5",32000,{"type":"enabled","budget_tokens":16000,"display":"summarized"}] `},
		{shirabe.Config{Model: "claude-sonnet-4-6", Effort: shirabe.EffortXHigh, ThinkingBudget: 2000}, `["claude-sonnet-4-6",64000,{"type":"enabled","budget_tokens":2000,"display":"summarized"},{"effort":"high"}] interleaved-thinking-2025-05-14`},
		{shirabe.Config{Model: "claude-sonnet-5-5", Thinking: shirabe.ThinkingBetweenTools}, `["claude-sonnet-5-5",32000,{"type":"between_tools"},{"effort":"medium"}] resumption-2026-10-08`},
	} {
		srv := serve(t, ct.Say("Done."))
		ran(newAgent(t, srv, tt.cfg).Run(t.Context(), "Go.")).done(t, "Done.")
		req := srv.LastRequest()
		equal(t, "the request", gjson.GetBytes(req.Body, "[model,max_tokens,thinking,output_config]").Raw+" "+strings.Join(req.Betas, ","), tt.want)
		equal(t, "the version", req.Header.Get("anthropic-version"), "2026-10-21")
		equal(t, "the length", req.Header.Get("Content-Length"), fmt.Sprint(len(req.Body)))
	}
}

func TestForcedToolAppliesToTheFirstReply(t *testing.T) {
	srv := serve(t, ct.Call("echo", "{}"), ct.Say("Done."))
	ran(newAgent(t, srv, shirabe.Config{Model: "claude-haiku-5-5", Tools: tools(echo), ToolChoice: shirabe.ForceTool("echo")}).Run(t.Context(), "Go.")).done(t, "Done.")
	equal(t, "the choices", srv.Requests()[0].ToolChoice+","+srv.LastRequest().ToolChoice, "tool,")
}

func TestNewNamesTheMistake(t *testing.T) {
	type node struct{ Children []node }
	const opus = "claude-opus-5-5"
	none := func(context.Context, word) (string, error) { return "", nil }
	for want, cfg := range map[string]shirabe.Config{
		"use tool choice auto":     {Model: opus, Tools: tools(echo), ToolChoice: shirabe.ToolChoiceAny},
		"set the effort instead":   {Model: opus, ThinkingBudget: 2048},
		"use effort low":           {Model: opus, Thinking: shirabe.ThinkingOff},
		"between_tools":            {Model: "claude-sonnet-5-5", Thinking: shirabe.ThinkingOff},
		"only up to effort high":   {Model: "claude-opus-5", Thinking: shirabe.ThinkingOff, Effort: shirabe.EffortMax},
		"the least is 1024":        {Model: "claude-haiku-4-5", ThinkingBudget: 10},
		"must be below max tokens": {Model: "claude-haiku-4-5", ThinkingBudget: 4000, MaxTokens: 4000},
		"summarized, omitted":      {Model: "claude-opus-5", Display: shirabe.DisplayUpdates},
		"claude-sonnet-5-6 does":   {Model: "claude-haiku-4-5", ThinkingBudget: 2048, Fallbacks: []string{"claude-sonnet-5-6"}},
		"has been retired":         {Model: "claude-sonnet-4-5"},
		"low, medium, high":        {Effort: "hihg"},
		"at most 128000":           {MaxTokens: 200_000},
		"MaxCost is NaN":           {MaxCost: math.NaN()},
		"MaxCost is -1":            {MaxCost: -1},
		"MaxCost is +Inf":          {MaxCost: math.Inf(1)},
		"a budget is NaN":          {Budget: shirabe.NewBudget(1).Sub(math.NaN())},
		"MaxTurns is -1":           {MaxTurns: -1},
		"Timeout is -1s":           {Timeout: -time.Second},
		"5m or 1h":                 {CacheTTL: time.Minute},
		"base URL":                 {BaseURL: "api.example.com"},
		`two tools are named`:      {Tools: tools(echo, echo)},
		`"a.b" cannot be used`:     {Tools: tools(tool("a.b", none))},
		"make it with NewTool":     {Tools: tools(shirabe.Tool{})},
		"must be an object":        {Tools: tools(shirabe.NewTool("s", "", func(context.Context, string) (int, error) { return 0, nil }))},
		"not in Config.Tools":      {Model: "claude-opus-5", Tools: tools(echo), ToolChoice: shirabe.ForceTool("other")},
		"is a map":                 {Output: shirabe.OutputOf[struct{ M map[string]int }]()},
		"cycle":                    {Output: shirabe.OutputOf[node]()},
	} {
		_, err := shirabe.New(cfg)
		wantInvalid(t, err, want)
	}
}

func TestRunNamesTheMistakeAndSendsNothing(t *testing.T) {
	srv := serve(t)
	journal := shirabe.NewMemoryJournal()
	conv := newAgent(t, srv, shirabe.Config{Tools: tools(echo), Journal: journal}).NewConversation()
	_, err := conv.Run(t.Context(), " \n")
	wantInvalid(t, err, "empty")
	_, err = conv.Run(t.Context(), "Go.", shirabe.WithLimits(shirabe.Limits{MaxCost: math.NaN()}))
	wantInvalid(t, err, "NaN")
	_, err = conv.Run(t.Context(), "Go.", shirabe.WithData(make(chan int)))
	wantInvalid(t, err, "JSON")
	_, err = conv.Run(t.Context(), "Go.", shirabe.WithLimits(shirabe.Limits{MaxCost: 0.001}))
	wantInvalid(t, err, "too small", "needs at least $0.0")
	if _, err := shirabe.ReadResult(t.Context(), journal, conv.ID()); !errors.Is(err, shirabe.ErrNoRun) || len(srv.Requests()) > 0 {
		t.Errorf("%d requests were sent, and reading the run gives %v", len(srv.Requests()), err)
	}

	var needed float64
	_, amount, _ := strings.Cut(err.Error(), "at least $")
	must(fmt.Sscan(amount, &needed))
	ran(newAgent(t, serve(t, ct.Say("Fits.")), shirabe.Config{Tools: tools(echo), MaxCost: needed}).Run(t.Context(), "Go.")).done(t, "Fits.")

	t.Setenv("ANTHROPIC_BASE_URL", srv.URL)
	if _, err := must(shirabe.New(shirabe.Config{})).Run(t.Context(), "Go."); !errors.Is(err, shirabe.ErrNoCredentials) || !errors.Is(err, shirabe.ErrInvalid) {
		t.Errorf("with no key, got %v", err)
	}
}

func TestUnknownModel(t *testing.T) {
	srv := serve(t, think(ct.Text("Done.")))
	m, _ := models.Lookup("claude-haiku-4-5")
	m.ID, m.Aliases, m.MaxOutput = "claude-next", nil, 9000
	srv.AddModel(m)
	res := ran(newAgent(t, srv, shirabe.Config{Model: m.ID}).Run(t.Context(), "Go.")).done(t, "Done.")
	equal(t, "what was learnt from the Models API", fmt.Sprint(srv.LastRequest().MaxTokens, srv.LastRequest().Thinking), "9000enabled")
	if !res.Estimated || res.Cost <= srv.Bill().Dollars {
		t.Errorf("cost $%v for a bill of $%v, estimated %v", res.Cost, srv.Bill().Dollars, res.Estimated)
	}
}

type severity string

func (severity) Enum() []string { return []string{"low", "high"} }

type stamp struct {
	At time.Time `json:"at"`
}

type finding struct {
	stamp
	Severity severity  `json:"severity"`
	Earlier  *severity `json:"earlier"`
	Lines    []line    `json:"lines"`
	Note     *string   `json:"note,omitempty"`
}

type line struct {
	N uint8 `json:"n"`
}

func TestTypedOutput(t *testing.T) {
	const good = `{"at":"2027-01-02T03:04:05Z","severity":"high","earlier":null,"lines":[{"n":7}]}`
	bad := strings.Replace(good, `"n":7`, `"n":700`, 1)
	source := shirabe.NewTool("read", "", func(context.Context, finding) (shirabe.Source, error) {
		return shirabe.Source{Location: "a", Passages: []string{"text"}}, nil
	}, shirabe.Strict())
	cfg := shirabe.Config{Output: shirabe.OutputOf[finding](), Tools: tools(source)}
	t.Run("is repaired once", func(t *testing.T) {
		srv := serve(t, ct.Call("read", good), think(ct.Text(bad)), think(ct.Text(good)))
		var got finding
		if err := ran(newAgent(t, srv, cfg).Run(t.Context(), "Go.")).done(t, good).Decode(&got); err != nil {
			t.Fatal(err)
		}
		equal(t, "the value", fmt.Sprint(got.At.Year(), got.Severity, got.Lines), "2027high[{7}]")
		contains(t, "the repair", srv.LastRequest().LastText(), "maximum")
		equal(t, "the sources sent as citable blocks", len(srv.LastRequest().SearchResults()), 0)
		contains(t, "the source", srv.LastToolResult(), "Source: a", "text")
	})
	t.Run("and then fails", func(t *testing.T) {
		res := ran(newAgent(t, serve(t, ct.Say(bad), ct.Say("not JSON")), cfg).Run(t.Context(), "Go.")).stopped(t, shirabe.StatusFailed, shirabe.ErrBadOutput)
		if res.Decode(new(finding)) == nil {
			t.Errorf("the output is %s", res.Output)
		}
	})
}

func TestCheck(t *testing.T) {
	judge := must(shirabe.New(shirabe.Config{Name: "judge", Model: "claude-haiku-5-5"}))
	down := true
	check := func(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
		if down {
			return shirabe.Verdict{}, errors.New("the checker is down")
		}
		opinion, err := shirabe.RunSub(ctx, judge, "Judge: "+res.Text)
		return shirabe.Verdict{Checks: []shirabe.Check{{Text: res.Text, Status: shirabe.NotFound, Opinion: opinion.Text}}, Repair: "Fix it."}, err
	}
	srv := serve(t, think(ct.Text("Draft.")), ct.Say("Poor."), think(ct.Text("Final.")), ct.Say("Better."))
	conv := newAgent(t, srv, shirabe.Config{Check: check}).NewConversation()
	equal(t, "the text", ran(conv.Run(t.Context(), "Go.")).stopped(t, shirabe.StatusFailed, nil).Text, "Draft.")
	down = false
	res := ran(conv.Resume(t.Context())).done(t, "Final.")
	equal(t, "the checks", fmt.Sprint(len(res.Checks), res.Checks[0].Text, res.Checks[0].Opinion), "1Final.Better.")
	equal(t, "the repair", srv.Requests()[2].LastText(), "Fix it.")
	sameDollars(t, "the cost with the judge's", res.Cost, srv.Bill().Dollars)
	_, err := shirabe.RunSub(t.Context(), judge, "Outside.")
	wantInvalid(t, err, "Config.Check")
}
