package claudetest

import (
	"fmt"
	"slices"
)

// The checks in this file visit every block of every request, so they build an
// error's arguments only once they have found one.

// A placed is a block at its place in the conversation.
type placed struct {
	*Content
	role           string
	message, index int32
	fleeting       bool // its message has clear_at
	unseen         bool // the model is not shown it, so it is free
}

func (p placed) path() string { return fmt.Sprintf("messages.%d.content.%d", p.message, p.index) }

func (x *exchange) failAt(p placed, format string, args ...any) {
	x.fail(invalid("%s: %s", p.path(), fmt.Sprintf(format, args...)))
}

func (x *exchange) checkMessages() {
	for i, m := range x.messages {
		switch {
		case m.flaw != "":
			x.fail(invalid("messages.%d.%s", i, m.flaw))
		case m.Role == "system":
			x.checkSystemMessage(i, m)
		case len(m.Content) == 0 && (m.Role == "user" || i < len(x.messages)-1):
			x.fail(invalid("messages.%d: all messages must have non-empty content except for the optional final assistant message", i))
		}
	}
}

func (x *exchange) checkSystemMessage(i int, m *Message) {
	path := fmt.Sprintf("messages.%d", i)
	x.reject(!x.model.SystemMessages, "%s: role 'system' is not supported on this model", path)
	if m.Effort != "" {
		x.needBeta(true, path+".output_config", betaMessageEffort)
		x.reject(!x.model.PerMessageEffort, "%s: output_config.effort requires a model that supports per-turn effort; this model does not", path)
		x.reject(x.thinkingOff(), "%s: output_config.effort requires thinking to be on", path)
		x.checkEffortLevel(m.Effort)
	}
	if m.clearAt != "" {
		x.needBeta(true, path+".clear_at", betaClearAt)
		x.reject(!oneOf(m.clearAt, "next_user_message", "never"), "%s.clear_at: Input should be 'next_user_message' or 'never'", path)
	}
	if len(m.Content) == 0 {
		x.reject(m.Effort == "", "%s: all messages must have non-empty content except for the optional final assistant message", path)
		return
	}
	x.reject(x.roleBeside(i, -1) != "user", "%s: a system message with content must follow a user message", path)
	x.reject(x.roleBeside(i, +1) == "user", "%s: a system message with content must be last or be followed by an assistant message", path)
}

// roleBeside returns the role of the nearest message in one direction that is
// not a system message, or "".
func (x *exchange) roleBeside(i, step int) string {
	for i += step; i >= 0 && i < len(x.messages); i += step {
		if role := x.messages[i].Role; role != "system" {
			return role
		}
	}
	return ""
}

// gatherPrompt flattens the messages, since neighbours of one role merge.
func (x *exchange) gatherPrompt() {
	size := 0
	for _, m := range x.messages {
		size += len(m.Content)
	}
	x.prompt = make([]placed, 0, size)
	for i, m := range x.messages {
		for j, c := range m.Content {
			if c.Type == "compaction" && x.startsOver(c, i, j) {
				x.prompt = x.prompt[:0]
			}
			x.prompt = append(x.prompt, placed{Content: c, role: m.Role, message: int32(i), index: int32(j), fleeting: m.clearAt == "next_user_message"})
		}
	}

	laterUser, turn := false, x.turnStart()
	for i := range slices.Backward(x.prompt) {
		p := &x.prompt[i]
		p.unseen = p.fleeting && laterUser || x.model.ForgetsThinking && i < turn && p.isThinking()
		laterUser = laterUser || p.role == "user"
	}
}

// turnStart returns the index in the prompt at which the assistant's current
// turn begins. A tool loop is one turn.
func (x *exchange) turnStart() int {
	for end := len(x.prompt); end > 0; {
		start := end - 1
		for start > 0 && x.prompt[start-1].role == x.prompt[start].role {
			start--
		}
		if first := x.prompt[start]; first.role == "user" && first.Type != "tool_result" {
			return end
		}
		end = start
	}
	return 0
}

