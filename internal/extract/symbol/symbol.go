// Package symbol reads text that is set in a font of symbols. Such a font draws
// its own shapes in the places of letters, so that "5 mg" in Symbol is "5 µγ" and
// "þ" in Wingdings is a ticked box.
package symbol

import (
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"
)

// Unknown stands for a symbol that has no known meaning.
const Unknown = unicode.ReplacementChar

// privateBase is where Windows puts the 256 codes of a font of symbols in Unicode.
const privateBase = 0xF000

// A Font is a font of symbols. The nil Font is an ordinary one.
type Font struct {
	// ranges holds runs of symbols by the code of the first. A space is a gap.
	ranges map[byte]string
}

// Lookup returns the font with a name, or nil if it is an ordinary one.
func Lookup(name string) *Font {
	switch strings.ToLower(strings.Trim(name, ` "'`)) {
	case "symbol", "symbolmt", "symbol mt":
		return &adobeSymbol
	case "wingdings", "wingdings-regular":
		return &wingdings
	case "wingdings 2", "wingdings2":
		return &wingdings2
	case "wingdings 3", "wingdings3":
		return &wingdings3
	case "webdings":
		return &webdings
	case "zapfdingbats", "zapf dingbats", "monotype sorts":
		return &zapfDingbats
	}
	return nil
}

// IsPrivate reports whether c is a code of some font of symbols, and means
// nothing without that font.
func IsPrivate(c rune) bool { return c >= privateBase+' ' && c <= privateBase+0xFF }

// Decode returns what text shows when it is set in f.
func (f *Font) Decode(text string) string {
	if f == nil {
		return text
	}
	return strings.Map(f.Rune, text)
}

// Rune returns what c shows when it is set in f. A character that the font does
// not have is drawn from another, and so stays as it is.
func (f *Font) Rune(c rune) rune {
	code, ok := charmap.Windows1252.EncodeRune(c)
	if IsPrivate(c) {
		code, ok = byte(c-privateBase), true
	}
	switch {
	case f == nil || !ok || unicode.IsSpace(c):
		return c
	case code == ' ':
		return ' '
	}
	for first, symbols := range f.ranges {
		at := int(first)
		for _, s := range symbols {
			if at == int(code) && s != ' ' {
				return s
			}
			at++
		}
	}
	return Unknown
}

// Symbol is whole but for the pieces of tall brackets. Of the others, these are
// the shapes that carry a meaning: ticks, boxes, bullets, arrows and numbers.
var (
	adobeSymbol = Font{map[byte]string{
		0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?",
		0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
		0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
		0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵",
		0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
		0xE0: "◊⟨®©™∑",
		0xF1: "⟩∫",
	}}
	wingdings = Font{map[byte]string{
		0x21: "✏✂✁",
		0x28: "☎✆✉✉",
		0x36: "⌛⌨",
		0x3F: "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄",
		0x6C: "●❍■□□❑❒⬧⧫◆❖⬥⌧",
		0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
		0x9E: "·•▪○○○◉◎○▪☐▲✦★✶✴✹✵",
		0xD5: "⌫⌦◄➢▲▼",
		0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑",
	}}
	wingdings2 = Font{map[byte]string{
		0x4F: "✗✓☒☑☒☒⊗⊗",
		0x69: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
		0x95: "•••●○○○○◉◉▪▪■■☐☐☐☐",
	}}
	wingdings3 = Font{map[byte]string{
		0x21: "←→↑↓↖↗↙↘",
		0x66: "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷",
		0x7C: "◀▶▲",
		0x80: "▼▲▼◀▶",
	}}
	webdings = Font{map[byte]string{
		0x33: "◀▶▲▼",
		0x61: "✓ ☐   ■      ●   ✗",
	}}
	zapfDingbats = Font{map[byte]string{
		0x33: "✓✔✕✖✗✘",
		0x48: "★",
		0x6C: "●❍■❏❐❑❒▲▼◆❖",
		0xAC: "①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿",
		0xD4: "➔→↔↕",
	}}
)
