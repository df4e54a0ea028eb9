// Package mcp connects agents to the Model Context Protocol, in both directions.
//
// [Connect] starts or reaches the servers that [Load] reads from an mcpServers
// file, and gives their tools to an agent. [Serve] offers agents as the tools of
// a server.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe"
)

// Options adjust [Connect]. The zero value is safe.
type Options struct {
	// Allow names the tools that run without approval, as [Client.Tools] names
	// them. Unlike [shirabe.Config.AllowTools], it leaves in force the rules that
	// you add with [shirabe.Tool.With].
	Allow []string
	// Taken are the names of the agent's other tools, which none here will get.
	Taken []string
	// Dir is where programs run. Empty means the current folder.
	Dir string
	// Meta, if set, gives more to tell a server with each call, in its _meta beside
	// [OwnerKey]. It gets the context of the call. Claude sees none of it.
	Meta func(context.Context) map[string]string
}

// Client is a connection to some servers. It is safe for concurrent runs.
type Client struct {
	peers    []*peer
	tools    []shirabe.Tool
	warnings []string
}

// Connect reaches all the servers at once and lists their tools. It fails if any
// of them does. The context bounds only that; programs run until [Client.Close].
// A mistake in the settings matches [shirabe.ErrInvalid], and starts nothing.
func Connect(ctx context.Context, servers Servers, o Options) (*Client, error) {
	c := new(Client)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if servers[name].Disabled {
			continue
		}
		p, err := newPeer(name, servers[name], o.Dir)
		if err != nil {
			return nil, shirabe.Invalid("MCP server %q: %w", name, err)
		}
		p.moreMeta = o.Meta
		c.peers = append(c.peers, p)
	}
	lists := make([][]remoteTool, len(c.peers))
	group, ctx := errgroup.WithContext(ctx)
	for i, p := range c.peers {
		group.Go(func() (err error) {
			lists[i], err = p.list(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		c.Close()
		return nil, err
	}
	for i, p := range c.peers {
		for _, name := range p.server.ReadOnlyTools {
			if !slices.ContainsFunc(lists[i], func(t remoteTool) bool { return t.Name == name }) {
				c.warnings = append(c.warnings, fmt.Sprintf("MCP server %q: read_only_tools names %q, which the server does not list", p.name, name))
			}
		}
	}
	remote := slices.Concat(lists...)
	for i, name := range localNames(remote, o.Taken) {
		tool, err := remote[i].adapt(name, slices.Contains(o.Allow, name))
		if err != nil {
			p := remote[i].peer
			c.warnings = append(c.warnings, p.hide.Replace(fmt.Sprintf("MCP server %q: the tool %q is left out: %v", p.name, remote[i].Name, err)))
			continue
		}
		c.tools = append(c.tools, tool)
	}
	return c, nil
}

// Tools returns the servers' tools in the order of server and tool names, so
// that the same tools always share a cache entry.
//
// Each is [shirabe.Private], and needs approval unless [Options.Allow] names it.
// Whatever its server says, it is taken to have side effects unless
// [Server.ReadOnlyTools] names it. It keeps its own name if the API accepts that
// and no other tool has it.
func (c *Client) Tools() []shirabe.Tool { return slices.Clone(c.tools) }

// Warnings has a line for each tool that was left out, or was declared read-only
// and not found. They quote the servers.
func (c *Client) Warnings() []string { return slices.Clone(c.warnings) }

// Close ends the sessions, the programs and their children. Its error is always
// nil, since a program that will not end is killed.
func (c *Client) Close() error {
	var closing sync.WaitGroup
	for _, p := range c.peers {
		closing.Go(p.close)
	}
	closing.Wait()
	return nil
}

// implementation is what we tell the other side about ourselves.
func implementation() *sdk.Implementation {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return &sdk.Implementation{Name: "shirabe", Version: version}
}
