package claudetest

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Content is one block of a request. Requests share it, so do not change it.
type Content struct {
	// Type is the block's type, such as "text" or "tool_result".
	Type string
	// Text is the text of a text, thinking, compaction or plain document block.
	Text string
	// ID is the id of a tool call, or of the call that a result answers.
	ID string
	// Name is the tool that is called, added or removed.
	Name string
	// Input is the JSON input of a tool call.
	Input string
	// IsError marks a failed tool result.
	IsError bool
	// Source and Title describe a search result. A document has only a Title.
	Source, Title string
	// Content holds the blocks inside a result or a document.
	Content []*Content
	// Raw is the block as JSON.
	Raw string

	tokens   int
	meaning  uint64          // what a signature sees
	cacheKey uint64          // what the cache sees: the meaning, and the order of keys
	markers  []time.Duration // lifetimes of the cache markers on and in the block
	flaw     string          // why the API rejects the block wherever it is
	proof    *proof
	textHash uint64 // of the Text of a block that has a proof
	status   string // of an async tool result
	blank    bool   // a text block of white space, or of nothing
	citable  bool   // citations are enabled
	cites    bool   // a text block with citations
	onDemand bool   // a compaction block with a signature
	tool     *tool  // defined by a tool_addition
	facts    facts
	images   images
}

// facts are what a block, or one inside it, means for the whole request.
type facts uint8

const (
	hasImage facts = 1 << iota
	hasCitableResult
	hasPlainResult
	hasCitableDocument
	hasPlainDocument
)

func (c *Content) isThinking() bool { return c.Type == "thinking" || c.Type == "redacted_thinking" }

func (c *Content) isServerResult() bool { return strings.HasSuffix(c.Type, "_tool_result") }

// parseContents reads a list of blocks, or a string that stands for one.
func parseContents(v gjson.Result) []*Content {
	if v.Type == gjson.String && v.Str != "" {
		return []*Content{parseContent(gjson.Parse(`{"type":"text","text":` + v.Raw + `}`))}
	}
	var list []*Content
	if v.IsArray() {
		for _, item := range v.ForEach {
			list = append(list, parseContent(item))
		}
	}
	return list
}

func parseContent(v gjson.Result) *Content {
	f := v.Map()
	c := &Content{
		Type: f["type"].Str, Raw: v.Raw, Title: f["title"].Str,
		ID:      cmp.Or(f["id"].Str, f["tool_use_id"].Str),
		citable: f["citations"].Get("enabled").Bool(),
	}
	switch c.Type {
	case "":
		c.flaw = "type: Field required"
	case "text":
		c.readText(f)
	case "thinking", "redacted_thinking":
		c.readThinking(f)
	case "tool_use", "server_tool_use":
		c.readCall(f)
	case "tool_result":
		c.readResult(f)
	case "search_result":
		c.readSearchResult(f)
	case "document":
		c.readDocument(f["source"])
	case "image":
		c.readImage(f["source"])
	case "compaction":
		c.Text, c.onDemand = f["content"].Str, f["signature"].Str != ""
		c.tokens, c.proof = Tokens(c.Text), unseal(cmp.Or(f["signature"].Str, f["encrypted_content"].Str))
	case "web_search_tool_result":
		c.Content = parseContents(f["content"])
	case "web_search_result":
		c.readHit(f)
	case "tool_addition", "tool_removal":
		c.readToolChange(f["tool"])
	case "fallback": // the model is not shown it
	default:
		c.tokens = Tokens(rendered(v.Raw))
	}
	for _, inner := range c.Content {
		c.tokens += inner.tokens
		c.facts |= inner.facts
		c.images.add(inner.images)
		c.flaw = cmp.Or(c.flaw, inner.flaw)
		c.markers = append(c.markers, inner.markers...)
	}
	if ttl, flaw := parseMarker(f["cache_control"]); ttl > 0 {
		c.markers = append(c.markers, ttl)
		c.reject(c.isThinking() || c.Type == "fallback", "cache_control: Extra inputs are not permitted")
	} else {
		c.flaw = cmp.Or(c.flaw, flaw)
	}
	if c.proof != nil {
		c.textHash = hashString(c.Text)
	}
	c.meaning = digest(v)
	c.cacheKey = mix(c.meaning, hashString(rendered(c.Input)))
	return c
}

// reject records the block's first flaw.
func (c *Content) reject(broken bool, flaw string) {
	if broken && c.flaw == "" {
		c.flaw = flaw
	}
}

type fields = map[string]gjson.Result

const blankFlaw = "text content blocks must contain non-whitespace text"

func (c *Content) readText(f fields) {
	c.Text = f["text"].Str
	c.tokens = Tokens(c.Text)
	c.reject(c.Text == "", "text content blocks must be non-empty")
	c.blank = strings.TrimSpace(c.Text) == ""
	c.reject(c.blank, blankFlaw)
	for _, citation := range f["citations"].Array() {
		c.cites = true
		if citation.Get("type").Str == "web_search_result_location" {
			c.reject(unseal(citation.Get("encrypted_index").Str) == nil, "Invalid `encrypted_index` in `text` block")
		}
	}
}

