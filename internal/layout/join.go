package layout

// Join finishes the pages of one document with what only the whole can tell: which
// lines are running headers, which are headings, which hyphens are real, and which
// tables carry on from the page before.
func Join(pages []*Page) {
	joinLines(pages)
	markMargins(pages)
	markHeadings(pages)
	for _, page := range pages {
		continueAfterGaps(page)
	}
	for i := 1; i < len(pages); i++ {
		continueTable(pages[i-1], pages[i])
	}
}
