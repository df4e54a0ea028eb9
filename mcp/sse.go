package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// sseTransport is the older HTTP transport. The SDK ends its stream with the
// context of Connect, which here bounds only the start of a server.
type sseTransport struct{ sdk.SSEClientTransport }

func (t *sseTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, cancel)
	defer detach()
	return t.SSEClientTransport.Connect(lasting)
}
