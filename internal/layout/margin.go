package layout

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// A fringe is a short block near an edge of its page.
type fringe struct {
	block   *Block
	pattern string // its text without digits
	numbers []int
}

// The edges of a page.
const (
	topEdge = iota
	bottomEdge
	leftEdge
	rightEdge
	edgeCount
)

// markMargins finds running headers and footers, and moves them to the end of their page.
// They are the outermost blocks that nearby pages repeat, but for the page number.
func markMargins(pages []*Page) {
	const reach = 4 // pages
	for edge := range edgeCount {
		fringes := make([][]fringe, len(pages))
		for i, page := range pages {
			fringes[i] = findFringes(page, edge)
		}
		for i := range pages {
			var inner Box // of the outermost block that is no margin
			for _, f := range fringes[i] {
				if inner != (Box{}) && inner.overlapY(f.block.Box) <= 0 {
					break
				}
				var before, after int
				for j := max(i-reach, 0); j < min(i+reach+1, len(pages)); j++ {
					if j == i || !slices.ContainsFunc(fringes[j], func(g fringe) bool { return f.isRepeatedBy(g, j-i) }) {
						continue
					}
					if j < i {
						before++
					} else {
						after++
					}
				}
				isRunning := before+after >= min(2, len(pages)-1) && before+after > 0
				// A title in the body's place may begin a run of pages that repeat it.
				isTitle := before == 0 && edge == topEdge && len(f.numbers) == 0 && (f.block.bold || i == 0)
				isNumber := edge <= bottomEdge && pageNumber().MatchString(plain(f.block.Lines)) && (before+after > 0 || f.isOutermost(pages[i]))
				if isRunning && !isTitle || isNumber {
					f.block.Kind = KindMargin
				} else if !isRunning && inner == (Box{}) {
					inner = f.block.Box
				}
			}
		}
	}
	for _, page := range pages {
		margins := slices.DeleteFunc(slices.Clone(page.Blocks), func(b Block) bool { return b.Kind != KindMargin })
		page.Blocks = append(slices.DeleteFunc(page.Blocks, func(b Block) bool { return b.Kind == KindMargin }), margins...)
	}
}

var pageNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:[-–—] ?)?(?:page )?(?:\d{1,3}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,4})?(?: ?[-–—])?$`)
})

// isOutermost reports whether the block is in the top or bottom tenth of its page.
func (f fringe) isOutermost(page *Page) bool {
	return f.block.Box.Bottom < 0.1*page.Height || f.block.Box.Top > 0.9*page.Height
}

// findFringes returns the short blocks that stand outside all others at an edge, from the outside in.
func findFringes(page *Page, edge int) []fringe {
	const most, mostLines = 6, 3
	depth := func(b *Block) float64 {
		return [edgeCount]float64{b.Box.Top, -b.Box.Bottom, b.Box.Left, -b.Box.Right}[edge]
	}
	var blocks []*Block
	for i := range page.Blocks {
		if b := &page.Blocks[i]; b.Kind != KindPicture {
			blocks = append(blocks, b)
		}
	}
	slices.SortStableFunc(blocks, func(a, b *Block) int { return cmp.Compare(depth(a), depth(b)) })
	var fringes []fringe
	for _, b := range blocks[:min(len(blocks), most)] {
		isInSideMargin := b.Box.Right < 0.1*page.Width || b.Box.Left > 0.9*page.Width
		isLate := edge == topEdge && b.Box.Top > 0.2*page.Height
		if b.Table != nil || len(b.Lines) > mostLines || isLate || edge >= leftEdge && (!isInSideMargin || b.Kind == KindItem) {
			break
		}
		f := fringe{block: b}
		text := plain(b.Lines)
		for digits := range strings.FieldsFuncSeq(text, func(c rune) bool { return c < '0' || c > '9' }) {
			n, _ := strconv.Atoi(digits)
			f.numbers = append(f.numbers, n)
		}
		f.pattern = strings.Map(func(c rune) rune {
			if c >= '0' && c <= '9' || unicode.IsSpace(c) {
				return -1
			}
			return c
		}, text)
		fringes = append(fringes, f)
	}
	return fringes
}

// isRepeatedBy reports whether g, so many pages on, is the same line with its page number moved on.
func (f fringe) isRepeatedBy(g fringe, pagesOn int) bool {
	if f.pattern != g.pattern || len(f.numbers) != len(g.numbers) || math.Abs(f.block.size-g.block.size) > 0.5 {
		return false
	}
	isNumbered := false
	for i, n := range f.numbers {
		if g.numbers[i] != n && g.numbers[i] != n+pagesOn {
			return false
		}
		isNumbered = isNumbered || g.numbers[i] != n
	}
	// A page printed from a browser has its footer wherever its text ends.
	return isNumbered || math.Abs(f.block.Box.Top-g.block.Box.Top) < 2*f.block.size
}

// findTabs returns the thumb tabs: small shapes at the side of the page that name its chapter.
func findTabs(d Drawing) []Box {
	var tabs []Box
	consider := func(b Box) {
		isAtSide := b.Left < 2 && b.Right < 0.1*d.Width || b.Right > d.Width-2 && b.Left > 0.9*d.Width
		if isAtSide && b.Height() < 0.4*d.Height && len(tabs) < 20 {
			tabs = append(tabs, b)
		}
	}
	for _, fill := range d.Fills {
		if fill.Colour != White {
			consider(fill.Box)
		}
	}
	for _, curve := range d.Curves {
		consider(curve)
	}
	return tabs
}

func tabBlock(words []*word, direction Direction) Block {
	b := newParagraph(makeLines(words))
	b.Kind = KindMargin
	b.place(direction)
	return b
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
