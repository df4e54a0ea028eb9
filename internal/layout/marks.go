package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// dropLeaders removes the rows of dots that lead the eye to a figure, and turns
// rows of dashes and underscores into rules.
func (f *frame) dropLeaders(words []*word) []*word {
	const shortest = 4
	kept := make([]*word, 0, len(words))
	led, drawn := false, false
	for i := 0; i < len(words); i++ {
		w := words[i]
		end, dots := i, 0
		for end < len(words) && strings.Trim(words[end].text, ".…·・‥") == "" && words[end].overlapY(w.Box) > 0 {
			dots += utf8.RuneCountInString(words[end].text)
			end++
		}
		isEllipsis := dots == shortest && end < len(words) && words[end].Left-words[end-1].Right < w.size && classify(words[end].text) == wording
		switch {
		case dots >= shortest && !isEllipsis:
			i, led = end-1, true
		case len(w.text) >= shortest && strings.Trim(w.text, "-_=─━") == "" && w.Width() > 1.9*w.size:
			y := w.centreY()
			if w.text[0] == '_' {
				y = w.Bottom
			}
			f.rules.across = append(f.rules.across, Box{w.Left, y, w.Right, y})
			drawn = true
		default:
			w.led, led = led, false
			if before, after, found := strings.Cut(w.text, "...."); found {
				kept, led = appendAroundDots(kept, w, before, strings.TrimLeft(after, "."))
			} else {
				kept = append(kept, w)
			}
		}
	}
	if drawn {
		f.rules.across = joinRules(f.rules.across)
	}
	return kept
}

// appendAroundDots adds the parts of a word that has a leader within it, and reports
// whether the dots lead on to the next word.
func appendAroundDots(words []*word, w *word, before, after string) ([]*word, bool) {
	widthOf := func(s string) float64 { return min(0.5*w.size*float64(utf8.RuneCountInString(s)), w.Width()/2) }
	if before != "" {
		part := *w
		part.text, part.Right = before, w.Left+widthOf(before)
		words = append(words, &part)
	}
	if after != "" {
		part := *w
		part.text, part.Left, part.led = after, w.Right-widthOf(after), true
		words = append(words, &part)
	}
	return words, after == ""
}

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

// splitLineNumbers takes out the numbers down the side of a transcript or a bill.
// Unlike the numbers of a list, they count lines that begin in mid-sentence.
func splitLineNumbers(words []*word) (text, numbers []*word) {
	const fewest = 10
	left := math.Inf(1)
	for _, w := range words {
		if len(w.text) > 3 {
			left = min(left, w.Left)
		}
	}
	for _, w := range words {
		if w.Right < left && unicode.IsDigit(firstRune(w.text)) {
			numbers = append(numbers, w)
		}
	}
	if len(numbers) < fewest {
		return words, nil
	}
	slices.SortFunc(numbers, func(a, b *word) int { return cmp.Compare(a.Top, b.Top) })
	first, _ := strconv.Atoi(numbers[0].text)
	pitch := numbers[1].Top - numbers[0].Top
	count := 1
	for count < len(numbers) && numbers[count].text == strconv.Itoa(first+count) && numbers[count].Top-numbers[count-1].Top < 2.5*pitch {
		count++
	}
	numbers = numbers[:count]
	text = slices.DeleteFunc(slices.Clone(words), func(w *word) bool { return w.Right < left && slices.Contains(numbers, w) })

	var midSentence, tabular int
	for _, l := range makeLines(text) {
		if startsLower(l.words[0].text) {
			midSentence++
		}
		if l.amounts() > 0 {
			tabular++
		}
	}
	if count < fewest || midSentence < 2 || tabular > count/4 {
		return words, nil
	}
	return text, numbers
}

// marginBlock stands for a page's line numbers.
func marginBlock(numbers []*word) Block {
	first, last := numbers[0], numbers[len(numbers)-1]
	box := first.Union(last.Box)
	return Block{Kind: KindMargin, Box: box, Lines: []Line{{Box: box, Spans: []Span{{Text: "[Lines " + first.text + " to " + last.text + "]"}}}}}
}
