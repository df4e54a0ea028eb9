package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// attachScripts marks raised and lowered words, and moves them into the line of
// the word that they stand beside. It drops the readings printed over kanji.
func attachScripts(words []*word) []*word {
	byHeight := slices.Clone(words)
	slices.SortFunc(byHeight, func(a, b *word) int { return cmp.Compare(a.Bottom, b.Bottom) })
	near := func(w *word) []*word {
		const most = 400
		from := sort.Search(len(byHeight), func(i int) bool { return byHeight[i].Bottom > w.Bottom-w.size })
		to := sort.Search(len(byHeight), func(i int) bool { return byHeight[i].Bottom > w.Bottom+3*w.size })
		return byHeight[from:min(to, from+most)]
	}

	hosts := map[*word]*word{}
	for i, w := range words {
		host, style := findHost(w, near(w))
		if host == nil && i > 0 && words[i-1].isScript() && isSameScript(words[i-1], w) {
			host, style = hosts[words[i-1]], words[i-1].style&(Raised|Lowered)
		}
		if host != nil {
			hosts[w] = host
			w.style |= style
		}
		w.taken = isReading(w, near)
	}
	for _, w := range words {
		if w.isScript() {
			w.Top, w.Bottom = hosts[w].Top, hosts[w].Bottom
		}
	}
	return slices.DeleteFunc(words, func(w *word) bool { return w.taken })
}

// findHost returns the word that w is raised or lowered beside, if there is one.
func findHost(w *word, near []*word) (*word, Style) {
	const longest = 16
	if len(w.text) > longest {
		return nil, 0
	}
	for _, host := range near {
		if host.Left-w.Right > host.size || w.Left-host.Right > 3*host.size {
			continue
		}
		rise := (host.baseline() - w.baseline()) / host.size
		if rise < 0.17 && rise > -0.07 {
			continue
		}
		gap := -host.overlapX(w.Box) / host.size
		isSmaller := w.size < 0.9*host.size && w.size > 0.35*host.size
		follows := w.Left > host.Left
		switch {
		case gap < -0.3 || gap > 3 || host.isScript():
		case gap > 0.7:
			// In a table, the number of a note may have a cell of its own.
			if isSmaller && follows && rise > 0 && rise < 0.7 && w.text[0] == '(' && isMarker(w.text) && classify(host.text) == amount {
				return host, Raised
			}
		case isSmaller && rise > 0 && rise < 0.7 && (gap < 0.35 || !isLongWord(w.text)):
			return host, Raised
		case isSmaller && rise < 0 && rise > -0.4 && gap < 0.15 && follows:
			return host, Lowered
		case w.size <= 1.05*host.size && rise > 0.24 && rise < 0.6 && gap < wordGap && follows && len(w.text) <= 4 && !w.spaced:
			return host, Raised
		}
	}
	return nil, 0
}

func isLongWord(s string) bool {
	return utf8.RuneCountInString(s) > 2 && unicode.IsLetter(firstRune(s)) && unicode.IsLetter(lastRune(s))
}

// isSameScript reports whether w carries on a raised or lowered text, as in "1, 2".
func isSameScript(script, w *word) bool {
	gap := w.Left - script.Right
	return math.Abs(w.Bottom-script.Bottom) < 0.1*w.size && math.Abs(w.size-script.size) < 0.1*w.size &&
		gap > -w.size && gap < 0.6*w.size && !isLongWord(w.text)
}

// isReading reports whether w is small kana that touch the top of larger Japanese text.
func isReading(w *word, near func(*word) []*word) bool {
	isNotKana := func(c rune) bool { return c < 'ぁ' || c > 'ー' }
	if strings.ContainsFunc(w.text, isNotKana) {
		return false
	}
	return slices.ContainsFunc(near(w), func(base *word) bool {
		isAbove := math.Abs(base.Top-w.Bottom) < 0.25*base.size
		return w.size < 0.62*base.size && isAbove && base.overlapX(w.Box) > 0.5*min(w.Width(), base.Width()) &&
			strings.ContainsFunc(base.text, func(c rune) bool { return unicode.Is(unicode.Han, c) })
	})
}
