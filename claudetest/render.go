package claudetest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// A piece is a finished block of a response, or a Hold or a Break.
type piece struct {
	block *Content
	form  form
	text  string // what its deltas spell
	cost  usage
	// unclosed leaves out content_block_stop.
	unclosed bool
	// incomplete is set for a block that was cut in a request with resumption.
	incomplete bool

	release <-chan struct{}
	breaks  bool
}

// A form is the way in which a block is streamed.
type form int

const (
	whole form = iota
	asText
	asThinking
	asLateThinking // in one delta
	asInput
	asCompaction
)

// tokens returns what the block costs as output, and later as input.
func (b Block) tokens() int { return b.wholeTokens() - b.written }

func (b Block) wholeTokens() int {
	switch b.kind {
	case toolBlock, searchCallBlock:
		return callTokens(b.name, b.text)
	case rawBlock:
		return parseContent(gjson.Parse(b.text)).tokens
	}
	return Tokens(b.text)
}

// emit adds a block to the response, and to what later signatures cover.
func (x *exchange) emit(res *response, p piece, blockJSON string) {
	p.block = parseContent(gjson.Parse(blockJSON))
	x.binding.extend("assistant", p.block)
	if p.block.isServerResult() {
		p.cost = usage{input: p.block.tokens, searches: p.cost.searches}
	}
	res.pieces = append(res.pieces, p)
	res.usage.input += p.cost.input
	res.usage.output += p.cost.output
	res.usage.thinking += p.cost.thinking
	res.usage.searches += p.cost.searches
}

// render turns blocks[i] into JSON and emits it. Its errors are the script's.
func (x *exchange) render(res *response, blocks []Block, i int) error {
	b := blocks[i]
	p := piece{text: b.text, cost: usage{output: b.tokens()}, incomplete: b.unfinished && x.resumptionEnabled()}
	switch b.kind {
	case holdBlock, breakBlock:
		res.pieces = append(res.pieces, piece{release: b.release, breaks: b.kind == breakBlock})
	case textBlock:
		return x.renderText(res, p, b)
	case thinkingBlock, redactedBlock:
		b.unfinished = b.unfinished || i == len(blocks)-1 && oneOf(res.stop, "refusal", "max_tokens")
		x.renderThinking(res, p, b, proof{Follows: thinkingBeside(blocks, i, -1), Followed: thinkingBeside(blocks, i, +1)})
	case toolBlock:
		x.renderCall(res, p, b)
	case searchCallBlock:
		id := newID("srvtoolu", x.unique())
		x.openCalls, p.form = append(x.openCalls, id), asInput
		x.emit(res, p, fmt.Sprintf(`{"type":"server_tool_use","id":%q,"name":%q,"input":%s}`, id, b.name, b.text))
	case searchResultBlock:
		return x.renderHits(res, b, i > 0 && blocks[i-1].kind == searchCallBlock)
	case rawBlock:
		if !gjson.Valid(b.text) {
			return fmt.Errorf("the JSON given to Raw is not valid: %s", b.text)
		}
		x.emit(res, p, compact(b.text))
	}
	return nil
}

func (x *exchange) renderText(res *response, p piece, b Block) error {
	citations := ""
	if b.cite != nil {
		var seen []*Content
		for _, earlier := range x.prompt {
			seen = append(seen, earlier.Content)
		}
		// A script cannot know that a compaction has just removed its source.
		if citation, err := b.cite(append(seen, res.content()...)); err == nil {
			citations = `"citations":[` + citation + `],`
		} else if len(x.prompt) > 0 {
			return err
		}
	}
	p.form = asText
	x.emit(res, p, `{`+citations+`"type":"text","text":`+quote(b.text)+`}`)
	return nil
}

// thinkingBeside reports whether the next content in one direction is thinking.
func thinkingBeside(blocks []Block, i, step int) bool {
	for i += step; i >= 0 && i < len(blocks); i += step {
		if kind := blocks[i].kind; kind != holdBlock && kind != breakBlock {
			return blocks[i].isThinking()
		}
	}
	return false
}

func (x *exchange) renderThinking(res *response, p piece, b Block, signed proof) {
	p.text, p.cost.thinking = x.shown(b), p.cost.output
	signed.Text, signed.Shown, signed.binding = b.text, hashString(p.text), x.binding
	if b.kind == redactedBlock {
		x.emit(res, p, fmt.Sprintf(`{"type":"redacted_thinking","data":%q}`, signed.seal()))
		return
	}
	p.form = asThinking
	if x.summarizesLate() {
		p.form = asLateThinking
	}
	x.emit(res, p, fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%q}`, quote(p.text), signed.seal()))
}

// summarizesLate reports whether a thought is summarized only once it has ended,
// and so not at all if it is cut short.
func (x *exchange) summarizesLate() bool { return isVersion56(x.model) && x.display() == "summarized" }

// shown returns the text that the request's display reveals of a thinking block.
func (x *exchange) shown(b Block) string {
	switch display := x.display(); {
	case b.kind == redactedBlock, b.unfinished && x.summarizesLate():
		return ""
	case display == "summarized", b.progress && (display == "updates" || x.thinking() == "between_tools"):
		return b.text
	case display == "titles" && x.req.Stream:
		title, _, _ := strings.Cut(b.text, "\n")
		return title
	}
	return ""
}

func (x *exchange) renderCall(res *response, p piece, b Block) {
	input := "{}"
	if gjson.Valid(b.text) {
		input = cmp.Or(compact(b.text), input)
	}
	if b.text == "{}" {
		p.text = "" // the API sends no text for an empty input
	}
	t := x.tool(b.name)
	p.form, p.unclosed = asInput, b.unfinished && t != nil && t.strict != nil && isVersion56(x.model)
	x.emit(res, p, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":%s,"caller":{"type":"direct"}}`,
		newID("toolu", x.unique()), quote(b.name), input))
}

// renderHits answers the call just made, or else the oldest open one.
func (x *exchange) renderHits(res *response, b Block, followsCall bool) error {
	last := len(x.openCalls) - 1
	if last < 0 {
		return errors.New("no WebSearchCall is open for the scripted result to answer")
	}
	var id string
	if followsCall {
		id, x.openCalls = x.openCalls[last], x.openCalls[:last]
	} else {
		id, x.openCalls = x.openCalls[0], x.openCalls[1:]
	}
	code := b.name
	if t := x.tool("web_search"); t != nil && t.maxUses > 0 && res.usage.searches >= t.maxUses {
		code = "max_uses_exceeded"
	}
	var p piece
	content := `{"type":"web_search_tool_result_error","error_code":` + quote(code) + `}`
	if code == "" {
		hits := make([]string, len(b.hits))
		for i, hit := range b.hits {
			hits[i] = fmt.Sprintf(`{"type":"web_search_result","title":%s,"url":%s,"encrypted_content":%q,"page_age":null}`,
				quote(hit.Title), quote(hit.URL), proof{Text: hit.Text}.seal())
		}
		content, p.cost.searches = "["+strings.Join(hits, ",")+"]", 1
	}
	x.emit(res, p, fmt.Sprintf(`{"type":"web_search_tool_result","tool_use_id":%q,"content":%s}`, id, content))
	return nil
}
