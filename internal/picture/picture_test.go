package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
)

func pngOf(t *testing.T, picture image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestFit(t *testing.T) {
	small := pngOf(t, image.NewGray(image.Rect(0, 0, 30, 20)))
	if got, err := Fit(small); err != nil || !bytes.Equal(got, small) {
		t.Errorf("a small PNG was changed (%v)", err)
	}
	noise := image.NewGray(image.Rect(0, 0, 1100, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix) // it never fails
	var bitmap bytes.Buffer
	if err := bmp.Encode(&bitmap, image.NewGray(image.Rect(0, 0, 30, 20))); err != nil {
		t.Fatal(err)
	}
	for name, tt := range map[string]struct {
		file   []byte
		format string
		size   image.Point
	}{
		"wide":  {pngOf(t, image.NewGray(image.Rect(0, 0, 9000, 90))), "png", image.Pt(2000, 20)},
		"heavy": {pngOf(t, noise), "jpeg", image.Pt(1100, 1000)},
		"BMP":   {bitmap.Bytes(), "png", image.Pt(30, 20)},
	} {
		fitted, err := Fit(tt.file)
		if err != nil {
			t.Fatal(err)
		}
		config, format, err := image.DecodeConfig(bytes.NewReader(fitted))
		if err != nil || format != tt.format || image.Pt(config.Width, config.Height) != tt.size || len(fitted) > MaxBytes {
			t.Errorf("%s became a %s of %d by %d, in %d bytes (%v)", name, format, config.Width, config.Height, len(fitted), err)
		}
	}
}

func TestFitRefuses(t *testing.T) {
	// The header of a small PNG is made to claim 60,000 pixels each way.
	huge := pngOf(t, image.NewGray(image.Rect(0, 0, 1, 1)))
	binary.BigEndian.PutUint32(huge[16:], 60_000)
	binary.BigEndian.PutUint32(huge[20:], 60_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, file := range map[string][]byte{"over the limit": huge, "damaged": huge[:20], "not a PNG": []byte("<svg/>")} {
		if _, err := Fit(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
