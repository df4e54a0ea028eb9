package shirabe

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/media"
	"github.com/shirabe-agent/shirabe/internal/wire"
)

// The Claude API's limits on a whole request.
const (
	maxRequestBytes = 128_000_000
	// Once a request has more than fewImages, none may have a side over maxSideAmongMany.
	fewImages        = 20
	maxSideAmongMany = 2000
	// A model whose window is longWindow or more takes maxImages, and any other
	// maxImagesInShortWindow.
	longWindow             = 1_000_000
	maxImages              = 600
	maxImagesInShortWindow = 100
	// roomForText is the part of a request that attachments must leave for the
	// head and for the turns that follow.
	roomForText = 500_000
)

// payload is what a request holds that the API has limits on.
type payload struct {
	bytes, images int
	// longestSide is that of the largest image, in pixels.
	longestSide int
}

func (p *payload) addImage(size media.Size) {
	p.images++
	p.longestSide = max(p.longestSide, size.Longest())
}

// addContent adds a JSON array of blocks.
func (p *payload) addContent(content string) {
	p.bytes += len(content)
	if !strings.Contains(content, `"type":"image"`) {
		return
	}
	for _, outer := range wire.Split(content) {
		for _, block := range append(wire.Split(outer.Get("content").Raw), outer) {
			if block.Type == "image" {
				encoded := strings.NewReader(block.Get("source.data").Str)
				p.addImage(media.ImageSize(base64.NewDecoder(base64.StdEncoding, encoded)))
			}
		}
	}
}

// payloadSoFar measures what the run's next request holds already.
func (r *run) payloadSoFar() (p payload) {
	history := &r.state.history
	for _, parts := range [][]wire.Part{history.parts, history.deferred} {
		for _, part := range parts {
			p.addContent(part.Content)
		}
	}
	for _, call := range r.state.calls {
		if call.result != nil {
			p.addContent(call.result.blocks)
		}
	}
	return p
}

// admit reports why attachments that have passed their own check cannot join this
// run: the limits that depend on the platform, and on what was sent before them.
func (r *run) admit(attachments []Attachment) error {
	if len(attachments) == 0 {
		return nil
	}
	platform := r.client.cfg.Platform
	api := cmp.Or(platform.Name, "the Claude API")
	requestLimit := cmp.Or(platform.MaxRequestBytes, maxRequestBytes)
	imageLimit := maxImages
	if r.model.ContextWindow < longWindow {
		imageLimit = maxImagesInShortWindow
	}
	total := r.payloadSoFar()
	for _, a := range attachments {
		size := a.sentBytes()
		total.bytes += size
		if total.bytes+roomForText > requestLimit {
			return invalid("cannot attach %s: %s takes %g MB in a request, and this conversation would need %.1f MB; send a smaller part of it, or give it to the file tools",
				a.name(), api, megabytes(requestLimit), megabytes(total.bytes+roomForText))
		}
		if !a.isImage() {
			continue
		}
		total.addImage(media.ImageSize(bytes.NewReader(a.Data)))
		switch {
		case platform.MaxImageBytes > 0 && size > platform.MaxImageBytes:
			return invalid("cannot attach %s: on %s an image can have %g MB at most; scale it down",
				a.name(), api, megabytes(base64.StdEncoding.DecodedLen(platform.MaxImageBytes)))
		case total.images > imageLimit:
			return invalid("cannot attach %s: %s takes %d images in one conversation at most", a.name(), r.model.ID, imageLimit)
		case total.images > fewImages && total.longestSide > maxSideAmongMany:
			return invalid("cannot attach %s: a conversation with over %d images can have none over %d pixels a side, and this one would have one of %d; send fewer, or scale them down",
				a.name(), fewImages, maxSideAmongMany, total.longestSide)
		}
	}
	return nil
}

func megabytes(size int) float64 { return float64(size) / 1e6 }
