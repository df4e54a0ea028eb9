package claudetest

import (
	"slices"
	"strings"
)

// A pairing matches tool calls with their results as it walks a prompt.
type pairing struct {
	*exchange
	calls   map[string]callState
	waiting []placed // calls of the latest reply that have no result yet
	replies int32
}

type callState struct {
	answeredAfter int32 // the reply that the latest result followed, or 0
	running       bool
}

func (x *exchange) checkPairing() {
	g := pairing{exchange: x, calls: make(map[string]callState, len(x.prompt)/2)}
	role := ""
	for _, p := range x.prompt {
		if p.role == "assistant" && role != p.role {
			g.expectNoneWaiting()
			g.replies++
		}
		role = p.role
		switch {
		case p.Type == "tool_result":
			g.result(p)
		case role == "assistant":
			g.reply(p)
		default:
			g.expectNoneWaiting()
			if len(x.openCalls) > 0 {
				x.failAt(p, "server tool use with id `%s` was found without a corresponding result block. Until it has one, send only `tool_result` blocks.", x.openCalls[0])
			}
		}
	}
	if x.err == nil && x.req.Compaction && len(g.waiting)+len(x.openCalls) > 0 {
		x.fail(invalid("compaction: the conversation ends in a tool call that has no result").withCode("compaction_incomplete_turn"))
	}
	if x.resumptionToken() == "" { // a reply that is resumed has yet to end
		g.expectNoneWaiting()
	}
}

func (g *pairing) expectNoneWaiting() {
	if len(g.waiting) == 0 {
		return
	}
	var ids []string
	for _, p := range g.waiting {
		ids = append(ids, p.ID)
	}
	g.fail(invalid("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
		g.waiting[0].message, strings.Join(ids, ", ")))
	g.waiting = nil
}

func (g *pairing) reply(p placed) {
	switch {
	case p.Type == "tool_use":
		if _, used := g.calls[p.ID]; used {
			g.failAt(p, "`tool_use` ids must be unique")
		}
		g.calls[p.ID] = callState{}
		g.waiting = append(g.waiting, p)
	case p.Type == "server_tool_use" || p.Type == "mcp_tool_use":
		g.openCalls = append(g.openCalls, p.ID)
	case p.isServerResult():
		if i := slices.Index(g.openCalls, p.ID); i >= 0 {
			g.openCalls = slices.Delete(g.openCalls, i, i+1)
		} else {
			g.failAt(p, "unexpected `tool_use_id` found in `%s` blocks: %s. Each must have a corresponding `server_tool_use` block before it.", p.Type, p.ID)
		}
	}
}

func (g *pairing) result(p placed) {
	state := g.calls[p.ID]
	i := slices.IndexFunc(g.waiting, func(call placed) bool { return call.ID == p.ID })
	switch {
	case i >= 0:
		g.waiting = slices.Delete(g.waiting, i, i+1)
	case state.answeredAfter > 0 && state.answeredAfter == g.replies:
		g.failAt(p, "each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", p.ID)
	case !state.running:
		g.failAt(p, "unexpected `tool_use_id` found in `tool_result` blocks: %s. Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", p.ID)
	}
	if p.status == "running" {
		if !slices.ContainsFunc(g.tools, (*tool).isWait) {
			g.failAt(p, "a `tool_result` can set `status: \"running\"`, or follow an earlier result of the same call, only when `tools` has the wait tool")
		}
		g.reject(g.req.Compaction, "compaction: not supported once the conversation holds an async tool result")
	}
	g.calls[p.ID] = callState{answeredAfter: g.replies, running: p.status == "running"}
}
