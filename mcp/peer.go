package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
)

// maxTools is more than a context window holds.
const maxTools = 5000

// A peer is one server, over as many links as it takes: one that is lost is
// replaced at the next call.
type peer struct {
	name   string
	server Server
	hide   *strings.Replacer
	// moreMeta is [Options.Meta].
	moreMeta func(context.Context) map[string]string

	mu      sync.Mutex
	link    *link
	closed  bool
	closing sync.WaitGroup
}

func newPeer(name string, s Server, dir string) (*peer, error) {
	s, secrets, err := s.expand()
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(s.Dir) {
		s.Dir = filepath.Join(dir, s.Dir)
	}
	s.StartupTimeout, s.ToolTimeout = cmp.Or(s.StartupTimeout, DefaultStartupTimeout), cmp.Or(s.ToolTimeout, DefaultToolTimeout)
	return &peer{name: name, server: s, hide: secrets.hider()}, nil
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// silence is the cause of a context that a server let run out.
type silence struct{ error }

func within(ctx context.Context, limit float64, setting string) (context.Context, context.CancelFunc) {
	cause := silence{fmt.Errorf("it gave no answer within %v (%s sets the limit)", seconds(limit), setting)}
	return context.WithTimeoutCause(ctx, seconds(limit), cause)
}

func (p *peer) starting(ctx context.Context) (context.Context, context.CancelFunc) {
	return within(ctx, p.server.StartupTimeout, "startup_timeout_sec")
}

// failure says what went wrong, with no secrets. If the caller gave up, that is
// all there is to say.
func (p *peer) failure(ctx context.Context, what string, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.As(cause, new(silence)) {
		return ctx.Err()
	}
	text := err.Error()
	if p.server.URL != "" {
		text = strings.ReplaceAll(text, p.server.URL, "its url") // whose path can be a key
	}
	return fmt.Errorf("MCP server %q %s: %s", p.name, what, p.hide.Replace(text))
}

// connected returns the link, and makes one if there is none that works.
func (p *peer) connected(ctx context.Context) (_ *link, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("its client has been closed")
	}
	if p.link != nil && p.link.ended() {
		p.dropLocked()
	}
	if p.link == nil {
		ctx, cancel := p.starting(ctx)
		defer cancel()
		p.link, err = dial(ctx, p.server)
	}
	return p.link, err
}

func (p *peer) drop(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.link == l {
		p.dropLocked()
	}
}

func (p *peer) dropLocked() {
	if p.link != nil {
		p.closing.Go(p.link.close)
		p.link = nil
	}
}

func (p *peer) close() {
	p.mu.Lock()
	p.closed = true
	p.dropLocked()
	p.mu.Unlock()
	p.closing.Wait()
}

// list connects, and returns the tools in the order of their names.
func (p *peer) list(ctx context.Context) (tools []remoteTool, err error) {
	ctx, cancel := p.starting(ctx)
	defer cancel()
	l, err := p.connected(ctx)
	if err != nil {
		return nil, p.failure(ctx, "did not start", err)
	}
	for tool, err := range l.session.Tools(ctx, nil) {
		if offers := l.session.InitializeResult().Capabilities; err != nil && refused(err) && (offers == nil || offers.Tools == nil) {
			break // it has only resources or prompts
		}
		if err == nil && len(tools) == maxTools {
			return nil, p.failure(ctx, "cannot be used", fmt.Errorf("it has more than %d tools", maxTools))
		} else if err != nil {
			return nil, p.failure(ctx, "did not list its tools", l.explain(ctx, err))
		}
		tools = append(tools, remoteTool{tool, p})
	}
	slices.SortStableFunc(tools, func(a, b remoteTool) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b remoteTool) bool { return a.Name == b.Name }), nil
}

// OwnerKey is the key, in the _meta of a call, of the run's owner. For the support
// agent that is the customer. Claude can neither see nor set it.
const OwnerKey = "shirabe/owner"

func (p *peer) meta(ctx context.Context) sdk.Meta {
	meta := sdk.Meta{}
	if p.moreMeta != nil {
		for key, value := range p.moreMeta(ctx) {
			meta[key] = value
		}
	}
	if owner := shirabe.CallFrom(ctx).Owner; owner != "" {
		meta[OwnerKey] = owner
	}
	return meta
}

// call never repeats a call that the server may have received.
func (p *peer) call(ctx context.Context, tool string, input json.RawMessage) (*sdk.CallToolResult, error) {
	l, err := p.connected(ctx)
	if err != nil {
		return nil, p.failure(ctx, "cannot be reached, so the call was not sent", err)
	}
	ctx, cancel := within(ctx, p.server.ToolTimeout, "tool_timeout_sec")
	defer cancel()
	// Only closing the link frees a write to a program that has stopped reading.
	defer context.AfterFunc(ctx, func() {
		if errors.As(context.Cause(ctx), new(silence)) {
			p.drop(l)
		}
	})()
	result, err := l.session.CallTool(ctx, &sdk.CallToolParams{Meta: p.meta(ctx), Name: tool, Arguments: input})
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, sdk.ErrSessionMissing), refused(err) && errors.Is(err, &jsonrpc.Error{Code: codeRejected}):
		p.drop(l) // servers word a forgotten session in many ways
		return nil, p.failure(ctx, "did not take the call", fmt.Errorf("%w; a further call starts a new session", err))
	case refused(err):
		return nil, p.failure(ctx, "answered with an error", err)
	case errors.As(context.Cause(ctx), new(silence)):
		defer p.drop(l)
	}
	failure := p.failure(ctx, "failed during the call", l.explain(ctx, err))
	return nil, fmt.Errorf("%w; %w", failure, shirabe.ErrOutcomeUnknown)
}
