package document

import (
	"slices"
	"strings"
)

// StandingUnit returns the last remark before a block that gives a unit for the text
// which follows it, and not for one table: "(Dollars in millions)" at the head of a
// filing's notes, say, whose prose then writes $200 for $200 million. It is empty if
// there is none. Nothing tells where such a remark stops applying.
func (d *Document) StandingUnit(block int) string {
	const longest = 120
	for i, b := range slices.Backward(d.Blocks[:block]) {
		text := strings.TrimSpace(d.Pages[b.Page-1][b.Span.Start:b.Span.End])
		text = strings.TrimLeft(text, "# ")
		isBracketed := strings.HasPrefix(text, "(") || strings.HasPrefix(text, "（")
		if isBracketed && len(text) <= longest && findUnit(text) == text && !d.headsTable(i) {
			return text
		}
	}
	return ""
}

// headsTable reports whether a table, with nothing between but its titles, follows a block.
func (d *Document) headsTable(block int) bool {
	for _, b := range d.Blocks[block+1 : min(len(d.Blocks), block+1+unitReach)] {
		if b.Table != nil {
			return true
		}
		if b.Span.End-b.Span.Start > maxCaption {
			return false
		}
	}
	return false
}
