package claudetest

import (
	"net/http"
	"time"
)

// A Reply is Claude's scripted answer to one request: a message, or an HTTP
// error. Its methods return a changed copy, so a Reply can be played many times.
type Reply struct {
	// Blocks is the content of the message.
	Blocks []Block
	// Stop is the stop reason. Empty means "tool_use" if the reply calls a
	// tool, "pause_turn" if it leaves a server call open, and else "end_turn".
	Stop string
	// Category is the category of a refusal.
	Category string

	// Status makes the reply an HTTP error, unless it is zero.
	Status int
	// Message and ErrorCode go in the body of that error. Message is also the
	// explanation of a refusal.
	Message, ErrorCode string
	// Header is added to the response, whether it is an error or not.
	Header http.Header

	fault      fault
	errorType  string
	delay, gap time.Duration
	allTokens  bool
	missReason string
}

// A fault is a way for a response that has begun to go wrong.
type fault int

const (
	noFault fault = iota
	cutFault
	eofFault
	stallFault
	errorFault
)

// Turn is a reply made of the given blocks.
func Turn(blocks ...Block) Reply { return Reply{Blocks: blocks} }

// Say is a reply that answers with text and ends the turn.
func Say(text string) Reply { return Turn(Text(text)) }

// Call is a reply that calls one tool.
func Call(name, inputJSON string) Reply { return Turn(ToolUse(name, inputJSON)) }

// Refuse is a refusal in the given category, such as "cyber". Any blocks are
// the output that came before it. Without them it is billed only in the
// categories that the API bills.
func Refuse(category string, before ...Block) Reply {
	return Reply{Blocks: before, Stop: "refusal", Category: category}
}

// Fail is an HTTP error with the error type that the API uses for status. It
// carries "retry-after-ms: 1" so that tests of retries are quick; setting
// retry-after with [Reply.WithHeader] replaces that.
func Fail(status int) Reply {
	return Reply{Status: status}.WithHeader("retry-after-ms", "1")
}

// WithMessage sets the message of an HTTP error, an error event or a refusal.
func (r Reply) WithMessage(message string) Reply { r.Message = message; return r }

// WithCode sets error.details.error_code of an HTTP error or an error event.
func (r Reply) WithCode(code string) Reply { r.ErrorCode = code; return r }

// WithHeader sets a response header. An empty value removes it.
func (r Reply) WithHeader(name, value string) Reply {
	r.Header = r.Header.Clone()
	if r.Header == nil {
		r.Header = http.Header{}
	}
	if http.CanonicalHeaderKey(name) == "Retry-After" {
		r.Header.Del("retry-after-ms") // clients prefer it
	}
	r.Header.Del(name)
	if value != "" {
		r.Header.Set(name, value)
	}
	return r
}

// StopWith sets the stop reason.
func (r Reply) StopWith(reason string) Reply { r.Stop = reason; return r }

// Cut drops the connection in the middle of a line. Like the other faults, it
// strikes halfway through the last block, or at the reply's [Break].
func (r Reply) Cut() Reply { r.fault = cutFault; return r }

// EOF ends the response early but cleanly, with no message_stop.
func (r Reply) EOF() Reply { r.fault = eofFault; return r }

// Stall goes silent until the client hangs up or the server is closed.
func (r Reply) Stall() Reply { r.fault = stallFault; return r }

// ErrorEvent ends the stream with an error event, such as "overloaded_error".
// A request that does not stream gets the matching HTTP error.
func (r Reply) ErrorEvent(errorType string) Reply {
	r.fault, r.errorType = errorFault, errorType
	return r
}

// After waits for d before the response begins. Until then, other requests
// cannot read what this one writes to the cache.
func (r Reply) After(d time.Duration) Reply { r.delay = d; return r }

// Paced sends a ping and waits for gap before each delta.
func (r Reply) Paced(gap time.Duration) Reply { r.gap = gap; return r }

// UseAllTokens bills exactly max_tokens of output. The content and the stop
// reason stay as scripted.
func (r Reply) UseAllTokens() Reply { r.allTokens = true; return r }

// MissCache reads nothing from the cache. If the request asks for diagnostics,
// they give reasonType, such as "system_changed".
func (r Reply) MissCache(reasonType string) Reply { r.missReason = reasonType; return r }
