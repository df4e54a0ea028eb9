package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/models"
)

const rightOrder = `{"status":"paid","lines":[{"sku":"T-20","units":3},{"sku":"R-7","units":12}],"carrier":null}`

// claude answers every case as a real model might, with 400 tokens of thinking
// in each reply. It knows the code word only if the request holds it.
func claude(r *claudetest.Request) claudetest.Reply {
	known := regexp.MustCompile(`kestrel\d+`).FindString(string(r.Body))
	block := claudetest.Text("OK " + known)
	assumedBlock, isAssumption := assumed(r, known)
	switch tool, turn := strings.Join(r.Tools, ""), r.Turn(); {
	case isAssumption:
		block = assumedBlock
	case tool == "open_locker" && turn < 3:
		block = claudetest.ToolUse(tool, fmt.Sprintf(`{"number":%d}`, []int{345, 346, 701}[turn]))
	case tool == "read_handbook" && turn == 0:
		block = claudetest.ToolUse(tool, `{}`)
	case tool == "read_handbook":
		block = claudetest.Cite("It is "+known+".", known)
	case tool == "find_order" && turn == 0:
		block = claudetest.ToolUse(tool, `{"id":4417}`)
	case tool == "find_order":
		block = claudetest.Text(rightOrder)
	case strings.Contains(string(r.Body), `"json_schema"`):
		block = claudetest.Text(`{"text":"OK ` + known + `"}`)
	}
	return claudetest.Turn(claudetest.Thinking(strings.Repeat("Hmm.", 400)), block)
}

func serve(t *testing.T, reply func(*claudetest.Request) claudetest.Reply) *claudetest.Server {
	srv := claudetest.NewServerFunc(reply)
	t.Cleanup(srv.Close)
	return srv
}

func connect(url string) shirabe.ClientConfig {
	return shirabe.ClientConfig{BaseURL: url, APIKey: "test-key", MaxRetries: -1}
}

func optedIn(name string) string { return map[string]string{"SHIRABE_LIVE": "1"}[name] }

func runOn(ctx context.Context, srv *claudetest.Server, maxCost float64, ids string) (string, error) {
	var out strings.Builder
	err := run(ctx, &out, optedIn, options{maxCost: maxCost, models: ids, client: connect(srv.URL)})
	return out.String(), err
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector, and it has no concurrency of its own")
	}
}

func TestEveryCasePassesOnEveryModelWithinTheDefaultCap(t *testing.T) {
	srv := serve(t, claude)
	out, err := runOn(t.Context(), srv, defaultCap, "")
	t.Log("\n" + out)
	// The case "stale" sends one request that the fake refuses, on purpose.
	if rejected := srv.Rejected(); err != nil || len(rejected) != 1 || !strings.Contains(rejected[0], "citation index") {
		t.Fatal(err, rejected)
	}
	if bill := srv.Bill().Dollars; bill > defaultCap || !strings.Contains(out, fmt.Sprintf("Spent $%.4f of $5.", bill)) {
		t.Errorf("the bill is $%.4f", bill)
	}
	for _, m := range models.Builtin().All() {
		current := m.Status == models.Active && !m.Restricted
		for name, want := range map[string]bool{
			"thinking": current, "caching": current, "citations": current, "output": current && m.StructuredOutput,
			"compaction": current && m.CompactOnDemand, "threshold": m.ID == "claude-haiku-5-5",
		} {
			if got := regexp.MustCompile(`(?m)^ok +` + m.ID + ` +` + name).MatchString(out); got != want {
				t.Errorf("%s on %s: passed is %v, want %v", name, m.ID, got, want)
			}
		}
	}
}

func TestRunningOutOfCapIsNeitherAPassNorAFailure(t *testing.T) {
	skipIfShort(t)
	spendthrift := func(r *claudetest.Request) claudetest.Reply { return claude(r).UseAllTokens() }
	for _, tt := range []struct {
		model string
		reply func(*claudetest.Request) claudetest.Reply
		// most is too little for the whole suite.
		most float64
	}{{models.Default, claude, 0.6}, {models.Default, spendthrift, 1.8}, {"claude-haiku-4-5", claude, 0.12}} {
		for i := range 12 {
			maxCost, srv := tt.most*float64(i+1)/12, serve(t, tt.reply)
			out, err := runOn(t.Context(), srv, maxCost, tt.model)
			if err == nil || !strings.Contains(out, "raise -max-cost") || !strings.Contains(out, " 0 failed") || srv.Bill().Dollars > maxCost {
				t.Errorf("with $%g, the bill is $%g and the error %v:\n%s", maxCost, srv.Bill().Dollars, err, out)
			}
		}
	}
}

