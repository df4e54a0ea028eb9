package eval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestGrade(t *testing.T) {
	made := []shirabe.ToolCall{{Name: "search", Input: []byte(`{"q":"a","n":3}`)}, {Name: "pay", Input: []byte(`{"yen":100}`)}}
	for _, tt := range []struct {
		c    Case
		text string
		pass bool
	}{
		{Case{Label: "Card lost"}, " ｃａｒｄ  LOST\n", true},
		{Case{Label: "card"}, "card lost", false},
		{Case{Text: []string{"42", "経費"}}, "経費は４２円。", true},
		{Case{Text: []string{"42"}}, "It is 42.", true},
		{Case{Text: []string{"42"}}, "142, 42.5, 1.42 or 42,000", false},
		{Case{Text: []string{"no"}}, "I know nothing", false},
		{Case{ToolCalls: []Call{{Name: "search", Input: []byte(`{"n":3.0}`)}, {Name: "pay"}}}, "", true},
		{Case{ToolCalls: []Call{{Name: "pay"}, {Name: "search"}}}, "", false},
		{Case{ToolCalls: []Call{{Name: "pay", Input: []byte(`{"yen":1000}`)}}}, "", false},
		{Case{ToolCalls: []Call{}}, "", false},
	} {
		if fault := tt.c.grade(Answer{Text: tt.text, ToolCalls: made}); (fault == "") != tt.pass {
			t.Errorf("%+v on %q: got %q, want pass %v", tt.c, tt.text, fault, tt.pass)
		}
	}
}

func TestStatistics(t *testing.T) {

	if _, low, high := wilson(81, 263); fmt.Sprintf("%.4f %.4f", low, high) != "0.2553 0.3662" {
		t.Errorf("the interval is %v to %v", low, high)
	}
	wins := []bool{true, true, true, true, true, false, true}
	losses := []bool{false, false, false, false, false, true, true}
	if p := signTest(wins, losses); fmt.Sprintf("%.6f", p) != "0.109375" { // 7/64
		t.Errorf("p is %v", p)
	}
}

func TestReadFile(t *testing.T) {
	for name, tt := range map[string]struct{ content, want string }{
		"cases.jsonl": {`{"id":"a","input":"6*7?","text":"42","tool_calls":["calculate"]}` + "\n\n" + `{"input":"Hi","text":["x","y"],"tool_calls":[]}`,
			"[{a 6*7?  [42] [{calculate []}]} {line 3 Hi  [x y] []}]"},
		"sheet.csv":      {"\ufeffExport\r\n\r\nText;Label;confidence;error\r\nlost it;card;0.9;\r\nfailed;;;timeout\r\n", "[{line 4 lost it card [] []}]"},
		"nothing.jsonl":  {`{"input":"a","label":"b"}` + "\n" + `{"input":"Hi","_note":"x"}`, "line 2: case line 2 expects nothing"},
		"misspelt.jsonl": {`{"input":"Hi","text":"a","tool_call":["x"]}`, `"tool_call" is not one of`},
		"misspelt.csv":   {"input,text,lable\nHi,a,b\n", `"lable" is not one of`},
		"calls.jsonl":    {`{"input":"Hi","tool_calls":[{"tool":"x"}]}`, "tool_calls must be a list"},
		"column.csv":     {"question,label\nq,a\n", "--column"},
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(tt.content), 0o600); err != nil {
			t.Fatal(err)
		}
		cases, err := ReadFile(t.Context(), path, ReadOptions{})
		got := fmt.Sprint(cases)
		if errors.Is(err, shirabe.ErrInvalid) {
			got = err.Error()
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, tt.want)
		}
	}
}

// evaluate runs 40 cases on three models, from the cheapest to the dearest.
func evaluate(t *testing.T, maxCost float64, reply func(model string, n int) claudetest.Reply) (*Report, *claudetest.Server, error) {
	srv := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		n, _ := strconv.Atoi(r.Task())
		return reply(r.Model, n)
	})
	t.Cleanup(srv.Close)
	cfg := Config{MaxCost: maxCost, Subject: func(s Setting) (Subject, error) {
		a, err := shirabe.New(shirabe.Config{Model: s.Model, Effort: s.Effort, MaxTokens: 1024, BaseURL: srv.URL, APIKey: "dummy"})
		return Agent(a), err
	}}
	for _, model := range []string{"claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"} {
		cfg.Settings = append(cfg.Settings, Setting{Model: model, Effort: shirabe.EffortLow})
	}
	for n := range 40 {
		cfg.Cases = append(cfg.Cases, Case{Name: fmt.Sprint(n), Input: fmt.Sprint(n), Label: "yes"})
	}
	report, err := Run(t.Context(), cfg)
	return report, srv, err
}

func TestRecommendsTheCheapestThatIsAsGood(t *testing.T) {
	wrong := map[string]int{"claude-haiku-5-5": 12, "claude-sonnet-5-6": 1}
	report, srv, err := evaluate(t, 0, func(model string, n int) claudetest.Reply {
		switch {
		case n == 39 && model == "claude-opus-5-6":
			return claudetest.Fail(500)
		case n == 0 && model == "claude-haiku-5-5":
			return claudetest.Refuse("cyber")
		case n < wrong[model]:
			return claudetest.Say("no")
		}
		return claudetest.Turn(claudetest.Thinking(strings.Repeat("word", 50)), claudetest.Text("yes"))
	})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(report.Compared, len(report.Errors), report.Rows[0].Passed, report.Rows[1].Passed, report.Rows[2].Passed, report.Best.Model, report.Recommended.Model)
	if want := "39 1 27 38 39 claude-opus-5-6 claude-sonnet-5-6\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if fmt.Sprintf("%.9f", report.Cost) != fmt.Sprintf("%.9f", srv.Bill().Dollars) || report.Rows[2].ThinkingTokens < 50 {
		t.Errorf("$%v for a bill of $%v, and the last row is %+v", report.Cost, srv.Bill().Dollars, report.Rows[2])
	}
}

func TestStopsEarly(t *testing.T) {
	report, srv, err := evaluate(t, 0.3, func(string, int) claudetest.Reply { return claudetest.Say("yes").UseAllTokens() })
	if !errors.Is(err, shirabe.ErrMaxCost) || srv.Bill().Dollars > 0.3 || report.Compared == 0 || report.Compared > 10 || report.Rows[2].Passed != report.Compared {
		t.Errorf("at the cap: %v, $%v, %+v", err, srv.Bill().Dollars, report)
	}
	_, srv, err = evaluate(t, 0, func(string, int) claudetest.Reply { return claudetest.Fail(401) })
	if err == nil || len(srv.Requests()) > defaultWorkers {
		t.Errorf("with a wrong key: %v after %d requests", err, len(srv.Requests()))
	}
}
