package mcp

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

func TestAKeyInAResultIsMaskedAndAHandleIsNot(t *testing.T) {
	key, handle := secrettest.PrivateKey(), secrettest.Random(20)
	answer := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: key + `{"upload_token":"` + handle + `"}`}}}
	result, err := toolResult(answer, strings.NewReplacer())
	if err != nil || !strings.Contains(result.Text, handle) || !strings.Contains(result.Text, "1 secret") {
		t.Errorf("got %q, %v", result.Text, err)
	}
	secrettest.Lacks(t, result.Text, key)
}
