package shirabe

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// ToolResult is what a tool returns when text alone will not do.
type ToolResult struct {
	// Text is the result or, beside Sources, a note about them, such as how to
	// get the next page. It is not a source.
	Text string
	// Sources can be cited, and are kept as Claude saw them.
	Sources []Source
	// Attachments are sent whole. The API does not take them beside Sources.
	Attachments []Attachment
	// Record is kept in [ToolCall.Record]. Claude does not see it.
	Record json.RawMessage
	// Caution, if not empty, holds for approval the agent's next call that has
	// side effects or starts a sub-agent that could. It is shown as the reason.
	Caution string
}

// noteLocation is the source of the block that carries Text beside Sources,
// where the API allows no plain text.
const noteLocation = "tool-note"

func (r ToolResult) check() error {
	if len(r.Sources) > 0 && len(r.Attachments) > 0 {
		return invalid("a result cannot have both sources and attachments")
	}
	if len(r.Record) > 0 && !json.Valid(r.Record) {
		return invalid("the result's record is not JSON")
	}
	for _, s := range r.Sources {
		if wire.Blank(s.Location) {
			return invalid("a source has no location")
		}
	}
	for _, a := range r.Attachments {
		if err := a.check(); err != nil {
			return err
		}
	}
	return nil
}

// cut returns r with no blank passage and at most limit bytes of text, and a
// note of what is missing. Text has first call on half of the room.
func (r ToolResult) cut(limit int, advice string) ToolResult {
	size, room := len(r.Text), limit-min(len(r.Text), limit/2)
	shown, full := 0, false
	sources := r.Sources
	r.Sources = nil
	for _, s := range sources {
		passages := s.Passages
		s.Passages = nil
		for _, p := range passages {
			size += len(p)
			if full {
				continue
			}
			full = len(p) > room-shown
			p = clip(p, room-shown)
			shown += len(p)
			if !wire.Blank(p) {
				s.Passages = append(s.Passages, p)
			}
		}
		if len(s.Passages) > 0 {
			r.Sources = append(r.Sources, s)
		}
	}
	r.Text = clip(r.Text, limit-shown)
	shown += len(r.Text)
	if shown < size {
		r.Text += fmt.Sprintf("\n[Cut: %d of %d bytes shown. %s]", shown, size, advice)
	}
	return r
}

// clip cuts s to at most n bytes, between characters.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// blocks returns the content of the result: each source, in order, and then the
// text.
func (r ToolResult) blocks(cite bool) (blocks []wire.Block) {
	for _, s := range r.Sources {
		blocks = append(blocks, s.blocks(cite)...)
	}
	switch {
	case wire.Blank(r.Text):
		return blocks
	case len(blocks) == 0:
		return []wire.Block{wire.Text(r.Text)}
	}
	note := Source{Location: noteLocation, Title: "Not a source; do not cite", Passages: []string{r.Text}}
	return append(blocks, note.blocks(cite)...)
}

// readResult returns the text of a stored tool result, and its sources with
// their passages put back.
func readResult(body string, described []Source) (string, []Source) {
	var text []string
	sources := append([]Source(nil), described...)
	blocks := wire.Split(wire.Block{JSON: body}.Get("0.content").Raw)
	for i := 0; len(blocks) > 0; i++ {
		var passages []string
		passages, blocks = readSource(blocks)
		if len(passages) == 0 {
			text = append(text, textsOf(blocks)...)
			break
		}
		text = append(text, passages...)
		if i < len(sources) {
			sources[i].Passages = passages
		}
	}
	return strings.Join(text, "\n"), sources
}
