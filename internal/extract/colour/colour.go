// Package colour tells whether text has the colour of what is behind it.
//
// A reader that draws nothing often cannot know a colour exactly. So it gathers
// all that one may be, and calls text unseen only if it is in every case.
package colour

import (
	"encoding/hex"
	"math"
)

// faintest is the greatest difference in red, green or blue that is taken not to be seen.
const faintest = 12

// A Range holds all that a colour may be. The zero Range is empty: nothing has
// been stated, or nothing is painted.
type Range struct {
	low, high [3]uint8
	isStated  bool
}

// Ranges that every reader needs.
var (
	White = RGB(255, 255, 255)
	Black = RGB(0, 0, 0)
	// Any is that of a picture, a gradient, or whatever else is not known.
	Any = White.Or(Black)
)

// RGB returns the range of one colour.
func RGB(red, green, blue uint8) Range {
	channels := [3]uint8{red, green, blue}
	return Range{low: channels, high: channels, isStated: true}
}

// Hex reads six digits, such as "FF0000". Any other text gives [Any].
func Hex(digits string) Range {
	channels, err := hex.DecodeString(digits)
	if err != nil || len(channels) != 3 {
		return Any
	}
	return RGB(channels[0], channels[1], channels[2])
}

// IsEmpty reports whether r holds no colour.
func (r Range) IsEmpty() bool { return !r.isStated }

// Or returns a range that holds both r and other.
func (r Range) Or(other Range) Range {
	if r.IsEmpty() {
		return other
	}
	if other.IsEmpty() {
		return r
	}
	for i := range r.low {
		r.low[i] = min(r.low[i], other.low[i])
		r.high[i] = max(r.high[i], other.high[i])
	}
	return r
}

// Over returns r, or base if r is empty.
func (r Range) Over(base Range) Range {
	if r.IsEmpty() {
		return base
	}
	return r
}

// Tinted returns r moved by a share of the way to white, or to black if that is negative.
func (r Range) Tinted(share float64) Range {
	target := 255.0
	if share < 0 {
		target = 0
	}
	share = min(math.Abs(share), 1)
	move := func(channel uint8) uint8 { return uint8(math.Round(float64(channel)*(1-share) + target*share)) }
	for i := range r.low {
		r.low[i] = move(r.low[i])
		r.high[i] = move(r.high[i])
	}
	return r
}

// IsUnseenOn reports whether text in r is sure not to show on a background.
func (r Range) IsUnseenOn(background Range) bool {
	if r.IsEmpty() || background.IsEmpty() {
		return false
	}
	both := r.Or(background)
	for i := range both.low {
		if both.high[i]-both.low[i] > faintest {
			return false
		}
	}
	return true
}