// A fault is a way for the API to misbehave. Each field can be empty.
type fault struct {
	// reply changes what Claude says.
	reply func(*claudetest.Request, claudetest.Reply) claudetest.Reply
	// request and response are a pattern and its replacement in the bytes that cross.
	request, response [2]string
	failCompactions   bool
	rules             claudetest.Rules
}

func (f fault) serve(t *testing.T) (url string) {
	srv := serve(t, func(r *claudetest.Request) claudetest.Reply {
		if f.reply == nil {
			return claude(r)
		}
		return f.reply(r, claude(r))
	})
	srv.SetRules(f.rules)
	for i := 0; f.failCompactions && i < 10; i++ {
		srv.FailNextCompaction(http.StatusOK)
	}
	edit := func(body []byte, e [2]string) string {
		if e[0] == "" {
			return string(body)
		}
		return regexp.MustCompile(e[0]).ReplaceAllString(string(body), e[1])
	}
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		edited := httptest.NewRequest(r.Method, r.URL.String(), strings.NewReader(edit(body, f.request)))
		edited.Header = r.Header
		answer := httptest.NewRecorder()
		srv.ServeHTTP(answer, edited)
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, edit(answer.Body.Bytes(), f.response))
	}))
	t.Cleanup(gateway.Close)
	return gateway.URL
}

// thenSays gives another reply at every turn but the first.
func thenSays(blocks ...claudetest.Block) fault {
	return fault{reply: func(r *claudetest.Request, usual claudetest.Reply) claudetest.Reply {
		if r.Turn() > 0 {
			return claudetest.Turn(blocks...)
		}
		return usual
	}}
}

func thinksOnlyAt(effort string) fault {
	return fault{reply: func(r *claudetest.Request, usual claudetest.Reply) claudetest.Reply {
		if r.Effort != effort {
			usual.Blocks = usual.Blocks[1:]
		}
		return usual
	}}
}

func missesOn(message string) fault {
	return fault{reply: func(r *claudetest.Request, usual claudetest.Reply) claudetest.Reply {
		if strings.Contains(r.LastText(), message) {
			return usual.MissCache("unavailable")
		}
		return usual
	}}
}

