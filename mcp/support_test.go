package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/mcp"
)

func TestACautionDoesNotHoldAToolDeclaredReadOnly(t *testing.T) {
	shop := fake(t, "look", "refund")
	shop.ReadOnlyTools = []string{"look", "lok"}
	c := connect(t, mcp.Servers{"shop": shop}, mcp.Options{Allow: []string{"look", "refund"}})
	if warnings := c.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], `"lok"`) {
		t.Errorf("the warnings are %q", warnings)
	}
	warn := shirabe.NewTool("warn", "Warn.", func(context.Context, struct{}) (shirabe.ToolResult, error) {
		return shirabe.ToolResult{Text: "Noted.", Caution: "doubt and risk"}, nil
	})
	agent, _ := newAgent(t, shirabe.Config{Tools: append(c.Tools(), warn)},
		claudetest.Call("warn", `{}`), claudetest.Call("look", `{}`), claudetest.Call("refund", `{}`))
	res, err := agent.Run(t.Context(), "Go.")
	if len(res.Pending) != 1 || res.Pending[0].Name != "refund" {
		t.Errorf("waits for %+v (%v), want only the refund", res.Pending, err)
	}
}

func TestAServerIsToldTheOwnerAndClaudeIsNot(t *testing.T) {
	told := make(chan string, 2)
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "orders"}, func(_ context.Context, req *sdk.CallToolRequest, _ map[string]any) (*sdk.CallToolResult, any, error) {
		told <- fmt.Sprint(req.Params.Meta[mcp.OwnerKey])
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "Two orders."}}}, nil, nil
	})
	srv := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(srv.Close)
	c := connect(t, mcp.Servers{"shop": {URL: srv.URL}}, mcp.Options{Allow: []string{"orders"}})

	for owner, want := range map[string]string{"顧客-17": "顧客-17", "": "<nil>"} {
		agent, api := newAgent(t, shirabe.Config{Tools: c.Tools()},
			claudetest.Call("orders", `{"_meta":{"shirabe/owner":"another"}}`), claudetest.Say("Two."))
		if _, err := agent.Run(t.Context(), "My orders?", shirabe.WithOwner(owner)); err != nil || len(told) != 1 {
			t.Fatalf("%v, after %q", err, api.LastToolResult())
		}
		if got := <-told; got != want || strings.Contains(string(api.LastRequest().Body), "顧客-17") {
			t.Errorf("the server was told %q, want %q; Claude was sent %s", got, want, api.LastRequest().Body)
		}
	}
}
