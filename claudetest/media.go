package claudetest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"image"
	_ "image/gif" // These three give image.DecodeConfig its formats.
	_ "image/jpeg"
	_ "image/png"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const (
	maxImageBytes    = 10_000_000
	maxImageSide     = 8000
	fewImages        = 20
	maxSideAmongMany = 2000
)

// images describes the images in a block or a request.
type images struct {
	count int
	// longestSide is in pixels, and largest in bytes of base64.
	longestSide, largest int
}

func (i *images) add(other images) {
	i.count += other.count
	i.longestSide = max(i.longestSide, other.longestSide)
	i.largest = max(i.largest, other.largest)
}

// readImage takes an image that it cannot measure, such as a stand-in that a test
// made up, to be small.
func (c *Content) readImage(source gjson.Result) {
	data := source.Get("data").Str
	config, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	c.tokens, c.facts = ImageTokens, hasImage
	c.images = images{count: 1, longestSide: max(config.Width, config.Height), largest: len(data)}
}

var encryptKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/Encrypt\s+\d+\s+\d+\s+R`) })

func (c *Content) readPDF(source gjson.Result) {
	data, _ := base64.StdEncoding.DecodeString(source.Get("data").Str) // What does not decode has no pages.
	c.tokens = pdfTokens(data)
	c.reject(bytes.Contains(data, []byte("/Encrypt")) && encryptKey().Match(data), "pdf.source.base64.data: The PDF specified is password protected.")
}

func (x *exchange) checkMedia() {
	if x.facts&hasImage == 0 {
		return
	}
	var all images
	for _, p := range x.prompt {
		all.add(p.images)
	}
	mostImages, longestSide := 100, maxImageSide
	if x.model.ContextWindow >= 1_000_000 {
		mostImages = 600
	}
	if all.count > fewImages {
		longestSide = maxSideAmongMany
	}
	mostBytes := cmp.Or(x.rules.MaxImageBytes, maxImageBytes)
	x.reject(all.count > mostImages, "too much media: %d images > %d", all.count, mostImages)
	x.reject(all.largest > mostBytes, "image exceeds the maximum size: %d bytes > %d bytes", all.largest, mostBytes)
	if all.longestSide > longestSide {
		x.fail(invalid("At least one of the image dimensions exceed max allowed size: %d pixels", longestSide).withCode("image_dimensions_too_large"))
	}
}