func (x *exchange) checkBlocks() {
	for i, p := range x.prompt {
		x.facts |= p.facts
		switch {
		case p.flaw != "":
			x.failAt(p, "%s", p.flaw)
		case !x.roleMayHold(p):
			x.failAt(p, "this `%s` block is not permitted in a `%s` message", p.Type, p.role)
		case p.fleeting && (p.Type != "text" || len(p.markers) > 0):
			x.failAt(p, "a message with clear_at can hold only text, with no cache_control")
		case p.Type == "tool_addition" || p.Type == "tool_removal":
			x.checkToolChange(p, x.prompt[:i])
		case p.role == "assistant" && p.Type == "thinking" && (i+1 == len(x.prompt) || x.prompt[i+1].role != p.role) && x.resumptionToken() == "":
			x.failAt(p, "The final block in an assistant message cannot be `thinking`.")
		}
	}
	all := func(f facts) bool { return x.facts&f == f }
	x.reject(all(hasCitableResult|hasPlainResult), "Citations must be either enabled or disabled on all `search_result` blocks.")
	x.reject(all(hasPlainResult) && x.searchesWeb(), "Citations must be enabled on all `search_result` blocks when the web search tool is used.")
	x.reject(all(hasCitableDocument|hasPlainDocument), "Citations must be either enabled or disabled on all `document` blocks.")
	x.reject((all(hasCitableResult) || all(hasCitableDocument)) && x.has("output_config", "format"),
		"Citations cannot be enabled when output_config.format is set.")
}

func (x *exchange) roleMayHold(p placed) bool {
	switch p.Type {
	case "text":
		return p.role == "assistant" || !p.cites || x.req.Header.Get("anthropic-version") == legacyVersion
	case "tool_addition", "tool_removal":
		return p.role == "system"
	case "tool_result", "search_result", "image", "document":
		return p.role == "user"
	case "thinking", "redacted_thinking", "tool_use", "server_tool_use", "web_search_tool_result", "compaction", "fallback":
		return p.role == "assistant"
	}
	return p.role != "system"
}

func (x *exchange) checkToolChange(p placed, before []placed) {
	if p.tool != nil {
		x.needBeta(true, p.path()+".tool.definition", betaInlineTools)
		if strict := p.tool.strict; strict != nil && strict.flaw != "" {
			x.failAt(p, "%s", strict.flaw)
		}
		return
	}
	x.needBeta(true, p.path()+"."+p.Type, betaInlineTools, betaToolChanges)
	// This server's summaries record no tool_changes, as the API's may not.
	defines := func(q placed) bool { return q.tool != nil && q.Name == p.Name }
	if x.tool(p.Name) == nil && !slices.ContainsFunc(before, defines) {
		x.failAt(p, "Tool reference '%s' not found in available tools", p.Name)
	}
}

// checkEnding rejects a prefill where the model takes none.
func (x *exchange) checkEnding() {
	if len(x.prompt) == 0 {
		x.fail(invalid("messages: at least one message must have content"))
		return
	}
	if last := x.prompt[len(x.prompt)-1]; last.role == "assistant" && !x.req.Compaction && !x.resumesPause() && x.resumed == nil {
		x.reject(!x.model.Prefill || !x.thinkingOff(),
			"This model does not support assistant message prefill. The conversation must end with a user message.")
	}
}

// resumesPause reports whether the prompt ends in a reply that was paused.
func (x *exchange) resumesPause() bool {
	last := x.prompt[len(x.prompt)-1]
	if last.Type == "compaction" || last.Type == "server_tool_use" || last.isServerResult() || len(x.openCalls) > 0 {
		return true
	}
	x.server.mu.Lock()
	defer x.server.mu.Unlock()
	return x.server.paused[x.binding.Prefix]
}
