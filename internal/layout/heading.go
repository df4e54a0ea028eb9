package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// markHeadings finds the short blocks that are larger or bolder than the body, and ranks them by size.
func markHeadings(pages []*Page) {
	const deepest = 6
	body := bodyStyle(pages)
	var headings []*Block
	var styles []textStyle
	for _, page := range pages {
		for i := range page.Blocks {
			if b := &page.Blocks[i]; isHeading(b, body) {
				headings = append(headings, b)
				if !slices.Contains(styles, b.style()) {
					styles = append(styles, b.style())
				}
			}
		}
	}
	// A size that only a cover or a title uses shares the first level.
	slices.SortFunc(styles, func(a, b textStyle) int { return cmp.Compare(b.rank(), a.rank()) })
	uses := map[textStyle]int{}
	for _, b := range headings {
		uses[b.style()]++
	}
	levels, level := map[textStyle]int{}, 1
	for i, style := range styles {
		levels[style] = min(level, deepest)
		if i == 0 || 50*uses[style] >= len(headings) {
			level++
		}
	}
	for _, b := range headings {
		b.Kind, b.Level = KindHeading, cmp.Or(int(b.tagLevel), levels[b.style()])
	}
}

type textStyle struct {
	halfPoints int
	bold       bool
}

func (b *Block) style() textStyle { return textStyle{int(math.Round(2 * b.size)), b.bold} }

func (s textStyle) rank() int {
	if s.bold {
		return 2*s.halfPoints + 1
	}
	return 2 * s.halfPoints
}

// bodyStyle returns the style of most of the text outside tables.
func bodyStyle(pages []*Page) textStyle {
	lengths := map[textStyle]float64{}
	var body textStyle
	for _, page := range pages {
		for i := range page.Blocks {
			b := &page.Blocks[i]
			if b.size == 0 || b.Kind == KindMargin {
				continue
			}
			length := float64(len(b.Lines))
			if b.Table != nil {
				length = float64(len(b.Table.Rows)) / 10
			}
			lengths[b.style()] += length
			if lengths[b.style()] > lengths[body] {
				body = b.style()
			}
		}
	}
	return body
}

func isHeading(b *Block, body textStyle) bool {
	const mostLines, longest = 3, 160
	if b.Kind != KindParagraph && b.Kind != KindItem || len(b.Lines) > mostLines {
		return false
	}
	text := plain(b.Lines)
	first, size := utf8.DecodeRuneInString(text)
	if utf8.RuneCountInString(text) > longest || !strings.ContainsFunc(text, unicode.IsLetter) || isBullet(text[:size]) && first != 'o' {
		return false
	}
	if b.tagLevel > 0 {
		return true
	}
	isSentence := strings.ContainsRune(".。,;", lastRune(text)) && (strings.Count(text, " ") > 11 || isWide(lastRune(text)))
	if isBracketed(text) || isSentence || startsLower(text) || size == len(text) {
		return false
	}
	ratio := 2 * b.size / float64(body.halfPoints)
	return ratio >= 1.15 || b.bold && !body.bold && ratio >= 0.88
}
