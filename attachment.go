package shirabe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/api"
	"github.com/shirabe-agent/shirabe/internal/media"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// The API's limits: 10 MB of base64 for an image, and a request that must hold
// the rest of the conversation too.
const (
	maxImageBytes      = 7_500_000
	maxImageSide       = 8000
	maxAttachmentBytes = 32 << 20
	imageTokens        = 4784
	pdfPageTokens      = 3000 + imageTokens
)

const pdfType, textType = "application/pdf", "text/plain"

// Attachment is an image (JPEG, PNG, GIF or WebP, up to 7.5 MB and 8,000 pixels a
// side), a PDF that is not encrypted or UTF-8 text (up to 32 MiB) that Claude is
// sent whole. Its type is read from Data. A [Platform] may have lower limits.
// Private keys, tokens and passwords in text are masked first.
type Attachment struct {
	Name string
	Data []byte
}

// ReadAttachment reads a file to attach.
func ReadAttachment(path string) (Attachment, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Attachment{}, invalid("cannot attach: %w", err)
	}
	if !info.Mode().IsRegular() {
		return Attachment{}, invalid("cannot attach %s: it is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return Attachment{}, invalid("cannot attach: %w", err)
	}
	defer f.Close()
	a := Attachment{Name: filepath.Base(path)}
	a.Data, err = io.ReadAll(io.LimitReader(f, maxAttachmentBytes+1))
	if err != nil {
		return Attachment{}, invalid("cannot attach: %w", err)
	}
	return a, a.check()
}

func (a Attachment) name() string { return cmp.Or(a.Name, "attachment") }

// mediaType returns "" for what the API cannot take.
func (a Attachment) mediaType() string {
	switch kind := http.DetectContentType(a.Data); kind {
	case "image/jpeg", "image/png", "image/gif", "image/webp", pdfType:
		return kind
	}
	if utf8.Valid(a.Data) && bytes.IndexByte(a.Data, 0) < 0 {
		return textType
	}
	return ""
}

func (a Attachment) check() error {
	switch kind := a.mediaType(); {
	case len(a.Data) > maxAttachmentBytes:
		return invalid("cannot attach %s: it is over %d MiB; give it to the file tools instead", a.name(), maxAttachmentBytes>>20)
	case kind == "":
		return invalid("cannot attach %s: it is not JPEG, PNG, GIF, WebP, PDF or UTF-8 text; give it to the file tools instead", a.name())
	case len(bytes.TrimSpace(a.Data)) == 0:
		return invalid("cannot attach %s: it is empty", a.name())
	case kind == pdfType && media.IsEncryptedPDF(a.Data):
		return invalid("cannot attach %s: the API refuses an encrypted PDF, even one that opens with no password; save a copy without encryption, or give it to the file tools", a.name())
	case a.isImage():
		return a.checkImage()
	}
	return nil
}

func (a Attachment) checkImage() error {
	if len(a.Data) > maxImageBytes {
		return invalid("cannot attach %s: an image can have 7.5 MB at most; scale it down", a.name())
	}
	if size := media.ImageSize(bytes.NewReader(a.Data)); size.Longest() > maxImageSide {
		return invalid("cannot attach %s: it is %d by %d pixels, and the API takes %d a side at most; scale it down or cut it up",
			a.name(), size.Width, size.Height, maxImageSide)
	}
	return nil
}

func (a Attachment) isImage() bool { return strings.HasPrefix(a.mediaType(), "image/") }

// sentBytes is about the size of the attachment in a request.
func (a Attachment) sentBytes() int {
	if a.mediaType() == textType {
		return len(a.Data)
	}
	return base64.StdEncoding.EncodedLen(len(a.Data))
}

// attached is a set of attachments ready to send.
type attached struct {
	blocks  []wire.Block
	sources []Source
	// surplus is their bound in tokens less their size in bytes, since all other
	// content is bounded by its size.
	surplus int
}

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

// attacher fits attachments that have passed their own check into one run.
type attacher struct {
	state  *state
	client *Client
	model  *models.Model
}

