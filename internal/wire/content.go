package wire

import (
	"encoding/base64"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Text makes a text block. The API refuses a blank one.
func Text(text string) Block {
	scratch := spareScratch.Get().(*[]byte)
	defer spareScratch.Put(scratch)
	*scratch = gjson.AppendJSONString((*scratch)[:0], text)
	return Block{Type: TypeText, JSON: `{"type":"text","text":` + string(*scratch) + "}"}
}

// spareScratch has room to escape a text in, so that only the block is allocated.
var spareScratch = sync.Pool{New: func() any { return new([]byte) }}

// Image makes an image block.
func Image(mediaType string, data []byte) Block {
	return Block{Type: "image", JSON: `{"type":"image","source":` + base64Source(mediaType, data) + `}`}
}

// Document makes a document block from a PDF or from plain text.
func Document(title, mediaType string, data []byte, cite bool) Block {
	var source string
	if mediaType == "text/plain" {
		source = `{"type":"text","media_type":"text/plain","data":` + Quote(string(data)) + `}`
	} else {
		source = base64Source(mediaType, data)
	}
	return Block{Type: "document", JSON: `{"type":"document","title":` + Quote(title) + `,"source":` + source + citations(cite) + `}`}
}

func base64Source(mediaType string, data []byte) string {
	return `{"type":"base64","media_type":` + Quote(mediaType) + `,"data":"` + base64.StdEncoding.EncodeToString(data) + `"}`
}

func citations(on bool) string { return `,"citations":{"enabled":` + strconv.FormatBool(on) + `}` }

// SearchResult makes a block whose passages can be cited one by one. It needs
// at least one, and none may be blank.
func SearchResult(source, title string, passages []string, cite bool) Block {
	size := len(source) + len(title) + 100
	for _, p := range passages {
		size += len(p) + len(p)/8 + 32
	}
	out := append(make([]byte, 0, size), `{"type":"search_result","source":`...)
	out = append(gjson.AppendJSONString(out, source), `,"title":`...)
	out = append(gjson.AppendJSONString(out, title), `,"content":[`...)
	for i, p := range passages {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(gjson.AppendJSONString(append(out, `{"type":"text","text":`...), p), '}')
	}
	out = append(append(append(out, ']'), citations(cite)...), '}')
	return Block{Type: "search_result", JSON: string(out)}
}

// ToolResult makes the answer to a tool call, as a JSON array of one block. An
// error needs some text.
func ToolResult(id string, content []Block, isError bool) string {
	head := `[{"type":"tool_result","tool_use_id":` + Quote(id)
	if isError {
		head += `,"is_error":true`
	}
	if len(content) == 0 {
		return head + `}]`
	}
	return joinWithin(head+`,"content":[`, content, `]}]`)
}

// Countable returns the blocks of an array in a form that can be counted as a
// user's message on its own. A tool result gives way to its content, and a change
// of tools to its JSON as text.
func Countable(array string) (blocks []Block) {
	for _, b := range Split(array) {
		switch b.Type {
		case "tool_result":
			blocks = append(blocks, Split(b.Get("content").Raw)...)
		case "tool_addition", "tool_removal":
			blocks = append(blocks, Text(b.JSON))
		default:
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// AddTool makes the system block that offers a tool from here on.
func AddTool(definition string) Block {
	return Block{Type: "tool_addition", JSON: `{"type":"tool_addition","tool":{"type":"tool_definition","definition":` + definition + `}}`}
}

// RemoveTool makes the system block that withdraws a tool from here on.
func RemoveTool(name string) Block {
	return Block{Type: "tool_removal", JSON: `{"type":"tool_removal","tool":{"type":"tool_reference","name":` + Quote(name) + `}}`}
}

// Blank reports whether the API would refuse text as a text block.
func Blank(text string) bool {
	// Some definitions of white space include U+001C to U+001F; Go's does not.
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }) == ""
}

// Clip cuts text to at most n bytes, between characters.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}
