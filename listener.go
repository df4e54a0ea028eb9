package shirabe

import (
	"context"
	"encoding/json"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// listener turns a reply into events as it streams, and starts tools early.
type listener struct {
	run       *run
	ctx       context.Context
	leaveGate func(cached bool)
	// live is set for a turn, and not for a compaction or a keep-alive.
	live bool

	calls int
	// queued is set once a call must wait for the end of the reply. Later ones
	// then wait too, since a read must not overtake a write.
	queued      bool
	serverCalls map[string]ToolCall
}

func (l *listener) Begin() { l.leaveGate(true) }

func (l *listener) Text(delta string) {
	if l.live {
		l.run.emit(TextDelta{delta})
	}
}

func (l *listener) Thinking(delta string) {
	if l.live {
		l.run.emit(ThinkingDelta{delta})
	}
}

// repeat shows again the blocks that a resumed reply already has.
func (l *listener) repeat(written []wire.Block) {
	for _, b := range written {
		switch b.Type {
		case wire.TypeText:
			l.Text(b.Get("text").Str)
		case wire.TypeThinking:
			l.Thinking("")
			l.Thinking(b.Get("thinking").Str)
		default:
			l.Block(b)
		}
	}
}

func (l *listener) Block(b wire.Block) {
	switch r := l.run; {
	case !l.live:
	case b.Type == wire.TypeToolUse:
		l.calls++
		l.queued = l.queued || !r.startEarly(l.ctx, newOpenCall(b, r.state.toolCalls+l.calls))
	case b.ServerCall() != "":
		c := ToolCall{ID: b.ServerCall(), Turn: r.state.turns + 1, Name: b.Get("name").Str, Input: json.RawMessage(b.Get("input").Raw)}
		if l.serverCalls == nil {
			l.serverCalls = map[string]ToolCall{}
		}
		l.serverCalls[c.ID] = c
		r.emit(ToolStart{ID: c.ID, Name: c.Name, Input: c.Input})
	case b.ServerResult() != "":
		c := l.serverCalls[b.ServerResult()] // or else it was made in an earlier reply
		c.ID, c.Server = b.ServerResult(), true
		fillFromServer(&c, b)
		r.emit(ToolEnd{c})
	}
}
