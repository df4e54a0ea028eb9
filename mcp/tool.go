package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
)

// A remoteTool is a tool as its server lists it.
type remoteTool struct {
	*sdk.Tool
	peer *peer
}

func (t remoteTool) adapt(name string, allowed bool) (shirabe.Tool, error) {
	in, err := newInput(t.InputSchema)
	if err != nil {
		return shirabe.Tool{}, err
	}
	p := t.peer
	description := cmp.Or(t.Description, t.Title)
	if name != t.Name {
		description = fmt.Sprintf("%s (%q on the server %q)", description, t.Name, p.name)
	}
	call := func(ctx context.Context, given json.RawMessage) (shirabe.ToolResult, error) {
		arguments, err := in.arguments(given)
		if err != nil {
			return shirabe.ToolResult{}, fmt.Errorf("the input does not match the tool's schema, so it did not run: %w", err)
		}
		result, err := p.call(ctx, t.Name, arguments)
		if err != nil {
			return shirabe.ToolResult{}, err
		}
		return toolResult(result, p.hide)
	}
	// The peer's own limits come first, since their errors name the server.
	limit := shirabe.Timeout(seconds(p.server.StartupTimeout+p.server.ToolTimeout) + 4*grace)
	tool := shirabe.NewRawTool(name, strings.TrimSpace(p.hide.Replace(description)), []byte(p.hide.Replace(string(in.shown))), call, shirabe.Private(), limit)
	if slices.Contains(p.server.ReadOnlyTools, t.Name) {
		tool = tool.With(shirabe.ReadOnly())
	}
	if allowed {
		return tool, nil
	}
	// Nobody is asked about a call that could never be sent.
	return tool.With(shirabe.NeedsApprovalIf(func(_ context.Context, given json.RawMessage) bool {
		_, err := in.arguments(given)
		return err == nil
	})), nil
}
