package files

import (
	"fmt"
	"slices"
	"strings"

	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/passage"
)

// The sizes of an outline that is asked for, and of one that comes with the start
// of a long document.
const (
	outlineBytes      = 8000
	shortOutlineBytes = 2500
)

type heading struct {
	level int
	label string
	// at is its page or, in a document without pages, its line.
	at int
}

func (h heading) size() int { return len(h.label) + len("# 100\n") }

// outline lists a document's headings in about so many bytes. It is empty if there are none.
func outline(doc *document, room int) string {
	all := headingsOf(doc)
	if len(all) == 0 {
		return ""
	}
	chosen := chooseHeadings(all, room)
	var levels []int
	for _, h := range chosen {
		levels = append(levels, h.level)
	}
	slices.Sort(levels)
	levels = slices.Compact(levels)

	unit, prefix := "offset", "L"
	if doc.Paged {
		unit, prefix = "page", "p"
	}
	lines := []string{"Outline, by " + unit + ":"}
	if len(chosen) < len(all) {
		lines[0] = fmt.Sprintf("Outline, by %s (%d of %d headings):", unit, len(chosen), len(all))
	}
	for _, h := range chosen {
		lines = append(lines, fmt.Sprintf("%s%s%d %s", strings.Repeat(" ", slices.Index(levels, h.level)), prefix, h.at, h.label))
	}
	return strings.Join(lines, "\n")
}

// headingsOf leaves out a heading that repeats the one before it of its rank, as
// one does that is carried over to each page.
func headingsOf(doc *document) []heading {
	const longestLabel = 80
	var headings []heading
	previous := map[int]string{}
	lines := lineCounter{text: doc.Pages[0]}
	for _, b := range doc.Blocks {
		if b.Kind != model.KindHeading || previous[b.Level] == b.Label {
			continue
		}
		previous[b.Level] = b.Label
		h := heading{b.Level, passage.Clip(b.Label, longestLabel), b.Page}
		if !doc.Paged {
			h.at = lines.at(b.Span.Start)
		}
		headings = append(headings, h)
	}
	return headings
}

// chooseHeadings returns all that fit. If some do not, it divides the document into
// stretches and takes the highest heading of each, so that the end is not left out.
func chooseHeadings(all []heading, room int) []heading {
	for deepest := slices.MaxFunc(all, byLevel).level; deepest > 0; deepest-- {
		higher := slices.DeleteFunc(slices.Clone(all), func(h heading) bool { return h.level > deepest })
		size := sizeOf(higher)
		if size <= room && (len(higher) == len(all) || size > room/2) {
			return higher
		}
	}
	stretches := max(1, len(all)*room/sizeOf(all))
	var chosen []heading
	for stretch := range slices.Chunk(all, (len(all)+stretches-1)/stretches) {
		chosen = append(chosen, slices.MinFunc(stretch, byLevel))
	}
	return chosen
}

func byLevel(a, b heading) int { return a.level - b.level }

func sizeOf(headings []heading) (size int) {
	for _, h := range headings {
		size += h.size()
	}
	return size
}
