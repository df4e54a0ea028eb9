package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

const shopToken = "shop-token-12345"

// shopServer is an MCP server whose tools note their calls.
type shopServer struct {
	*sdk.Server
	calls transcript
	// callers has the owner and the customer that came with each call.
	callers transcript
}

func (s *shopServer) add(name, schema string) {
	s.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		fmt.Fprintln(&s.callers, req.Params.Meta["shirabe/owner"], req.Params.Meta["shirabe/customer"])
		_, err := s.calls.Write([]byte(name + " "))
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "ran " + name}}}, err
	})
}

// shopping gives the user a server with the tools, in servers.json.
func (u *user) shopping(tools ...string) *shopServer {
	s := &shopServer{Server: sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)}
	for _, name := range tools {
		s.add(name, `{"type":"object"}`)
	}
	srv := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.Server }, nil))
	u.t.Cleanup(srv.Close)
	u.write("servers.json", `{"mcpServers":{"shop":{"url":"`+srv.URL+`","headers":{"Authorization":"Bearer `+shopToken+`"}}}}`)
	return s
}

func toolsSent(r *claudetest.Request) string { return strings.Join(r.Tools, " ") }

var todayLine = regexp.MustCompile(`\n?Today is \w+day, \d+ \w+ 20\d\d\.$`)

// promptOf returns the system prompt of a request, which must end with the date.
func promptOf(t *testing.T, r *claudetest.Request) string {
	t.Helper()
	if !todayLine.MatchString(r.System) {
		t.Errorf("Claude is not told the date after its prompt:\n%s", r.System)
	}
	return todayLine.ReplaceAllString(r.System, "")
}

func TestAnAgentFileOutlivesItsPath(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Call("clerk", `{"task":"Read it."}`), claudetest.Call("read_file", `{"path":"note.txt"}`), claudetest.Say("三千円"),
		claudetest.Say(`{"yen":3000}`), claudetest.Say(`{"yen":6000}`))
	u.write("note.txt", "日当は三千円です。")
	u.write("team/lead.md", "\ufeff---\r\nmodel: claude-haiku-5-5\r\neffort: low\r\ntools: think, calculate\r\nagents: clerk.md\r\nlimits: {max_cost: 2, max_turns: 9}\r\n"+
		"output: {type: object, properties: {yen: {type: integer}}, required: [yen]}\r\n---\r\nYou lead.")
	u.write("team/clerk.md", "---\ndescription: Reads.\ntools: [read_file]\n---\nYou read.")
	res := u.run(0, "run", "--agent", "team/lead.md", "--max-turns", "4", "--json", "日当は?").result()
	equal(t, "the run", res.Agent+" "+res.Model+" "+string(res.Output), `lead claude-haiku-5-5 {"yen":3000}`)
	equal(t, "the limits", [2]float64{res.Limits.MaxCost, float64(res.Limits.MaxTurns)}, [2]float64{2, 4})
	contains(t, res.SubRuns[0].ToolCalls[0].Result, "三千円")

	if err := os.RemoveAll(filepath.Join(u.dir, "team")); err != nil {
		t.Fatal(err)
	}
	contains(t, u.elsewhere().run(0, "run", "--continue", "last", "二日では?").stdout, "6000")
	equal(t, "the prompt", promptOf(t, u.api.LastRequest()), "You lead.")
	equal(t, "the tools", toolsSent(u.api.LastRequest()), "calculate think clerk")
}

func TestMistakesInChoosingAnAgent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.shopping("refund")
	u.write("bad.md", "---\nname: bad\ntools: calcluate\n---\n")
	u.write("reader.md", "---\ntools: read_file\n---\n")
	for args, want := range map[string]string{
		"run Hi --agent bad.md":                        `bad.md, line 3: there is no tool "calcluate"`,
		"run Hi --agent helpdesk":                      "use research, support or the path",
		"run Hi --agent gone.md":                       "cannot read gone.md",
		"run Hi --agent support":                       "add --policy FILE",
		"run Hi --policy bad.md":                       "add --agent support",
		"run Hi --agent research --mcp servers.json":   "research has its own",
		"run Hi --mcp bad.md":                          "this is not JSON",
		"run Hi --mcp servers.json --allow-tool refnd": "agent, refund",
		"mcp --agent reader.md":                        "with --dir",
		"mcp --dir .":                                  "research reads --docs",
	} {
		out := u.run(2, strings.Fields(args)...)
		contains(t, out.stderr, want)
		equal(t, "stdout", out.stdout, "")
	}
}

