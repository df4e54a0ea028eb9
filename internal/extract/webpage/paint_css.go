package webpage

import (
	"iter"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"

	"github.com/shirabe-agent/shirabe/internal/extract/colour"
)

// A painting is what some declarations do to a [paint].
type painting struct {
	ink, background colour.Range
	// setsInk and coversBackground are true if those are sure to replace the colours
	// around the element. If not, they are only further possibilities.
	setsInk, coversBackground bool
	isClear                   bool
	// setsSize is true if it may set the font's size, and isTiny if that is sure to be tiny.
	setsSize, isTiny bool
	fadesOut         bool
	// hasEffect is true if it may bring anything behind the text: a picture, a shadow,
	// or another element that the text is moved over.
	hasEffect bool
	// animates is true if it may fade in what starts unseen.
	animates bool
}

// anyPainting is that of rules which are not known.
func anyPainting() painting {
	return painting{ink: colour.Any, background: colour.Any, setsSize: true, animates: true}
}

func (p painting) apply(to paint) paint {
	if p.setsInk {
		to.ink = p.ink
	} else if !p.ink.IsEmpty() {
		to.ink = to.ink.Over(colour.Black).Or(p.ink)
	}
	if !p.ink.IsEmpty() {
		to.isClear = p.isClear
	}
	switch {
	case p.hasEffect:
		to.background = colour.Any
	case p.coversBackground:
		to.background = p.background
	case !p.background.IsEmpty():
		to.background = to.background.Over(colour.White).Or(p.background)
	}
	if p.setsSize {
		to.isTiny = p.isTiny
	}
	to.mayFadeIn = to.mayFadeIn || p.animates
	to.isFadedOut = to.isFadedOut || p.fadesOut
	return to
}

// or joins two rules, of which it is not known which wins. It drops fadesOut, since
// what a sheet fades out it mostly shows again under the pointer.
func (p painting) or(other painting) painting {
	return painting{
		ink:              p.ink.Or(other.ink),
		background:       p.background.Or(other.background),
		setsInk:          p.setsInk || other.setsInk,
		coversBackground: p.coversBackground || other.coversBackground,
		isClear:          (p.isClear || p.ink.IsEmpty()) && (other.isClear || other.ink.IsEmpty()) && (p.isClear || other.isClear),
		setsSize:         p.setsSize || other.setsSize,
		isTiny:           (p.isTiny || !p.setsSize) && (other.isTiny || !other.setsSize) && (p.isTiny || other.isTiny),
		hasEffect:        p.hasEffect || other.hasEffect,
		animates:         p.animates || other.animates,
	}
}

// uncertain returns p as a rule that may not hold.
func (p painting) uncertain() painting {
	p.setsInk, p.coversBackground, p.isClear, p.isTiny = false, false, false, false
	return p
}

// declarationsIn yields each property with its value.
func declarationsIn(css string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for declaration := range strings.SplitSeq(css, ";") {
			property, value, _ := strings.Cut(declaration, ":")
			value = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(value), "!important"))
			if !yield(strings.TrimSpace(property), value) {
				return
			}
		}
	}
}

// parsePainting takes declarations in lower case.
func parsePainting(css string) painting {
	var p painting
	for property, value := range declarationsIn(css) {
		switch strings.TrimPrefix(property, "-webkit-") {
		case "color", "text-fill-color":
			p.setInk(value)
		case "background", "background-color":
			p.setBackground(value)
		case "color-scheme", "all":
			p.setInk("")
			p.hasEffect = true
		case "font-size":
			p.setsSize, p.isTiny = true, isTinySize(value)
		case "font":
			p.setsSize, p.isTiny = true, false
		case "opacity":
			opacity, err := strconv.ParseFloat(value, 64)
			p.fadesOut = err == nil && opacity == 0
		case "animation", "animation-name":
			p.animates = true
		case "background-image", "background-clip", "box-shadow", "text-shadow", "text-stroke", "text-stroke-width",
			"filter", "backdrop-filter", "mix-blend-mode", "transform", "translate", "grid-area", "grid-row", "position":
			p.hasEffect = p.hasEffect || value != "none" && value != "static" && value != "initial"
		case "margin", "margin-top":
			p.hasEffect = p.hasEffect || strings.HasPrefix(value, "-")
		}
	}
	return p
}

// setInk takes a value that is not a colour, such as "", for an unknown one.
func (p *painting) setInk(value string) {
	if value == "inherit" || value == "currentcolor" {
		return
	}
	ink, opacity := parseColour(value)
	p.ink, p.setsInk, p.isClear = ink, true, opacity == 0
}

func (p *painting) setBackground(value string) {
	background, opacity := parseColour(value)
	if value == "none" || value == "initial" || opacity == 0 {
		return
	}
	p.background, p.coversBackground = background, opacity == 1
}

func isTinySize(value string) bool {
	size, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSuffix(value, "px"), "pt"), 64)
	return err == nil && size <= 1
}

// parseColour returns a colour and its opacity, from 0 to 1. What it cannot read,
// such as a variable or a picture, is any colour.
func parseColour(value string) (colour.Range, float64) {
	if value == "transparent" {
		return colour.Any, 0
	}
	if named, ok := colornames.Map[value]; ok {
		return colour.RGB(named.R, named.G, named.B), 1
	}
	if digits, ok := strings.CutPrefix(value, "#"); ok {
		if len(digits) == len("fff") {
			digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
		}
		return colour.Hex(digits), 1
	}
	function, arguments, _ := strings.Cut(value, "(")
	fields := strings.FieldsFunc(arguments, func(c rune) bool { return strings.ContainsRune(" ,/)", c) })
	if function != "rgb" && function != "rgba" || len(fields) < 3 || len(fields) > 4 {
		return colour.Any, 1
	}
	numbers := [4]float64{3: 1}
	for i, field := range fields {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return colour.Any, 1
		}
		numbers[i] = min(max(number, 0), 255)
	}
	return colour.RGB(uint8(numbers[0]), uint8(numbers[1]), uint8(numbers[2])), min(numbers[3], 1)
}
