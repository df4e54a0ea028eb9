package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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
		c.addStructured(data)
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
		var parsed any
		isJSON := json.Unmarshal([]byte(text), &parsed) == nil
		return slices.ContainsFunc(forms, func(form any) bool {
			return reflect.DeepEqual(form, text) || isJSON && reflect.DeepEqual(form, parsed)
		})
	})
}

func (c *content) addStructured(data any) {
	c.say("%s", compact(data))
	if hasRounded(data) {
		c.say("[Numbers of 16 digits or more in this JSON may have been rounded. Do not use them as ids.]")
	}
}

// hasRounded looks for numbers that the SDK's float64 cannot have kept exactly.
func hasRounded(data any) bool {
	switch data := data.(type) {
	case float64:
		return math.Abs(data) >= 1<<53
	case []any:
		return slices.ContainsFunc(data, hasRounded)
	case map[string]any:
		for _, value := range data {
			if hasRounded(value) {
				return true
			}
		}
	}
	return false
}

// compact writes a value that was read from JSON, with its keys sorted.
func compact(value any) []byte {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // what was JSON can be JSON again
	return []byte(strings.TrimSpace(b.String()))
}