func (c *Content) readThinking(f fields) {
	field := "data"
	if c.Type == "thinking" {
		field, c.Text = "signature", f["thinking"].Str
		c.reject(f["thinking"].Type != gjson.String, "thinking.thinking: Field required")
	}
	c.proof = unseal(f[field].Str)
	if c.proof == nil {
		c.reject(true, fmt.Sprintf("Invalid `%s` in `%s` block", field, c.Type))
		return
	}
	c.tokens = Tokens(c.proof.Text)
}

func (c *Content) readCall(f fields) {
	c.Name, c.Input = f["name"].Str, f["input"].Raw
	c.tokens = callTokens(c.Name, c.Input)
	c.reject(!isName(c.ID, "_-", len(c.ID)), c.Type+".id: String should match pattern '^[a-zA-Z0-9_-]+$'")
	c.reject(c.Name == "", c.Type+".name: Field required")
	c.reject(!f["input"].IsObject(), c.Type+".input: Input should be a valid dictionary")
}

func callTokens(name, input string) int {
	return Tokens(name) + Tokens(rendered(cmp.Or(input, "{}")))
}

func (c *Content) readResult(f fields) {
	c.Content, c.IsError, c.status = parseContents(f["content"]), f["is_error"].Bool(), f["status"].Str
	if content := f["content"]; content.Type == gjson.String && content.Str != "" {
		c.Content[0].flaw = "" // a string may be blank, though a block may not
	} else {
		c.reject(!content.IsArray() && content.String() != "", "tool_result.content: Input should be a valid list")
	}
	c.reject(c.status != "" && f["is_error"].IsBool(), "tool_result: `status` and `is_error` cannot both be set")
	c.reject(!oneOf(c.status, "", "running", "completed", "failed"), "tool_result.status: Input should be 'running', 'completed' or 'failed'")
	c.reject(c.IsError && len(c.Content) == 0, "tool_result: content cannot be empty if `is_error` is true")
	for _, inner := range c.Content {
		c.reject(!oneOf(inner.Type, "text", "image", "document", "search_result", "tool_reference"),
			"tool_result.content: Input tag '"+inner.Type+"' does not match any of the expected tags")
		c.reject(c.IsError && inner.Type != "text", "tool_result: all content must be type `text` if `is_error` is true")
		c.reject((inner.Type == "search_result") != (c.Content[0].Type == "search_result"),
			"tool_result: if any block is a `search_result`, all blocks must be")
	}
}

func (c *Content) readSearchResult(f fields) {
	c.Source, c.Content = f["source"].Str, parseContents(f["content"])
	c.tokens = Tokens(c.Source) + Tokens(c.Title)
	c.facts = hasPlainResult
	if c.citable {
		c.facts = hasCitableResult
	}
	c.reject(f["source"].Type != gjson.String, "search_result.source: Field required")
	c.reject(f["title"].Type != gjson.String, "search_result.title: Field required")
	c.reject(!f["content"].IsArray() || len(c.Content) == 0, "search_result.content: List should have at least 1 item")
	for _, inner := range c.Content {
		c.reject(inner.Type != "text", "search_result.content: Input should be 'text'")
	}
}

func (c *Content) readDocument(source gjson.Result) {
	c.facts = hasPlainDocument
	if c.citable {
		c.facts = hasCitableDocument
	}
	switch source.Get("type").Str {
	case "":
		c.reject(true, "document.source: Field required")
	case "text":
		c.Text = source.Get("data").Str
		c.tokens = Tokens(c.Text)
	case "content":
		c.Content = parseContents(source.Get("content"))
	default:
		c.readPDF(source)
	}
}

func (c *Content) readHit(f fields) {
	c.Source = f["url"].Str
	c.proof = unseal(f["encrypted_content"].Str)
	if c.proof == nil {
		c.reject(true, "Invalid `encrypted_content` in `search_result` block")
		return
	}
	c.tokens = Tokens(c.Source) + Tokens(c.Title) + Tokens(c.proof.Text)
}

func (c *Content) readToolChange(v gjson.Result) {
	c.Name = v.Get("name").Str
	if definition := v.Get("definition"); definition.Exists() {
		c.tool = parseTool(definition)
		c.Name, c.tokens, c.flaw = c.tool.name, c.tool.tokens, c.tool.flaw
	}
}

// ofType returns the blocks of one type, at any depth, in order.
func ofType(blocks []*Content, kind string) []*Content {
	var found []*Content
	for _, c := range blocks {
		if c.Type == kind {
			found = append(found, c)
		} else {
			found = append(found, ofType(c.Content, kind)...)
		}
	}
	return found
}

// joinText joins the text blocks, at any depth, a line each.
func joinText(blocks []*Content) string {
	var texts []string
	for _, c := range ofType(blocks, "text") {
		texts = append(texts, c.Text)
	}
	return strings.Join(texts, "\n")
}
