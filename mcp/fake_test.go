package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/mcp"
)

// lifetime is how long a stand-in lasts if nothing ends it.
const lifetime = 2 * time.Minute

// TestMain lets the test binary stand in for the programs on the other side.
func TestMain(m *testing.M) {
	switch role := os.Getenv("MCP_TEST_ROLE"); role {
	case "":
		os.Exit(m.Run())
	case "agents":
		if err := mcp.Serve(context.Background(), os.Stdin, os.Stdout, offers(os.Getenv("CLAUDE_URL"), nil)...); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case "client":
		if _, err := mcp.Connect(context.Background(), mcp.Servers{"s": playing("stubborn", "")}, mcp.Options{}); err == nil {
			fmt.Println("connected")
			time.Sleep(lifetime)
		}
	case "crash":
		fmt.Fprintln(os.Stderr, "login failed for", os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "mute":
		time.Sleep(lifetime)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		_ = os.WriteFile("server.pid", fmt.Append(nil, os.Getpid()), 0o600)
		fakeServer()
		time.Sleep(lifetime)
	default:
		fakeServer()
	}
	syscall.Exit(0) // the race detector would linger for a second
}

// fakeServer is written by hand, since the SDK refuses to list a bad tool. Its
// tools, a page to a line, are in the file that its argument names.
func fakeServer() {
	fmt.Println("Starting the server...\n{\"level\":\"info\"}")
	list, _ := os.ReadFile(os.Args[1])
	pages := strings.Split(string(list), "\n")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		req := gjson.Parse(lines.Text())
		answer := func(key, value string) {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%q:%s}`+"\r\n", req.Get("id").Raw, key, value)
		}
		text := func(s string) {
			quoted, _ := json.Marshal(s)
			answer("result", `{"content":[{"type":"text","text":`+string(quoted)+`}]}`)
		}
		switch req.Get("method").Str + req.Get("params.name").Str {
		case "initialize":
			answer("result", `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`)
		case "tools/list":
			page, next := int(req.Get("params.cursor").Int()), ""
			if page+1 < len(pages) {
				next = fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
			}
			answer("result", `{"tools":[`+pages[page]+`]`+next+`}`)
		case "tools/callenv":
			text(strings.Join(os.Environ(), "\n"))
		case "tools/callreturn":
			result, _ := os.ReadFile(req.Get("params.arguments.file").Str)
			answer("result", string(result))
		case "tools/callrefuse":
			answer("error", `{"code":-32602,"message":"no such ticket"}`)
		case "tools/callpid":
			text(fmt.Sprint(os.Getpid()))
		case "tools/callhang":
		case "tools/calldie":
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(7)
		case "tools/callspawn":
			child := exec.Command(os.Args[0])
			child.Env = []string{"MCP_TEST_ROLE=mute"}
			_ = child.Start()
			text(fmt.Sprint(os.Getpid(), child.Process.Pid))
		default:
			if req.Get("id").Exists() {
				text(req.Get("params.name").Str + " " + req.Get("params.arguments").Raw)
			}
		}
	}
}

func playing(role, tools string) mcp.Server {
	self, _ := os.Executable()
	return mcp.Server{Command: self, Args: []string{tools}, Env: map[string]string{"MCP_TEST_ROLE": role}}
}

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// fake is a server with the tools, each given as its name or its JSON.
func fake(t testing.TB, tools ...string) mcp.Server {
	for i, tool := range tools {
		if !json.Valid([]byte(tool)) {
			tools[i] = fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`, tool)
		}
	}
	return playing("server", write(t, strings.Join(tools, "\n")))
}

func connect(t testing.TB, servers mcp.Servers, o mcp.Options) *mcp.Client {
	t.Helper()
	c, err := mcp.Connect(t.Context(), servers, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func names(c *mcp.Client) (names []string) {
	for _, tool := range c.Tools() {
		names = append(names, tool.Name())
	}
	return names
}

func newAgent(t testing.TB, cfg shirabe.Config, replies ...claudetest.Reply) (*shirabe.Agent, *claudetest.Server) {
	t.Helper()
	srv := claudetest.NewServer(replies...)
	t.Cleanup(func() {
		srv.Close()
		if len(srv.Rejected()) > 0 {
			t.Error(srv.Rejected())
		}
	})
	cfg.BaseURL = srv.URL
	agent, err := shirabe.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return agent, srv
}

// call has Claude make one call, and returns it with the request that carried its result.
func call(t *testing.T, c *mcp.Client, name, input string) (shirabe.ToolCall, *claudetest.Request) {
	t.Helper()
	agent, srv := newAgent(t, shirabe.Config{Tools: c.Tools(), AllowTools: names(c)}, claudetest.Call(name, input), claudetest.Say("Done."))
	res, err := agent.Run(t.Context(), "Go.")
	if err != nil {
		t.Fatal(err)
	}
	return res.ToolCalls[0], srv.LastRequest()
}

func wantResult(t *testing.T, c *mcp.Client, name, input string, isError bool, parts ...string) {
	t.Helper()
	got, _ := call(t, c, name, input)
	for _, part := range parts {
		if got.IsError != isError || !strings.Contains(got.Result, part) {
			t.Errorf("%s %s gave %.300q (error: %v), want %q", name, input, got.Result, got.IsError, part)
		}
	}
}
