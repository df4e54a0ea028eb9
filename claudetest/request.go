package claudetest

import (
	"net/http"
	"slices"
	"strings"
)

// A Request is one call of POST /v1/messages. Do not change it.
type Request struct {
	// Body and Header are as received.
	Body   []byte
	Header http.Header

	Model     string
	MaxTokens int
	Stream    bool
	// System is the text of the system prompt, a line for each block.
	System string
	// Tools holds the names in the request's tools field.
	Tools []string
	// ToolChoice is the type of tool_choice, Thinking the type of thinking, and
	// Effort the top-level effort. Each is empty if it was not sent.
	ToolChoice, Thinking, Effort string
	// Betas holds the values of the anthropic-beta header.
	Betas []string
	// Compaction reports a request for on-demand compaction.
	Compaction bool
	// Messages is the conversation. When the request continues a thread, it
	// includes the earlier messages, and System and Tools are the thread's.
	Messages []*Message

	account *account
}

// A Message is one message of a request. Requests share it, so do not change it.
type Message struct {
	// Role is "user", "assistant" or "system".
	Role string
	// Content holds the blocks. A string becomes one text block.
	Content []*Content
	// Effort is the effort that a system message sets.
	Effort string

	clearAt string
	flaw    string
}

// Text joins the message's own text blocks, a line each.
func (m *Message) Text() string {
	return joinText(slices.DeleteFunc(slices.Clone(m.Content), func(c *Content) bool { return c.Type != "text" }))
}

// A ToolResult is the client's answer to a tool call.
type ToolResult struct {
	// ID is the id of the call.
	ID string
	// Text joins the text blocks and search_result passages, a line each.
	Text    string
	IsError bool
}

// A SearchResult is a search_result block.
type SearchResult struct {
	Source, Title string
	Passages      []string
	// Citations reports whether citations are enabled.
	Citations bool
}

func newRequest(data []byte, header http.Header, b body) *Request {
	r := &Request{
		Body:       data,
		Header:     header,
		Model:      b.fields["model"].Str,
		MaxTokens:  int(b.fields["max_tokens"].Int()),
		Stream:     b.fields["stream"].Bool(),
		ToolChoice: b.fields["tool_choice"].Get("type").Str,
		Thinking:   b.fields["thinking"].Get("type").Str,
		Effort:     b.fields["output_config"].Get("effort").Str,
		Compaction: b.fields["compaction"].IsObject(),
		account:    &account{},
	}
	r.setPrompt(b)
	for _, line := range header.Values("anthropic-beta") {
		for beta := range strings.SplitSeq(line, ",") {
			r.Betas = append(r.Betas, strings.TrimSpace(beta))
		}
	}
	return r
}

func (r *Request) setPrompt(b body) {
	r.System, r.Messages, r.Tools = joinText(b.system), b.messages, nil
	for _, t := range b.tools {
		r.Tools = append(r.Tools, t.name)
	}
}

// Bill returns what this request has cost so far.
func (r *Request) Bill() Bill { return r.account.read() }

// Task returns the text of the first user message. If a compaction has replaced
// that message, it returns its first 500 tokens.
func (r *Request) Task() string {
	for _, m := range r.Messages {
		if m.Role == "user" {
			return m.Text()
		}
		if i := slices.IndexFunc(m.Content, isSummary); i >= 0 {
			return m.Content[i].proof.Text
		}
	}
	return ""
}

// Turn returns the number of replies in the conversation so far, counting those
// that a compaction replaced. It is 0 in the first request. Neighbouring
// assistant messages count one each.
func (r *Request) Turn() int {
	turns := 0
	for _, m := range r.Messages {
		if m.Role != "assistant" {
			continue
		}
		replied := false
		for _, c := range m.Content {
			replied = !isSummary(c)
			if !replied {
				turns = c.proof.Turns
			}
		}
		if replied {
			turns++
		}
	}
	return turns
}

// latest returns the messages after the last assistant message.
func (r *Request) latest() []*Message {
	i := len(r.Messages)
	for i > 0 && r.Messages[i-1].Role != "assistant" {
		i--
	}
	return r.Messages[i:]
}

// LastText returns the text of the user and system messages that follow the
// last reply, a line for each block. Tool results are left out.
func (r *Request) LastText() string {
	var texts []string
	for _, m := range r.latest() {
		if text := m.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// ToolResults returns the tool results that follow the last reply.
func (r *Request) ToolResults() []ToolResult {
	var results []ToolResult
	for _, m := range r.latest() {
		for _, c := range ofType(m.Content, "tool_result") {
			results = append(results, ToolResult{ID: c.ID, Text: joinText(c.Content), IsError: c.IsError})
		}
	}
	return results
}

// SearchResults returns all the request's search_result blocks, in order.
func (r *Request) SearchResults() []SearchResult {
	var results []SearchResult
	for _, m := range r.Messages {
		for _, c := range ofType(m.Content, "search_result") {
			result := SearchResult{Source: c.Source, Title: c.Title, Citations: c.citable}
			for _, passage := range c.Content {
				result.Passages = append(result.Passages, passage.Text)
			}
			results = append(results, result)
		}
	}
	return results
}