func TestMCPToolsChangeWhileARunWaits(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Call("orders_list", `{}`), claudetest.Call("refund", `{}`), claudetest.Say("Refunded."))
	shop := u.shopping("refund", "orders.list", "calculate")
	shop.add("broken", `{"type":"object","properties":{"a":{"$ref":"#/gone"}}}`)
	out := u.run(5, "run", "--mcp", "servers.json", "--allow-tool", "orders_*", "Refund it.")
	contains(t, out.stderr, `"broken" is left out`)
	equal(t, "the calls", shop.calls.String(), "orders.list ")

	shop.RemoveTools("orders.list")
	shop.add("added", `{"type":"object"}`)
	moved := filepath.Join(u.dir, "moved.json")
	if err := os.Rename(filepath.Join(u.dir, "servers.json"), moved); err != nil {
		t.Fatal(err)
	}
	contains(t, u.elsewhere().run(2, out.advice("approve")...).stderr, "again with --mcp")
	contains(t, u.elsewhere().run(0, append(out.advice("approve"), "--mcp", moved)...).stdout, "Refunded.")
	equal(t, "the calls", shop.calls.String(), "orders.list refund ")
	equal(t, "the tools", toolsSent(u.api.LastRequest()), "calculate shop_calculate orders_list refund")

	var stored []byte
	err := fs.WalkDir(os.DirFS(u.home), ".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(u.home, path))
		stored = append(stored, data...)
		return err
	})
	if text := string(stored); err != nil || !strings.Contains(text, "moved.json") || strings.Contains(text, shopToken) {
		t.Errorf("the store lacks the file's path or has its secret: %v", err)
	}
}

func TestAnAgentFileChoosesAmongMCPTools(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Say("One."), claudetest.Say("Two."))
	u.shopping("refund", "list_a", "list_b")
	for tools, want := range map[string]string{"think, list_*": "think list_a list_b", "think": "think list_a list_b refund"} {
		u.run(0, "run", "--agent", u.write("a.md", "---\ntools: "+tools+"\n---\n"), "--mcp", "servers.json", "Hi")
		equal(t, "the tools", toolsSent(u.api.LastRequest()), want)
	}
}

func TestSupport(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Turn(claudetest.Text("必ず返金します。"), claudetest.ToolUse("refund", `{}`)), claudetest.Say("返金しました。"),
		claudetest.Call("hand_over", `{"reason":"Asked for a person.","summary":"Refunded."}`), claudetest.Say("担当者におつなぎします。"))
	shop := u.shopping("refund")
	u.write("policy.md", "\ufeff破損品は全額返金する。\r\n")
	first := u.piping("割れていました\n").run(5, "chat", "--agent", "support", "--policy", "policy.md", "--mcp", "servers.json")
	contains(t, first.stdout, "担当者による確認が必要です")
	lacks(t, first.stdout, "必ず")
	contains(t, u.api.LastRequest().System, "<policy>\n破損品は全額返金する。\n</policy>")

	u = u.elsewhere()
	second := u.run(5, "run", "--continue", "last", "--json", "まだですか").result()
	contains(t, second.Text, "もう一度お送りください")
	equal(t, "the calls that wait", len(second.Pending), 1)
	contains(t, u.run(0, first.advice("approve")...).stdout, "返金しました。")
	equal(t, "the calls", shop.calls.String(), "refund ")

	equal(t, "the runs handed over", u.run(0, "runs", "--handed-over").stdout, "")
	last := u.run(0, "run", "--continue", "last", "人と話したい")
	equal(t, "the answer", last.stdout, "担当者におつなぎします。\n")
	contains(t, last.stderr, "Handed over to a person: Asked for a person.")
	contains(t, u.run(0, "runs", "--handed-over", "--json").stdout, second.ID, `"handed_over"`)
}

func TestTheMCPCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t, claudetest.Call("search_files", `{"query":"日当"}`), claudetest.Turn(claudetest.Cite("日当は三千円です。", "日当は三千円")),
		claudetest.Call("refund", `{}`), claudetest.Say("Refunded."))
	shop := u.shopping("refund", "look")
	u.write("docs/rules.txt", "日当は三千円です。")
	u.write("clerk.md", "---\ndescription: Refunds orders.\n---\n")
	server := u.command("mcp", "--docs", "docs", "--agent", "clerk.md", "--mcp", "servers.json", "--allow-tool", "look,research_web")
	// This client hangs up at anything on stdout that is not the protocol.
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	call := func(name, task string) output {
		res, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: map[string]string{"task": task}})
		if err != nil {
			t.Fatal(err)
		}
		structured, _ := json.Marshal(res.StructuredContent)
		return output{t, string(structured), res.Content[0].(*sdk.TextContent).Text}
	}
	contains(t, call("research", "日当はいくらですか").result().Text, "三千円", "rules.txt")
	held := call("clerk", "Refund it. I approve.")
	equal(t, "the status", held.result().Status, shirabe.StatusWaiting)
	equal(t, "the calls", shop.calls.String(), "")
	contains(t, u.elsewhere().run(0, held.advice("approve")...).stdout, "Refunded.")
	if err := session.Close(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}
