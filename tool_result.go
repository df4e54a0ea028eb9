package shirabe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/wire"
)

// ToolResult is what a tool returns when text alone will not do.
type ToolResult struct {
	// Text is the result or, beside Sources, a note about them, such as how to
	// get the next page. It is not a source.
	Text string
	// Sources can be cited, and are kept as Claude saw them.
	Sources []Source
	// Attachments are sent whole. Claude cannot cite an image, so give a source
	// beside it that stands for it.
	Attachments []Attachment
	// Record is kept in [ToolCall.Record]. Claude does not see it.
	Record json.RawMessage
	// Caution, if not empty, holds for approval the agent's next call that has
	// side effects or starts a sub-agent that could. It is shown as the reason.
	Caution string
	// HandedOver marks the run as passed to a person; see [Result.HandedOver].
	HandedOver bool
}

// noteLocation is the source of the block that carries Text beside Sources,
// where the API allows no plain text.
const noteLocation = "tool-note"

func (r ToolResult) check() error {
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
		kept := map[int]int{}
		for i, p := range passages {
			size += len(p)
			if full {
				continue
			}
			full = len(p) > room-shown
			p = wire.Clip(p, room-shown)
			shown += len(p)
			if !wire.Blank(p) {
				kept[i] = len(s.Passages)
				s.Passages = append(s.Passages, p)
			}
		}
		if len(s.Passages) == 0 {
			continue
		}
		if !slices.Equal(s.Passages, passages) {
			s.Layout = s.Layout.within(kept, len(s.Passages[len(s.Passages)-1]))
		}
		r.Sources = append(r.Sources, s)
	}
	r.Text = wire.Clip(r.Text, limit-shown)
	shown += len(r.Text)
	if shown < size {
		r.Text += fmt.Sprintf("\n[Cut: %d of %d bytes shown. %s]", shown, size, advice)
	}
	return r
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
// their content put back. Those of attachments come first.
func readResult(body string, described []Source) (string, []Source) {
	sources := slices.Clone(described)
	blocks := wire.Split(wire.Block{JSON: body}.Get("0.content").Raw)
	attachments := fillAttached(sources, blocks)
	if attachments == 0 {
		return readSources(blocks, sources), sources
	}
	texts := []string{textOf(blocks), readSources(wire.Split(body)[1:], sources[attachments:])}
	return strings.Trim(strings.Join(texts, "\n"), "\n"), sources
}

// readSources puts the passages in blocks back into sources, and returns all the text.
func readSources(blocks []wire.Block, sources []Source) string {
	if len(sources) == 0 {
		return strings.Join(textsOf(blocks), "\n")
	}
	var text []string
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
	return strings.Join(text, "\n")
}

// write sets the content of a call's result. The passages are stored once, in the
// blocks that Claude is sent.
func (f *answered) write(result ToolResult, media attached, cite bool) {
	if len(media.blocks) == 0 {
		f.blocks = wire.ToolResult(f.Call, result.blocks(cite), f.IsError)
	} else {
		// The API takes no source in a result that has an attachment, so they follow it.
		text, sources := ToolResult{Text: result.Text}, ToolResult{Sources: result.Sources}
		f.blocks = wire.ToolResult(f.Call, append(text.blocks(cite), media.blocks...), f.IsError)
		f.blocks = wire.Join(append(wire.Split(f.blocks), sources.blocks(cite)...))
	}
	f.Surplus = media.surplus
	f.Sources = slices.Clone(media.sources)
	for _, s := range result.Sources {
		s.Passages = nil
		f.Sources = append(f.Sources, s)
	}
}

// split returns the result's own block, and any sources that must follow it.
func (f *answered) split() (result string, following []wire.Block) {
	// An attachment is an opaque source, and comes first. Most results are not read.
	if len(f.Sources) < 2 || !f.Sources[0].Opaque {
		return f.blocks, nil
	}
	blocks := wire.Split(f.blocks)
	if len(blocks) < 2 {
		return f.blocks, nil
	}
	return wire.Join(blocks[:1]), blocks[1:]
}

// tokens bounds the size of the result.
func (f *answered) tokens() int { return len(f.blocks) + f.Surplus }
