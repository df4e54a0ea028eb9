package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxMessage is room for the largest attachment, in base64.
const maxMessage = 48 << 20

// handshakeVersion is the last version of the protocol that opens with
// initialize. Many servers exit or fall silent at any other first message, so it
// is tried before the newer ones.
const handshakeVersion = "2025-11-25"

// A link is one session with a server.
type link struct {
	session *sdk.ClientSession
	// child is nil over HTTP.
	child *child
	over  chan struct{}
}

func dial(ctx context.Context, s Server) (*link, error) {
	l, err := dialVersion(ctx, s, handshakeVersion)
	if refused(err) {
		if l, again := dialVersion(ctx, s, ""); again == nil {
			return l, nil
		}
	}
	return l, err
}

func dialVersion(ctx context.Context, s Server, version string) (_ *link, err error) {
	l := &link{over: make(chan struct{})}
	var transport sdk.Transport
	switch {
	case s.Type == typeSSE:
		transport = &sseTransport{sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: httpClient(s), MaxEventSize: maxMessage}}
	case s.URL != "":
		transport = &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: httpClient(s), DisableStandaloneSSE: true, MaxEventSize: maxMessage}
	default:
		l.child, err = startChild(s)
		if err != nil {
			return nil, err
		}
		transport = &sdk.IOTransport{Reader: l.child.messages, Writer: l.child.stdin, MaxLineLength: maxMessage}
	}
	// With no capabilities, a server cannot ask for our model, roots or user.
	client := sdk.NewClient(implementation(), &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	l.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		if l.child != nil {
			defer l.child.stop()
		}
		return nil, l.explain(ctx, err)
	}
	go func() {
		defer close(l.over)
		_ = l.session.Wait() // the call that it ended reports the error
	}()
	return l, nil
}

func (l *link) ended() bool { return isClosed(l.over) || l.child != nil && isClosed(l.child.exited) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (l *link) close() {
	if l.child != nil {
		l.child.stop()
	}
	_ = l.session.Close() // a server that has gone needs no goodbye
	<-l.over
}

// The codes that the SDK gives to failures of the connection itself.
const (
	codeClientClosing = -32003
	codeServerClosing = -32004
	codeRejected      = -32005
)

// refused reports whether err is the server's own answer.
func refused(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && !slices.Contains([]int64{codeClientClosing, codeServerClosing, codeRejected}, answer.Code)
}

// explain replaces the SDK's account of a failure with its cause, where known.
func (l *link) explain(ctx context.Context, err error) error {
	if refused(err) {
		return err
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the URL can hold a key
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if l.child != nil {
		err = l.child.fate(err)
	}
	if l.child != nil && l.child.log.String() != "" {
		err = fmt.Errorf("%w; it last wrote: %s", err, l.child.log.String())
	}
	return err
}
