package media

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"testing"
)

// encoded returns a picture of 301 by 17 pixels in each format that Go can write.
func encoded(t testing.TB) map[string][]byte {
	picture := image.NewGray(image.Rect(0, 0, 301, 17))
	var asPNG, asJPEG, asGIF bytes.Buffer
	for _, err := range []error{png.Encode(&asPNG, picture), jpeg.Encode(&asJPEG, picture, nil), gif.Encode(&asGIF, picture, nil)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return map[string][]byte{"PNG": asPNG.Bytes(), "JPEG": asJPEG.Bytes(), "GIF": asGIF.Bytes()}
}

func TestImageSize(t *testing.T) {
	images := encoded(t)
	const thumbnail = "\xff\xd8\xff\xc0\x00\x0b\x08\x00\x08\x00\x08\x01\x01\x11\x00"
	images["JPEG with a thumbnail"] = append([]byte("\xff\xd8\xff\xe1\x00\x11"+thumbnail), images["JPEG"][2:]...)
	images["lossy WebP"] = []byte("RIFF\x00\x01\x00\x00WEBPVP8 \x00\x01\x00\x00\x10\x02\x00\x9d\x01\x2a\x2d\x01\x11\x00")
	images["lossless WebP"] = []byte("RIFF\x00\x01\x00\x00WEBPVP8L\x00\x01\x00\x00\x2f\x2c\x01\x04\x00\x00\x00\x00\x00\x00")
	images["extended WebP"] = []byte("RIFF\x00\x01\x00\x00WEBPVP8X\x0a\x00\x00\x00\x10\x00\x00\x00\x2c\x01\x00\x10\x00\x00")
	for name, data := range images {
		if got := ImageSize(bytes.NewReader(data)); got != (Size{301, 17}) {
			t.Errorf("%s is %v, want 301 by 17", name, got)
		}
		if got := ImageSize(bytes.NewReader(data[:8])); got != (Size{}) {
			t.Errorf("the first bytes of %s give %v, want no size", name, got)
		}
	}
}

func FuzzImageSize(f *testing.F) {
	for _, data := range encoded(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := ImageSize(bytes.NewReader(data))
		want, _, err := image.DecodeConfig(bytes.NewReader(data))
		if err == nil && got != (Size{}) && got != (Size{want.Width, want.Height}) {
			t.Errorf("got %v, and package image %d by %d", got, want.Width, want.Height)
		}
	})
}

// pdfWith returns a file whose last line points to section.
func pdfWith(body, section, after string) []byte {
	start := "%PDF-1.7\n" + body + "\n"
	return fmt.Appendf(nil, "%s%s\n%sstartxref\r\n%d\r\n%%%%EOF\n", start, section, after, len(start))
}

func TestIsEncryptedPDF(t *testing.T) {
	const table = "xref\n0 1\n0000000000 65535 f \ntrailer\n"
	for name, tt := range map[string]struct {
		pdf  []byte
		want bool
	}{
		"plain":                   {pdfWith("", table+"<</Root 1 0 R>>", ""), false},
		"table":                   {pdfWith("", table+"<</Root 1 0 R/Encrypt 9 0 R>>", ""), true},
		"stream":                  {pdfWith("", "7 0 obj<</Type/XRef/Encrypt<</V 4>>>>stream\nendstream", ""), true},
		"linearised":              {pdfWith("", table+"<</Encrypt 9 0 R>>\nstartxref\n0\n%%EOF", table+"<</Size 4>>\n"), true},
		"a page about encryption": {pdfWith("stream\n(/Encrypt 9 0 R) Tj\nendstream", table+"<</Root 1 0 R>>", ""), false},
		"another key":             {pdfWith("", table+"<</EncryptedBy (nobody)>>", ""), false},
		"no trailer":              {[]byte("%PDF-1.4\n/Encrypt 9 0 R"), false},
	} {
		if got := IsEncryptedPDF(tt.pdf); got != tt.want {
			t.Errorf("%s: encrypted is %v, want %v", name, got, tt.want)
		}
	}
}

func FuzzIsEncryptedPDF(f *testing.F) {
	f.Add(pdfWith("", "trailer<</Encrypt 9 0 R>>", ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		if IsEncryptedPDF(data) && !bytes.Contains(data, []byte("/Encrypt")) {
			t.Error("a file that never mentions encryption is taken to be encrypted")
		}
	})
}
