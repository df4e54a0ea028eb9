package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

// The most that one result can attach. They keep a request within the API's size.
const (
	maxAttachments = 20
	maxAttached    = 7_500_000
)

// content gathers what Claude is shown of a result.
type content struct {
	texts       []string
	attachments []shirabe.Attachment
	attached    int
}

func toolResult(result *sdk.CallToolResult, hide *strings.Replacer) (shirabe.ToolResult, error) {
	var c content
	for _, block := range result.Content {
		c.add(block)
	}
	if data := result.StructuredContent; data != nil && !c.repeats(data) {
		c.say("%s", compact(data))
	}
	text := hide.Replace(strings.Join(c.texts, "\n"))
	text = secret.WithNote(secret.MaskKnown(text))
	if result.IsError {
		return shirabe.ToolResult{}, errors.New(cmp.Or(text, "the tool failed, and gave no reason"))
	}
	return shirabe.ToolResult{Text: text, Attachments: c.attachments}, nil
}

func (c *content) say(format string, args ...any) {
	c.texts = append(c.texts, fmt.Sprintf(format, args...))
}

func (c *content) add(block sdk.Content) {
	switch b := block.(type) {
	case *sdk.TextContent:
		c.say("%s", b.Text)
	case *sdk.ImageContent:
		c.addBytes("image", b.MIMEType, b.Data)
	case *sdk.AudioContent:
		c.addBytes("audio", b.MIMEType, b.Data)
	case *sdk.ResourceLink:
		c.say("%s", strings.TrimSpace(fmt.Sprintf("[Link to the resource %s: %s] %s", b.URI, cmp.Or(b.Title, b.Name), b.Description)))
	case *sdk.EmbeddedResource:
		if r := b.Resource; r != nil && len(r.Blob) > 0 {
			c.addBytes(r.URI, r.MIMEType, r.Blob)
		} else if r != nil {
			c.say("[%s]\n%s", r.URI, r.Text)
		}
	}
}

// addBytes goes by the data, since the API refuses an image that is mislabelled.
// What cannot be shown is named, so that it does not cost the rest of the result.
func (c *content) addBytes(name, label string, data []byte) {
	switch kind := http.DetectContentType(data); {
	case strings.HasPrefix(kind, "text/") && utf8.Valid(data):
		c.say("[%s]\n%s", name, data)
	case !slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf"}, kind):
		c.say("[%s: %d bytes of %s, which cannot be shown]", name, len(data), cmp.Or(label, kind))
	case len(c.attachments) == maxAttachments || c.attached+len(data) > maxAttached:
		c.say("[%s: %d bytes of %s, left out since a result can show %d files and %d bytes]", name, len(data), kind, maxAttachments, maxAttached)
	default:
		c.attachments, c.attached = append(c.attachments, shirabe.Attachment{Name: name, Data: data}), c.attached+len(data)
	}
}

// repeats reports whether structured content says only what the blocks do: as
// JSON in a text, or inside the one-field wrapper that server libraries add.
func (c *content) repeats(data any) bool {
	forms := []any{data}
	if object, ok := data.(map[string]any); ok && len(object) == 1 {
		if _, blocks := object["content"].([]any); blocks && len(c.attachments) > 0 {
			return true
		}
		for _, value := range object {
			forms = append(forms, value)
		}
	}
	return slices.ContainsFunc(c.texts, func(text string) bool {
		parsed, isJSON := parseValue(text)
		return slices.ContainsFunc(forms, func(form any) bool {
			return reflect.DeepEqual(form, text) || isJSON && reflect.DeepEqual(form, parsed)
		})
	})
}

// parseValue reads JSON as the SDK does, with each number as it was written.
func parseValue(text string) (value any, ok bool) {
	if !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil
}

// compact writes a value that was read from JSON, with its keys sorted.
func compact(value any) []byte {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // what was JSON can be JSON again
	return []byte(strings.TrimSpace(b.String()))
}
