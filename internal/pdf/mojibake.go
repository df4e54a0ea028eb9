package pdf

import (
	"slices"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe/internal/layout"
)

// A font whose map is missing or wrong often has its codes taken for those of a
// Western code page. Russian then reads "Ïðèâåò", and figures read "›Ÿ˜".

// upperHalf holds what such code pages have above ASCII, besides Latin-1.
const upperHalf = "€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ⁄−ﬁﬂŁıł"

// isSuspect is true of those characters, and of the codes that a code page leaves unused.
func isSuspect(c rune) bool {
	if c < unicode.MaxASCII {
		return c < ' '
	}
	return c <= unicode.MaxLatin1 || c == unicode.ReplacementChar || strings.ContainsRune(upperHalf, c)
}

// disbelieveMojibake counts the glyphs of such fonts as unmapped.
func (r *glyphReader) disbelieveMojibake() {
	type tally struct {
		suspects []int
		letters  int // that are not suspect
	}
	tallies := map[*font]*tally{}
	for _, run := range r.runs {
		t := tallies[run.font]
		if t == nil {
			t = new(tally)
			tallies[run.font] = t
		}
		for i := run.from; i < run.to; i++ {
			if c := r.glyphs[i].Rune; isSuspect(c) {
				t.suspects = append(t.suspects, i)
			} else if unicode.IsLetter(c) {
				t.letters++
			}
		}
	}
	for f, t := range tallies {
		const suspectsToALetter = 4
		if f.symbols == nil && len(t.suspects) > suspectsToALetter*t.letters && hasImpossibleWord(r.glyphs, t.suspects) {
			f.unmapped = slices.Compact(slices.Sorted(slices.Values(append(f.unmapped, t.suspects...))))
		}
	}
}

// hasImpossibleWord reports whether four different suspects stand together, with a
// letter among them. A font that only fills in accents and quotation marks never has that.
func hasImpossibleWord(glyphs []layout.Glyph, suspects []int) bool {
	const shortest = 4
	var word []rune
	for n, i := range suspects {
		if n > 0 && suspects[n-1] != i-1 || glyphs[i].Spaced {
			word = word[:0]
		}
		if c := glyphs[i].Rune; !slices.Contains(word, c) {
			word = append(word, c)
		}
		if len(word) >= shortest && slices.ContainsFunc(word, unicode.IsLetter) {
			return true
		}
	}
	return false
}
