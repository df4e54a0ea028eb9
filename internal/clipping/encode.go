package clipping

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
)

// A File is an encoded picture.
type File struct {
	MediaType string
	Data      []byte
	Size      image.Point
}

// Encode returns an opaque picture as a small file. Print has few colours and
// becomes a PNG with a palette, which keeps it sharp. A photograph becomes a JPEG.
func Encode(picture *image.RGBA) (File, error) {
	var data bytes.Buffer
	if paletted := withPalette(picture); paletted != nil {
		err := png.Encode(&data, paletted)
		return File{"image/png", data.Bytes(), picture.Rect.Size()}, err
	}
	err := jpeg.Encode(&data, picture, &jpeg.Options{Quality: 80})
	return File{"image/jpeg", data.Bytes(), picture.Rect.Size()}, err
}

// withPalette takes colours that the eye cannot tell apart in print as one. It
// returns nil if too many are left for a palette.
func withPalette(picture *image.RGBA) *image.Paletted {
	const levels, mostColours = 16, 256
	level := func(value uint8) int { return (int(value)*(levels-1) + 127) / 255 }
	// positions has one more than the index in the palette, so that zero means none.
	var positions [levels][levels][levels]int
	out := image.NewPaletted(picture.Rect, nil)
	for y := picture.Rect.Min.Y; y < picture.Rect.Max.Y; y++ {
		for x := picture.Rect.Min.X; x < picture.Rect.Max.X; x++ {
			c := picture.RGBAAt(x, y)
			r, g, b := level(c.R), level(c.G), level(c.B)
			if positions[r][g][b] == 0 {
				if len(out.Palette) == mostColours {
					return nil
				}
				const step = 255 / (levels - 1)
				out.Palette = append(out.Palette, color.RGBA{uint8(r * step), uint8(g * step), uint8(b * step), 255})
				positions[r][g][b] = len(out.Palette)
			}
			out.SetColorIndex(x, y, uint8(positions[r][g][b]-1))
		}
	}
	return out
}