// admit reports why attachments that have passed their own check cannot join this
// run: the limits that depend on the platform, and on what was sent before them.
func (t attacher) admit(attachments []Attachment) error {
	if len(attachments) == 0 {
		return nil
	}
	platform := t.client.cfg.Platform
	service := cmp.Or(platform.Name, "the Claude API")
	requestLimit := cmp.Or(platform.MaxRequestBytes, maxRequestBytes)
	imageLimit := maxImages
	if t.model.ContextWindow < longWindow {
		imageLimit = maxImagesInShortWindow
	}
	total := t.payloadSoFar()
	for _, a := range attachments {
		size := a.sentBytes()
		total.Bytes += size
		if total.Bytes+roomForText > requestLimit {
			return invalid("cannot attach %s: %s takes %g MB in a request, and this conversation would need %.1f MB; send a smaller part of it, or give it to the file tools",
				a.name(), service, megabytes(requestLimit), megabytes(total.Bytes+roomForText))
		}
		if !a.isImage() {
			continue
		}
		total.AddImage(bytes.NewReader(a.Data))
		switch {
		case platform.MaxImageBytes > 0 && size > platform.MaxImageBytes:
			return invalid("cannot attach %s: on %s an image can have %g MB at most; scale it down",
				a.name(), service, megabytes(base64.StdEncoding.DecodedLen(platform.MaxImageBytes)))
		case total.Images > imageLimit:
			return invalid("cannot attach %s: %s takes %d images in one conversation at most", a.name(), t.model.ID, imageLimit)
		case total.Images > fewImages && total.LongestSide > maxSideAmongMany:
			return invalid("cannot attach %s: a conversation with over %d images can have none over %d pixels a side, and this one would have one of %d; send fewer, or scale them down",
				a.name(), fewImages, maxSideAmongMany, total.LongestSide)
		}
	}
	return nil
}

func megabytes(size int) float64 { return float64(size) / 1e6 }

// payloadSoFar measures what the run's next request holds already.
func (t attacher) payloadSoFar() (p api.Payload) {
	h := &t.state.history
	for _, part := range slices.Concat(h.Parts(), h.Deferred()) {
		p.AddContent(part.Content)
	}
	for _, call := range t.state.calls {
		if call.result != nil {
			p.AddContent(call.result.blocks)
		}
	}
	return p
}

// attach converts attachments that have passed their check.
func (t attacher) attach(ctx context.Context, list []Attachment) (out attached) {
	for _, a := range list {
		var b wire.Block
		switch kind := a.mediaType(); kind {
		case textType:
			b = wire.Document(a.name(), kind, []byte(secret.WithNote(secret.Mask(string(a.Data)))), t.state.cites())
		case pdfType:
			b = wire.Document(a.name(), kind, a.Data, t.state.cites())
			out.surplus += t.pdfTokens(ctx, a, b) - len(b.JSON)
		default:
			b = wire.Image(kind, a.Data)
			out.surplus += imageTokens + 100 - len(b.JSON)
		}
		out.blocks = append(out.blocks, b)
		out.sources = append(out.sources, Source{Location: a.name(), Title: a.name(), Opaque: true})
	}
	return out
}

// pdfTokens bounds the tokens of a PDF, whose size says little about them. The
// API counts for free. Failing that, its pages are counted, or, where they are
// compressed out of sight, taken to be 2 KB each.
func (t attacher) pdfTokens(ctx context.Context, a Attachment, b wire.Block) int {
	if n, err := t.client.countTokens(ctx, t.state.settings.Model, b); err == nil {
		return n + n/10 + 100
	}
	pages := bytes.Count(a.Data, []byte("/Type/Page")) + bytes.Count(a.Data, []byte("/Type /Page"))
	return min(t.model.ContextWindow, pdfPageTokens*cmp.Or(pages, 1+len(a.Data)/2048))
}

// fillAttached gives the first sources the content of the attachments among blocks,
// and returns how many there are.
func fillAttached(sources []Source, blocks []wire.Block) (n int) {
	for _, b := range blocks {
		if b.Type != "image" && b.Type != "document" || n == len(sources) {
			continue
		}
		content := b.Get("source")
		if content.Get("type").Str == "text" {
			sources[n].Passages = []string{content.Get("data").Str}
			sources[n].Opaque = false
		} else {
			sources[n].Picture = &Picture{MediaType: content.Get("media_type").Str, Base64: content.Get("data").Str}
		}
		n++
	}
	return n
}
