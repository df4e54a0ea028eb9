// Package picture makes an image fit to be shown to Claude, on any platform and
// however many others the conversation has.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // for image.Decode
	"golang.org/x/image/draw"
	_ "golang.org/x/image/tiff" // for image.Decode
	_ "golang.org/x/image/webp" // for image.Decode
)

const (
	// MaxSide is the API's limit in pixels once a request has over 20 images.
	MaxSide = 2000
	// MaxBytes is well under any platform's limit for one image, since every later
	// request carries it too.
	MaxBytes = 1 << 20
	// maxPixels bounds the memory for decoding.
	maxPixels = 64 << 20
)

var errFormat = errors.New("it is not a PNG, JPEG, GIF, WebP, BMP or TIFF image")

// Is reports whether data is an image that [Fit] can read.
func Is(data []byte) bool {
	_, _, err := image.DecodeConfig(bytes.NewReader(data))
	return err == nil
}

// Fit returns an image file as it is if it is within the limits and in a format
// that the API takes, and otherwise a smaller copy.
func Fit(data []byte) ([]byte, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && max(config.Width, config.Height) <= MaxSide && len(data) <= MaxBytes && format != "bmp" && format != "tiff" {
		return data, nil
	}
	decoded, err := Decode(data)
	if err != nil {
		return nil, err
	}
	return Encode(scale(decoded, MaxSide))
}

// Decode returns the pixels of an image file. It refuses one that would take too much memory.
func Decode(data []byte) (image.Image, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errFormat
	case err != nil:
		return nil, fmt.Errorf("the image is damaged: %w", err)
	case int64(config.Width)*int64(config.Height) > maxPixels:
		return nil, fmt.Errorf("the image has %d by %d pixels, over the limit of %d million; scale it down", config.Width, config.Height, maxPixels>>20)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the image is damaged: %w", err)
	}
	return decoded, nil
}

// Encode returns an opaque image as a PNG, which keeps text sharp, or as a JPEG if
// that would be too large, as a photograph is.
func Encode(picture image.Image) ([]byte, error) {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return nil, err
	}
	if file.Len() <= MaxBytes/2 {
		return file.Bytes(), nil
	}
	for quality := 85; ; quality = quality * 2 / 3 {
		file.Reset()
		err := jpeg.Encode(&file, picture, &jpeg.Options{Quality: quality})
		if err != nil || file.Len() <= MaxBytes || quality <= 1 {
			return file.Bytes(), err
		}
	}
}

// scale draws a picture on white, no longer than side.
func scale(picture image.Image, side int) image.Image {
	size := picture.Bounds().Size()
	if longer := max(size.X, size.Y); longer > side {
		size = image.Pt(max(1, size.X*side/longer), max(1, size.Y*side/longer))
	}
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(scaled, scaled.Bounds(), image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(scaled, scaled.Bounds(), picture, picture.Bounds(), draw.Over, nil)
	return scaled
}