func TestEachCaseCatchesItsFaults(t *testing.T) {
	skipIfShort(t)
	proseFirst := fault{reply: func(r *claudetest.Request, usual claudetest.Reply) claudetest.Reply {
		if r.Turn() == 1 {
			return claudetest.Say("The order is paid.")
		}
		return usual
	}}
	for _, tt := range []struct {
		name, model string
		fault       fault
		want        verdict
		why         string
	}{
		{"thinking", "", fault{request: [2]string{`"signature":"`, `"signature":"x`}}, failed, "Invalid `signature`"},
		{"thinking", "", fault{request: [2]string{`"summarized"`, `"omitted"`}}, failed, "none came"},
		{"thinking", "", fault{response: [2]string{`"thinking_tokens"`, `"renamed"`}}, failed, "no thinking tokens"},
		{"thinking", "claude-haiku-4-5", fault{request: [2]string{`"thinking":\{[^}]*\}`, `"thinking":{"type":"disabled"}`}}, failed, "did not open with thinking"},
		{"thinking", "", thenSays(claudetest.Text("I give up.")), failed, "the answer lacks"},
		{"thinking", "", thinksOnlyAt("max"), passed, ""},
		{"thinking", "", thinksOnlyAt("never"), notRun, "no thinking came"},
		{"caching", "", missesOn("day 3?"), failed, "the second message read 0"},
		{"caching", "", fault{request: [2]string{`(\?"),"cache_control":\{[^}]*\}`, `$1`}}, failed, "the second message read 4"},
		{"caching", "", missesOn("day 4?"), failed, "a second run read 0"},
		{"citations", "", thenSays(claudetest.Text(codeWord)), failed, "not cited"},
		{"citations", "", thenSays(claudetest.Cite(codeWord, "north gate")), failed, "not cited"},
		{"citations", "", thenSays(claudetest.ForgeCitation(codeWord, handbook.Location, "It is "+codeWord)), failed, "not from the handbook"},
		{"citations", "", thenSays(claudetest.ForgeCitation(codeWord, "other.md", codeWord)), failed, "not from the handbook"},
		{"output", "", proseFirst, failed, "not JSON"},
		{"output", "", thenSays(claudetest.Text(`{"status":"lost"}`)), failed, "does not match"},
		{"output", "", thenSays(claudetest.Text(strings.Replace(rightOrder, "12", "21", 1))), failed, "not the order"},
		{"compaction", "", fault{failCompactions: true}, failed, "no summary"},
		{"compaction", "", fault{request: [2]string{`"summarize"`, `"other"`}}, failed, "400"},
		{"compaction", "", fault{request: [2]string{`"Summary of`, `"A summary of`}}, failed, "400"},
		{"compaction", "", thenSays(claudetest.Text("I forget.")), failed, "the answer lacks"},
		{"threshold", "", fault{failCompactions: true}, failed, "no summary"},
		{"threshold", "", fault{request: [2]string{`"value":50000`, `"value":500000`}}, failed, "no summary"},
		{"threshold", "", thenSays(claudetest.Text(`{"text":"I forget."}`)), failed, "the answer lacks"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			client, err := shirabe.NewClient(connect(tt.fault.serve(t)))
			if err != nil {
				t.Fatal(err)
			}
			if tt.model == "" {
				tt.model = models.Default
			}
			m, _ := models.Lookup(tt.model)
			s := &suite{client: client, maxCost: defaultCap, budget: shirabe.NewBudget(defaultCap)}
			c := cases[slices.IndexFunc(cases, func(c liveCase) bool { return c.name == tt.name })]
			if got, why := s.try(t.Context(), c, m); got != tt.want || !strings.Contains(why, tt.why) {
				t.Errorf("got %s, %q; want %s, %q", got, why, tt.want, tt.why)
			}
		})
	}
}

func TestNothingIsSentUnlessAskedFor(t *testing.T) {
	srv := serve(t, claude)
	for _, tt := range []struct {
		env     map[string]string
		maxCost float64
		models  string
		want    string
	}{
		{map[string]string{"ANTHROPIC_API_KEY": "test-key"}, 5, "", "set SHIRABE_LIVE=1"},
		{map[string]string{"SHIRABE_LIVE": "0"}, 5, "", "set SHIRABE_LIVE=1"},
		{map[string]string{"SHIRABE_LIVE": "1", "CI": "true"}, 5, "", "does not run in CI"},
		{map[string]string{"SHIRABE_LIVE": "1"}, 0, "", "above zero"},
		{map[string]string{"SHIRABE_LIVE": "1"}, 5, models.Default + ",sonet", `no model "sonet"`},
	} {
		err := run(t.Context(), io.Discard, func(name string) string { return tt.env[name] }, options{maxCost: tt.maxCost, models: tt.models, client: connect(srv.URL)})
		if err == nil || !strings.Contains(err.Error(), tt.want) || len(srv.Requests()) > 0 {
			t.Errorf("%+v gave %v after %d requests", tt, err, len(srv.Requests()))
		}
	}
}

func TestTheSuiteHaltsWhenGoingOnIsPointless(t *testing.T) {
	wrongKey, closed := serve(t, claude), serve(t, claude)
	wrongKey.RequireKey("another")
	closed.Close()
	interrupted, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("interrupt"))
	total := len(cases) + len(assumptions)
	for _, tt := range []struct {
		ctx  context.Context
		srv  *claudetest.Server
		want string
	}{
		{t.Context(), wrongKey, fmt.Sprintf("0 passed, 1 failed, %d not run", total-1)},
		{t.Context(), closed, fmt.Sprintf("0 passed, 1 failed, %d not run", total-1)},
		{interrupted, serve(t, claude), fmt.Sprintf("0 passed, 0 failed, %d not run", total)},
	} {
		if out, err := runOn(tt.ctx, tt.srv, defaultCap, models.Default); err == nil || !strings.Contains(out, tt.want) {
			t.Errorf("want %s; got %v:\n%s", tt.want, err, out)
		}
	}
}
