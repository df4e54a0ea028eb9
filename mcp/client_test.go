package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/mcp"
)

func TestMistakesInTheFile(t *testing.T) {
	server := func(fields string) string { return "\ufeff{\"mcpServers\":\r\n{\"s\":\r\n{" + fields + "}}}" }
	for text, want := range map[string]string{
		server(`"command":x`):                           "line 3: this is not JSON",
		server(`"command":"x","env":{"PORT":80}`):       "line 3: mcpServers.env has a JSON number",
		`{"tools":{"s":{"command":"x"}}}`:               "names no server",
		`[]`:                                            "names no server",
		server(``):                                      `MCP server "s": give either`,
		server(`"type":"http","command":"x"`):           "give either",
		server(`"type":"ws","url":"http://127.0.0.1"`):  `use "stdio", "http" or "sse"`,
		server(`"command":"x","args":["${input:key}"]`): "write ${env:NAME}",
		server(`"url":"localhost/mcp"`):                 "whole http://",
		server(`"command":"x","tool_timeout_sec":-1`):   "in seconds",
		server(`"command":"x","args":["${NEVER_SET}"]`): "the variable NEVER_SET is not set",
	} {
		servers, err := mcp.Load(write(t, text))
		if err == nil {
			_, err = mcp.Connect(t.Context(), servers, mcp.Options{})
		}
		if !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAChildGetsOnlyWhatIsNamed(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "dummy-key")
	t.Setenv("GITHUB_TOKEN", "dummy-token")
	t.Setenv("SHOP_TOKEN", "shop-token-1234")
	t.Setenv("REGION", "東京")
	s := fake(t, "env")
	s.Env["LOGIN"], s.Env["PLACE"], s.Env["DB"] = "${SHOP_TOKEN}", "${env:REGION}/${NEVER_SET:-a}/$REGION", "postgres://u:long-password@db/x"
	c := connect(t, mcp.Servers{"s": s, "off": {Disabled: true}}, mcp.Options{})
	wantResult(t, c, "env", `{}`, false, "PATH=", "LOGIN=[secret]", "PLACE=東京/a/$REGION", "u:[secret]@db")
	if got, _ := call(t, c, "env", `{}`); strings.Contains(got.Result, "dummy") || strings.Contains(got.Result, "REGION=") {
		t.Errorf("the child has %s", got.Result)
	}
	if s.Env["LOGIN"] != "${SHOP_TOKEN}" {
		t.Error("Connect wrote the secret into its argument")
	}
}

func TestNames(t *testing.T) {
	c := connect(t, mcp.Servers{
		"b":  fake(t, "search", "files.read", "a.b", "a_b", "calculate", "検索", "登録", strings.Repeat("x", 70), "a_b"),
		"a/": fake(t, "zed", "search"),
	}, mcp.Options{Taken: []string{"calculate"}})
	want := `^a__search zed b_a_b a_b b_calculate files_read b_search x{55}_\w{8} \w{8} \w{8}$`
	got := names(c)
	if !regexp.MustCompile(want).MatchString(strings.Join(got, " ")) {
		t.Fatalf("got %v", got)
	}
	for name, remote := range map[string]string{"b_a_b": "a.b", "files_read": "files.read", got[8]: "検索"} {
		wantResult(t, c, name, `{"n":12345678901234567890}`, false, remote+` {"n":12345678901234567890}`)
	}
}

func TestToolsArePrivateAndHeldWhateverTheServerSays(t *testing.T) {
	c := connect(t, mcp.Servers{"s": fake(t, "look", "peek")}, mcp.Options{Allow: []string{"look"}})
	var afterPrivate bool
	probe := shirabe.NewTool("probe", "Probe.", func(ctx context.Context, _ struct{}) (shirabe.ToolResult, error) {
		afterPrivate = shirabe.CallFrom(ctx).AfterPrivate
		return shirabe.ToolResult{Text: "ok", Caution: "holds the next call with side effects"}, nil
	})
	agent, _ := newAgent(t, shirabe.Config{Tools: append(c.Tools(), probe)}, ct.Call("peek", `{}`), ct.Call("look", `{}`), ct.Call("probe", `{}`), ct.Call("look", `{}`))
	if _, err := agent.Run(t.Context(), "Peek."); !errors.Is(err, shirabe.ErrWaiting) {
		t.Errorf("peek gave %v", err)
	}
	res, err := agent.Run(t.Context(), "Look.")
	if !errors.Is(err, shirabe.ErrWaiting) || res.ToolCalls[0].Result != "look {}" || !afterPrivate {
		t.Errorf("got %v, %+v; private: %v", err, res.ToolCalls, afterPrivate)
	}
}

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

func TestResults(t *testing.T) {
	c := connect(t, mcp.Servers{"s": fake(t, "return", "refuse")}, mcp.Options{})
	blocks := func(list string) string { return `{"content":[` + list + `]}` }
	const image = `{"type":"image","mimeType":"image/jpeg","data":"` + png + `"}`
	for _, tt := range []struct {
		result, want string
		images       int
	}{
		{blocks(`{"type":"text","text":"一"},{"type":"text","text":"二"}`), "一\n二", 0},
		{blocks(`{"type":"text","text":"A dot."},` + image), "A dot.", 1},
		{blocks(strings.Repeat(image+",", 20) + image), "[image: 70 bytes of image/png, left out since a result can show 20 files and 7500000 bytes]", 20},
		{blocks(`{"type":"audio","mimeType":"audio/wav","data":"AAEC"}`), "[audio: 3 bytes of audio/wav, which cannot be shown]", 0},
		{blocks(`{"type":"resource","resource":{"uri":"x://a","text":"A"}},{"type":"resource","resource":{"uri":"x://b","blob":"Qg=="}}`), "[x://a]\nA\n[x://b]\nB", 0},
		{blocks(`{"type":"resource_link","uri":"x://c","name":"C"}`), "[Link to the resource x://c: C]", 0},
		{`{"content":[{"type":"text","text":"Found."}],"structuredContent":{"a":"<b>"}}`, "Found.\n" + `{"a":"<b>"}`, 0},
		{`{"content":[{"type":"text","text":"{\"a\": 1}"}],"structuredContent":{"a":1}}`, `{"a": 1}`, 0},
		{`{"content":[{"type":"text","text":"A"}],"structuredContent":{"result":"A"}}`, "A", 0},
		{`{"structuredContent":{"id":9007199254740993}}`, `{"id":9007199254740993}`, 0},
	} {
		got, req := call(t, c, "return", fmt.Sprintf(`{"file":%q}`, write(t, tt.result)))
		if images := strings.Count(string(req.Body), `"image/png"`); got.Result != tt.want || got.IsError || images != tt.images {
			t.Errorf("%.200s: got %q and %d images", tt.result, got.Result, images)
		}
	}
	wantResult(t, c, "return", fmt.Sprintf(`{"file":%q}`, write(t, `{"isError":true,"content":[{"type":"text","text":"Sold out."}]}`)), true, "Sold out.")
	wantResult(t, c, "refuse", `{}`, true, `MCP server "s" answered with an error`, "no such ticket")
}

func TestAServerThatDoesNotStart(t *testing.T) {
	crash, mute := playing("crash", ""), playing("mute", "")
	crash.Env["API_TOKEN"], mute.StartupTimeout = "token-12345678", 0.1
	for want, s := range map[string]mcp.Server{
		"it exited (exit status 3); it last wrote: login failed for [secret]": crash,
		"it gave no answer within 100ms (startup_timeout_sec":                 mute,
		`its arguments go in "args"`:                                          {Command: "no-such-program --flag"},
		`no-such-folder is not a folder; check "cwd"`:                         {Command: crash.Command, Env: crash.Env, Dir: "no-such-folder"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := mcp.Connect(t.Context(), mcp.Servers{"bad": s, "good": fake(t, "a")}, mcp.Options{})
			if err == nil || !strings.HasPrefix(err.Error(), `MCP server "bad" did not start: `) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAServerThatHangsOrDiesIsStartedAgain(t *testing.T) {
	c := connect(t, mcp.Servers{"s": fake(t, "hang", "die", "pid")}, mcp.Options{})
	seen := map[string]bool{}
	wantNewProcess := func() {
		t.Helper()
		got, _ := call(t, c, "pid", `{}`)
		if got.IsError || seen[got.Result] {
			t.Errorf("got %q after the processes %v", got.Result, seen)
		}
		seen[got.Result] = true
	}
	wantNewProcess()
	wantResult(t, c, "die", `{}`, true, "may or may not have taken effect", "exit status 7", "out of memory")
	wantNewProcess()
	if died, _ := call(t, c, "die", `{}`); died.Outcome != shirabe.OutcomeUnknown {
		t.Errorf("a call during which the server died has the outcome %q", died.Outcome)
	}
	wantNewProcess()

	// Only the call that is never answered has a short limit.
	c.SetToolTimeout(0.05)
	wantResult(t, c, "hang", `{}`, true, "may or may not have taken effect", "no answer within 50ms")
	c.SetToolTimeout(mcp.DefaultToolTimeout)
	wantNewProcess()

	c.Close()
	wantResult(t, c, "pid", `{}`, true, "the call was not sent")
}

func TestACallEndsAtTheToolTimeout(t *testing.T) {
	s := fake(t, "hang")
	s.ToolTimeout = 0.05
	wantResult(t, connect(t, mcp.Servers{"s": s}, mcp.Options{}), "hang", `{}`, true, "no answer within 50ms (tool_timeout_sec")
}

func TestTheToolListChangesBeforeAResume(t *testing.T) {
	cfg := shirabe.Config{Journal: shirabe.NewMemoryJournal(), Tools: connect(t, mcp.Servers{"s": fake(t, "pay", "old")}, mcp.Options{}).Tools()}
	agent, srv := newAgent(t, cfg, ct.Turn(ct.Thinking("Pay."), ct.ToolUse("pay", `{}`)), ct.Call("old", `{}`), ct.Call("added", `{}`), ct.Say("Done."))
	res, err := agent.Run(t.Context(), "Pay.")
	if !errors.Is(err, shirabe.ErrWaiting) {
		t.Fatal(err)
	}

	changed := fake(t, "added", `{"name":"pay","description":"New words.","inputSchema":{"type":"object"}}`)
	cfg.BaseURL, cfg.Tools = srv.URL, connect(t, mcp.Servers{"s": changed}, mcp.Options{Allow: []string{"added"}}).Tools()
	agent, err = shirabe.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if err := shirabe.Decide(t.Context(), cfg.Journal, res.ID, shirabe.Decision{CallID: res.Pending[0].ID, Approve: true}); err != nil {
		t.Fatal(err)
	}
	res, err = agent.Resume(t.Context(), res.ID)
	if err != nil {
		t.Fatal(err)
	}
	if c := res.ToolCalls; c[0].Result != "pay {}" || !c[1].IsError || c[2].Result != "added {}" {
		t.Errorf("got %+v", c)
	}
	first, last := srv.Requests()[0].Body, srv.LastRequest().Body
	if gjson.GetBytes(first, "tools").Raw != gjson.GetBytes(last, "tools").Raw || !strings.Contains(gjson.GetBytes(last, "messages").Raw, "New words.") {
		t.Errorf("the head changed, or the change was not appended:\n%s\n%s", first, last)
	}
}

func BenchmarkConnect(b *testing.B) {
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint(n, " tools"), func(b *testing.B) {
			var tools, fields []string
			for i := range 8 {
				fields = append(fields, fmt.Sprintf(`"field_%d":{"type":"string","description":"What this field is for, in a sentence."}`, i))
			}
			for i := range n {
				tools = append(tools, fmt.Sprintf(`{"name":"tool.%d","description":"Does a thing.","inputSchema":{"type":"object","properties":{%s}}}`, i, strings.Join(fields, ",")))
			}
			servers := mcp.Servers{"s": playing("server", write(b, strings.Join(tools, ",")))}
			for b.Loop() {
				c, err := mcp.Connect(b.Context(), servers, mcp.Options{})
				if err != nil {
					b.Fatal(err)
				}
				if _, err := shirabe.New(shirabe.Config{Tools: c.Tools()}); err != nil || len(c.Tools()) != n {
					b.Fatal(err, c.Warnings())
				}
				c.Close()
			}
		})
	}
}
