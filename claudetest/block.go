package claudetest

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A Block is one piece of a scripted [Reply]. The server fills in ids,
// signatures and citation indexes when it plays it.
type Block struct {
	kind       blockKind
	text       string // the text, the thinking, the input or the raw JSON
	name       string // of the tool, or the error code of a search
	progress   bool
	unfinished bool // cut by the token limit
	written    int  // tokens that an earlier request wrote and paid for
	hits       []Hit
	cite       citer
	release    <-chan struct{}
}

type blockKind int

const (
	textBlock blockKind = iota
	thinkingBlock
	redactedBlock
	toolBlock
	searchBlock // stands for a searchCallBlock and a searchResultBlock
	searchCallBlock
	searchResultBlock
	rawBlock
	holdBlock
	breakBlock
)

func (b Block) isThinking() bool { return b.kind == thinkingBlock || b.kind == redactedBlock }

func (b Block) callsTool() bool {
	return b.kind == toolBlock || b.kind == rawBlock && gjson.Get(b.text, "type").Str == "tool_use"
}

func (b Block) answersServerCall() bool {
	return b.kind == searchResultBlock || b.kind == rawBlock && strings.HasSuffix(gjson.Get(b.text, "type").Str, "_tool_result")
}

// Text is a text block.
func Text(text string) Block { return Block{kind: textBlock, text: text} }

// Thinking is a signed thinking block. Its text is billed always, and shown
// only if the request's display asks for it. Where the model would not think,
// as with thinking off, the block is left out. On the 5.6 models a summary comes
// in one delta, and not at all if a refusal or max_tokens ends the reply there.
func Thinking(text string) Block { return Block{kind: thinkingBlock, text: text} }

// Progress is a progress update: a thinking block that the "updates" display
// shows too.
func Progress(text string) Block { return Block{kind: thinkingBlock, text: text, progress: true} }

// RedactedThinking is a redacted_thinking block.
func RedactedThinking() Block {
	return Block{kind: redactedBlock, text: "This thinking was redacted."}
}

// ToolUse is a call of one of the client's tools. The input is streamed as
// given, even if it is not valid JSON.
func ToolUse(name, inputJSON string) Block {
	return Block{kind: toolBlock, name: name, text: inputJSON}
}

// A Hit is a page found by server-side web search.
type Hit struct {
	URL, Title string
	// Text reaches the client only in sealed form, and is billed as input.
	Text string
}

// WebSearch is a server-side search: the call and its result. Searches past the
// tool's max_uses get the API's error result.
func WebSearch(query string, hits ...Hit) Block {
	b := WebSearchCall(query)
	b.kind, b.hits = searchBlock, hits
	return b
}

// WebSearchCall is a server-side search that has no result yet. The next reply
// opens with its [WebSearchResult], an empty one if the script gives none.
func WebSearchCall(query string) Block {
	return Block{kind: searchCallBlock, name: "web_search", text: `{"query":` + quote(query) + `}`}
}

// WebSearchResult answers the oldest open [WebSearchCall].
func WebSearchResult(hits ...Hit) Block { return Block{kind: searchResultBlock, hits: hits} }

// WebSearchError answers the oldest open [WebSearchCall] with an error code,
// such as "unavailable". It is free.
func WebSearchError(code string) Block { return Block{kind: searchResultBlock, name: code} }

// Raw is any block, given as JSON. It arrives whole in content_block_start.
func Raw(blockJSON string) Block { return Block{kind: rawBlock, text: blockJSON} }

// Hold is not content. It sends the blocks before it, then keeps the stream
// waiting until release is closed. Use it to test what a client does
// mid-reply, with no sleeps.
func Hold(release <-chan struct{}) Block { return Block{kind: holdBlock, release: release} }

// Break is not content. It marks the place between blocks where the reply's
// fault strikes: see [Reply.Cut]. In a reply with no fault it does nothing.
func Break() Block { return Block{kind: breakBlock} }
