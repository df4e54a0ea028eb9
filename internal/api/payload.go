package api

import (
	"encoding/base64"
	"io"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/media"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// Payload is what a request holds that the API has limits on.
type Payload struct {
	Bytes, Images int
	// LongestSide is that of the largest image, in pixels.
	LongestSide int
}

// AddImage counts an image, but not its bytes.
func (p *Payload) AddImage(data io.Reader) {
	p.Images++
	p.LongestSide = max(p.LongestSide, media.ImageSize(data).Longest())
}

// AddContent counts a JSON array of blocks.
func (p *Payload) AddContent(content string) {
	p.Bytes += len(content)
	if !strings.Contains(content, `"type":"image"`) {
		return
	}
	for _, outer := range wire.Split(content) {
		for _, block := range append(wire.Split(outer.Get("content").Raw), outer) {
			if block.Type == "image" {
				encoded := strings.NewReader(block.Get("source.data").Str)
				p.AddImage(base64.NewDecoder(base64.StdEncoding, encoded))
			}
		}
	}
}
