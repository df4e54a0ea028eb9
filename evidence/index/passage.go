package index

import "strings"

// A Passage is a piece of a document, and where it starts.
type Passage struct {
	// Start counts bytes from the top of the page.
	Page, Line, Start int
	Text              string
	// Lead comes from elsewhere in the document, and is needed to read Text, as
	// the header of a table is. It is searched as a part of Text.
	Lead string
	// Headings are those that it is filed under, one on each line.
	Headings string
	// StartsPage is true of the first of the passages that are ranked as one page.
	StartsPage bool
}

const passageColumns = `page, line, start, starts_page, wording`

// passageRow is the [passageColumns] of a stored passage.
type passageRow struct {
	page, line, start int
	startsPage        bool
	wording           []byte
}

// after returns where to scan a row in which other columns come first.
func (r *passageRow) after(others ...any) []any {
	return append(others, &r.page, &r.line, &r.start, &r.startsPage, &r.wording)
}

// wordingSeparator is never in UTF-8.
const wordingSeparator = "\xff"

func (p Passage) wording() []byte {
	return seal([]byte(p.Headings + wordingSeparator + p.Lead + wordingSeparator + p.Text))
}

func (r *passageRow) passage() (Passage, error) {
	wording, err := unseal(r.wording)
	parts := strings.SplitN(string(wording), wordingSeparator, 3)
	if err != nil || len(parts) != 3 {
		return Passage{}, errDamaged
	}
	return Passage{Page: r.page, Line: r.line, Start: r.start, StartsPage: r.startsPage, Headings: parts[0], Lead: parts[1], Text: parts[2]}, nil
}
